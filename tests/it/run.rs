//! `gpu-expect run`, on suites that know nothing of it.

use crate::support::*;

fn with_plain(manifest: &str) -> Project {
    Project::new(manifest).with_libtest()
}

/// Runs `plain` with these arguments, on a simulated GB10.
fn run(project: &Project, args: &str) -> Call {
    project
        .command(&format!("run -- ./plain {args}"))
        .on("gb10")
}

#[test]
fn after_a_crash_it_names_the_culprit_and_goes_on() {
    let project = with_plain("[[needs]]\ntest = '*hang'\ntimeout = '300ms'");
    let ran = run(&project, "bad:: good::").exits(1);
    let outcomes = "bad::a_panic=fail bad::b_segv=crash bad::c_exit=crash \
                    bad::d_hang=timeout bad::e_lie=fail bad::f_pass=pass \
                    good::alloc=pass good::alloc_more=pass good::panics=pass good::slow=skip";
    assert_eq!(project.each("outcome"), outcomes);
    assert_eq!(
        project.result("bad::a_panic")["message"],
        "assertion `left == right` failed: sums differ\n  left: 2\n right: 3"
    );
    assert_eq!((project.processes(), project.started().len()), (4, 9));
    ran.says("| last words")
        .says("ignored, too slow")
        .says("rerun: gpu-expect run -- ./plain --exact bad::b_segv");
}

#[test]
fn with_the_guard_off_a_sticky_error_is_told_from_text() {
    let project = with_plain("");
    run(&project, "sticky::")
        .env("GPU_EXPECT_MEMORY_LIMIT", "off")
        .exits(1)
        .says("the guard is off")
        .says("`sticky::e_victim` met a sticky CUDA error, and passes alone");
    let outcomes = "sticky::a_pass=pass sticky::b_faults=fail sticky::c_victim=pass \
                    sticky::d_faults_unseen=pass sticky::e_victim=pass sticky::f_victim=pass";
    assert_eq!(project.each("outcome"), outcomes);
    assert_eq!(
        project.result("sticky::e_victim")["attempts"][0]["set_aside"],
        true
    );
    assert_eq!(
        project
            .started()
            .iter()
            .filter(|name| *name == "sticky::a_pass")
            .count(),
        1
    );
}

#[test]
fn asking_for_a_withheld_test_does_not_start_it() {
    let project = with_plain(&entry("good::alloc", "unified = 'skip'"));
    run(&project, "--exact good::alloc").exits(0);
    assert!(project.started().is_empty());
}

#[test]
fn neither_a_filter_nor_a_retry_starts_a_withheld_test() {
    let manifest = entry("good::alloc", "unified = 'skip'")
        + &entry("good::slow", "unified = 'skip'")
        + &entry("odd::flaky", "all = ['pass', 'fail']\nattempts = 3");
    let project = with_plain(&manifest);
    run(&project, "--include-ignored alloc slow flaky").exits(0);
    assert_eq!(
        project.started(),
        ["good::alloc_more", "odd::flaky", "odd::flaky", "odd::flaky"]
    );
    assert_eq!(project.attempts("odd::flaky"), 3);
}

#[test]
fn a_name_does_not_start_the_withheld_test_that_it_is_part_of() {
    let project = with_plain(&entry("good::alloc_more", "unified = 'skip'"));
    run(&project, "alloc").exits(0);
    assert_eq!(project.started(), ["good::alloc"]);
}

#[test]
fn a_dry_run_shows_the_plan_and_starts_nothing() {
    let project = with_plain(&entry("good::alloc_more", "unified = 'skip'"));
    project
        .command("run --dry-run -- ./plain good::")
        .on("gb10,h100")
        .exits(0)
        .says("withhold good::alloc_more")
        .says("skip good::slow (too slow)");
    project
        .command("run --dry-run -- ./plain")
        .on("gb10")
        .exits(0)
        .says("withhold good::alloc_more (expectations.toml:3: Known.)");
    assert!(project.started().is_empty());
}

#[test]
fn a_filter_that_selects_nothing_is_red() {
    let project = with_plain("");
    for shard in ["", "1/2"] {
        run(&project, "no_such_test")
            .env("GPU_EXPECT_SHARD", shard)
            .exits(1)
            .says("no test was selected");
    }
}

#[test]
fn a_filter_that_selects_only_ignored_tests_is_red() {
    run(&with_plain(""), "good::slow")
        .exits(1)
        .says("no test was selected");
}

