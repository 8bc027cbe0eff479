//! What the manifest says of a run as a whole, beyond each test's verdict.

use std::collections::BTreeMap;

use model::manifest::{Manifest, Match};
use model::names::SuiteId;
use model::text;

/// Looking for the nearest name is slow, so only the first warnings get one.
const MOST_SUGGESTIONS: usize = 20;

#[derive(Default)]
pub(super) struct SuiteTally {
    pub passed: usize,
    /// Only some of its tests were run, so no gate applies to it.
    pub is_partial: bool,
}

pub(super) struct Gates<'a, 'm> {
    pub manifest: &'m Manifest,
    pub suites: &'a BTreeMap<SuiteId, SuiteTally>,
}

impl<'m> Gates<'_, 'm> {
    /// The suites that ran in full, each with its passes.
    fn full(&self) -> Vec<(&SuiteId, usize)> {
        let full = self.suites.iter().filter(|(_, tally)| !tally.is_partial);
        full.map(|(suite, tally)| (suite, tally.passed)).collect()
    }

    /// A message for each `min-passed` that is not met.
    pub(super) fn shortfalls(&self) -> Vec<String> {
        let partial = self.suites.iter().filter(|(_, tally)| tally.is_partial);
        let partial: Vec<&SuiteId> = partial.map(|(suite, _)| suite).collect();
        self.manifest.shortfalls_beside(&self.full(), &partial)
    }

    /// Whether some `min-passed` names a suite that ran only in part.
    pub(super) fn is_any_off(&self) -> bool {
        let mut partial = self.suites.iter().filter(|(_, tally)| tally.is_partial);
        partial.any(|(suite, _)| {
            self.manifest
                .min_passed()
                .any(|(gate, _)| gate.matches_suite(suite))
        })
    }

    /// The patterns that match nothing. `names` and `matches` are those of all
    /// the run's tests, selected or not.
    pub(super) fn warnings<'n>(
        &self,
        names: impl Iterator<Item = &'n str> + Clone,
        matches: impl IntoIterator<Item = Match<'m>>,
    ) -> Vec<String> {
        let source = &self.manifest.source;
        let full: Vec<&SuiteId> = self.full().into_iter().map(|(suite, _)| suite).collect();
        let mut warnings = Vec::new();
        for found in self.manifest.unmatched_beside(&full, matches) {
            let (pattern, place) = (
                found.pattern.as_str(),
                source.place(found.pattern.span.start),
            );
            let nearest =
                (warnings.len() < MOST_SUGGESTIONS).then(|| text::nearest(pattern, names.clone()));
            let hint = nearest
                .flatten()
                .map(|near| format!("; the nearest is `{near}`"));
            let hint = hint.unwrap_or_default();
            warnings.push(format!(
                "{place}: `{pattern}` matches no test of this run{hint}"
            ));
        }
        for (pattern, _) in self.manifest.min_passed().filter(|_| !full.is_empty()) {
            if !self.suites.keys().any(|suite| pattern.matches_suite(suite)) {
                let place = source.place(pattern.span.start);
                let ran = text::some_of(full.iter().map(|suite| &suite.name), 5);
                warnings.push(format!(
                    "{place}: min-passed names `{}`, and this run has only {ran}",
                    pattern.value
                ));
            }
        }
        warnings
    }
}
