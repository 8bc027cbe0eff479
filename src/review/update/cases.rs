//! The tests that `update` must deal with.

use std::collections::{BTreeMap, HashSet};

use crate::error::Result;
use crate::manifest::Manifest;
use crate::names::{Named, SuiteId};
use crate::report::read::Report;
use crate::review::judge::{Judge, Judged, Stored, all_results};
use crate::verdict::Verdict;

/// The results of each name, judged by one text of the manifest.
pub(super) type ByName<'a> = BTreeMap<&'a str, Vec<Judged<'a>>>;

/// The results that an edit can bear on: those that share a name with a red one.
pub(super) struct Cases<'r> {
    reports: &'r [Report],
    results: Vec<Stored<'r>>,
    /// The passes among the other results, by report and suite.
    other_passes: BTreeMap<(usize, &'r SuiteId), usize>,
}

impl<'r> Cases<'r> {
    /// Judges every result once. Entries that disagree about one are an error.
    pub(super) fn find(manifest: &'r Manifest, reports: &'r [Report]) -> Result<Self> {
        let judge = Judge::new(manifest, reports)?;
        let mut verdicts = Vec::new();
        let mut red_names = HashSet::new();
        for stored in all_results(reports) {
            let judged = judge.judge(stored);
            judged.expected.map_err(|why| manifest.error([*why]))?;
            if judged.verdict.is_red() {
                red_names.extend(stored.test.spellings());
            }
            verdicts.push(judged.verdict);
        }

        let mut results = Vec::new();
        let mut other_passes = BTreeMap::new();
        for (stored, verdict) in all_results(reports).zip(verdicts) {
            if stored.test.spellings().any(|name| red_names.contains(name)) {
                results.push(stored);
            } else if verdict == Verdict::Pass {
                *other_passes
                    .entry((stored.place, stored.suite))
                    .or_default() += 1;
            }
        }
        Ok(Self {
            reports,
            results,
            other_passes,
        })
    }

    pub(super) fn judged_by<'a>(&'a self, manifest: &'a Manifest) -> Result<ByName<'a>> {
        let judge = Judge::new(manifest, self.reports)?;
        let mut by_name = ByName::new();
        for stored in &self.results {
            let results = by_name.entry(stored.test.name()).or_default();
            results.push(judge.judge(*stored));
        }
        Ok(by_name)
    }

    /// The `min-passed` gates that are missed, given the cases' new verdicts.
    pub(super) fn shortfalls(&self, manifest: &Manifest, judged: &ByName) -> Vec<String> {
        let mut passes = self.other_passes.clone();
        let results = judged.values().flatten();
        for Judged { stored, .. } in results.filter(|judged| judged.verdict == Verdict::Pass) {
            *passes.entry((stored.place, stored.suite)).or_default() += 1;
        }
        let mut shortfalls = Vec::new();
        for (place, report) in self.reports.iter().enumerate() {
            let full_suites = report
                .suites
                .iter()
                .filter(|(_, suite)| suite.is_full() && !report.run.skipped);
            let counts: Vec<_> = full_suites
                .map(|(id, _)| (id, passes.get(&(place, id)).copied().unwrap_or(0)))
                .collect();
            shortfalls.extend(manifest.shortfalls(&counts));
        }
        shortfalls
    }
}

/// The first of a name's results that is red.
pub(super) fn first_red<'j, 'a>(results: &'j [Judged<'a>]) -> Option<&'j Judged<'a>> {
    results.iter().find(|judged| judged.verdict.is_red())
}
