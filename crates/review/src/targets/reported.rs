//! The tests that reports name.

use std::collections::BTreeMap;

use model::names::{Named, SuiteId};
use model::report::read::{Report, StoredTest};

/// A test with its suite. Both have all the spellings that its run knew.
pub type ReportedTest<'r> = (&'r SuiteId, &'r StoredTest);

/// Each test of the reports once, in order of suite and name.
pub fn tests(reports: &[Report]) -> Vec<ReportedTest<'_>> {
    let mut distinct = BTreeMap::new();
    for (suite, test) in reports.iter().flat_map(Report::tests) {
        distinct
            .entry((suite, test.name()))
            .or_insert((suite, test));
    }
    distinct.into_values().collect()
}