#[test]
fn a_crash_after_the_last_test_is_red() {
    run(&with_plain(""), "teardown good::")
        .exits(1)
        .says("after its last test: SIGABRT");
}

#[test]
fn a_test_that_something_else_killed_is_not_retried() {
    let project = with_plain(&entry(
        "odd::killed",
        "all = ['pass', 'crash']\nattempts = 5",
    ));
    run(&project, "killed").exits(1).says("SIGKILL");
    assert_eq!(project.started().len(), 1);
}

const SKIP_OUTPUT: &str = "[run]\nskip-output = 'CUDA not available'";

#[test]
fn a_pass_that_prints_skip_output_is_a_skip() {
    run(&with_plain(SKIP_OUTPUT), "no_cuda")
        .exits(1)
        .says("ignored, it printed \"CUDA not available\"");
}

#[test]
fn under_require_a_pass_that_prints_skip_output_fails() {
    let project = with_plain(SKIP_OUTPUT).with_fake_driver();
    run(&project, "no_cuda")
        .on("")
        .env("GPU_EXPECT_REQUIRE", "any")
        .exits(1)
        .says("did not use the device");
}

#[test]
fn executables_are_one_test_each() {
    let project = Project::new(&entry("fails", "all = 'fail'\nmessage = 'no pool'"));
    project.script("passes", "true");
    project.script("fails", "echo no pool; exit 4");
    project.script("skips", "echo no peer; exit 77");
    project.script("crashes", "exit 139");
    project
        .command("run --launcher env --kind exe -- passes fails skips crashes")
        .on("h100")
        .exits(1)
        .says("crash, SIGSEGV")
        .says("ignored, no peer");
    assert_eq!(
        project.each("outcome"),
        "crashes=crash fails=fail passes=pass skips=skip"
    );
    assert_eq!(project.result("fails")["verdict"], "expected-divergence");
}

#[test]
fn an_executable_that_hangs_is_ended_with_its_children() {
    let project = Project::new("[[needs]]\ntest = 'hangs'\ntimeout = '1s'");
    project.script(
        "hangs",
        "trap '' TERM; setsid sleep 600 & echo -n $! > orphan.pid; wait",
    );
    project
        .command("run --launcher env --kind exe -- hangs")
        .on("h100")
        .exits(1);
    assert_eq!(project.each("outcome"), "hangs=timeout");
    assert!(!is_alive(&project.read("orphan.pid")));
}

#[test]
fn an_executable_that_cannot_start_is_missing() {
    let project = Project::new("");
    project.script("passes", "true");
    project.shell("echo '#!/no/such/shell' > broken && chmod +x broken");
    project
        .command("run --kind exe -- broken passes")
        .on("h100")
        .exits(1)
        .says("could not be started");
    assert_eq!(project.each("outcome"), "broken=missing passes=pass");
}

#[test]
fn a_program_of_no_known_kind_is_refused() {
    let project = Project::new("");
    project.script("passes", "true");
    project
        .command("run -- ./passes")
        .on("h100")
        .exits(2)
        .says("--kind");
}

#[test]
fn a_program_is_recognised_by_a_sign_across_any_block_of_its_bytes() {
    let project = Project::new("");
    let listing = "#!/bin/sh\nprintf 'Pool.\\n  Grows\\n'\nexit\n";
    project.script("suite", "");
    for edge in [1 << 16, 1 << 17, 1 << 18, 1 << 20] {
        let padding = "\n".repeat(edge - listing.len() - "GTEST".len());
        project.write("suite", format!("{listing}{padding}GTEST_SHARD_INDEX"));
        project
            .command("run --dry-run -- ./suite")
            .on("h100")
            .exits(0)
            .says("Pool.Grows");
    }
}

#[test]
fn a_program_that_does_not_exist_is_refused() {
    Project::new("")
        .command("run --kind exe -- ./absent")
        .on("h100")
        .exits(2)
        .says("no such program");
}

#[test]
fn our_own_harness_works_under_it() {
    let project = Project::new("");
    let call = project
        .command("run --")
        .args([built("mock")])
        .env("MOCK_TESTS", "sticky-700 skip pass ignored");
    call.on("gb10")
        .exits(1)
        .says("ignored, not today")
        .says("ignored, too slow");
    assert_eq!(
        project.each("outcome"),
        "ignored=skip pass=pass skip=skip sticky-700=fail"
    );
}

