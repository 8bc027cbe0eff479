//! Tests and suites that have several spellings, in `lint`, `explain` and `diff`.

use crate::support::*;

const NODE_ID: &str = "tests/test_a.py::TestB::test_c[x]";
const DOTTED: &str = "tests.test_a.TestB::test_c[x]";

/// What `explain` expects on a GB10, with the reasons that it gives.
fn explained(project: &Project, question: &str) -> String {
    let line = format!("explain --device gb10 {question}");
    let out = project.command(&line).exits(0).out;
    let row = out.lines().find(|line| line.contains("gb10")).unwrap();
    let cells: Vec<_> = row.split_whitespace().skip(2).collect();
    cells.join(" ")
}

#[test]
fn explain_finds_a_dotted_entry_by_the_node_id() {
    let project = Project::new(&entry(DOTTED, "all = 'fail'"));
    assert_eq!(explained(&project, NODE_ID), "fail line 3");
}

#[test]
fn explain_finds_a_node_id_entry_by_the_dotted_name() {
    let project = Project::new(&entry("tests/test_a.py::*", "all = 'fail'"));
    assert_eq!(explained(&project, DOTTED), "fail line 3");
}

#[test]
fn an_exact_name_beats_a_wildcard_in_the_other_spelling() {
    let wide = entry("tests.test_a.*", "all = 'fail'");
    let project = Project::new(&(wide + &entry(NODE_ID, "all = 'crash'")));
    let row = explained(&project, NODE_ID);
    assert!(row.starts_with("crash line 9"), "{row}");
}

#[test]
fn lint_finds_a_conflict_between_two_spellings_of_one_test() {
    let dotted = entry(DOTTED, "all = 'fail'");
    let project = Project::new(&(dotted + &entry(NODE_ID, "all = 'crash'")));
    project.command("lint").exits(2).says("disagree");
}

#[test]
fn diff_sees_no_change_in_a_name_that_is_spelled_anew() {
    let project = Project::new(&entry(DOTTED, "all = 'fail'"));
    project.commit();
    project.manifest(&entry(NODE_ID, "all = 'fail'"));
    let ran = project.command("diff --base HEAD").exits(0);
    ran.says("No change in what gates");
}

/// One entry for the target `gpu` of every package, and one for that of `pool`.
fn with_a_packages_entry() -> Project {
    let target = entry("t", "suite = 'gpu'\nunified = 'fail'");
    Project::new(&(target + &entry("t", "suite = 'pool/gpu'\nall = 'pass'")))
}

#[test]
fn an_entry_for_one_packages_target_beats_one_for_the_target() {
    assert_eq!(
        explained(&with_a_packages_entry(), "t --suite pool/gpu"),
        "pass line 10 line 3: it loses to line 10, as its `suite` has the longer form, with `/`"
    );
}

#[test]
fn an_entry_for_the_target_decides_in_the_other_packages() {
    let row = explained(&with_a_packages_entry(), "t --suite other/gpu");
    assert!(row.starts_with("fail line 3"), "{row}");
}

#[test]
fn lint_takes_a_packages_entry_for_no_conflict() {
    let project = with_a_packages_entry();
    project.command("lint --deny-warnings").exits(0);
}

#[test]
fn the_slash_in_a_go_package_gives_its_entry_no_precedence() {
    let package = entry("t", "suite = 'example.com/pool'\nall = 'crash'");
    let project = Project::new(&(package + &entry("t", "suite = '*'\nunified = 'fail'")));
    let row = explained(&project, "t --suite example.com/pool");
    assert!(row.starts_with("fail line 10"), "{row}");
}

#[test]
fn diff_shows_that_a_packages_exception_is_gone() {
    let project = with_a_packages_entry();
    project.commit();
    project.manifest(&entry("t", "suite = 'gpu'\nunified = 'fail'"));
    let diff = project.command("diff --base HEAD --format json");
    let changes = &diff.exits(0).json()["changes"];
    assert_eq!(changes.as_array().unwrap().len(), 1, "{changes}");
    assert_eq!(changes[0]["kind"], "stops-gating");
    assert_eq!(changes[0]["suite"], "pool/gpu");
}
