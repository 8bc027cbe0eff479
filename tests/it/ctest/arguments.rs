//! CTest's selection and its other arguments.

use super::{project, run};
use crate::support::*;

const LABELLED: &str = r#"
script(copy "exit 0" LABELS gpu FIXTURES_REQUIRED data)
script(fill "exit 0" LABELS gpu)
script(parse "exit 1")
script(download "exit 0" FIXTURES_SETUP data)
"#;

/// Each passes only while the other is running.
const MEETING: &str = r#"
script(left "touch left && until test -f right\n do sleep 0.01\n done")
script(right "touch right && until test -f left\n do sleep 0.01\n done")
"#;

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_label_selects_its_tests_and_their_fixtures() {
    let project = project("", LABELLED);
    run(&project, "-L gpu").exits(0).says("1 filtered out");
    assert_eq!(project.each("outcome"), "copy=pass download=pass fill=pass");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn selections_combine_as_under_ctest() {
    let project = project("", LABELLED);
    run(&project, "--label-regex=gpu -E fill -FA data").exits(0);
    assert_eq!(project.each("outcome"), "copy=pass");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_selection_of_nothing_is_red() {
    let project = project("", LABELLED);
    run(&project, "-R nothing")
        .exits(1)
        .says("no test was selected");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn the_configuration_chooses_tests_and_reaches_them() {
    let tests = r#"
        script(always "exit 0")
        add_test(NAME fast CONFIGURATIONS Release
          COMMAND sh -c "test $CMAKE_CONFIG_TYPE = Release")"#;
    let project = project("", tests);
    run(&project, "-C Release").exits(0);
    assert_eq!(project.each("outcome"), "always=pass fast=pass");
}

#[test]
fn what_cannot_be_honoured_is_refused_by_name() {
    let project = Project::new("");
    for (arguments, message) in [
        (
            "--no-tests=ignore",
            "`--no-tests=ignore` cannot be honoured: a run that",
        ),
        ("-T memcheck", "ctest's `-T memcheck`"),
        ("--rerun-failed", "--rerun REPORT"),
        ("--frobnicate", "`--frobnicate` cannot be honoured"),
        ("-R", "`-R` cannot be honoured: it needs a value"),
        ("-j many", "-j needs a number"),
    ] {
        run(&project, arguments).exits(2).says(message);
    }
}

#[test]
fn a_folder_that_is_no_build_is_named() {
    let project = Project::new("");
    let ran = project.command("run -- ctest").on("gb10").exits(2);
    ran.says("it has no CTestTestfile.cmake");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn jobs_let_tests_share_a_card() {
    let project = project("", MEETING);
    run(&project, "-j2 --timeout 60").exits(0);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn without_jobs_tests_run_one_at_a_time_on_any_number_of_cards() {
    let project = project("", MEETING);
    run(&project, "--timeout 1").on("h100,h100").exits(1);
    assert_eq!(project.result("left")["outcome"], "timeout");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn the_manifests_slots_come_before_jobs() {
    let project = project("[run]\nslots = 1\n", MEETING);
    run(&project, "-j 2 --timeout 1").exits(1);
    assert_eq!(project.result("left")["outcome"], "timeout");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn stop_on_failure_starts_no_further_test() {
    let project = project("", "script(one false)\nscript(two \"touch two\")");
    run(&project, "--stop-on-failure").exits(1);
    assert!(!project.path("build/two").exists());
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn show_only_starts_nothing() {
    let project = project("", "script(one \"touch one\")");
    run(&project, "-N").exits(0).says("1 would run");
    assert!(!project.path("build/one").exists());
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_circle_of_dependencies_is_refused() {
    let project = project("", "script(a true DEPENDS b)\nscript(b true DEPENDS a)");
    run(&project, "").exits(2).says("can never start: a, b");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn every_shard_runs_the_tests_that_others_need() {
    let tests = r#"
        script(writes "touch written")
        foreach(n RANGE 7)
          script(reads_${n} "test -f written" DEPENDS writes)
        endforeach()"#;
    for shard in ["1/2", "2/2"] {
        let project = project("", tests);
        run(&project, "").env("GPU_EXPECT_SHARD", shard).exits(0);
    }
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn tests_of_one_name_in_two_folders_stay_apart() {
    let project = Project::new("");
    project.write("sub/CMakeLists.txt", "script(smoke false)");
    super::Cmake::OnPath.configure(&project, "script(smoke true)\nadd_subdirectory(sub)");
    run(&project, "").exits(1);
    assert_eq!(project.each("outcome"), "smoke #2=fail smoke=pass");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn min_passed_of_the_project_is_not_asked_of_a_selection() {
    let tests = "discover(Pool.*)\nscript(other true)";
    let project = project("[run]\nmin-passed = { Demo = 4 }\n", tests);
    run(&project, "").exits(0);
    run(&project, "-R Pool").exits(0);
    project.manifest("[run]\nmin-passed = { Demo = 5 }\n");
    run(&project, "").exits(1).says("4 tests of `Demo` passed");
}

#[test]
fn init_prints_the_command_of_a_cmake_project() {
    let project = Project::new("");
    project.write("CMakeLists.txt", "project(Demo)");
    project.write("out/CTestTestfile.cmake", "");
    project.write("out/CMakeCache.txt", "");
    let ran = project.command("init --manifest new.toml").exits(0);
    ran.says("Next: gpu-expect run -- ctest --test-dir out\n");
    assert!(project.read("new.toml").contains("\"Alloc.Oversize\""));
}

#[test]
#[ignore = "needs CMake"]
fn a_hook_around_all_tests_is_refused_before_anything_runs() {
    for hook in ["CTEST_CUSTOM_PRE_TEST", "CTEST_CUSTOM_POST_TEST"] {
        let project = project("", "script(a \"touch ran\")");
        project.write(
            "build/CTestCustom.cmake",
            format!("SET({hook} \"touch ran\")"),
        );
        run(&project, "").exits(2).says(hook);
        project.write("build/part/CTestTestfile.cmake", "add_test(b true)");
        let of_a_folder = project.command("run -- ctest --test-dir build/part");
        of_a_folder.on("gb10").exits(2).says(hook);
        assert!(!project.path("build/ran").exists());
    }
}

#[test]
#[ignore = "needs CMake"]
fn a_hook_that_is_empty_or_a_comment_stops_nothing() {
    let project = project("", "script(a true)");
    let custom = "# set(CTEST_CUSTOM_PRE_TEST false)\nset(CTEST_CUSTOM_POST_TEST \"\")";
    project.write("build/CTestCustom.cmake", custom);
    run(&project, "").exits(0);
}
