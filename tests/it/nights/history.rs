//! `history`.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::made_up::*;
use crate::support::*;

const NIGHTS: usize = 24;
const TESTS: usize = 60;

/// What is planted in one test on one device. The number is the night on which
/// it begins.
#[derive(Clone, Copy)]
enum Plant {
    Nothing,
    Regressed(usize),
    Fixed(usize),
    FailsOnce(usize),
    PassesOnRetry(usize),
    Failing,
    Slower(usize),
    Hungrier(usize),
    Faster(usize),
    SlowOnce(usize),
}

impl Plant {
    fn random(rng: &mut fastrand::Rng) -> Self {
        let at = rng.usize(5..NIGHTS - 5);
        match rng.usize(..14) {
            0 => Self::Regressed(at),
            1 => Self::Fixed(at),
            2 => Self::FailsOnce(at),
            3 => Self::PassesOnRetry(at),
            4 => Self::Failing,
            5 => Self::Slower(at),
            6 => Self::Hungrier(at),
            7 => Self::Faster(at),
            8 => Self::SlowOnce(at),
            _ => Self::Nothing,
        }
    }

    /// Its result on a night, with noise of 15% in time and 5% in memory.
    fn result(self, name: &str, night: usize, rng: &mut fastrand::Rng) -> Value {
        let outcomes: &[&str] = match self {
            Self::Regressed(at) if night >= at => &["fail"],
            Self::Fixed(at) if night < at => &["crash"],
            Self::FailsOnce(at) if night == at => &["timeout"],
            Self::PassesOnRetry(at) if night == at => &["fail", "pass"],
            Self::Failing => &["fail"],
            Self::Nothing if rng.usize(..10) == 0 => &["skip"],
            _ => &["pass"],
        };
        let (time, memory) = match self {
            Self::Slower(at) if night >= at => (3, 1),
            Self::Hungrier(at) if night >= at => (1, 2),
            Self::Faster(at) if night < at => (3, 2),
            Self::SlowOnce(at) if night == at => (20, 4),
            _ => (1, 1),
        };
        let attempts = outcomes.iter().map(|outcome| json!({"outcome": outcome}));
        json!({
            "name": name, "outcome": outcomes[0], "attempts": Vec::from_iter(attempts),
            "duration_us": time * rng.u64(85_000..115_000),
            "peak_bytes": memory * rng.u64(95 << 20..105 << 20),
        })
    }

    /// The trend, `last_good` and `first_bad` that `history` must give.
    fn truth(self, ids: &[String]) -> Option<Value> {
        let step = |trend, at: usize| json!([trend, ids[at - 1], ids[at]]);
        Some(match self {
            Self::Regressed(at) => step("regressed", at),
            Self::Slower(at) => step("slower", at),
            Self::Hungrier(at) => step("hungrier", at),
            Self::Fixed(_) => json!(["fixed", null, null]),
            Self::FailsOnce(_) | Self::PassesOnRetry(_) => json!(["flaky", null, null]),
            Self::Failing => json!(["failing", null, null]),
            Self::Nothing | Self::Faster(_) | Self::SlowOnce(_) => return None,
        })
    }
}

/// Makes up nights on two devices, and checks that just what was planted is
/// found. `schedule` says which night's commit runs on each day.
fn finds_what_is_planted(project: &Project, ids: &[String], schedule: &[usize], seed: u64) {
    let rng = &mut fastrand::Rng::with_seed(seed);
    let (mut runs, mut wanted) = (Vec::new(), BTreeSet::new());
    for device in ["Orin", "Spark"] {
        let plants: Vec<_> = (0..TESTS)
            .map(|n| (format!("t{n}"), Plant::random(rng)))
            .collect();
        for (today, &night) in schedule.iter().enumerate() {
            let results = plants
                .iter()
                .map(|(name, plant)| plant.result(name, night, rng));
            let run = day(today as u64)
                .at(&ids[night])
                .with("devices/0/name", device);
            runs.push(run.results("gpu", results.collect()));
        }
        for (name, plant) in plants {
            wanted.extend(
                plant
                    .truth(ids)
                    .map(|truth| json!([device, name, truth]).to_string()),
            );
        }
    }
    rng.shuffle(&mut runs);
    save(project, &runs);

    let history = project
        .command("history --format json reports")
        .exits(0)
        .json();
    let found = history["tests"].as_array().unwrap().iter().map(|test| {
        let trend = [&test["trend"], &test["last_good"], &test["first_bad"]];
        json!([test["device"], test["name"], trend]).to_string()
    });
    assert_eq!(BTreeSet::from_iter(found), wanted, "seed {seed}");
    assert!(wanted.len() > TESTS / 2);
}

