//! The JUnit files of pytest and its plugins.

use super::check;
use crate::support::*;

/// A file whose header counts `tests`, and whose cases are of `gpu.test_heap`.
fn file(tests: usize, cases: &[String]) -> String {
    let cases = cases.concat();
    format!("<testsuites><testsuite name='pytest' tests='{tests}'>{cases}</testsuite></testsuites>")
}

fn case(name: &str, inside: &str) -> String {
    format!("<testcase classname='gpu.test_heap' name='{name}'>{inside}</testcase>")
}

fn attempts(project: &Project, name: &str) -> Vec<String> {
    let result = project.result(&format!("gpu.test_heap::{name}"));
    let attempts = result["attempts"].as_array().unwrap();
    attempts
        .iter()
        .map(|attempt| text(&attempt["outcome"]))
        .collect()
}

const FAILURE: &str = "<failure message='MemoryError: no pages'/>";

#[test]
fn an_entry_may_use_either_spelling() {
    let case = format!(
        "<testcase classname='gpu.test_heap.TestA.TestB' name='test_c[0.5]'>{FAILURE}</testcase>"
    );
    for spelling in [
        "gpu.test_heap.TestA.TestB::test_c[0.5]",
        "gpu/test_heap.py::TestA::TestB::test_c[0.5]",
    ] {
        let project = Project::new(&entry(spelling, "all = 'fail'"));
        check(&project, file(1, std::slice::from_ref(&case))).exits(0);
        assert_eq!(
            project.each("verdict"),
            "gpu.test_heap.TestA.TestB::test_c[0.5]=expected-divergence"
        );
    }
}

#[test]
fn the_file_attribute_says_where_the_module_ends() {
    let project = Project::new("");
    let case = "<testcase classname='v1.2.Heap.cases' name='test_a' file='v1.2/Heap.py'/>";
    check(
        &project,
        format!("<testsuite name='own'>{case}</testsuite>"),
    )
    .exits(0);
    assert_eq!(
        project.records("result")[0]["aliases"][0],
        "v1.2/Heap.py::cases::test_a"
    );
}

#[test]
fn an_audit_knows_the_node_id_too() {
    let project = Project::new(&entry("gpu/test_heap.py::test_a", "all = 'fail'"));
    check(&project, file(1, &[case("test_a", FAILURE)])).exits(0);
    project.command("audit --milestone 1 report.jsonl").exits(0);
}

#[test]
fn an_interrupted_run_is_red() {
    let project = Project::new("");
    let cases = [case("test_a", ""), "<testcase time='0'/>".into()];
    check(&project, file(1, &cases))
        .exits(1)
        .says("pytest was interrupted");
}

#[test]
fn a_try_that_was_run_again_had_failed() {
    let project = Project::new("");
    let cases = [case("test_a", ""), case("test_b", ""), case("test_a", "")];
    check(&project, file(2, &cases)).exits(1);
    assert_eq!(attempts(&project, "test_a"), ["fail", "pass"]);
    assert_eq!(attempts(&project, "test_b"), ["pass"]);
}

#[test]
fn tries_that_all_failed_meet_an_entry_with_a_message() {
    let project = Project::new(&entry("*test_a", "all = 'fail'\nmessage = 'no pages'"));
    let cases = [
        case("test_a", ""),
        case("test_a", ""),
        case("test_a", FAILURE),
    ];
    check(&project, file(1, &cases)).exits(0);
    assert_eq!(attempts(&project, "test_a"), ["fail"; 3]);
}

#[test]
fn a_test_that_the_totals_count_twice_has_passed_twice() {
    let project = Project::new("");
    check(&project, file(2, &[case("test_a", ""), case("test_a", "")])).exits(0);
    assert_eq!(attempts(&project, "test_a"), ["pass"; 2]);
}

#[test]
fn only_a_plugins_own_message_shows_a_crash() {
    let project = Project::new("");
    let xdist = "worker &apos;gw1&apos; crashed while running &apos;x&apos;";
    let forked = "gpu/test_heap.py:9: running the test CRASHED with signal 6";
    for words in [xdist, forked] {
        let died = format!("<error message='failed on setup with \"{words}\"'/>");
        let quoted = format!("<failure message='AssertionError: {words}'/>");
        check(
            &project,
            file(2, &[case("died", &died), case("quoted", &quoted)]),
        )
        .exits(1);
        assert_eq!(attempts(&project, "died"), ["crash"]);
        assert_eq!(attempts(&project, "quoted"), ["fail"]);
    }
}

#[test]
fn each_failure_in_a_case_must_be_accepted() {
    let count = "<failure message='contains 2 failed subtests'/>";
    let marks = format!("{FAILURE}<failure message='NameError: typo'/>{count}");
    for (messages, code) in [("'no pages'", 1), ("['no pages', 'typo']", 0)] {
        let keys = format!("all = 'fail'\nmessage = {messages}");
        let project = Project::new(&entry("*test_a", &keys));
        check(&project, file(1, &[case("test_a", &marks)])).exits(code);
    }
}

#[test]
fn a_source_listing_meets_no_message() {
    let listing = "def test_a(absent): # no pages&#10;E       fixture not found";
    let cut = "failed on setup with \"def test_a(absent): # no pages&#10;[+1 more lines]";
    for message in ["NameError", listing, cut] {
        let project = Project::new(&entry("*test_a", "all = 'fail'\nmessage = 'no pages'"));
        let mark = format!("<error message='{message}'>{listing}</error>");
        check(&project, file(1, &[case("test_a", &mark)])).exits(1);
    }
}
