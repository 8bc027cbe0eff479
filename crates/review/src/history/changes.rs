//! Gathers the tests that have changed. `docs/history.md` describes their JSON.

use model::manifest::Pattern;
use model::names::{Named, SuiteId};
use model::report::RunRecord;
use model::report::read::StoredTest;
use serde::Serialize;

use super::series;
use super::step::{self, Threshold};
use super::trend::{self, Point, Trend};
use crate::runs::{Jobs, Order, Results, Stored, SuiteLabels, Suites};

#[derive(Serialize)]
pub struct History {
    version: u32,
    /// The most pressing trend comes first.
    pub(super) tests: Vec<Change>,
    pub(super) warnings: Vec<String>,
    /// How many tests were looked at, counting each device's.
    #[serde(skip)]
    pub(super) examined: usize,
    #[serde(skip)]
    pub(super) reports: usize,
}

/// One trend of one test on one device.
#[derive(Serialize)]
pub(super) struct Change {
    suite: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    package: Option<String>,
    /// The suite in words: with its package where that is needed.
    #[serde(skip)]
    pub label: String,
    pub name: String,
    pub device: String,
    pub trend: Trend,
    pub failed: usize,
    pub attempts: usize,
    #[serde(flatten)]
    pub turn: Turn,
}

/// Where a test changed. A flaky or failing test has no such place.
#[derive(Default, Serialize)]
pub(super) struct Turn {
    /// The commits on each side of a change for the worse.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_good: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_bad: Option<String>,
    /// The commits on each side of a fix.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_bad: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_good: Option<String>,
    /// The time of the first run after the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub since: Option<String>,
    /// The medians on each side of a step, in microseconds or bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<u64>,
}

/// Something that is measured of each test, and may step up.
struct Measure {
    trend: Trend,
    of: fn(&StoredTest) -> Option<u64>,
    threshold: Threshold,
}

const MEASURES: [Measure; 2] = [
    Measure {
        trend: Trend::Slower,
        of: |test| test.duration_us,
        threshold: Threshold {
            ratio: 1.5,
            difference: 10_000.0,
        },
    },
    Measure {
        trend: Trend::Hungrier,
        of: |test| test.peak_bytes,
        threshold: Threshold {
            ratio: 1.25,
            difference: 1024.0 * 1024.0,
        },
    },
];

/// The changes of every test, or of those that `only` matches.
pub fn history(order: &Order, only: Option<&Pattern>) -> History {
    let labels = SuiteLabels::new(order);
    let is_wanted = |results: &&Results| {
        let mut spellings = results.iter().flat_map(|stored| stored.test.spellings());
        only.is_none_or(|pattern| spellings.any(|name| pattern.matches(name)))
    };
    let mut tests = Vec::new();
    let mut examined = 0;
    let jobs = Jobs::new(order);
    for device in &jobs.devices {
        for suite in Suites::new(order, &device.reports).0 {
            for results in suite.tests.iter().filter(is_wanted) {
                examined += 1;
                for (device, series) in series::of(&jobs, results) {
                    let points = trend::points(order, &series);
                    tests.extend(trends(&points).into_iter().map(|(trend, turn)| Change {
                        suite: suite.id.name.clone(),
                        package: suite.id.package.clone(),
                        label: labels.of(&suite.id),
                        name: name_in(&suite.id, results).to_owned(),
                        device: device.clone().into(),
                        trend,
                        failed: points.iter().map(|point| point.failed).sum(),
                        attempts: points.iter().map(|point| point.failed + point.passed).sum(),
                        turn,
                    }));
                }
            }
        }
    }
    // The sort is stable, so each test's devices stay in order.
    tests.sort_by(|a, b| (a.trend, &a.label, &a.name).cmp(&(b.trend, &b.label, &b.name)));
    History {
        version: 1,
        tests,
        examined,
        reports: order.reports.len(),
        warnings: order.warnings(),
    }
}

/// The test's name in the newest report that calls its suite so.
fn name_in<'r>(suite: &SuiteId, results: &[Stored<'r>]) -> &'r str {
    let result = results.iter().find(|stored| stored.suite == suite);
    result.unwrap_or(&results[0]).test.name()
}

/// A test that always passed may have two: slower and hungrier.
fn trends(points: &[Point]) -> Vec<(Trend, Turn)> {
    match trend::of_outcomes(points) {
        Some((trend, Some(at))) => vec![(trend, Turn::new(trend, &points[at - 1], &points[at]))],
        Some((trend, None)) => vec![(trend, Turn::default())],
        None => MEASURES.iter().filter_map(|one| one.step(points)).collect(),
    }
}

impl Measure {
    fn step(&self, points: &[Point]) -> Option<(Trend, Turn)> {
        let measured = points
            .iter()
            .filter_map(|point| Some((point, self.at(point)?)));
        let (points, values): (Vec<&Point>, Vec<f64>) = measured.unzip();
        let step = step::find(&values, &self.threshold)?;
        let turn = Turn {
            before: Some(step.before as u64),
            after: Some(step.after as u64),
            ..Turn::new(self.trend, points[step.at - 1], points[step.at])
        };
        Some((self.trend, turn))
    }

    /// The median at one commit. A result of several attempts is not like the others.
    fn at(&self, point: &Point) -> Option<f64> {
        let tests = point.results.iter().map(|stored| stored.test);
        let values: Vec<f64> = tests
            .filter(|test| test.passed_at_once())
            .filter_map(|test| Some((self.of)(test)? as f64))
            .collect();
        (!values.is_empty()).then(|| step::median(&values))
    }
}

impl Turn {
    fn new(trend: Trend, before: &Point, after: &Point) -> Self {
        let (old, new) = (
            first_run(before).commit.clone(),
            first_run(after).commit.clone(),
        );
        let mut turn = Self {
            since: Some(first_run(after).time.clone()),
            ..Self::default()
        };
        match trend {
            Trend::Fixed => (turn.last_bad, turn.first_good) = (old, new),
            _ => (turn.last_good, turn.first_bad) = (old, new),
        }
        turn
    }
}

fn first_run<'r>(point: &Point<'_, 'r>) -> &'r RunRecord {
    &point.results[point.results.len() - 1].report.run
}
