//! Numbers the tests of one suite, so that each spelling of a test has one number.

use std::collections::{HashMap, HashSet};

use model::names::{Named, SuiteId};
use model::report::read::{StoredSuite, StoredTest};

use super::order::ReportId;

pub(super) struct TestNumbers<'r> {
    by_spelling: HashMap<&'r str, usize>,
    /// The aliases that stand for several tests, and so identify none.
    shared: HashSet<&'r str>,
    count: usize,
}

impl<'r> TestNumbers<'r> {
    /// No test has a number yet.
    pub(super) fn new(parts: &[Part<'r>]) -> Self {
        let mut owners: HashMap<&str, &str> = HashMap::new();
        let mut shared = HashSet::new();
        for part in parts {
            let tests = || part.suite.tests.iter();
            if tests().all(|test| test.aliases().is_empty()) {
                continue;
            }
            // Two tests of one run are two tests, however they are spelled.
            let names: HashSet<&str> = tests().map(Named::name).collect();
            for test in tests() {
                for alias in test.aliases().iter().map(String::as_str) {
                    let owner = *owners.entry(alias).or_insert(test.name());
                    if owner != test.name() || names.contains(alias) {
                        shared.insert(alias);
                    }
                }
            }
        }
        let tests = parts.iter().map(|part| part.suite.tests.len()).max();
        Self {
            by_spelling: HashMap::with_capacity(tests.unwrap_or(0)),
            shared,
            count: 0,
        }
    }

    /// Each name and alias by which a test is known.
    pub(super) fn spellings(&self) -> impl Iterator<Item = &'r str> {
        self.by_spelling.keys().copied()
    }

    pub(super) fn find(&self, test: &StoredTest) -> Option<usize> {
        let aliases = test.aliases().iter().map(String::as_str);
        let own_aliases = aliases.filter(|alias| !self.shared.contains(alias));
        let mut spellings = std::iter::once(test.name()).chain(own_aliases);
        spellings.find_map(|spelling| self.by_spelling.get(spelling).copied())
    }

    /// The test's number. A new test gets the next one.
    pub(super) fn add(&mut self, test: &'r StoredTest) -> usize {
        // Most tests have one spelling, which then takes one lookup.
        if test.aliases().is_empty() {
            let number = *self.by_spelling.entry(test.name()).or_insert(self.count);
            self.count = self.count.max(number + 1);
            return number;
        }
        let known = self.find(test);
        let number = known.unwrap_or(self.count);
        self.count += usize::from(known.is_none());
        self.by_spelling.entry(test.name()).or_insert(number);
        for alias in test.aliases() {
            if !self.shared.contains(alias.as_str()) {
                self.by_spelling.entry(alias).or_insert(number);
            }
        }
        number
    }
}

/// What one report holds of one suite.
#[derive(Clone, Copy)]
pub(super) struct Part<'r> {
    pub report: ReportId,
    /// With the spellings that this report gives it.
    pub id: &'r SuiteId,
    pub suite: &'r StoredSuite,
}
