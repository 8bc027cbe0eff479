//! Logs as people save and paste them.

use super::{check, sample};
use crate::support::*;

/// Asserts that each sample log reads the same once `change` is made to it.
#[track_caller]
fn reads_the_same(change: impl Fn(&str) -> String) {
    let project = Project::new("");
    let read = |content: &str| {
        check(&project, content).exits(1);
        (
            project.each("outcome"),
            project.each("suite"),
            project.records("error").len(),
        )
    };
    for file in [
        "cargo.log",
        "libtest.jsonl",
        "gtest.log",
        "ctest.log",
        "ctest-nine.log",
        "go.jsonl",
    ] {
        let clean = sample(file);
        assert_eq!(read(&change(&clean)), read(&clean), "{file}");
    }
}

fn each_line(log: &str, change: impl Fn(&str) -> String) -> String {
    log.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn with_the_job_and_step_of_gh_run_view() {
    let prefix = "test (linux, arm)\tRun it\t\u{feff}2026-03-01T08:15:00.5Z ";
    reads_the_same(|log| each_line(log, |line| format!("{prefix}{line}")));
}

#[test]
fn with_the_time_and_stream_of_gitlab() {
    reads_the_same(|log| each_line(log, |line| format!("2026-03-01T08:15:00.5Z 01O {line}")));
}

#[test]
fn with_runs_of_spaces_collapsed_and_blank_lines_gone() {
    let collapse = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    reads_the_same(|log| each_line(log, collapse).replace("\n\n", "\n"));
}

#[test]
fn with_carriage_returns_for_line_ends() {
    reads_the_same(|log| log.replace('\n', "\r"));
}

#[test]
fn a_parameter_on_the_run_line_is_no_part_of_the_name() {
    let project = Project::new("");
    let log = sample("gtest.log").replace("Fits/1\n", "Fits/1, where GetParam() = (2, 3)\n");
    check(&project, log).exits(1);
    assert_eq!(project.result("Small/Sized.Fits/1")["outcome"], "pass");
}

/// The log of the doc tests of one item, of which the one at line 20 fails.
const DOC_TESTS: &str = "   Doc-tests heap
running 2 tests
test src/lib.rs - trim (line 20) ... FAILED
test src/lib.rs - trim (line 100) ... ok
test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured; 0 filtered out
running 1 test
test src/lib.rs - trim (line 3) - compile fail ... ok
test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out
";

#[test]
fn the_doc_tests_of_one_item_are_numbered_in_the_order_of_their_lines() {
    let project = Project::new(&entry("src/lib.rs - trim #2", "all = 'fail'"));
    check(&project, DOC_TESTS).exits(0);
    assert_eq!(project.records("result").len(), 3);
}

#[test]
fn the_items_name_matches_all_of_its_doc_tests() {
    let project = Project::new(&entry("src/lib.rs - trim", "all = ['pass', 'fail']"));
    check(&project, DOC_TESTS).exits(0);
}

#[test]
fn an_endless_pipe_of_no_known_format_is_refused() {
    let line = format!("yes | {COMMAND} check --device gb10; test $? = 2");
    Project::new("").shell(&line).says("the limit for a pipe");
}

#[test]
fn an_endless_pipe_of_binary_data_is_refused() {
    let line = format!("yes ab | tr b '\\0' | {COMMAND} check --device gb10; test $? = 2");
    Project::new("").shell(&line).says("binary data");
}

#[test]
fn suite_adds_a_spelling_and_removes_none() {
    for (file, own) in [
        ("go.jsonl", "example.com/gpu/good"),
        ("gtest.log", "results"),
    ] {
        for suite in [own, "nightly"] {
            let keys = format!("suite = '{suite}'\nall = ['pass', 'fail']");
            let project = Project::new(&entry("*", &keys));
            check(&project, sample(file))
                .with("--suite nightly")
                .exits(0);
        }
    }
}
