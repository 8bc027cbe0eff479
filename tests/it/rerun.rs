//! `--rerun` and `--repeat`.

use crate::support::*;

/// Runs the mock harness again, on the tests that `first.jsonl` calls for.
fn rerun(project: &Project, tests: &str) -> Call {
    project.write("starts.log", "");
    project.mock(tests).env("GPU_EXPECT_RERUN", "first.jsonl")
}

fn first_run(project: &Project, tests: &str) -> Call {
    project.mock(tests).env("GPU_EXPECT_REPORT", "first.jsonl")
}

#[test]
fn only_the_red_tests_run_again() {
    let project = Project::new(&(entry("error", "all = 'fail'") + &entry("say", "all = 'fail'")));
    let tests = "pass panic error segv say skip";
    first_run(&project, tests).exits(101);
    rerun(&project, tests).exits(101);
    assert_eq!(project.started(), ["panic", "segv", "say"]);
    assert_eq!(project.records("run")[0]["rerun"], true);
}

#[test]
fn tests_that_never_ran_run_too() {
    let project = Project::new("");
    let tests = "pass-1 panic hang pass-2";
    first_run(&project, tests).with("--fail-fast").exits(101);
    rerun(&project, tests).with("--skip hang").exits(101);
    assert_eq!(project.started(), ["panic", "pass-2"]);
}

#[test]
fn a_test_that_is_withheld_since_stays_withheld() {
    let project = Project::new("");
    first_run(&project, "panic pass").exits(101);
    project.manifest(&entry("panic", "all = 'skip'"));
    rerun(&project, "panic pass").exits(0);
    assert!(project.started().is_empty());
}

#[test]
fn a_rerun_with_nothing_to_run_is_not_green() {
    let project = Project::new("").with_libtest();
    let run = |args| {
        project
            .command(&format!("run {args} -- ./plain good::"))
            .on("gb10")
    };
    run("--report first.jsonl").exits(0);
    run("--rerun first.jsonl")
        .exits(1)
        .says("no test was selected");
}

#[test]
fn a_rerun_does_not_overwrite_the_report_that_it_reads() {
    let project = Project::new("");
    first_run(&project, "panic").exits(101);
    rerun(&project, "panic")
        .env("GPU_EXPECT_REPORT", "first.jsonl")
        .exits(2)
        .says("input");
    assert_eq!(project.records_in("first.jsonl", "result").len(), 1);
}

#[test]
fn repeats_are_attempts_of_one_result_with_its_rate() {
    let project = Project::new("");
    project
        .mock("flaky-2 pass skip")
        .env("GPU_EXPECT_REPEAT", "8")
        .exits(101)
        .says("it failed in 2 of 8 attempts (25%)");
    assert_eq!(project.records("result").len(), 3);
    assert_eq!(
        ["flaky-2", "pass", "skip"].map(|name| project.attempts(name)),
        [8, 8, 1]
    );
    assert_eq!(project.result("flaky-2")["failure_rate"], 0.25);
    assert_eq!(project.result("flaky-2")["verdict"], "unexpected-failure");
}

#[test]
fn a_libtest_suite_is_repeated_in_whole_rounds() {
    let project = Project::new("").with_libtest();
    project
        .command("run --repeat 4 -- ./plain odd::flaky good::alloc")
        .on("gb10")
        .exits(1);
    assert_eq!(
        (project.attempts("odd::flaky"), project.processes()),
        (4, 4)
    );
    assert_eq!(project.result("odd::flaky")["failure_rate"], 0.5);
}

#[test]
fn what_something_else_killed_is_not_repeated() {
    let project = Project::new("");
    project
        .mock("kill")
        .env("GPU_EXPECT_REPEAT", "5")
        .env("GPU_EXPECT_BLAME", "1")
        .exits(101);
    assert_eq!(project.started(), ["kill"]);
}
#[test]
fn a_pass_in_a_rerun_clears_no_red_in_the_audit() {
    let project = Project::new("").with_libtest().with_fake_driver();
    project.commit();
    let run = |args| project.command(&format!("run {args} -- ./plain odd::flaky good::"));
    run("--report reports/first.jsonl").exits(1);
    run("--report reports/ --rerun reports/first.jsonl").exits(1);
    run("--report reports/ --rerun reports/first.jsonl").exits(0);
    project
        .command("audit --milestone 1 reports")
        .exits(1)
        .says("odd::flaky");
}

#[test]
fn the_printed_command_reruns_an_ignored_test() {
    let project = Project::new("");
    let call = project.mock("panic-ignored").with("--ignored");
    call.exits(101)
        .says("mock --include-ignored --exact panic-ignored\n");
    let call = project
        .command("run --")
        .args([built("mock")])
        .with("--include-ignored");
    let call = call.env("MOCK_TESTS", "panic-ignored").on("gb10");
    call.exits(1)
        .says("mock --include-ignored --exact panic-ignored\n");
}

#[test]
fn an_interrupted_repeat_keeps_the_rounds_that_it_had() {
    let project = Project::new("");
    project.script("bad", "false");
    project.script("good", "true");
    project.script("slow", "touch began; sleep 60");
    let call = project.command("run --repeat 3 --kind exe -- ./good ./bad ./slow");
    let mut run = call.on("gb10").spawn();
    wait_until("the first round is nearly over", || {
        project.path("began").exists()
    });
    project.shell(&format!("kill -TERM {}", run.id()));
    run.wait().unwrap();
    assert_eq!(project.result("bad")["outcome"], "fail");
}
