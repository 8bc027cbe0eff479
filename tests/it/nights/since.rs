//! `audit` says since when each red test has been red.

use serde_json::json;

use super::made_up::*;
use crate::support::*;

/// `a` fails, passes, and then fails from the third night, with a skip between.
fn nights() -> Vec<Run> {
    let each = ["a! b!", "a b!", "a! b!", "a? b!", "a! b!"]
        .into_iter()
        .zip(1..);
    each.map(|(tests, number)| night(number).tests(tests))
        .collect()
}

#[test]
fn in_json() {
    let audit = audit_in(&Project::new(""), &nights(), "--format json", 1).json();
    let since = json!({
        "time": "2020-03-04T00:00:00Z", "commit": commit(3), "runs": 2, "last_good": commit(2),
    });
    let wanted = json!({
        "device": "Spark", "suite": "gpu", "name": "a", "outcome": "fail",
        "verdict": "unexpected-failure", "since": since, "report": "reports/004.jsonl",
    });
    assert_eq!(audit["reds"][0], wanted);
    assert_eq!(audit["reds"][1]["since"]["last_good"], json!(null));
    assert_eq!(audit["reds"][1]["since"]["runs"], 5);
}

#[test]
fn in_text_and_markdown() {
    blocks(&nights()).says("Spark gpu a fail 2020-03-04T00:00 2 000300030003 000200020002");
    audit_in(&Project::new(""), &nights(), "--format markdown", 1)
        .says("| 2 | 000300030003 | 000200020002 |");
}

#[test]
fn a_lucky_rerun_does_not_begin_the_count_again() {
    let rerun = day(2).at(&commit(1)).with("rerun", true).tests("a");
    let runs = [night(1).tests("a!"), rerun, night(3).tests("a!")];
    let audit = audit_in(&Project::new(""), &runs, "--format json", 1).json();
    assert_eq!(audit["reds"][0]["since"]["commit"], commit(1));
}

#[test]
fn a_folder_of_other_files_is_told_which_are_read() {
    let project = Project::new("");
    project.write("reports/night.json", "{}");
    project
        .command("audit --milestone 1 reports")
        .exits(2)
        .says("only its `*.jsonl` files are read, and it has night.json");
}
