//! Takes a run's records as they come, and hands each to every view.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::time::Instant;

use model::error::Result;
use model::manifest::{Expectation, Manifest};
use model::names::SuiteId;
use model::report::{ErrorRecord, Record, RunRecord, StartRecord, SuiteRecord, TestRecord};
use model::text::{self, quoted};
use model::verdict::Verdict;

use super::events::Events;
use super::explain::{Cause, Place, Red};
use super::file::ReportFile;
use super::gates::SuiteTally;
use super::junit::Junit;
use super::tally::Tally;
use crate::console::{Console, Style};
use crate::options::Judging;

/// More red verdicts than this are explained only in the report.
pub(super) const MOST_EXPLAINED: usize = 200;

pub struct Recorder<'m> {
    pub(super) manifest: &'m Manifest,
    pub(super) run: RunRecord,
    pub(super) file: ReportFile,
    pub console: Console,
    pub(super) junit: Option<Junit>,
    /// Each with its suites. With none, it is for all.
    pub(super) junit_files: BTreeMap<PathBuf, Vec<SuiteId>>,
    pub(super) events: Option<Events>,
    pub(super) began: Instant,
    pub(super) suites: BTreeMap<SuiteId, SuiteTally>,
    pub(super) tally: Tally,
    pub(super) reds: Vec<Red>,
    /// How many reds each cause has, explained or not.
    pub(super) causes: BTreeMap<Cause, usize>,
    /// The tests that have a red subtest.
    pub(super) red_parents: HashSet<(SuiteId, String)>,
    pub(super) errors: Vec<ErrorRecord>,
    /// It is the harness under a filter, which follows libtest.
    pub may_only_skip: bool,
    /// How many of the executed tests only prepared for others, or cleaned up.
    pub fixtures: usize,
}

impl<'m> Recorder<'m> {
    pub fn begin(
        manifest: &'m Manifest,
        options: &Judging,
        file: ReportFile,
        run: RunRecord,
        console: Console,
    ) -> Self {
        // Under nextest every process would write the same file; nextest has JUnit of its own.
        let path = options.junit.clone().filter(|_| run.run_id.is_none());
        let junit = path.as_ref().map(|_| Junit::default());
        let (suites, tally, reds, errors) = Default::default();
        Self {
            manifest,
            run,
            file,
            events: Events::new(console.look),
            console,
            junit,
            junit_files: path.into_iter().map(|path| (path, Vec::new())).collect(),
            began: Instant::now(),
            suites,
            tally,
            reds,
            causes: BTreeMap::new(),
            red_parents: HashSet::new(),
            errors,
            may_only_skip: false,
            fixtures: 0,
        }
    }

    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// Has a further JUnit file written at the end, of one suite or of all.
    pub fn write_junit(&mut self, path: &Path, suite: Option<&SuiteId>) {
        self.junit.get_or_insert_default();
        self.junit_files
            .entry(path.to_owned())
            .or_default()
            .extend(suite.cloned());
    }

    /// Announces the suites, before any of their results.
    pub fn announce(&mut self, verb: &str, suites: &[SuiteRecord]) -> Result<()> {
        for suite in suites {
            self.file.write(&Record::Suite(suite))?;
            let is_whole = self.run.full || suite.size == Some(suite.selected);
            let is_partial = !is_whole || self.run.shard.is_some() || self.run.rerun;
            self.suites.entry(suite.id.clone()).or_default().is_partial |= is_partial;
            self.tally.selected += suite.selected;
            self.tally.filtered_out += suite.size.unwrap_or(0).saturating_sub(suite.selected);
        }
        if let Some(events) = &self.events {
            events.suite_started(self.tally.selected);
        }
        for line in self.run.machine.header() {
            self.console.line(&line);
        }
        self.console.line(&format!(
            "\n{verb} {}",
            text::count(self.tally.selected, "test")
        ));
        Ok(())
    }

    pub fn start(&mut self, suite: &SuiteId, name: &str) -> Result<()> {
        let label = self.label(suite, name);
        if let Some(events) = &mut self.events {
            events.test_started(&label);
        }
        self.file.write(&Record::Start(&StartRecord {
            suite: suite.name.clone(),
            package: suite.package.clone(),
            name: name.to_owned(),
        }))
    }

