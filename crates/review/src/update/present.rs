//! The tests that the suites have today, whatever older nights had.

use std::collections::HashSet;

use model::names::{Named, SuiteId};
use model::report::read::{Report, StoredTest};

use crate::runs::{Order, SuiteStatus, TestStatus};

/// One spelling of a test.
#[derive(Clone, Copy)]
pub(super) struct Spelling<'r> {
    pub text: &'r str,
    pub suite: &'r SuiteId,
    /// `None` if a run left the test out.
    pub test: Option<&'r StoredTest>,
}

#[derive(Default)]
pub(super) struct PresentTests<'r> {
    /// In order, after [`Self::sort`].
    spellings: Vec<Spelling<'r>>,
    /// The current reports that have a suite in full.
    pub full_runs: Vec<(&'r Report, &'r SuiteId)>,
    /// Their suites. Any other may have tests that nobody has seen.
    pub whole: HashSet<&'r SuiteId>,
}

impl<'r> PresentTests<'r> {
    pub(super) fn add_suite(&mut self, order: &'r Order, status: &SuiteStatus<'_, 'r>) {
        for id in status.current_reports() {
            let report = &order.reports[id];
            let Some((suite, stored)) = report.suites.get_key_value(status.id()) else {
                continue;
            };
            self.spellings
                .extend(stored.left_out.iter().map(|text| Spelling {
                    text,
                    suite,
                    test: None,
                }));
            if status.is_full(id) {
                self.full_runs.push((report, suite));
                self.whole.insert(suite);
            }
        }
    }

    pub(super) fn add_test(&mut self, status: &TestStatus<'r>) {
        for stored in status.results().map(|judged| judged.stored) {
            self.spellings
                .extend(stored.test.spellings().map(|text| Spelling {
                    text,
                    suite: stored.suite,
                    test: Some(stored.test),
                }));
        }
    }

    pub(super) fn sort(&mut self) {
        self.spellings.sort_by_key(|spelling| spelling.text);
    }

    pub(super) fn starting_with(&self, start: &str) -> &[Spelling<'r>] {
        let rest = &self.spellings[self.spellings.partition_point(|one| one.text < start)..];
        &rest[..rest.partition_point(|one| one.text.starts_with(start))]
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.starting_with(name)
            .first()
            .is_some_and(|first| first.text == name)
    }
}
