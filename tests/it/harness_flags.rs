//! The harness's flags and variables, and what it prints and writes.

mod json;

use crate::support::*;

#[test]
fn libtest_flags_select_as_they_do_there() {
    for (args, started) in [
        ("", "a::one a::one2 b::two"),
        ("one two", "a::one a::one2 b::two"),
        ("--exact a::one b::two", "a::one b::two"),
        ("--exact one", ""),
        ("--skip one2 --skip b::", "a::one"),
        ("--ignored", "c::ignored"),
        ("--include-ignored c:: b::", "b::two c::ignored"),
        ("--test-threads=1 --color never two", "b::two"),
    ] {
        let project = Project::new("");
        project
            .mock("a::one a::one2 b::two c::ignored")
            .with(args)
            .exits(0);
        assert_eq!(project.started().join(" "), started, "{args}");
    }
}

#[test]
fn listing_needs_neither_device_nor_manifest() {
    let project = Project::new("nonsense");
    assert_eq!(
        project
            .mock("a b::ignored")
            .on("no-such")
            .with("--list --format terse")
            .exits(0)
            .all,
        "a: test\nb::ignored: test\n"
    );
    assert_eq!(
        project
            .mock("a b::ignored")
            .with("--list --ignored")
            .exits(0)
            .all,
        "b::ignored: test\n"
    );
}

#[test]
fn output_is_shown_for_red_tests_only() {
    Project::new("")
        .mock("say-quiet loud-red")
        .exits(101)
        .says("| said red")
        .lacks("said quiet");
}

#[test]
fn flags_show_the_output_of_a_test_that_passes() {
    let project = Project::new("");
    for flag in ["--nocapture", "--no-capture", "--show-output"] {
        project
            .mock("say-quiet")
            .with(flag)
            .exits(0)
            .says("said quiet\n");
    }
}

#[test]
fn quiet_prints_a_character_for_each_test() {
    Project::new("")
        .mock("pass*3 skip")
        .with("-q")
        .exits(0)
        .says("\n...i\n");
}

#[test]
fn colour_can_be_forced() {
    Project::new("")
        .mock("pass")
        .with("--color always")
        .exits(0)
        .says("\x1b[32mok");
}

#[test]
fn fail_fast_starts_no_more_tests() {
    Project::new("")
        .mock("panic pass*500")
        .with("--fail-fast")
        .exits(101)
        .says("not started");
}

#[test]
fn a_bad_flag_is_exit_2() {
    let project = Project::new("");
    project
        .mock("a")
        .with("--test-threads 0")
        .exits(2)
        .says("1 or more");
    project.mock("a").with("--nope").exits(2);
}

#[test]
fn a_bad_variable_is_exit_2() {
    let project = Project::new("");
    let with = |name, value| project.mock("a").env(name, value).exits(2);
    with("RUST_TEST_THREADS", "many");
    with("GPU_EXPECT_TIMEOUT", "soon").says("for GPU_EXPECT_TIMEOUT");
    with("GPU_EXPECT_SIMULATE", "gb11").says("did you mean `gb10`?");
    with("GPU_EXPECT_LABEL", "nope").says("unknown label");
}

#[test]
fn two_tests_of_one_name_are_exit_2() {
    Project::new("")
        .mock("a a")
        .exits(2)
        .says("two tests are named `a`");
}

#[test]
fn junit_holds_every_verdict() {
    let project = Project::new(&entry("panic-known", "all = 'fail'"));
    project
        .mock("pass panic-known panic-new ignored")
        .env("GPU_EXPECT_JUNIT", "out/junit.xml")
        .exits(101);
    let junit = project.read("out/junit.xml");
    let totals = r#"tests="4" failures="1" errors="0" skipped="2""#;
    assert!(junit.contains(totals), "{junit}");
    assert!(junit.contains("(SIMULATED)"), "{junit}");
}

#[test]
fn the_report_is_named_after_the_suite_and_the_device() {
    let project = Project::new(&entry("panic-known", "all = 'fail'"));
    project
        .mock("pass panic-known panic-new ignored")
        .env("GPU_EXPECT_REPORT", "")
        .exits(101);
    let report = "target/gpu-expect/mock.nvidia-gb10.simulated.jsonl";
    assert_eq!(project.records_in(report, "result").len(), 4);
}