    /// `rerun` gives the command that runs this one test again, if there is one.
    pub fn result(
        &mut self,
        suite: &SuiteId,
        mut test: TestRecord,
        expected: &Expectation,
        rerun: impl FnOnce() -> Option<String>,
    ) -> Result<()> {
        self.tally.selected += usize::from(test.unlisted);
        self.follow_subtests(suite, &mut test);
        let label = &*self.label(suite, &test.name);
        self.console.test(label, &test, expected);
        // Those of a red test are in its explanation.
        for note in test
            .measures
            .notes
            .iter()
            .filter(|_| !test.verdict.is_red())
        {
            self.console.warn(&format!("`{label}`: {note}"));
        }
        let mut explanation = None;
        if test.verdict.is_red() {
            let model = self
                .run
                .machine
                .devices
                .get(test.measures.card())
                .map(|device| device.memory_model);
            let checker = self.run.checker.or(test.measures.checker);
            let place = Place {
                suite: self.suite_label(suite),
                model,
                checker,
            };
            let red = Red::new(self.manifest, label, &test, (expected, place), rerun());
            explanation = Some(red.text(&red.cause.remedy(&[&red.name], None), false));
            let alike = self.causes.entry(red.cause.clone()).or_default();
            *alike += 1;
            // A cause that first shows late is still explained.
            if self.reds.len() < MOST_EXPLAINED * if *alike == 1 { 2 } else { 1 } {
                self.reds.push(red);
            }
        } else if self.console.look.show_output && !test.output().is_empty() {
            self.console.line(quoted(test.output()).trim_end());
        }
        if let Some(events) = &mut self.events {
            events.test_ended(label, &test, expected, explanation.as_deref());
        }
        if let Some(suite) = self.junit.is_some().then(|| self.suite_label(suite))
            && let Some(junit) = &mut self.junit
        {
            junit.test(suite, &test, expected);
        }
        self.tally.add(test.verdict, test.outcome);
        if let (Verdict::Pass, Some(suite)) = (test.verdict, self.suites.get_mut(suite)) {
            suite.passed += 1;
            test.attempts
                .iter_mut()
                .filter(|attempt| !attempt.set_aside)
                .for_each(|attempt| attempt.output.clear());
        }
        self.file.write(&Record::Result(&test))
    }

    /// Gives a test that failed only through its subtests their verdict. They
    /// are recorded before it.
    fn follow_subtests(&mut self, suite: &SuiteId, test: &mut TestRecord) {
        let key = |name: &str| (suite.clone(), name.to_owned());
        if test.is_inherited() && self.red_parents.contains(&key(&test.name)) {
            test.verdict = Verdict::UnexpectedFailure;
        }
        if test.verdict == Verdict::UnexpectedFailure && test.outcome.is_failure() {
            self.red_parents
                .extend(test.held_by.iter().map(|parent| key(parent)));
        }
    }

    /// The test's name, behind its suite's if there are several.
    fn label<'n>(&self, suite: &SuiteId, test: &'n str) -> Cow<'n, str> {
        if self.suites.len() == 1 {
            return test.into();
        }
        match self.suite_label(suite) {
            // A plain executable is its own suite.
            suite if suite == test => test.into(),
            suite => format!("{suite} {test}").into(),
        }
    }

    /// The suite's name, with its package if another suite has that name too.
    pub(super) fn suite_label(&self, suite: &SuiteId) -> String {
        // Suites of one name are neighbours in the map.
        let before = self.suites.range(..suite).next_back();
        let after = self
            .suites
            .range((Bound::Excluded(suite), Bound::Unbounded))
            .next();
        let mut neighbours = before.into_iter().chain(after);
        if neighbours.any(|(other, _)| other.name == suite.name) {
            suite.qualified()
        } else {
            suite.name.clone()
        }
    }

    pub fn error(&mut self, error: ErrorRecord) -> Result<()> {
        let suite = self.suite_label(&error.suite_id());
        if let Some(junit) = &mut self.junit {
            junit.error(suite, &error);
        }
        self.file.write(&Record::Error(&error))?;
        self.errors.push(error);
        Ok(())
    }

    /// The red verdicts so far, and the reds with no test to blame.
    pub fn reds(&self) -> usize {
        self.tally.failed + self.errors.len()
    }

    pub(super) fn is_red(&self) -> bool {
        self.reds() > 0
    }

    /// Called before waiting, so that a run killed meanwhile keeps all that it has.
    pub fn flush(&mut self, running: &str) -> Result<()> {
        if self.console.look.style == Style::Progress {
            let (done, selected, failed) =
                (self.tally.done(), self.tally.selected, self.tally.failed);
            self.console
                .progress(&format!("[{done}/{selected}] {failed} failed  {running}"));
        }
        let flushed = self.file.flush();
        self.console.flush();
        flushed
    }

    pub fn sync(&mut self) -> Result<()> {
        self.file.sync()
    }
}
