//! Cards shared between tests and between runs, and suites shared between machines.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::process::Child;

use serde_json::Value;

use crate::support::*;

/// The results of a run, each with the `pid` that its start logged.
fn results_of(project: &Project, report: &str, log: &str) -> Vec<Value> {
    let (log, mut results) = (project.read(log), project.records_in(report, "result"));
    for result in &mut results {
        let name = text(&result["name"]) + " ";
        let start = log.lines().find_map(|line| line.strip_prefix(&name));
        result["pid"] = start.unwrap().split(' ').next().into();
    }
    results
}

/// Whether tests of two processes were on one card at one time.
fn overlap(a: &Value, b: &Value) -> bool {
    let span =
        |result: &Value| ["started_us", "duration_us"].map(|key| result[key].as_u64().unwrap());
    let ([a_start, a_len], [b_start, b_len]) = (span(a), span(b));
    a["pid"] != b["pid"]
        && a["cards"]
            .as_array()
            .unwrap()
            .iter()
            .any(|card| b["cards"].as_array().unwrap().contains(card))
        && a_start < b_start + b_len
        && b_start < a_start + a_len
}

#[test]
fn each_card_has_one_worker_and_one_test_at_a_time() {
    let project = Project::new("");
    project
        .mock("sleep-20*24")
        .on("h100,h100,h100,h100")
        .exits(0);
    let workers: BTreeSet<_> = project
        .starts()
        .into_iter()
        .map(|[_, pid, cards]| (pid, cards))
        .collect();
    let cards: BTreeSet<_> = workers.iter().map(|(_, cards)| cards).collect();
    assert!(
        workers.len() == 4
            && cards.len() == 4
            && cards.iter().all(|card| card.parse::<u8>().is_ok()),
        "{workers:?}"
    );
    let results = results_of(&project, "report.jsonl", "starts.log");
    assert!(
        !results
            .iter()
            .any(|a| results.iter().any(|b| overlap(a, b)))
    );
}

#[test]
fn the_users_own_choice_of_cards_holds() {
    let project = Project::new("");
    project
        .mock("device-H200*6")
        .on("h100,h200,h100")
        .env("CUDA_VISIBLE_DEVICES", "1")
        .exits(0)
        .lacks("H100");
}

#[test]
fn slots_and_threads_put_several_tests_on_a_card() {
    for (manifest, args, workers) in [
        ("[run]\nslots = { '*H100*' = 3, '*' = 1 }", "", 3),
        ("[run]\nslots = 3", "--test-threads 2", 2),
        ("", "--test-threads 4", 4),
    ] {
        let project = Project::new(manifest);
        project.mock("sleep-10*12").on("h100").with(args).exits(0);
        assert_eq!(project.processes(), workers, "{manifest} {args}");
    }
}

#[test]
fn booked_memory_limits_the_tests_on_a_card() {
    let project = Project::new("[run]\nslots = 8\n[[needs]]\ntest = '*'\nmemory = '30GB'");
    project.mock("sleep-10*12").on("h100").exits(0);
    assert_eq!(project.processes(), 2);
}

#[test]
fn an_exclusive_test_overlaps_nothing_on_its_card_also_between_runs() {
    let project = Project::new("[run]\nslots = 3\n[[needs]]\ntest = 'alone::*'\nexclusive = true");
    let runs = ["a.jsonl", "b.jsonl"].map(|report| {
        project
            .mock("sleep-60*18 alone::sleep-60*4")
            .on("h100,h100")
            .env("GPU_EXPECT_REPORT", report)
            .env("MOCK_LOG", format!("{report}.log"))
            .spawn()
    });
    assert!(runs.map(|run| run.wait_with_output().unwrap().status.success()) == [true; 2]);
    let results = [
        results_of(&project, "a.jsonl", "a.jsonl.log"),
        results_of(&project, "b.jsonl", "b.jsonl.log"),
    ]
    .concat();
    let shares = |a: &Value| results.iter().any(|b| overlap(a, b));
    let (alone, others): (Vec<_>, Vec<_>) = results
        .iter()
        .partition(|result| text(&result["name"]).starts_with("alone"));
    assert!(alone.len() == 8 && !alone.into_iter().any(shares));
    assert!(others.into_iter().any(shares), "the others do share");
}

/// Starts a run whose one test hangs, and waits until it holds the card.
fn hold_the_card(project: &Project) -> Child {
    let holder = project
        .mock("hang")
        .env("GPU_EXPECT_REPORT", "holder.jsonl")
        .spawn();
    wait_until("the first run holds the card", || {
        project.started() == ["hang"]
    });
    holder
}

#[test]
fn waiting_for_a_card_is_announced_and_has_a_limit() {
    let project = Project::new("");
    let mut holder = hold_the_card(&project);
    let waiter = project
        .mock("pass")
        .env("GPU_EXPECT_LOCK_TIMEOUT", "100ms")
        .ran();
    holder.kill().unwrap();
    holder.wait().unwrap();
    assert_eq!(waiter.code, Some(3));
    waiter.says("waiting for GPU-").says("raise --lock-timeout");
}

#[test]
fn waiting_ends_when_the_holder_is_killed() {
    let project = Project::new("");
    let mut holder = hold_the_card(&project);
    let mut waiter = project.mock("pass").env("GPU_EXPECT_TIMEOUT", "1s").spawn();
    let mut lines = BufReader::new(waiter.stdout.take().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().starts_with("waiting for")));
    // Longer than the test's own limit, which waiting must not use up.
    std::thread::sleep(std::time::Duration::from_millis(1200));
    assert_eq!(project.started(), ["hang"]);
    holder.kill().unwrap();
    holder.wait().unwrap();
    assert!(waiter.wait().unwrap().success());
}

