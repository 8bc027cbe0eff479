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
    let project = in_a_repository();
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

/// The released reports, as if they were of the commit before the one that is checked out.
fn in_a_repository() -> Project {
    let project = Project::released();
    project.commit();
    project.shell(
        r#"sed -i -E "s/(\"commit\":\")[0-9a-f]+/\1$(git rev-parse HEAD)/" *.jsonl a76413b/*"#,
    );
    project.commit();
    project
}

#[test]
fn the_second_releases_reports_keep_their_jobs_apart_beside_new_ones() {
    let project = in_a_repository();
    project.manifest("");
    let audit = |reports: &str| {
        project.command(&format!(
            "audit --milestone 0.1 --allow-simulated {reports}"
        ))
    };
    audit("a76413b check.jsonl")
        .exits(1)
        .says("Nine.Asserts")
        .says("run `debug/t` again");
    project.shell("mkdir debug release && cp /bin/true debug/t && cp /bin/true release/t");
    for (build, exit) in [("release", 1), ("debug", 0)] {
        let run = project.command(&format!("run --report new/ --kind exe -- {build}/t"));
        run.on("gb10").exits(0);
        audit("a76413b/debug.jsonl a76413b/release.jsonl new").exits(exit);
    }
}
