//! The index of a manifest's entries: by test pattern, and then by suite.
//!
//! Thousands of entries may share a test's name and differ only in `suite`, so
//! a lookup for one suite must not read the others.

use std::collections::{HashMap, HashSet};

use super::entry::Entry;
use super::pattern::Pattern;
use super::pattern_set::{PatternSet, SuiteSet};
use crate::names::Named;

/// One of the `test` patterns of an `[[expect]]` or a `[[needs]]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct PatternId {
    /// The table's index among those of its kind.
    pub table: usize,
    /// The pattern's index in that table's `test`.
    pub pattern: usize,
}

crate::typed_index! {
    /// Numbers the distinct `suite` patterns.
    struct SuitePatternId;
}

/// The uses of one test pattern, by their entry's `suite`.
type BySuite = HashMap<Option<SuitePatternId>, Vec<PatternId>>;

#[derive(Debug)]
pub(super) struct EntryIndex {
    tests: PatternSet<BySuite>,
    suites: SuiteSet<SuitePatternId>,
    /// For each entry, its `suite`.
    suite_of_entry: Vec<Option<SuitePatternId>>,
}

impl EntryIndex {
    pub(super) fn new(entries: &[Entry]) -> Self {
        let mut suites: HashMap<&Pattern, SuitePatternId> = HashMap::new();
        let mut tests: HashMap<&Pattern, BySuite> = HashMap::new();
        let mut suite_of_entry = Vec::new();
        for (table, entry) in entries.iter().enumerate() {
            let next = SuitePatternId(suites.len());
            let suite = entry.suite.as_deref();
            let suite = suite.map(|suite| *suites.entry(suite).or_insert(next));
            suite_of_entry.push(suite);
            for (pattern, test) in entry.test.values().enumerate() {
                let uses = tests.entry(test).or_default().entry(suite).or_default();
                uses.push(PatternId { table, pattern });
            }
        }
        Self {
            tests: PatternSet::new(tests),
            suites: SuiteSet::new(suites),
            suite_of_entry,
        }
    }

    /// Whether any pattern matches the name.
    pub(super) fn has_match(&self, name: &str) -> bool {
        self.tests.matching(name).next().is_some()
    }

    /// The patterns that match the test, whatever their entry's `suite`.
    pub(super) fn in_any_suite(&self, test: &(impl Named + ?Sized)) -> Vec<PatternId> {
        let groups = self.tests.matching(test).flat_map(HashMap::values);
        groups.flatten().copied().collect()
    }

    /// The patterns that match the test, in entries that concern the suite.
    pub(super) fn in_suite(
        &self,
        suite: &(impl Named + ?Sized),
        test: &(impl Named + ?Sized),
    ) -> Vec<PatternId> {
        let mut groups = self.tests.matching(test).peekable();
        if groups.peek().is_none() {
            return Vec::new();
        }
        let keys = self.keys_of(suite);
        let mut found = Vec::new();
        for by_suite in groups {
            found.extend(keys.iter().filter_map(|key| by_suite.get(key)).flatten());
        }
        found
    }

    /// The indexes of the entries that concern any of the suites.
    pub(super) fn entries_of(&self, suites: &[impl Named]) -> Vec<usize> {
        let keys: HashSet<_> = suites
            .iter()
            .flat_map(|suite| self.keys_of(suite))
            .collect();
        (0..self.suite_of_entry.len())
            .filter(|entry| keys.contains(&self.suite_of_entry[*entry]))
            .collect()
    }

    /// The values of `suite` with which an entry concerns this suite.
    fn keys_of(&self, suite: &(impl Named + ?Sized)) -> Vec<Option<SuitePatternId>> {
        let named = self.suites.matching(suite).into_iter().map(Some);
        named.chain([None]).collect()
    }
}
