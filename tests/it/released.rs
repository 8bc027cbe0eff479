//! Files of the first release still open whole.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn the_starting_manifest_is_sound() {
    Project::released()
        .command("lint --deny-warnings --manifest starting.toml")
        .exits(0);
}

#[test]
fn a_manifest_with_every_key_keeps_its_entries() {
    let project = Project::released();
    project.command("lint").exits(0);
    let audit = project
        .command("audit --milestone 0.1 --format json check.jsonl")
        .exits(1)
        .json();
    assert_eq!(audit["entries"].as_array().unwrap().len(), 6);
}

#[test]
fn a_device_file_keeps_every_fact() {
    let project = Project::released();
    project
        .night("report.jsonl", "spark.json", &[("a", None)])
        .with("--require unified")
        .exits(0);
    let stored: Value = serde_json::from_str(&project.read("spark.json")).unwrap();
    let run = &project.records("run")[0];
    for fact in ["origin", "host", "cuda", "devices"] {
        assert_eq!(run[fact], stored[fact], "{fact}");
    }
}

/// The counts that `audit` finds in a report: passed, diverged, skipped and red.
fn counts_in(report: &str) -> Value {
    let audit = Project::released()
        .command(&format!("audit --milestone 0.1 --format json {report}"))
        .exits(1)
        .json();
    let run = &audit["runs"][0];
    json!([run["passed"], run["diverged"], run["skipped"], run["red"]])
}

#[test]
fn a_report_of_the_harness_keeps_every_result() {
    assert_eq!(counts_in("harness.jsonl"), json!([2, 3, 3, 1]));
}

#[test]
fn a_report_of_run_keeps_every_result() {
    assert_eq!(counts_in("run.jsonl"), json!([2, 2, 1, 1]));
}

#[test]
fn a_report_of_check_keeps_every_result() {
    assert_eq!(counts_in("check.jsonl"), json!([7, 0, 2, 2]));
}

#[test]
fn a_new_report_replaces_a_released_one_test_by_test() {
    let project = Project::released();
    project.commit();
    project
        .night("new.jsonl", "spark.json", &[("Nine.Asserts", None)])
        .with("--suite gtest --partial")
        .exits(0);
    project
        .command("audit --milestone 0.1 check.jsonl new.jsonl")
        .exits(1)
        .says("gtest has 1 red test: Nine.First");
    project
        .command("history --test Nine.Asserts check.jsonl new.jsonl")
        .exits(0)
        .says("1 fixed");
}
