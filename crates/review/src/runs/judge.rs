//! Judges stored results afresh, against today's manifest.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use model::checker::Checker;
use model::device::{Device, MemoryModel};
use model::error::Result;
use model::finding::Finding;
use model::manifest::{Expectation, Manifest, Match, Resolvers, Target};
use model::names::{Named, SuiteId};
use model::outcome::Attempt;
use model::report::read::{Report, StoredTest};
use model::verdict::{self, Verdict};

use super::order::{Order, ReportId};

/// One test's result, and where it was found.
#[derive(Clone, Copy)]
pub struct Stored<'r> {
    pub id: ReportId,
    pub report: &'r Report,
    pub suite: &'r SuiteId,
    pub test: &'r StoredTest,
}

impl<'r> Stored<'r> {
    /// The results of one suite in one report.
    pub(super) fn all_in(
        order: &'r Order,
        id: ReportId,
        suite: &SuiteId,
    ) -> impl Iterator<Item = Self> {
        let report = &order.reports[id];
        let found = report.suites.get_key_value(suite).into_iter();
        found.flat_map(move |(suite, stored)| {
            stored.tests.iter().map(move |test| Self {
                id,
                report,
                suite,
                test,
            })
        })
    }

    /// The card that the test ran on. `None` on a machine with no device.
    pub fn card(&self) -> Option<&'r Device> {
        self.report.run.machine.devices.get(self.test.card())
    }

    /// What an entry's `when` is held against.
    pub fn target(&self) -> Target<'r> {
        let run = &self.report.run;
        Target {
            machine: &run.machine,
            device: self.card(),
            labels: &run.labels,
            checker: run.checker.or(self.test.checker),
        }
    }

    pub fn model(&self) -> Option<MemoryModel> {
        self.card().map(|device| device.memory_model)
    }
}

#[derive(Clone)]
pub struct Judged<'a> {
    pub stored: Stored<'a>,
    /// An error if entries disagree about the test. The verdict is then red.
    pub expected: Result<Expectation<'a>, Box<Finding>>,
    /// Some entry matches it, whether or not that applies to its device.
    pub is_named: bool,
    pub verdict: Verdict,
    /// The attempt that earned the verdict.
    pub decisive: &'a Attempt,
}

impl<'a> Judged<'a> {
    /// The entries that decide what is expected.
    pub fn deciders(&self) -> &[Match<'a>] {
        let expected = self.expected.as_ref();
        expected.map_or(&[], |expected| &expected.deciders)
    }

    /// Whether it says anything of the test. A skip does not.
    pub fn shows_something(&self) -> bool {
        self.verdict != Verdict::Skipped
    }

    /// Whether it passed, was withheld, or diverged as the manifest says.
    pub fn is_green(&self) -> bool {
        self.shows_something() && !self.verdict.is_red()
    }
}

/// The manifest as it applies to each card of each report.
pub struct Judge<'m> {
    manifest: &'m Manifest,
    /// For each report, under each checker that its tests have.
    resolvers: Vec<BTreeMap<Checker, Resolvers<'m>>>,
    /// Whether the manifest mentions each name. It mentions few, and a name
    /// comes again for every device and night.
    mentioned: RefCell<HashMap<&'m str, bool>>,
}

impl<'m> Judge<'m> {
    pub fn new(manifest: &'m Manifest, reports: &[Report]) -> Result<Self> {
        let of_report = |report: &Report| {
            let run = &report.run;
            let mut checkers = BTreeSet::new();
            checkers.extend(report.tests().map(|(_, test)| test.checker));
            let under = |checker| {
                Ok((
                    checker,
                    manifest.under(run.checker.or(checker), &run.machine, &run.labels)?,
                ))
            };
            checkers.into_iter().map(under).collect()
        };
        let resolvers = reports.iter().map(of_report).collect::<Result<_>>()?;
        Ok(Self {
            manifest,
            resolvers,
            mentioned: RefCell::default(),
        })
    }

    fn matches(&self, stored: Stored<'m>) -> Vec<Match<'m>> {
        let mut mentioned = self.mentioned.borrow_mut();
        let is_mentioned = |name| {
            let known = mentioned.entry(name);
            *known.or_insert_with(|| self.manifest.mentions(name))
        };
        match stored.test.spellings().any(is_mentioned) {
            true => self.manifest.matching_in(stored.suite, stored.test),
            false => Vec::new(),
        }
    }

    pub fn judge(&self, stored: Stored<'m>) -> Judged<'m> {
        let resolver = &self.resolvers[stored.id][&stored.test.checker][stored.test.card()];
        let matches = self.matches(stored);
        let expected = resolver.decide(&matches, stored.suite, stored.test);
        let attempts = stored.test.attempts();
        let (verdict, decisive) = match &expected {
            Ok(expected) => verdict::judge(expected, attempts),
            Err(_) => (Verdict::UnexpectedFailure, 0),
        };
        Judged {
            stored,
            expected: expected.map_err(Box::new),
            is_named: !matches.is_empty(),
            verdict,
            decisive: &attempts[decisive],
        }
    }
}
