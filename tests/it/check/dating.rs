//! The time and the commit of a report that `check` makes.

use crate::support::*;

/// A project with a commit, and then a green `gpu.log`.
fn with_log() -> Project {
    let project = Project::new("");
    project.commit();
    project
        .night("report.jsonl", "gb10", &[("a", None)])
        .exits(0);
    project
}

#[test]
fn a_new_log_is_of_the_commit_that_is_checked_out() {
    let project = with_log();
    let head = project.shell("git rev-parse HEAD").out;
    assert_eq!(project.records("run")[0]["commit"], head.trim());
}

#[test]
fn an_old_log_keeps_its_date_and_has_no_commit() {
    let project = with_log();
    project.shell("touch -d 2020-02-03T04:05:06Z gpu.log");
    for input in ["gpu.log", "< gpu.log"] {
        project.shell(&format!("{COMMAND} check --device gb10 {input}"));
        let run = &project.records("run")[0];
        assert_eq!(run["time"], "2020-02-03T04:05:06.000000Z");
        assert_eq!(run.get("commit"), None);
    }
}

#[test]
fn an_old_green_log_clears_no_red_of_today() {
    let project = with_log();
    project.shell("touch -d 2020-02-03 gpu.log && mv gpu.log old.log");
    project
        .night("today.jsonl", "gb10", &[("a", Some("x"))])
        .exits(1);
    project
        .command("check --device gb10 --suite gpu old.log")
        .exits(0);
    project
        .command("audit --milestone 1 today.jsonl report.jsonl")
        .exits(1);
}
