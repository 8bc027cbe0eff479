//! The harness: verdicts, isolation, and libtest's flags.

use crate::support::*;

fn with_known_divergence() -> Project {
    Project::new(&entry(
        "a::panic-old",
        "unified = 'fail'\nmessage = 'boom old'",
    ))
}

#[test]
fn a_known_divergence_is_green() {
    with_known_divergence()
        .mock("a::panic-old b::pass")
        .exits(0)
        .says("test a::panic-old ... expected-divergence (fail: Known.)");
}

#[test]
fn a_known_divergence_is_red_on_another_model() {
    with_known_divergence()
        .mock("a::panic-old")
        .on("h100")
        .exits(101);
}

#[test]
fn a_known_divergence_hides_no_new_failure() {
    let project = with_known_divergence();
    let ran = project.mock("a::panic-old b::pass c::panic-new").exits(101);
    let red: Vec<_> = ran
        .out
        .lines()
        .filter(|line| line.contains("... FAILED"))
        .collect();
    assert_eq!(
        red,
        ["test c::panic-new ... FAILED (unexpected failure: fail, boom new)"]
    );
    ran.says(
        "test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered \
              out; 1 expected-divergence; finished in",
    );
}

#[test]
fn a_new_failure_says_how_to_rerun_it_and_how_to_accept_it() {
    Project::new("")
        .mock("c::panic-new")
        .exits(101)
        .says("expected: pass (no entry applies)\nhappened: fail\n | boom new")
        .says("GPU_EXPECT_SIMULATE=gb10")
        .says("--exact c::panic-new")
        .says("[[expect]]\n test = \"c::panic-new\"\n unified = \"fail\"\n message = \"boom new\"");
}

#[test]
fn the_known_test_is_red_if_it_does_anything_else() {
    let project = Project::new(&entry("known::*", "unified = 'fail'\nmessage = 'boom old'"));
    project
        .mock("known::panic-old known::panic-other known::segv known::pass")
        .exits(101)
        .says("(expectations.toml:3: Known.)");
    let verdicts = "known::panic-old=expected-divergence \
                    known::panic-other=unexpected-failure known::pass=unexpected-pass \
                    known::segv=unexpected-failure";
    assert_eq!(project.each("verdict"), verdicts);
}

#[test]
fn no_test_takes_down_the_run() {
    let project = Project::new("[[needs]]\ntest = 'hang'\ntimeout = '300ms'");
    let tests = "pass-1 panic error thread segv abort exit hang sticky-700 pass-2 orphan \
                 flood lie stdin skip pass-3";
    project.mock(tests).exits(101);
    let outcomes = "abort=crash error=fail exit=crash flood=pass hang=timeout lie=fail \
                    orphan=pass panic=fail pass-1=pass pass-2=pass pass-3=pass \
                    segv=crash skip=skip stdin=pass sticky-700=fail thread=fail";
    assert_eq!(project.each("outcome"), outcomes);
    assert_eq!(project.started().join(" "), tests, "each starts once");
    assert_eq!(
        project.processes(),
        6,
        "a new worker only after segv, abort, exit, hang and the sticky error"
    );
}

#[test]
fn each_ending_has_its_own_message() {
    let project = Project::new("");
    project.mock("segv exit sticky-700 thread skip").exits(101);
    for (test, wanted) in [
        ("segv", "SIGSEGV"),
        ("exit", "exit status 0"),
        ("sticky-700", "CUDA_ERROR_ILLEGAL_ADDRESS"),
        ("thread", "in a thread"),
        ("skip", "not today"),
    ] {
        let message = text(&project.result(test)["message"]);
        assert!(message.contains(wanted), "{test}: {message}");
    }
}

#[test]
fn a_process_that_a_test_leaves_behind_is_ended() {
    let project = Project::new("");
    project.mock("orphan").exits(0);
    assert!(!is_alive(&project.read("orphan.pid")));
}

#[test]
fn a_flood_of_output_fills_neither_console_nor_report() {
    let project = Project::new("");
    let ran = project.mock("flood panic").exits(101);
    assert!(ran.all.len() < 50_000);
    assert!(project.read("report.jsonl").len() < 50_000);
}

#[test]
fn a_test_cannot_print_its_own_verdict() {
    Project::new("")
        .mock("lie")
        .exits(101)
        .lacks("\ntest lie ... ok");
}

#[test]
fn healthy_tests_share_a_worker_unless_one_needs_its_own() {
    let project = Project::new("[[needs]]\ntest = 'pass-7'\nfresh-process = true");
    project.mock("pass*60").exits(0);
    let starts = project.starts();
    let [_, own, _] = starts.iter().find(|[name, ..]| name == "pass-7").unwrap();
    assert_eq!(project.processes(), 2);
    assert_eq!(starts.iter().filter(|[_, pid, _]| pid == own).count(), 1);
}

#[test]
fn a_crash_at_teardown_is_red() {
    let project = Project::new("");
    project
        .mock("teardown pass")
        .exits(101)
        .says("the process failed after its last test: SIGABRT");
    assert_eq!(project.each("verdict"), "pass=pass teardown=pass");
}

#[test]
fn an_interrupted_run_leaves_no_worker_and_keeps_its_results() {
    for signal in ["INT", "KILL"] {
        let project = Project::new("");
        let mut harness = project.mock("pass orphan hang never").spawn();
        wait_until("the hanging test starts", || {
            project.read("report.jsonl").contains("\"hang\"") && project.started().len() == 3
        });
        project.shell(&format!("kill -{signal} -{}", harness.id()));
        wait_until("the harness ends", || harness.try_wait().unwrap().is_some());
        assert!(!harness.wait().unwrap().success());
        wait_until("the worker and its child end", || {
            !is_alive(&project.starts()[0][1]) && !is_alive(&project.read("orphan.pid"))
        });
        assert_eq!(
            (
                project.each("verdict").as_str(),
                project.records("end").len()
            ),
            ("orphan=pass pass=pass", usize::from(signal == "INT"))
        );
        project
            .command("audit --milestone 1 report.jsonl")
            .exits(1)
            .says("hang (missing)")
            .says("is incomplete");
    }
}

