//! The results that `update` must deal with.
//!
//! Only a test's newest commit on each device counts. What it did before is
//! history: a pass there is no sign that a failure now is flaky.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use indexmap::IndexSet;
use model::error::Result;
use model::manifest::Manifest;
use model::names::{Named, SuiteId};
use model::outcome::Outcome;
use model::report::ErrorRecord;
use model::report::read::Report;
use model::verdict::Verdict;

use crate::runs::{
    self, Coverage, Judge, Judged, Order, Standing, Stored, SuiteLabels, Suites, TestLabels,
    TestStanding,
};

/// Where a result comes from.
#[derive(Clone, Copy)]
pub(super) struct Source {
    /// The same for results of one suite on one device.
    pub series: usize,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The result stands. `gated` says whether it counts for `min-passed`.
    Standing { gated: bool },
    /// It is of the same commit as the one that stands.
    SameCommit,
    /// It is of another commit, and may be newer than the one that stands.
    OtherCommit,
}

impl Source {
    fn is_gated(self) -> bool {
        self.role == Role::Standing { gated: true }
    }
}

/// A result, judged by one text of the manifest.
pub(super) struct Case<'a> {
    pub judged: Judged<'a>,
    /// What an entry's `suite` would call its suite.
    pub suite: &'a str,
    pub source: Source,
}

/// The cases of each name.
pub(super) type ByName<'a> = BTreeMap<&'a str, Vec<Case<'a>>>;

/// A result that counts, as the manifest judged it before any edit.
struct Found<'r> {
    stored: Stored<'r>,
    verdict: Verdict,
    source: Source,
}

/// One suite on one device.
struct Series {
    device: usize,
    /// The suite that ran in full, if `min-passed` applies.
    gated_as: Option<SuiteId>,
    /// The passes that no edit can change.
    other_passes: usize,
}

/// The results that an edit can bear on: those that share a name with a red one.
pub(super) struct Cases<'r> {
    order: &'r Order,
    /// Each with its suite and name, alike on every device.
    found: Vec<(Found<'r>, String, &'r str)>,
    series: Vec<Series>,
    /// The reds that have no test to blame, in words.
    pub errors: IndexSet<String>,
}

impl<'r> Cases<'r> {
    /// Judges every result once. Entries that disagree about one are an error.
    pub(super) fn find(manifest: &'r Manifest, order: &'r Order) -> Result<Self> {
        let judge = Judge::new(manifest, &order.reports)?;
        let mut cases = Self {
            order,
            found: Vec::new(),
            series: Vec::new(),
            errors: IndexSet::new(),
        };
        let mut found = Vec::new();
        for (device, runs) in runs::devices(order).iter().enumerate() {
            let suites = Suites::new(order, &runs.places);
            for suite in Standing::of_each(order, &runs.places, &suites) {
                let first = found.len();
                for results in suite.tests() {
                    let test = suite.settle(&judge, results);
                    found.extend(cases.results_that_count(manifest, &suite, &test)?);
                }
                cases.add_series(device, &suite, &found[first..]);
            }
        }
        for unstarted in runs::unstarted(order) {
            cases.add_errors(unstarted.report, &unstarted.report.errors);
        }
        cases.keep_contested(found);
        Ok(cases)
    }

    /// The results that stand, and the test's others of the same commit.
    fn results_that_count(
        &self,
        manifest: &Manifest,
        suite: &Standing,
        test: &TestStanding<'r>,
    ) -> Result<Vec<Found<'r>>> {
        let Some(newest) = test.results().next() else {
            return Ok(Vec::new());
        };
        let mut peers: Vec<(usize, &Judged)> = test.history.iter().enumerate().collect();
        let is_of_its_commit = |one: &Judged| {
            self.order
                .same_commit(one.stored.place, newest.stored.place)
        };
        // A red may stand in spite of a result that is probably newer.
        peers.retain(|(_, one)| is_of_its_commit(one) || one.stored.place < newest.stored.place);
        let fails = |one: &Judged| one.stored.test.outcomes().any(Outcome::is_failure);
        let passes = |one: &Judged| one.stored.test.outcomes().all(|own| own == Outcome::Pass);
        // A test that fails in its suite may well pass in a rerun, every time.
        if peers.iter().any(|(_, one)| fails(one)) {
            peers.retain(|(_, one)| !(one.stored.report.run.rerun && passes(one)));
        }
        // With no commit to go by, passes and then failures may be a regression.
        if newest.stored.report.run.commit.is_none()
            && let Some(last_failure) = peers.iter().rposition(|(_, one)| fails(one))
            && !peers[..last_failure].iter().any(|(_, one)| passes(one))
        {
            let first_failed = peers[last_failure].1.stored.place;
            peers.retain(|(_, one)| one.stored.place <= first_failed);
        }