#[test]
fn a_large_request_is_not_starved_by_another_runs_small_ones() {
    let project = Project::new("[run]\nslots = 4\n[[needs]]\ntest = 'large'\nslots = 4");
    let mut small = project
        .mock("sleep-60*20000")
        .env("GPU_EXPECT_REPORT", "small.jsonl")
        .spawn();
    wait_until("the small tests fill the card", || {
        project.started().len() >= 4
    });
    project
        .mock("large")
        .env("GPU_EXPECT_LOCK_TIMEOUT", "1m")
        .exits(0);
    assert!(small.try_wait().unwrap().is_none());
    small.kill().unwrap();
    small.wait().unwrap();
}

#[test]
fn needs_are_met_or_the_test_is_skipped_with_the_reason() {
    let project = Project::new(
        "[[needs]]\ntest = 'cards-2'\ngpus = 2\n[[needs]]\ntest = 'cards-3'\ngpus = 3\n\
         [[needs]]\ntest = 'device-H200'\nmemory = '100GB'",
    );
    project
        .mock("cards-1 cards-2 cards-3 device-H200")
        .on("h100,h200")
        .exits(0)
        .says("cards-3 ... ignored, needs 3 GPUs; this machine offers 2");
    assert_eq!(
        project.each("outcome"),
        "cards-1=pass cards-2=pass cards-3=skip device-H200=pass"
    );
}

#[test]
fn a_test_is_judged_by_its_card_and_withheld_if_any_card_skips_it() {
    let project = Project::new(
        &(entry("big::*", "unified = 'skip'") + &entry("device-H100*", "unified = 'fail'")),
    );
    project
        .mock("big::device-H100*8 device-H100*8")
        .on("h100,gb10")
        .exits(0);
    for result in project.records("result") {
        let is_big = text(&result["name"]).starts_with("big");
        assert_eq!(
            result["verdict"] == "expected-divergence",
            result["cards"][0] == 1
        );
        assert_eq!(result["outcome"] == "withheld", is_big);
    }
}

#[test]
fn a_faulty_card_is_taken_out() {
    let project = Project::new("");
    project
        .mock("sticky-214 sleep-20*12")
        .on("h100,h100")
        .exits(101)
        .says("is taken out")
        .says("CUDA_ERROR_ECC_UNCORRECTABLE");
    assert!(
        project
            .records("result")
            .iter()
            .all(|result| (result["cards"][0] == 0) == (result["name"] == "sticky-214"))
    );
    assert_eq!(project.records("result").len(), 13);
}

#[test]
fn a_run_whose_last_card_is_taken_out_is_exit_3() {
    let project = Project::new("");
    project
        .mock("sticky-220 pass")
        .exits(3)
        .says("1 test could not run");
}

#[test]
fn a_card_that_is_faulty_at_the_start_gets_no_test() {
    let project = Project::new("").with_fake_driver();
    project
        .mock("last")
        .on("")
        .env("FAKE", "ecc")
        .exits(0)
        .says("GPU 0 is taken out");
    assert!(project.starts().last().unwrap()[2].starts_with("GPU-2222"));
}

/// Runs one of three shards into `shards/`, and returns the names in it.
fn shard(project: &Project, tests: &str, index: u8) -> BTreeSet<String> {
    let report = format!("shards/{index}.jsonl");
    project
        .mock(tests)
        .env("GPU_EXPECT_SHARD", format!("{index}/3"))
        .env("GPU_EXPECT_REPORT", &report)
        .exits(0);
    let results = project.records_in(&report, "result");
    results.iter().map(|result| text(&result["name"])).collect()
}

fn all_shards(project: &Project, tests: &str) -> [BTreeSet<String>; 3] {
    [1, 2, 3].map(|index| shard(project, tests, index))
}

#[test]
fn shards_cover_each_test_once() {
    let project = Project::new("");
    all_shards(&project, "pass*39");
    let started = project.started();
    assert_eq!(started.len(), 39);
    assert_eq!(BTreeSet::from_iter(started).len(), 39);
}

#[test]
fn adding_a_test_moves_no_other_to_another_shard() {
    let project = Project::new("");
    let before = all_shards(&project, "pass*39");
    let after = all_shards(&project, "added pass*39");
    for (before, after) in before.iter().zip(&after) {
        assert!(!before.is_empty() && before.is_subset(after));
    }
}

#[test]
fn an_audit_holds_the_sum_of_the_shards_to_min_passed() {
    let project = Project::new("[run]\nmin-passed = { mock = 40 }");
    all_shards(&project, "pass*39");
    project
        .command("audit --milestone 1 shards")
        .exits(1)
        .says("39 tests of `mock` passed, and min-passed asks for 40");
    all_shards(&project, "added pass*39");
    project
        .command("audit --milestone 1 --allow-simulated shards")
        .exits(0);
}

#[test]
fn an_audit_misses_an_absent_shard() {
    let project = Project::new("");
    all_shards(&project, "pass*39");
    project
        .command("audit --milestone 1 shards/1.jsonl shards/3.jsonl")
        .exits(1)
        .says("lacks the shard 2/3");
}

#[test]
fn shards_count_from_one() {
    let project = Project::new("");
    project.mock("pass").env("GPU_EXPECT_SHARD", "0/3").exits(2);
}
