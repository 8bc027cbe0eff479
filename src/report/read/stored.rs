//! A run, as it is held once its report has been read.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use indexmap::IndexMap;

use crate::device::Origin;
use crate::names::{Named, SuiteId};
use crate::outcome::{Attempt, Outcome};
use crate::report::record::{ErrorRecord, RunRecord};

/// One run: a file, or the files of one nextest run.
pub(crate) struct Report {
    pub path: PathBuf,
    pub run: RunRecord,
    pub suites: IndexMap<SuiteId, StoredSuite>,
    pub errors: Vec<ErrorRecord>,
    /// It has its `end`, and a result for each selected test.
    pub complete: bool,
}

#[derive(Default)]
pub(crate) struct StoredSuite {
    /// All of its tests, selected or not. `None` if the source did not say.
    pub size: Option<usize>,
    pub selected: usize,
    pub tests: Vec<StoredTest>,
}

/// One test's result. There may be millions, so it is kept small.
pub(crate) struct StoredTest {
    pub name: Box<str>,
    pub(super) aliases: Box<[String]>,
    /// The card that judges it, as a place in the run's devices.
    pub card: usize,
    /// Empty for a single pass, which most are.
    attempts: Box<[Attempt]>,
}

impl Report {
    pub(super) fn new(path: PathBuf, run: RunRecord) -> Self {
        Self {
            path,
            run,
            suites: IndexMap::new(),
            errors: Vec::new(),
            complete: false,
        }
    }

    /// Every result, with its suite.
    pub(crate) fn tests(&self) -> impl Iterator<Item = (&SuiteId, &StoredTest)> + Clone {
        self.suites
            .iter()
            .flat_map(|(id, suite)| suite.tests.iter().map(move |test| (id, test)))
    }

    /// Whether it comes from a probed device. Only that is evidence in an audit.
    pub(crate) fn is_real(&self) -> bool {
        self.run.machine.origin == Origin::Probe && !self.run.machine.devices.is_empty()
    }
}

impl StoredSuite {
    /// Whether every test of the suite has a result.
    pub(crate) fn is_full(&self) -> bool {
        self.size.is_some_and(|size| self.tests.len() >= size)
    }
}

impl StoredTest {
    pub(super) fn new(name: Box<str>, attempts: Vec<Attempt>) -> Self {
        let is_single_pass = attempts.len() == 1 && attempts[0].outcome == Outcome::Pass;
        Self {
            name,
            aliases: Box::default(),
            card: 0,
            attempts: if is_single_pass {
                Box::default()
            } else {
                attempts.into()
            },
        }
    }

    /// Appends the attempts of a later result of the same test.
    pub(super) fn add_attempts(&mut self, later: &Self) {
        self.attempts = [self.attempts(), later.attempts()].concat().into();
    }

    /// There is at least one.
    pub(crate) fn attempts(&self) -> &[Attempt] {
        static PASS: LazyLock<[Attempt; 1]> = LazyLock::new(|| [Attempt::new(Outcome::Pass, "")]);
        if self.attempts.is_empty() {
            &*PASS
        } else {
            &self.attempts
        }
    }

    /// The outcomes of the attempts that are judged.
    pub(crate) fn outcomes(&self) -> impl Iterator<Item = Outcome> + Clone {
        self.attempts()
            .iter()
            .filter(|attempt| !attempt.set_aside)
            .map(|attempt| attempt.outcome)
    }

    pub(crate) fn is_skipped(&self) -> bool {
        self.outcomes().all(|outcome| outcome == Outcome::Skip)
    }
}

impl Named for StoredTest {
    fn name(&self) -> &str {
        &self.name
    }

    fn aliases(&self) -> &[String] {
        &self.aliases
    }
}

/// Each suite and name that any of the reports has.
pub(crate) fn names(reports: &[Report]) -> BTreeSet<(&str, &str)> {
    reports
        .iter()
        .flat_map(Report::tests)
        .map(|(suite, test)| (suite.name(), test.name()))
        .collect()
}

impl SuiteId {
    /// Its name, without its package.
    pub(crate) fn as_str(&self) -> &str {
        &self.name
    }
}
