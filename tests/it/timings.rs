//! `--timings`: shards of equal time, and long tests first.

use serde_json::{Value, json};

use crate::support::*;

const TESTS: usize = 40;
const SUITE: &str = "pass*40";

/// Writes a report in which `pass-N` took `micros(N)`, for the first `tests` tests.
fn write_timings(project: &Project, file: &str, tests: usize, micros: impl Fn(usize) -> u64) {
    let mut lines = vec![json!({"type": "run", "version": 1, "devices": []})];
    lines.extend((0..tests).map(|number| {
        json!({"type": "result", "suite": "mock", "name": format!("pass-{number}"),
               "outcome": "pass", "verdict": "pass", "duration_us": micros(number)})
    }));
    project.write(
        file,
        lines
            .iter()
            .map(|line| format!("{line}\n"))
            .collect::<String>(),
    );
}

fn uneven(number: usize) -> u64 {
    1000 + (number * number * 100) as u64
}

/// Runs each of four shards, and gives the numbers of its tests.
fn shards(project: &Project) -> Vec<Vec<usize>> {
    let number = |result: &Value| text(&result["name"])["pass-".len()..].parse().unwrap();
    let shard = |index| {
        let report = format!("nights/now-{index}.jsonl");
        let call = project.mock(SUITE).env("GPU_EXPECT_TIMINGS", "nights");
        call.env("GPU_EXPECT_SHARD", format!("{index}/4"))
            .env("GPU_EXPECT_REPORT", &report)
            .exits(0);
        project
            .records_in(&report, "result")
            .iter()
            .map(number)
            .collect()
    };
    (1..=4).map(shard).collect()
}

#[track_caller]
fn assert_each_test_once(shards: &[Vec<usize>]) {
    let mut all = shards.concat();
    all.sort_unstable();
    assert_eq!(all, Vec::from_iter(0..TESTS));
}

#[test]
fn shards_take_equal_time_though_the_first_have_reported() {
    let project = Project::new("");
    write_timings(&project, "nights/old.jsonl", TESTS, uneven);
    let shards = shards(&project);
    assert_each_test_once(&shards);
    let ideal = (0..TESTS).map(uneven).sum::<u64>() / 4;
    for shard in shards {
        assert!(shard.into_iter().map(uneven).sum::<u64>() * 100 <= ideal * 102);
    }
}

#[test]
fn stale_partial_or_absent_timings_lose_no_test() {
    for known in [Some(3 * TESTS), Some(TESTS / 2), Some(0), None] {
        let project = Project::new("");
        known.inspect(|tests| write_timings(&project, "nights/old.jsonl", *tests, uneven));
        assert_each_test_once(&shards(&project));
    }
}

#[test]
fn shards_record_which_timings_cut_them() {
    let project = Project::new("");
    let mark = |micros: fn(usize) -> u64| {
        write_timings(&project, "old.jsonl", TESTS, micros);
        let call = project.mock(SUITE).env("GPU_EXPECT_TIMINGS", "old.jsonl");
        call.env("GPU_EXPECT_SHARD", "1/2").exits(0);
        text(&project.records("run")[0]["timings"])
    };
    assert_eq!(mark(uneven), mark(uneven));
    assert_ne!(mark(uneven), mark(|_| 5));
}

#[test]
fn long_tests_start_first() {
    let project = Project::new("");
    write_timings(&project, "old.jsonl", 3, |number| [20, 10, 30][number]);
    project
        .mock("pass*3")
        .env("GPU_EXPECT_TIMINGS", "old.jsonl")
        .exits(0);
    assert_eq!(project.started(), ["pass-2", "pass-0", "pass-1"]);
}

#[test]
fn a_file_that_is_no_report_is_refused() {
    let project = Project::new("");
    project.write("junit.xml", "<testsuite/>");
    let call = project.mock("pass").env("GPU_EXPECT_TIMINGS", "junit.xml");
    call.exits(2).says("no gpu-expect report");
}
