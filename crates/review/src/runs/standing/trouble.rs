//! What still counts of a suite's runs, besides results: errors, cuts and gaps.

use std::collections::BTreeSet;

use model::report::ErrorRecord;
use model::report::read::Report;

use super::suite::{Standing, is_unfiltered};
use crate::runs::shards::Run;

impl<'r> Standing<'_, 'r> {
    /// The reports whose errors, or whose being cut off, still count. `used`
    /// are those that have a result which stands.
    pub fn troubled_reports(&self, used: &BTreeSet<usize>) -> Vec<&'r Report> {
        let reports = &self.order.reports;
        let places = self.suite.runs.iter().flat_map(|run| &run.places);
        places
            .filter(|place| !reports[**place].complete || self.errors.contains_key(place))
            .filter(|place| used.contains(place) || !self.is_repeated(**place))
            .map(|place| &reports[*place])
            .collect()
    }

    /// The errors of a report that concern this suite, or none in particular.
    pub fn errors_in(&self, report: &'r Report) -> impl Iterator<Item = &'r ErrorRecord> {
        let place = self.order.reports.element_offset(report);
        let errors = place.and_then(|place| self.errors.get(&place));
        errors.into_iter().flatten().copied()
    }

    /// Whether what a report was meant to do has been done again since.
    fn is_repeated(&self, place: usize) -> bool {
        let (report, own) = (&self.order.reports[place], self.run_of[&place]);
        let is_filtered = !is_unfiltered(&self.suite.runs[own]);
        // It ran its tests to the end, and none of its results stands any more.
        let has_results = !report.suites[self.id()].tests.is_empty();
        let is_spent = is_filtered && report.complete && has_results;
        let repeats = |at: usize, run: &Run, later: usize| {
            let (new, old) = (self.order.run(later), &report.run);
            let is_newer = match old.rerun {
                true => self.order.is_newer(later, place),
                false => self.order.replaces(later, place),
            };
            let is_other_shard = at == own && old.run_id.is_none();
            let is_alike = is_filtered && new.filters == old.filters && new.shard == old.shard;
            is_newer && !is_other_shard && (is_unfiltered(run) || is_alike || is_spent)
        };
        let mut runs = self.suite.runs.iter().enumerate();
        runs.any(|(at, run)| run.places.iter().any(|later| repeats(at, run, *later)))
            || self.is_succeeded(place)
            || self.is_taken_over(place)
    }

    /// The shards and partitions that are absent from the runs that count, in
    /// words. `used` are the reports that have a result which stands.
    pub fn gaps(&self, used: &BTreeSet<usize>, label: &str) -> Vec<String> {
        let recent = self.base.map_or(self.suite.runs.len(), |base| base + 1);
        let is_replaced = self.is_replaced();
        let counts = |(at, run): &(usize, &Run)| {
            let is_needed = *at == 0 || Some(*at) == self.base;
            (is_needed && !is_replaced) || run.places.iter().any(|place| used.contains(place))
        };
        let runs = self.suite.runs[..recent].iter().enumerate().filter(counts);
        let gaps = runs.filter_map(|(_, run)| run.gap.as_ref());
        gaps.map(|gap| gap.describe(label)).collect()
    }
}