        let mut found = Vec::new();
        for (at, judged) in peers {
            if let Err(conflict) = &judged.expected {
                return Err(manifest.error([*conflict.clone()]));
            }
            let stands = test.standing.contains(&at);
            let role = if stands {
                let gated = suite.counts_as_passed(test, &judged.stored);
                Role::Standing { gated }
            } else if is_of_its_commit(judged) {
                Role::SameCommit
            } else {
                Role::OtherCommit
            };
            let series = self.series.len();
            // An older run's `missing` or `withheld` is settled by the newer result.
            if stands || fails(judged) || passes(judged) {
                found.push(Found {
                    stored: judged.stored,
                    verdict: judged.verdict,
                    source: Source { series, role },
                });
            }
        }
        Ok(found)
    }

    fn add_series(&mut self, device: usize, suite: &Standing<'_, 'r>, found: &[Found]) {
        let standing = found
            .iter()
            .filter(|one| matches!(one.source.role, Role::Standing { .. }));
        let used: BTreeSet<usize> = standing.map(|one| one.stored.place).collect();
        for report in suite.troubled_reports(&used) {
            self.add_errors(report, suite.errors_in(report));
        }
        // `min-passed` is worked out afresh, from the edited manifest.
        let newest = &self.order.reports[suite.newest()];
        let is_other_gate =
            |error: &&ErrorRecord| error.gate && !error.message.contains("min-passed");
        self.add_errors(newest, newest.errors.iter().filter(is_other_gate));

        let gated_as = match suite.coverage() {
            Coverage::Full(id) if !newest.run.skipped => Some(id.clone()),
            _ => None,
        };
        self.series.push(Series {
            device,
            gated_as,
            other_passes: 0,
        });
    }

    fn add_errors(&mut self, report: &Report, errors: impl IntoIterator<Item = &'r ErrorRecord>) {
        for error in errors {
            let (path, message) = (report.path.display(), &error.message);
            self.errors
                .insert(format!("{path}: no entry can accept this: {message}"));
        }
    }

    fn keep_contested(&mut self, found: Vec<Found<'r>>) {
        let reds = found.iter().filter(|one| one.verdict.is_red());
        let red_names: HashSet<&str> = reds.flat_map(|red| red.stored.test.spellings()).collect();
        let suite_labels = SuiteLabels::new(self.order);
        let test_labels = std::cell::LazyCell::new(|| TestLabels::new(self.order));
        for one in found {
            if one
                .stored
                .test
                .spellings()
                .any(|name| red_names.contains(name))
            {
                let (suite, name) = test_labels.of(&one.stored);
                self.found.push((one, suite_labels.of(suite), name));
            } else if one.source.is_gated() && one.verdict == Verdict::Pass {
                self.series[one.source.series].other_passes += 1;
            }
        }
    }

    pub(super) fn judged_by<'a>(&'a self, manifest: &'a Manifest) -> Result<ByName<'a>> {
        let judge = Judge::new(manifest, &self.order.reports)?;
        let mut by_name = ByName::new();
        for (found, suite, name) in &self.found {
            by_name.entry(name).or_default().push(Case {
                judged: judge.judge(found.stored),
                suite,
                source: found.source,
            });
        }
        Ok(by_name)
    }

    /// The `min-passed` gates that are missed, given the cases' new verdicts.
    pub(super) fn shortfalls(&self, manifest: &Manifest, cases: &ByName) -> Vec<String> {
        let mut passes: Vec<usize> = self.series.iter().map(|one| one.other_passes).collect();
        for case in cases.values().flatten() {
            let counts = case.source.is_gated() && case.judged.verdict == Verdict::Pass;
            passes[case.source.series] += usize::from(counts);
        }
        let mut by_device: BTreeMap<usize, Vec<(&SuiteId, usize)>> = BTreeMap::new();
        for (series, passed) in self.series.iter().zip(passes) {
            if let Some(id) = &series.gated_as {
                by_device
                    .entry(series.device)
                    .or_default()
                    .push((id, passed));
            }
        }
        let each = by_device.values();
        each.flat_map(|passes| manifest.shortfalls(passes))
            .collect()
    }
}

/// The first of a name's results that is red.
pub(super) fn first_red<'c, 'a>(cases: &'c [Case<'a>]) -> Option<&'c Judged<'a>> {
    let mut results = cases.iter().map(|case| &case.judged);
    results.find(|judged| judged.verdict.is_red())
}
