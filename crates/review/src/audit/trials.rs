//! What `run --try-withheld` has shown of the tests that are withheld.

use std::collections::{HashMap, HashSet};

use model::error::Result;
use model::manifest::{EntryId, Manifest};
use model::names::{Named, SuiteId};
use model::outcome::Outcome;
use model::report::read::{Report, StoredTest};

use crate::runs::{Facts, Stored, facts};

/// One test of one entry, on one kind of machine.
type Key = (EntryId, Facts, SuiteId, String);

#[derive(Default)]
pub(super) struct Trials<'r> {
    /// Under each spelling: whether it passed at its newest commit, and that commit.
    passed: HashMap<Key, (bool, &'r Option<String>)>,
    /// When each entry's tests were last tried.
    last: HashMap<EntryId, &'r str>,
    /// The entries that withhold a test which has not passed there.
    needed: HashSet<EntryId>,
}

impl<'r> Trials<'r> {
    /// `reports` have the newest first.
    pub(super) fn new(manifest: &Manifest, reports: &'r [Report]) -> Result<Self> {
        let mut trials = Self::default();
        for report in reports.iter().filter(|report| report.is_real()) {
            let run = &report.run;
            let resolvers = manifest.under(run.checker, &run.machine, &run.labels)?;
            for (suite, test) in report.tests() {
                let passed = test.outcomes().all(|outcome| outcome == Outcome::Pass);
                let matches = manifest.matching_in(suite, test).into_iter();
                for entry in matches
                    .map(|found| found.index)
                    .filter(|id| resolvers.withhold_by(*id))
                {
                    trials.last.entry(entry).or_insert(&run.time);
                    for key in keys(entry, report, suite, test) {
                        let known = trials.passed.entry(key).or_insert((passed, &run.commit));
                        known.0 &= passed || known.1.is_none() || *known.1 != run.commit;
                    }
                }
            }
        }
        Ok(trials)
    }

    /// Takes a test that an entry withheld on a real device.
    pub(super) fn withheld(&mut self, entry: EntryId, stored: &Stored) {
        let mut keys = keys(entry, stored.report, stored.suite, stored.test);
        if !keys.any(|key| self.passed.contains_key(&key)) {
            self.needed.insert(entry);
        }
    }

    pub(super) fn last_tried(&self, entry: EntryId) -> Option<&str> {
        self.last.get(&entry).copied()
    }

    /// Whether each of its tests has passed, on each real device that withholds it.
    pub(super) fn show_fixed(&self, entry: EntryId) -> bool {
        let mut results = self.passed.iter().filter(|((of, ..), _)| *of == entry);
        self.last.contains_key(&entry)
            && !self.needed.contains(&entry)
            && results.all(|(_, (passed, _))| *passed)
    }
}

fn keys<'t>(
    entry: EntryId,
    report: &Report,
    suite: &'t SuiteId,
    test: &'t StoredTest,
) -> impl Iterator<Item = Key> + 't {
    let machine = facts(&report.run);
    // A function's id is a spelling of each of its parameters.
    let own = test
        .spellings()
        .filter(|name| *name == test.name() || !test.name().ends_with(']'));
    own.map(move |name| (entry, machine.clone(), suite.clone(), name.to_owned()))
}
