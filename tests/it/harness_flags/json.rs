//! The harness's `--format json`, which editors read.

use serde_json::{Value, json};

use crate::support::*;

/// Every line of standard output, each of which must be an event.
fn events(call: Call, exit: i32) -> Vec<Value> {
    let out = call
        .with("-Zunstable-options --format json")
        .exits(exit)
        .out;
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("no event: {line}"));
    out.lines().map(parse).collect()
}

fn ending<'a>(events: &'a [Value], test: &str) -> &'a Value {
    let own: Vec<_> = events
        .iter()
        .filter(|event| event["name"] == test)
        .collect();
    assert_eq!(
        (own.len(), &own[0]["event"]),
        (2, &json!("started")),
        "{own:?}"
    );
    own[1]
}

#[test]
fn each_verdict_is_one_of_libtests_events() {
    let manifest = entry("big", "unified = 'skip'")
        + &entry("panic-known", "all = 'fail'")
        + &entry("pass-unexpectedly", "all = 'fail'");
    let project = Project::new(&manifest);
    let tests = "pass big ignored skip panic-known panic-new segv pass-unexpectedly left-out";
    let events = events(project.mock(tests).with("--skip left-out"), 101);
    for (test, event) in [
        ("pass", "ok"),
        ("panic-known", "ok"),
        ("big", "ignored"),
        ("ignored", "ignored"),
        ("skip", "ignored"),
        ("panic-new", "failed"),
        ("segv", "failed"),
        ("pass-unexpectedly", "failed"),
    ] {
        assert_eq!(ending(&events, test)["event"], event, "{test}");
    }
    assert_eq!(
        events[0],
        json!({"type": "suite", "event": "started", "test_count": 8})
    );
    let last = events.last().unwrap();
    let summary = ["event", "passed", "failed", "ignored", "filtered_out"].map(|key| &last[key]);
    assert_eq!(json!(summary), json!(["failed", 2, 3, 3, 1]));
}

#[test]
fn a_failure_carries_its_message_and_output() {
    let project = Project::new("");
    let events = events(project.mock("loud-word"), 101);
    let shown = text(&ending(&events, "loud-word")["stdout"]);
    assert!(
        shown.contains("after talking") && shown.contains("said word"),
        "{shown}"
    );
}

#[test]
fn show_output_adds_what_a_passing_test_printed() {
    let project = Project::new("");
    let events = events(project.mock("say-word").with("--show-output"), 0);
    assert_eq!(ending(&events, "say-word")["stdout"], "said word\n");
}

#[test]
fn what_tests_print_cannot_pass_for_an_event() {
    let project = Project::new("");
    let events = events(project.mock("say-word").with("--nocapture"), 0);
    assert_eq!(events.len(), 4);
}

#[test]
fn a_test_with_several_attempts_starts_once() {
    let project = Project::new(&entry("flaky-1", "all = ['pass', 'fail']\nattempts = 3"));
    let events = events(project.mock("flaky-1"), 0);
    assert_eq!(ending(&events, "flaky-1")["event"], "ok");
    assert_eq!(project.attempts("flaky-1"), 2);
}

#[test]
fn a_red_with_no_test_to_blame_fails_the_suite() {
    let project = Project::new("");
    let events = events(project.mock("teardown"), 101);
    assert_eq!(events.last().unwrap()["event"], "failed");
}
