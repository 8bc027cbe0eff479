//! A withheld case never starts, however CTest would reach it.

use super::{CASES, Cmake, outcomes, project, run, skip};
use crate::support::*;

const POOL: &str = "$<TARGET_FILE:cases> --gtest_filter=Pool.*";

/// One test, `all`, with this command and these properties.
fn one_test(command: &str, properties: &str) -> String {
    format!(
        "add_test(NAME all COMMAND {command})
         set_tests_properties(all PROPERTIES LABELS gpu {properties})"
    )
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_discovered_case_is_withheld_by_either_name() {
    let manifest = skip("Pool.Huge") + &skip("gpu.Pool.Frees");
    let project = project(&manifest, "discover(Pool.* TEST_PREFIX gpu.)");
    run(&project, "").exits(0).says("2 expected-divergence");
    assert_eq!(project.started(), ["Pool.Allocates"]);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_skip_of_the_ctest_name_covers_every_case() {
    let project = project(&skip("all"), &(one_test(POOL, "") + "\nscript(other true)"));
    run(&project, "").exits(0).says("1 expected-divergence");
    assert_eq!(project.started(), [""; 0]);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_test_that_is_kept_whole_runs_without_its_withheld_case() {
    for (command, properties) in [
        (POOL.to_owned(), "PASS_REGULAR_EXPRESSION PASSED"),
        (POOL.to_owned(), "FIXTURES_SETUP pool"),
        (format!("{POOL}-Ends.* --gtest_output=xml:out.xml"), ""),
        (format!("timeout 60 {POOL}"), ""),
        (
            "timeout 60 env GTEST_FILTER=Pool.* $<TARGET_FILE:cases>".into(),
            "",
        ),
    ] {
        let project = project(&skip("Pool.Huge"), &one_test(&command, properties));
        // A run in which only a fixture is executed is red.
        run(&project, "").exits(i32::from(properties.starts_with("FIXTURES")));
        assert_eq!(project.started(), ["Pool.Allocates", "Pool.Frees"]);
        let expected = ["Demo all=pass", "cases Pool.Huge=withheld"];
        assert_eq!(outcomes(&project), expected, "{command} {properties}");
    }
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_test_that_an_entry_keeps_whole_runs_without_it_too() {
    let manifest = skip("Pool.Huge") + &entry("all", "all = 'fail'");
    let project = project(&manifest, &one_test(&format!("{POOL}:Ends.Fails"), ""));
    run(&project, "").exits(0);
    let expected = ["Pool.Allocates", "Pool.Frees", "Ends.Fails"];
    assert_eq!(project.started(), expected);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_skip_of_a_discovered_test_holds_wherever_its_case_runs() {
    let tests = one_test(POOL, "FAIL_REGULAR_EXPRESSION leak");
    let tests = format!("discover(Pool.Huge TEST_PREFIX gpu.)\n{tests}");
    let project = project(&skip("gpu.Pool.Huge"), &tests);
    run(&project, "-L gpu").exits(0);
    assert_eq!(project.started(), ["Pool.Allocates", "Pool.Frees"]);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_whole_test_whose_only_case_is_withheld_is_not_started() {
    let tests = one_test("cases --gtest_filter=Pool.Huge", "WILL_FAIL ON");
    let project = project(&skip("Pool.Huge"), &(tests + "\nscript(other true)"));
    run(&project, "").exits(0);
    assert_eq!(project.each("outcome"), "Pool.Huge=withheld other=pass");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_wrapper_that_may_drop_the_filter_stops_the_run() {
    for command in [
        format!("${{CMAKE_SOURCE_DIR}}/wrapper {POOL}"),
        format!("sh -c \"cd / && {POOL}\""),
    ] {
        let tests = format!("discover(Pool.*)\n{}", one_test(&command, ""));
        let project = project(&skip("Pool.Huge"), &tests);
        project.script("wrapper", "exec \"$1\"");
        run(&project, "")
            .exits(2)
            .says("write \"all\" in the skip instead");
        assert_eq!(project.started(), [""; 0]);

        project.manifest(&(skip("Pool.Huge") + &skip("all")));
        run(&project, "").exits(0);
        assert_eq!(project.started(), ["Pool.Allocates", "Pool.Frees"]);
    }
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_wrapper_that_the_manifest_names_is_opened_into_its_cases() {
    let manifest = format!("[run]\nwrappers = ['wrapper']\n{}", skip("Pool.Huge"));
    let command = format!("${{CMAKE_SOURCE_DIR}}/wrapper {POOL}");
    let project = project(&manifest, &one_test(&command, ""));
    project.script("wrapper", "echo \"$@\" >> \"$0.log\"; exec \"$@\"");
    run(&project, "").exits(0).says("1 expected-divergence");
    assert_eq!(project.started(), ["Pool.Allocates", "Pool.Frees"]);
    assert_eq!(project.result("Pool.Frees")["outcome"], "pass");
    assert!(project.read("wrapper.log").contains("--gtest_filter"));
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_main_that_replaces_the_filter_stops_the_run() {
    for (skipped, tests) in [
        ("Pool.Huge", one_test(POOL, "WILL_FAIL ON")),
        ("gpu.Pool.Huge", "discover(Pool.* TEST_PREFIX gpu.)".into()),
    ] {
        let project = project(&skip(skipped), &tests);
        let ran = run(&project, "").env("OWN_FILTER", "1").exits(2);
        ran.says("Pool.Huge");
        assert_eq!(project.started(), [""; 0]);
    }
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_program_that_cannot_be_listed_does_not_run_beside_a_skip() {
    let tests = one_test(POOL, "FIXTURES_REQUIRED data ENVIRONMENT NEEDS_FILE=data")
        + "\nscript(download \"touch data\" FIXTURES_SETUP data)";
    let manifest = entry("Pool.Huge", "unified = 'skip'\noptional = true");
    let project = project(&manifest, &tests);
    run(&project, "").exits(1);
    assert_eq!(project.each("outcome"), "all=missing download=pass");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn one_label_runs_alone_with_skips_elsewhere() {
    let manifest = skip("Pool.Huge") + &entry("Pool.Frees", "unified = 'skip'\nsuite = 'cases'");
    let project = project(&manifest, &(one_test(POOL, "") + "\nscript(other true)"));
    run(&project, "-L script").exits(0);
    assert_eq!(project.each("outcome"), "other=pass");
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn one_folder_runs_alone_with_skips_elsewhere() {
    let project = Project::new(&skip("Pool.Huge")).with_compiled(CASES);
    project.write("sub/CMakeLists.txt", "script(inner true)");
    Cmake::OnPath.configure(&project, &(one_test(POOL, "") + "\nadd_subdirectory(sub)"));
    let call = project.command("run -- ctest --test-dir build/sub");
    call.on("gb10").exits(0);
    assert_eq!(outcomes(&project), ["Demo inner=pass"]);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_skip_that_matches_nothing_in_the_project_stops_the_run() {
    let tests = one_test(POOL, "") + "\nscript(other true)";
    let project = project(&skip("Pool.Enormous"), &tests);
    run(&project, "-L gpu").exits(2).says("matches no test");
    assert_eq!(project.started(), [""; 0]);
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_whole_test_that_is_withheld_is_not_even_listed() {
    let tests = one_test(POOL, "WILL_FAIL ON") + "\nscript(other true)";
    let project = project(&skip("all"), &tests);
    let listings = project.path("listings");
    run(&project, "").env("LISTINGS", &listings).exits(0);
    assert_eq!(project.each("outcome"), "all=withheld other=pass");
    assert!(!listings.exists());
}

#[test]
#[ignore = "needs CMake and GoogleTest"]
fn a_program_that_a_shell_finds_on_its_path_is_seen() {
    let on_path = "ENVIRONMENT_MODIFICATION PATH=path_list_append:${CMAKE_SOURCE_DIR}";
    let tests = one_test("sh -c \"cases --gtest_filter=Pool.*\"", on_path);
    let project = project(&skip("Pool.Huge"), &format!("discover(Pool.*)\n{tests}"));
    run(&project, "")
        .exits(2)
        .says("write \"all\" in the skip instead");
    assert_eq!(project.started(), [""; 0]);
}