#[test]
fn no_device_is_a_broken_environment() {
    let project = Project::new("");
    project
        .mock("pass")
        .on("")
        .exits(3)
        .says("error: no device");
    assert_eq!(project.records("end")[0]["exit"], 3);
    assert!(project.started().is_empty());
}

#[test]
fn the_simulator_does_not_meet_require() {
    let project = Project::new("");
    project
        .mock("pass")
        .env("GPU_EXPECT_REQUIRE", "unified")
        .exits(3)
        .says("is simulated");
    assert!(project.started().is_empty());
}

#[test]
fn require_demands_the_model_that_it_names() {
    let project = Project::new("").with_fake_driver();
    let require = |model| project.mock("pass").on("").env("GPU_EXPECT_REQUIRE", model);
    require("unified")
        .exits(3)
        .says("Fake Card has discrete memory");
    require("Discrete").exits(0).lacks("SIMULATED");
}

#[test]
fn a_run_in_which_every_test_skips_is_red() {
    let project = Project::new("");
    project
        .mock("skip ignored")
        .exits(101)
        .says("no test was executed");
    assert_eq!(project.started(), ["skip"]);
}

#[test]
fn a_suite_with_no_test_is_red() {
    Project::new("").mock("").exits(101);
}

#[test]
fn min_passed_holds_for_full_runs_only() {
    let project = Project::new("[run]\nmin-passed = { mock = 3 }");
    project
        .mock("pass*2 skip")
        .exits(101)
        .says("2 tests of `mock` passed, and min-passed asks for 3");
    project.mock("pass*2 skip").with("pass").exits(0);
    project.mock("pass*3").exits(0);
}

const SKIP_WITHOUT_DEVICE: &str = "[run]\nno-device = 'skip'\nmin-passed = { mock = 1 }";

#[test]
fn no_device_may_skip_everything() {
    let project = Project::new(SKIP_WITHOUT_DEVICE);
    project
        .mock("pass")
        .on("")
        .exits(0)
        .says("(NO DEVICE: nothing was tested)");
    assert!(project.started().is_empty());
}

#[test]
fn require_overrides_no_device() {
    let project = Project::new(SKIP_WITHOUT_DEVICE);
    project
        .mock("pass")
        .on("")
        .env("GPU_EXPECT_REQUIRE", "any")
        .exits(3);
    assert!(project.started().is_empty());
}

#[test]
fn no_device_may_run_the_tests_that_need_none() {
    let project = Project::new(SKIP_WITHOUT_DEVICE);
    project
        .mock("pass device-x")
        .on("")
        .env("GPU_EXPECT_NO_DEVICE", "run")
        .exits(0)
        .says("device: none");
    assert_eq!(project.each("outcome"), "device-x=skip pass=pass");
}

#[test]
fn no_device_may_simulate() {
    Project::new(SKIP_WITHOUT_DEVICE)
        .mock("device-Orin")
        .on("")
        .env("GPU_EXPECT_NO_DEVICE", "simulate:orin")
        .exits(0)
        .says("(SIMULATED)");
}

fn with_skip() -> Project {
    let skip = entry("alloc::oversize", "unified = 'skip'");
    Project::new(&(skip + &entry("gone", "all = 'fail'")))
}

#[test]
fn a_skip_that_matches_no_test_stops_the_run() {
    let project = with_skip();
    let ran = project.mock("alloc::oversized pass").with("pass").exits(2);
    ran.says("expectations.toml:4:8")
        .says("the nearest name is `alloc::oversized`")
        .says("`suite`")
        .says("`optional = true`");
    assert!(project.started().is_empty());
}

#[test]
fn a_skip_for_another_model_need_not_match() {
    with_skip().mock("alloc::oversized").on("h100").exits(0);
}

#[test]
fn no_flag_starts_a_withheld_test() {
    let project = with_skip();
    for flags in ["--include-ignored", "--exact alloc::oversize"] {
        project.mock("alloc::oversize pass").with(flags).exits(0);
    }
    assert_eq!(project.started(), ["pass"]);
}

#[test]
fn only_a_full_run_warns_of_a_pattern_that_matches_nothing() {
    let project = with_skip();
    let run = |flags| project.mock("alloc::oversize pass").with(flags).exits(0);
    run("--include-ignored").says("warning: expectations.toml:10: `gone` matches no test");
    run("--exact alloc::oversize").lacks("warning");
}

#[test]
fn conflicting_entries_stop_the_run_before_it_starts() {
    let project = Project::new(&(entry("a*", "all = 'fail'") + &entry("*b", "all = 'crash'")));
    project
        .mock("pass ab")
        .exits(2)
        .says("the entries at lines 3 and 9 disagree about `ab`");
    assert!(project.started().is_empty());
}

#[test]
fn attempts_retry_only_where_asked() {
    let project = Project::new(&entry("flaky-*", "all = ['pass', 'fail']\nattempts = 3"));
    project.mock("flaky-2 flaky-3 x::flaky-1").exits(101);
    assert_eq!(
        project.each("verdict"),
        "flaky-2=expected-divergence flaky-3=unexpected-failure x::flaky-1=unexpected-failure"
    );
    assert_eq!(
        ["flaky-2", "flaky-3", "x::flaky-1"].map(|name| project.attempts(name)),
        [3, 3, 1]
    );
}
