//! The JUnit files of GoogleTest, nextest, Catch2 and doctest.

use super::check;
use crate::support::*;

/// GoogleTest's file with the one test `Heap.Grows`, which has these attributes.
fn gtest(attributes: &str) -> String {
    let case = format!("<testcase classname='Heap' name='Grows' status='run' {attributes}/>");
    format!("<testsuites name='AllTests'><testsuite>{case}</testsuite></testsuites>")
}

#[test]
fn googletest_may_mark_a_skip_with_an_attribute_alone() {
    let project = Project::new("");
    check(&project, gtest("result='skipped'"))
        .exits(1)
        .says("no test was executed");
    assert_eq!(project.each("outcome"), "Heap.Grows=skip");
}

#[test]
fn a_googletest_test_with_no_start_time_never_ran() {
    let project = Project::new("");
    for zero in [
        "1970-01-01T00:00:00.000",
        "1969-12-31T16:00:00.000",
        "1970-01-01T05:30:00",
    ] {
        check(&project, gtest(&format!("timestamp='{zero}'"))).exits(1);
        assert_eq!(project.each("outcome"), "Heap.Grows=missing");
    }
}

#[test]
fn a_board_whose_clock_starts_in_1970_still_passes() {
    check(
        &Project::new(""),
        gtest("timestamp='1970-01-01T00:04:31.207'"),
    )
    .exits(0);
}

/// nextest's file with one test `trim` in each group, which ends as given.
fn nextest(groups: &[(&str, &str)]) -> String {
    let mut xml = "<testsuites name='nextest-run'>".to_owned();
    for (id, inside) in groups {
        let case = format!("<testcase name='trim'>{inside}</testcase>");
        xml += &format!("<testsuite name='{id}'>{case}</testsuite>");
    }
    xml + "</testsuites>"
}

#[test]
fn the_rounds_of_a_stress_run_are_attempts() {
    let project = Project::new(&entry("trim", "suite = 'heap'\nall = ['pass', 'fail']"));
    let rounds = [
        ("mem::heap@stress-0", "<failure/>"),
        ("mem::heap@stress-1", ""),
    ];
    check(&project, nextest(&rounds)).exits(0);
    assert_eq!(project.attempts("trim"), 2);
}

#[test]
fn targets_of_one_name_in_two_packages_stay_apart() {
    let project = Project::new(&entry("trim", "suite = 'left/heap'\nall = 'fail'"));
    check(
        &project,
        nextest(&[("left::heap", "<failure/>"), ("right::heap", "")]),
    )
    .exits(0);
    assert_eq!(project.each("package"), "trim=left trim=right");
}

/// The headers of Catch2 and of doctest, which count seven assertions.
const ASSERTION_HEADERS: [&str; 2] = [
    "<testsuite tests='7' hostname='tbd'>",
    "<testsuite tests='7' doctest_version='2.4.9'>",
];

#[test]
fn totals_that_count_assertions_miss_no_test() {
    for header in ASSERTION_HEADERS {
        let case = "<testcase classname='heap.global' name='it grows' status='run'/>";
        check(&Project::new(""), format!("{header}{case}</testsuite>")).exits(0);
    }
}

#[test]
fn a_case_of_catch2_is_also_matched_without_its_class() {
    let project = Project::new(&entry("it grows", "all = 'fail'"));
    let case = "<testcase classname='heap.global' name='it grows'><failure/></testcase>";
    check(
        &project,
        format!("{}{case}</testsuite>", ASSERTION_HEADERS[0]),
    )
    .exits(0);
}

#[test]
fn a_signal_that_catch2_or_doctest_caught_ended_the_run() {
    let project = Project::new(&entry("dies", "all = 'crash'"));
    let error = "<error>\n  SIGSEGV - Segmentation violation signal\n</error>";
    for header in ASSERTION_HEADERS {
        let xml = format!("{header}<testcase name='dies'>{error}</testcase></testsuite>");
        check(&project, xml)
            .exits(1)
            .says("any later tests never ran");
        assert_eq!(project.each("verdict"), "dies=expected-divergence");
    }
}

#[test]
fn a_no_break_space_in_a_tag_is_named_and_hides_no_failure() {
    let xml = "<testsuite><testcase name='a'><failure\u{a0}message='x'/></testcase></testsuite>";
    check(&Project::new(""), xml)
        .exits(2)
        .says("a no-break space");
}