#[test]
fn it_finds_what_is_planted_and_nothing_else() {
    let ids: Vec<_> = (0..NIGHTS as u64).map(commit).collect();
    for seed in 0..4 {
        finds_what_is_planted(&Project::new(""), &ids, &Vec::from_iter(0..NIGHTS), seed);
    }
}

#[test]
fn also_when_an_old_commit_was_run_last() {
    let project = Project::new("");
    let ids = commits(&project, NIGHTS);
    for seed in 4..6 {
        let schedule = Vec::from_iter((2..NIGHTS).chain([1, 0]));
        finds_what_is_planted(&project, &ids, &schedule, seed);
    }
}

#[test]
fn also_when_one_that_git_does_not_know_was_run_again() {
    let ids: Vec<_> = (0..NIGHTS as u64).map(commit).collect();
    let schedule = Vec::from_iter((0..NIGHTS).chain([2]));
    finds_what_is_planted(&Project::new(""), &ids, &schedule, 6);
}

fn history(flags: &str, runs: &[Run]) -> Ran {
    let project = Project::new("");
    std::fs::remove_file(project.path("expectations.toml")).unwrap();
    save(&project, runs);
    project
        .command(&format!("history {flags} reports"))
        .exits(0)
}

fn turned() -> [Run; 3] {
    [
        night(1).tests("a b! c"),
        night(2).tests("a! b c"),
        night(3).tests("a! b c"),
    ]
}

#[test]
fn its_json_gives_the_commits_on_each_side_of_a_change() {
    let since = "2020-03-03T00:00:00Z";
    let wanted = json!({"version": 1, "tests": [
        {
            "suite": "gpu", "name": "a", "device": "Spark", "trend": "regressed", "failed": 2,
            "attempts": 3, "last_good": commit(1), "first_bad": commit(2), "since": since,
        },
        {
            "suite": "gpu", "name": "b", "device": "Spark", "trend": "fixed", "failed": 1,
            "attempts": 3, "last_bad": commit(1), "first_good": commit(2), "since": since,
        },
    ]});
    assert_eq!(
        history("--format json", &turned()).json()["tests"],
        wanted["tests"]
    );
}

#[test]
fn its_text_gives_a_range_for_git_log() {
    history("", &turned())
        .says("gpu a Spark 2 of 3 2020-03-03T00:00 000100010001..000200020002")
        .says("In 3 runs: 1 regressed, 1 fixed.");
}

#[test]
fn its_markdown_keeps_names_as_text() {
    history("--format markdown", &[night(1).tests("a|<b>!")])
        .says("### Failing in every run")
        .lacks("a|<b>");
}

#[test]
fn a_pattern_chooses_the_tests() {
    history("--test 'b*'", &turned()).says("In 3 runs: 1 fixed.");
    history("--test c", &turned()).says("nothing has changed");
    history("--test d", &turned()).says("no such test");
}

#[test]
fn nights_with_no_commit_go_by_time() {
    history("", &[day(1).tests("a"), day(2).tests("a!")]).says("1 regressed");
}

#[test]
fn a_test_has_one_history_through_run_and_check() {
    let runs = [
        night(1).tests("t::a"),
        night(2).suite("pytest=gpu", "t.py::a=t::a!"),
    ];
    history("", &runs)
        .says("pytest t.py::a Spark 1 of 2")
        .says(": 1 regressed.");
}

#[test]
fn packages_have_histories_of_their_own() {
    let run = |number| night(number).suite("p:gpu", "a!").suite("q:gpu", "a");
    history("", &[run(1), run(2)])
        .says("p/gpu a Spark 2 of 2")
        .says(": 1 failing.");
}

#[test]
fn a_step_is_shown_with_its_size() {
    let run = |number| {
        let (micros, bytes) = if number < 4 {
            (20_000, 1 << 20)
        } else {
            (90_000, 4 << 20)
        };
        let result =
            json!({"name": "a", "outcome": "pass", "duration_us": micros, "peak_bytes": bytes});
        night(number).results("gpu", vec![result])
    };
    history("", &Vec::from_iter((0..8).map(run)))
        .says("20.0ms to 90.0ms")
        .says("1.0 MiB to 4.0 MiB");
}

#[test]
fn namesakes_in_a_released_report_are_not_a_flake() {
    history("", &[night(1).tests("a a!"), night(2).tests("a! a")]).says(": 1 failing.");
}
