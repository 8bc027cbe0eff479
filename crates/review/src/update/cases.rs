//! The results that `update` must deal with.
//!
//! Only those that stand count, and the test's others at the same commit. What it
//! did before is history: a pass there is no sign that a failure now is flaky.

use std::collections::{BTreeMap, HashSet};

use indexmap::IndexSet;
use model::error::Result;
use model::manifest::Manifest;
use model::names::{Named, SuiteId};
use model::outcome::Outcome;

use super::present::PresentTests;
use crate::runs::{
    JobId, Jobs, Judge, Judged, Order, RunErrorKind, Stored, SuiteLabels, SuiteStatus, TestLabels,
    TestStatus, run_errors, shortfalls,
};

/// A result, judged by one text of the manifest.
pub(super) struct Case<'a> {
    pub judged: Judged<'a>,
    /// What an entry's `suite` would call its suite.
    pub suite: &'a str,
    /// The same for the results of one job at one commit.
    pub series: (JobId, &'a Option<String>),
    /// In its job, the test has gone from failing to passing and back.
    pub has_wavered: bool,
}

/// The cases of each name.
pub(super) type ByName<'a> = BTreeMap<&'a str, Vec<Case<'a>>>;

/// The results that an edit can bear on: those that share a name with a red one.
pub(super) struct Cases<'r> {
    jobs: Jobs<'r>,
    /// Each with its suite and name, alike on every device.
    found: Vec<(Stored<'r>, String, &'r str)>,
    /// See [`Case::has_wavered`].
    wavering: HashSet<(JobId, &'r SuiteId, &'r str)>,
    pub present: PresentTests<'r>,
}

impl<'r> Cases<'r> {
    /// Judges every result once. Entries that disagree about one are an error.
    pub(super) fn find(manifest: &'r Manifest, order: &'r Order) -> Result<Self> {
        let (jobs, judge) = (Jobs::new(order), Judge::new(manifest, &order.reports)?);
        let (mut results, mut red_names) = (Vec::new(), HashSet::new());
        let (mut wavering, mut present) = (HashSet::new(), PresentTests::default());
        let mut take = |test: &TestStatus<'r>| {
            for judged in results_that_count(&jobs, test) {
                if let Err(conflict) = &judged.expected {
                    return Err(manifest.error([*conflict.clone()]));
                }
                if judged.verdict.is_red() {
                    red_names.extend(judged.stored.test.spellings());
                    let Stored {
                        id,
                        suite,
                        test: stored,
                        ..
                    } = judged.stored;
                    if has_wavered(&jobs, test, jobs.job(id)) {
                        wavering.insert((jobs.job(id), suite, &*stored.name));
                    }
                }
                results.push(judged.stored);
            }
            Ok(())
        };
        for device in &jobs.devices {
            SuiteStatus::of_device(&jobs, &device.reports, |suites| {
                for suite in suites {
                    present.add_suite(order, suite);
                    for results in suite.tests() {
                        let test = suite.settle(&judge, results);
                        present.add_test(&test);
                        take(&test)?;
                    }
                }
                Ok(())
            })?;
        }
        present.sort();

        results.retain(|one| one.test.spellings().any(|name| red_names.contains(name)));
        let suite_labels = SuiteLabels::new(order);
        let test_labels = std::cell::LazyCell::new(|| TestLabels::new(order));
        let labelled = |stored: Stored<'r>| {
            let (suite, name) = test_labels.of(&stored);
            (stored, suite_labels.of(suite), name)
        };
        let found = results.into_iter().map(labelled).collect();
        Ok(Self {
            jobs,
            found,
            wavering,
            present,
        })
    }

    pub(super) fn judged_by<'a>(&'a self, manifest: &'a Manifest) -> Result<ByName<'a>> {
        let judge = Judge::new(manifest, &self.jobs.order.reports)?;
        let mut by_name = ByName::new();
        for (stored, suite, name) in &self.found {
            by_name.entry(name).or_default().push(Case {
                has_wavered: self.wavering.contains(&(
                    self.jobs.job(stored.id),
                    stored.suite,
                    &stored.test.name,
                )),
                judged: judge.judge(*stored),
                suite,
                series: (self.jobs.job(stored.id), &stored.report.run.commit),
            });
        }
        Ok(by_name)
    }

    /// What is red under this manifest with no test to blame, in words.
    pub(super) fn other_reds(&self, manifest: &Manifest) -> Result<IndexSet<String>> {
        let (jobs, mut reds) = (&self.jobs, IndexSet::new());
        for error in run_errors(jobs) {
            let message = match error.kind {
                RunErrorKind::Error(error) | RunErrorKind::Unfinished(Some(error)) => {
                    &error.message
                }
                RunErrorKind::Idle => "no test was executed",
                RunErrorKind::Unfinished(None) | RunErrorKind::Gap(_) => continue,
            };
            let path = jobs.order.reports[error.report].path.display();
            reds.insert(format!("{path}: no entry can accept this: {message}"));
        }
        let judge = Judge::new(manifest, &jobs.order.reports)?;
        for device in jobs
            .devices
            .iter()
            .filter(|_| manifest.min_passed().next().is_some())
        {
            reds.extend(SuiteStatus::of_device(jobs, &device.reports, |suites| {
                shortfalls(manifest, &judge, suites)
            }));
        }
        Ok(reds)
    }
}

fn has_wavered(jobs: &Jobs, test: &TestStatus, job: JobId) -> bool {
    let in_job = test
        .history
        .iter()
        .map(|one| one.stored)
        .filter(|one| jobs.job(one.id) == job && !one.report.run.rerun);
    let ran =
        Vec::from_iter(in_job.filter(|one| one.test.outcomes().any(Outcome::is_pass_or_failure)));
    let commits = ran.chunk_by(|a, b| a.report.run.commit == b.report.run.commit);
    let mut failed = Vec::from_iter(commits.map(|at| {
        at.iter()
            .any(|one| one.test.outcomes().any(Outcome::is_failure))
    }));
    failed.dedup();
    failed.len() > 2
}

fn results_that_count<'t, 'r>(jobs: &Jobs, test: &'t TestStatus<'r>) -> Vec<&'t Judged<'r>> {
    let fails = |one: &Judged| one.stored.test.outcomes().any(Outcome::is_failure);
    let passes = |one: &Judged| one.stored.test.outcomes().all(|its| its == Outcome::Pass);
    let stands = |one: &Judged| test.results().any(|other| std::ptr::eq(one, other));
    // A `missing` or `withheld` that does not stand is settled by the one that does.
    let counts = |one: &&Judged| stands(one) || fails(one) || passes(one);
    let mut results: Vec<&Judged> = test.peers(jobs).filter(counts).collect();
    // An edit must also fit the older reds that nothing has cleared, and what is newer than a red.
    let oldest_red = test.reds.last().copied().unwrap_or(0);
    for (at, one) in test.history.iter().enumerate().take(oldest_red + 1) {
        let is_cleared = one.verdict.is_red() && !test.reds.contains(&at);
        if counts(&one) && !is_cleared && !results.iter().any(|other| std::ptr::eq(one, *other)) {
            results.push(one);
        }
    }
    // A test that fails in its suite may well pass in a rerun, every time.
    if results.iter().any(|one| fails(one)) {
        results.retain(|one| !(one.stored.report.run.rerun && passes(one)));
    }
    results
}

/// The first of a name's results that is red.
pub(super) fn first_red<'c, 'a>(cases: &'c [Case<'a>]) -> Option<&'c Judged<'a>> {
    let mut results = cases.iter().map(|case| &case.judged);
    results.find(|judged| judged.verdict.is_red())
}