#[test]
fn a_known_failure_excuses_no_other_tests_process() {
    let project = with_plain(&entry("bad::a_panic", "all = 'fail'"));
    run(&project, "a_panic good::alloc").exits(0);
    // As a sanitizer does, whose exit status for a finding is the one that a failed test gives.
    project.script(
        "strict",
        "\"$@\" || exit; case $* in *--exact*) exit 101; esac",
    );
    run(&project, "a_panic good::alloc")
        .env("GPU_EXPECT_LAUNCHER", "./strict")
        .exits(1)
        .says("after its last test");
}

#[test]
fn a_report_overwrites_no_input() {
    let project = Project::new("");
    project.script("test", "true");
    let device = project.probed("h100");
    let inputs = ["expectations.toml", "./test", &device];
    let before = inputs.map(|file| project.read(file));
    for file in inputs {
        for flag in ["--report", "--junit"] {
            let options = format!("--device {device} {flag} {file}");
            let run = project.command(&format!("run {options} --kind exe -- test"));
            run.exits(2).says("input");
            let check = project.command(&format!("check {options} test"));
            check.exits(2).says("input");
        }
    }
    project
        .mock("pass")
        .env("GPU_EXPECT_REPORT", "expectations.toml")
        .exits(2)
        .says("input");
    assert_eq!(inputs.map(|file| project.read(file)), before);
}

#[test]
fn the_report_and_junit_need_a_file_each() {
    let project = Project::new("");
    project.script("test", "true");
    project
        .command("run --report a --junit a --kind exe -- test")
        .exits(2)
        .says("a file each");
}

#[test]
fn a_profile_does_not_meet_require() {
    let project = Project::new("");
    project.script("test", "true");
    project
        .command("run --launcher env --device h100 --require any --kind exe -- test")
        .exits(3)
        .says("is a profile");
    project
        .night("r.jsonl", "h100", &[("a", None)])
        .with("--require discrete")
        .exits(3)
        .says("is a profile");
    project
        .night("r.jsonl", &project.probed("h100"), &[("a", None)])
        .with("--require discrete")
        .exits(0);
}

#[test]
fn a_skip_that_names_part_of_the_device_stops_the_run() {
    let project = Project::new(&entry("pass", "all = 'skip'\nwhen = { name = 'GB10' }"));
    project.mock("pass").exits(2).says("write \"*GB10*\"");
    project
        .command("lint")
        .exits(0)
        .says("only a part of the name `NVIDIA GB10`");
}

#[test]
fn a_skip_matches_the_devices_name_in_any_letter_case() {
    let project = Project::new(&entry("pass", "all = 'skip'\nwhen = { name = '*gb10' }"));
    project.mock("pass skip").ran();
    assert_eq!(project.result("pass")["outcome"], "withheld");
    assert_eq!(project.started(), ["skip"]);
}

#[test]
fn a_program_that_floods_its_listing_is_refused() {
    let project = Project::new("");
    project.script("flood", "exec yes 'waiting for the device'");
    let run = project.command("run --kind gtest -- ./flood").on("gb10");
    let ran = run.ran();
    ran.says("256");
    assert!(matches!(ran.code, Some(2 | 3)));
}

#[test]
fn junit_keeps_programs_of_one_name_apart() {
    let project = Project::new("");
    project.shell("mkdir a b && cp /bin/true a/t && cp /bin/true b/t");
    let run = project.command("run --junit j.xml --kind exe -- a/t b/t");
    run.on("gb10").exits(0);
    let junit = project.read("j.xml");
    let classes = junit.split("classname=\"").skip(1);
    let classes: Vec<_> = classes.filter_map(|rest| rest.split('"').next()).collect();
    assert!(classes.len() == 2 && classes[0] != classes[1], "{junit}");
}

#[test]
fn a_harness_of_another_release_is_refused() {
    let project = Project::new("");
    let end = r#"{ "type": "suite", "event": "completed", "gpu_expect_worker": 1 }"#;
    project.script("old", &format!("echo '{end}'"));
    let run = project.command("run --kind libtest -- ./old").on("gb10");
    run.exits(2).says("0.1.0");
}

#[test]
fn every_command_refuses_a_report_of_a_later_version() {
    let project = with_plain("");
    project.write("later.jsonl", "{\"type\":\"run\",\"version\":99}\n");
    for line in [
        "audit --milestone 1.0 later.jsonl",
        "history later.jsonl",
        "run --rerun later.jsonl -- ./plain",
        "run --timings later.jsonl -- ./plain",
    ] {
        project.command(line).on("gb10").exits(2).says("version 99");
    }
}
