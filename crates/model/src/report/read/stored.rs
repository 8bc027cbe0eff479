//! A run, as it is held once its report has been read.

use std::path::PathBuf;
use std::sync::LazyLock;

use indexmap::IndexMap;

use crate::checker::Checker;
use crate::device::Origin;
use crate::error::Exit;
use crate::names::{Named, SuiteId};
use crate::outcome::{Attempt, Outcome};
use crate::report::record::{Measures, TestRecord};
use crate::report::{ErrorRecord, RunRecord};
use crate::verdict::Verdict;

/// One run: a file, or the files of one nextest run.
pub struct Report {
    pub path: PathBuf,
    pub run: RunRecord,
    pub suites: IndexMap<SuiteId, StoredSuite>,
    pub errors: Vec<ErrorRecord>,
    /// It has its `end`, and a result for each selected test.
    pub complete: bool,
    /// See [`crate::report::EndRecord::refused`].
    pub was_refused: bool,
    /// The exit code in its `end`.
    pub(super) exit: Option<u8>,
}

#[derive(Default)]
pub struct StoredSuite {
    /// All of its tests, selected or not. `None` if the source did not say.
    pub size: Option<usize>,
    pub selected: usize,
    /// Each spelling of the tests that a filter left out.
    pub left_out: Vec<String>,
    pub tests: Vec<StoredTest>,
}

/// One test's result. There may be millions, so a plain pass is kept small.
pub struct StoredTest {
    pub name: Box<str>,
    aliases: Box<[String]>,
    card: u32,
    /// See [`Measures::checker`].
    pub checker: Checker,
    /// No listing showed it, so its suite's `size` and `selected` do not count it.
    pub unlisted: bool,
    /// Its verdict by the manifest of that day.
    pub verdict: Verdict,
    /// A failure's message is just what the program printed, from its start.
    pub message_is_output: bool,
    pub duration_us: Option<u64>,
    pub peak_bytes: Option<u64>,
    /// The rest of its line. `None` for a single pass with nothing to tell, which most are.
    record: Option<Box<TestRecord>>,
}

impl Report {
    pub(super) fn new(path: PathBuf, run: RunRecord) -> Self {
        Self {
            path,
            run,
            suites: IndexMap::new(),
            errors: Vec::new(),
            complete: false,
            was_refused: false,
            exit: None,
        }
    }

    /// Every result, with its suite.
    pub fn tests(&self) -> impl Iterator<Item = (&SuiteId, &StoredTest)> + Clone {
        self.suites
            .iter()
            .flat_map(|(id, suite)| suite.tests.iter().map(move |test| (id, test)))
    }

    /// Whether it gave every selected test a verdict, and was not broken off.
    pub fn has_ended(&self) -> bool {
        self.complete && self.exit.is_some_and(|exit| exit <= Exit::Red as u8)
    }

    /// Whether it is a shard, or may be one of nextest's partitions.
    pub fn is_piece(&self) -> bool {
        self.run.shard.is_some() || self.run.run_id.is_some()
    }

    /// Whether it got as far as its tests. One that did not may still name the
    /// suites that it was meant to run.
    pub fn began(&self) -> bool {
        let any_suite = |holds: fn(&StoredSuite) -> bool| self.suites.values().any(holds);
        let was_judged = self.exit.is_some_and(|exit| exit <= Exit::Red as u8);
        if was_judged || any_suite(|suite| !suite.tests.is_empty()) {
            return !self.suites.is_empty();
        }
        !self.run.machine.devices.is_empty()
            && any_suite(|suite| suite.size.is_some() || suite.selected > 0)
    }

    /// Its errors, but for those of gates, and apart from them the one that broke it off.
    pub fn errors_and_reason(&self) -> (impl Iterator<Item = &ErrorRecord>, Option<&ErrorRecord>) {
        let was_broken_off = self.exit.is_some_and(|exit| exit > Exit::Red as u8);
        let reason = self.errors.last().filter(|_| was_broken_off);
        let others = &self.errors[..self.errors.len() - usize::from(reason.is_some())];
        (others.iter().filter(|error| !error.gate), reason)
    }

    /// Whether it comes from a probed device. Only that is evidence in an audit.
    pub fn is_real(&self) -> bool {
        self.run.machine.origin == Origin::Probe && !self.run.machine.devices.is_empty()
    }
}

impl StoredSuite {
    /// The results that `size` and `selected` count: all but those of subtests.
    pub fn listed(&self) -> impl Iterator<Item = &StoredTest> {
        self.tests.iter().filter(|test| !test.unlisted)
    }

    /// Whether every test of the suite has a result.
    pub fn is_full(&self) -> bool {
        self.size.is_some_and(|size| self.listed().count() >= size)
    }
}

impl StoredTest {
    pub(super) fn new(mut record: TestRecord, message_is_output: bool) -> Self {
        let is_single_pass =
            record.attempts.len() == 1 && record.attempts[0].outcome == Outcome::Pass;
        let is_plain =
            is_single_pass && record.measures.notes.is_empty() && record.held_by.is_empty();
        Self {
            name: std::mem::take(&mut record.name).into(),
            aliases: std::mem::take(&mut record.aliases).into(),
            card: record.measures.card() as u32,
            checker: record.measures.checker,
            unlisted: record.unlisted,
            verdict: record.verdict,
            message_is_output,
            duration_us: record.measures.duration_us,
            peak_bytes: record.measures.peak_bytes,
            record: (!is_plain).then(|| Box::new(record)),
        }
    }

    /// Appends the attempts of a later result of the same test.
    pub(super) fn add_attempts(&mut self, later: Self) {
        let attempts = [self.attempts(), later.attempts()].concat();
        let blank = || Box::new(TestRecord::unjudged("", Outcome::Pass, ""));
        let record = self.record.take().or(later.record).unwrap_or_else(blank);
        self.record = Some(Box::new(TestRecord {
            attempts,
            ..*record
        }));
        self.verdict = self.verdict.max(later.verdict);
    }

    /// What holds it. A report says so of all but a pass.
    pub fn held_by(&self) -> &[String] {
        self.record.as_ref().map_or(&[], |record| &record.held_by)
    }

    /// What was measured and noted, unless it is a plain pass.
    pub fn measures(&self) -> Option<&Measures> {
        Some(&self.record.as_ref()?.measures)
    }

    pub fn card(&self) -> usize {
        self.card as usize
    }

    /// There is at least one.
    pub fn attempts(&self) -> &[Attempt] {
        static PASS: LazyLock<[Attempt; 1]> = LazyLock::new(|| [Attempt::new(Outcome::Pass, "")]);
        self.record
            .as_ref()
            .map_or(&*PASS, |record| &record.attempts)
    }

    /// The outcomes of the attempts that are judged.
    pub fn outcomes(&self) -> impl Iterator<Item = Outcome> + Clone {
        self.attempts()
            .iter()
            .filter(|attempt| !attempt.set_aside)
            .map(|attempt| attempt.outcome)
    }

    /// Whether it had one attempt, and passed.
    pub fn passed_at_once(&self) -> bool {
        matches!(self.attempts(), [only] if only.outcome == Outcome::Pass)
    }

    /// Whether it failed, and only through its subtests.
    pub fn is_inherited(&self) -> bool {
        self.record
            .as_ref()
            .is_some_and(|record| record.is_inherited())
    }

    pub fn is_skipped(&self) -> bool {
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
