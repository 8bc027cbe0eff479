//! The output of `go test -json`.

use serde_json::json;

use super::check;
use crate::support::*;

/// The JSON of a package that failed. Each step is an action and a test, or a
/// test, `>` and a line that it printed.
fn package(steps: &[&str]) -> String {
    let event = |step: &str| match step.split_once('>') {
        Some((test, line)) => {
            let line = format!("{line}\n");
            json!({ "Action": "output", "Package": "heap", "Test": test, "Output": line })
        }
        None => {
            let (action, test) = step.split_once(' ').unwrap_or((step, ""));
            json!({ "Action": action, "Package": "heap", "Test": test })
        }
    };
    let steps = steps.iter().chain(&["fail"]);
    steps.map(|step| event(step).to_string() + "\n").collect()
}

/// `TestA`, which prints `own` and whose subtest `big` fails.
fn parent(own: &str) -> String {
    let own = format!("TestA>{own}");
    package(&[
        "run TestA",
        "run TestA/big",
        "fail TestA/big",
        &own,
        "fail TestA",
        ">FAIL",
    ])
}

#[test]
fn an_entry_for_a_subtest_is_enough() {
    let project = Project::new(&entry("TestA/big", "all = 'fail'"));
    check(&project, parent("a line of a library")).exits(0);
    assert_eq!(project.result("TestA")["attempts"][0]["inherited"], true);
    assert_eq!(project.result("TestA")["verdict"], "expected-divergence");
    project.command("audit --milestone 1 report.jsonl").exits(0);
    project
        .command("update report.jsonl")
        .exits(0)
        .says("made 0 edits");
}

#[test]
fn a_parent_takes_the_verdict_of_a_red_subtest() {
    let project = Project::new("");
    check(&project, parent(""))
        .exits(1)
        .says("needs no entry of its own");
    assert_eq!(
        project.each("verdict"),
        "TestA/big=unexpected-failure TestA=unexpected-failure"
    );
}

#[test]
fn entries_for_both_parent_and_subtest_still_hold() {
    let project =
        Project::new(&(entry("TestA", "all = 'fail'") + &entry("TestA/big", "all = 'fail'")));
    check(&project, parent("")).exits(0);
    project
        .command("update report.jsonl")
        .exits(0)
        .says("made 0 edits");
}

#[test]
fn a_parent_that_also_fails_by_itself_is_red() {
    let project = Project::new(&entry("TestA/big", "all = 'fail'"));
    check(&project, parent("    a_test.go:7: it leaked")).exits(1);
    assert_eq!(project.result("TestA")["verdict"], "unexpected-failure");
}

#[test]
fn an_entry_for_the_parent_excuses_no_subtest() {
    let project = Project::new(&entry("TestA", "all = 'fail'"));
    check(&project, parent("")).exits(1);
    project
        .command("audit --milestone 1 report.jsonl")
        .exits(1)
        .says("TestA/big");
}

#[test]
fn update_adds_the_subtest_alone() {
    let project = Project::new("");
    check(&project, parent("")).exits(1);
    project
        .command("update --reason Known. --permanent report.jsonl")
        .exits(0);
    let manifest = project.read("expectations.toml");
    assert!(
        manifest.contains("\"TestA/big\"") && !manifest.contains("\"TestA\""),
        "{manifest}"
    );
}

#[test]
fn in_junit_an_entry_for_a_subtest_is_enough_too() {
    let project = Project::new(&entry("TestA/big", "all = 'fail'"));
    let case = |name| {
        format!("<testcase classname='heap' name='{name}'><failure message='Failed'/></testcase>")
    };
    let cases = case("TestA") + &case("TestA/big");
    check(
        &project,
        format!("<testsuite name='heap' id='0'>{cases}</testsuite>"),
    )
    .exits(0);
}

#[test]
fn a_test_that_only_prints_of_a_death_has_failed() {
    let project = Project::new(&entry("TestA", "all = 'fail'"));
    for line in [
        "TestA>SIGSEGV: segmentation violation",
        "TestA>panic: in the child",
    ] {
        check(
            &project,
            package(&["run TestA", line, "fail TestA", ">FAIL"]),
        )
        .exits(0);
    }
}

#[test]
fn the_test_that_was_running_at_a_death_has_crashed() {
    let project = Project::new("");
    let steps = [
        "run TestP",
        "pause TestP",
        "run TestA",
        "run TestA/big",
        "TestA/big>signal: killed",
    ];
    check(&project, package(&steps))
        .exits(1)
        .says("later tests never ran");
    assert_eq!(
        project.each("outcome"),
        "TestA/big=crash TestA=fail TestP=missing"
    );
    assert_eq!(project.result("TestA/big")["message"], "signal: killed");
}

#[test]
fn an_exit_in_the_middle_of_a_test_is_a_crash() {
    let project = Project::new("");
    check(&project, package(&["run TestA"])).exits(1);
    assert_eq!(project.each("outcome"), "TestA=crash");
}

#[test]
fn gos_own_time_limit_is_a_timeout() {
    let project = Project::new("");
    check(
        &project,
        package(&["run TestA", "TestA>panic: test timed out after 1s"]),
    )
    .exits(1);
    assert_eq!(project.each("outcome"), "TestA=timeout");
}

#[test]
fn of_two_parallel_tests_neither_is_blamed_for_a_death() {
    let project = Project::new("");
    check(
        &project,
        package(&["run TestA", "run TestB", "TestB>signal: killed"]),
    )
    .exits(1);
    assert_eq!(project.each("outcome"), "TestA=missing TestB=missing");
}
