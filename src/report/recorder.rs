//! Takes a run's records as they come, hands each to every view, and gives the run's exit code.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::Instant;

use anstyle::AnsiColor;

use super::console::{Console, Style};
use super::events::Events;
use super::explain::{Red, explain};
use super::file::{self, ReportFile};
use super::gates::{Gates, SuiteTally};
use super::junit::Junit;
use super::record::{ErrorRecord, Record, RunRecord, SuiteRecord, TestRecord};
use super::tally::Tally;
use super::{github, markdown, naming};
use crate::error::{Error, Exit, Result};
use crate::finding::Level;
use crate::manifest::{Expectation, Manifest};
use crate::names::{Named, SuiteId};
use crate::options::Judging;

use crate::text::{self, clip, one_line, quoted};
use crate::verdict::Verdict;

/// More red verdicts than this are explained only in the report.
const MOST_EXPLAINED: usize = 200;

pub(crate) struct Recorder<'m> {
    manifest: &'m Manifest,
    run: RunRecord,
    file: ReportFile,
    pub console: Console,
    junit: Option<(PathBuf, Junit)>,
    events: Option<Events>,
    began: Instant,
    suites: BTreeMap<SuiteId, SuiteTally>,
    tally: Tally,
    reds: Vec<Red>,
    /// The tests that have a red subtest.
    red_parents: HashSet<(SuiteId, String)>,
    errors: Vec<ErrorRecord>,
}

impl<'m> Recorder<'m> {
    /// `title` names the report's file, unless the options do.
    pub(crate) fn begin(
        manifest: &'m Manifest,
        options: &Judging,
        title: &str,
        run: RunRecord,
        console: Console,
    ) -> Result<Self> {
        let (path, opened) =
            naming::claim(options.report.as_deref(), manifest.folder(), title, &run);
        let mut file = ReportFile::new(path, opened)?;
        file.write(&Record::Run(&run))?;
        file.flush()?;
        // Under nextest every process would write the same file; nextest has JUnit of its own.
        let junit = options
            .junit
            .clone()
            .filter(|_| run.run_id.is_none())
            .map(|path| (path, Junit::default()));
        let (suites, tally, reds, errors) = Default::default();
        Ok(Self {
            manifest,
            run,
            file,
            events: Events::new(console.look),
            console,
            junit,
            began: Instant::now(),
            suites,
            tally,
            reds,
            red_parents: HashSet::new(),
            errors,
        })
    }

    /// Announces the suites, before any of their results.
    pub(crate) fn announce(&mut self, verb: &str, suites: &[SuiteRecord]) -> Result<()> {
        for suite in suites {
            self.file.write(&Record::Suite(suite))?;
            let is_partial = suite.size != Some(suite.selected) || self.run.shard.is_some();
            self.suites.entry(suite.id()).or_default().is_partial |= is_partial;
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

    /// Counts a test that no listing showed, before its result.
    pub(crate) fn announce_subtest(&mut self) {
        self.tally.selected += 1;
    }

    pub(crate) fn start(&mut self, suite: &SuiteId, name: &str) -> Result<()> {
        let label = self.label(suite, name);
        if let Some(events) = &mut self.events {
            events.test_started(&label);
        }
        self.file.write(&Record::Start {
            suite: &suite.name,
            package: suite.package.as_deref(),
            name,
        })
    }

    /// `rerun` gives the command that runs this one test again, if there is one.
    pub(crate) fn result(
        &mut self,
        suite: &SuiteId,
        mut test: TestRecord,
        expected: &Expectation,
        rerun: impl FnOnce() -> Option<String>,
    ) -> Result<()> {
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
        if test.verdict.is_red() && self.reds.len() < MOST_EXPLAINED {
            let model = self
                .run
                .machine
                .devices
                .get(test.measures.card())
                .map(|device| device.memory_model());
            self.reds.push(explain(
                self.manifest,
                label,
                &test,
                (expected, model),
                rerun(),
            ));
        } else if self.console.look.show_output && !test.output().is_empty() {
            self.console.line(quoted(test.output()).trim_end());
        }
        if let Some(events) = &mut self.events {
            let red = self.reds.last().filter(|red| red.label == label);
            events.test_ended(label, &test, expected, red.map(|red| &*red.text));
        }
        if let Some((_, junit)) = &mut self.junit {
            junit.test(&test, expected);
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
            let ends = test.name.match_indices('/').map(|(end, _)| end);
            self.red_parents
                .extend(ends.map(|end| key(&test.name[..end])));
        }
    }

    /// The test's name, behind as much of its suite's as tells it from the others.
    fn label<'n>(&self, suite: &SuiteId, test: &'n str) -> Cow<'n, str> {
        if self.suites.len() == 1 {
            return test.into();
        }
        // Suites of one name are neighbours in the map.
        let before = self.suites.range(..suite).next_back();
        let after = self.suites.range(suite..).nth(1);
        let has_namesake = before
            .into_iter()
            .chain(after)
            .any(|(other, _)| other.name == suite.name);
        match suite.package.as_ref().filter(|_| has_namesake) {
            Some(package) => format!("{package}/{} {test}", suite.name).into(),
            None if suite.name == test => test.into(),
            None => format!("{} {test}", suite.name).into(),
        }
    }

    pub(crate) fn error(&mut self, error: ErrorRecord) -> Result<()> {
        if let Some((_, junit)) = &mut self.junit {
            junit.error(&error);
        }
        self.file.write(&Record::Error(&error))?;
        self.errors.push(error);
        Ok(())
    }

    /// The red verdicts so far, and the reds with no test to blame.
    pub(crate) fn reds(&self) -> usize {
        self.tally.failed + self.errors.len()
    }

    fn is_red(&self) -> bool {
        self.reds() > 0
    }

    /// Called before waiting, so that a run killed meanwhile keeps all that it has.
    pub(crate) fn flush(&mut self, running: &str) -> Result<()> {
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

    pub(crate) fn sync(&mut self) -> Result<()> {
        self.file.sync()
    }

    /// Leaves the report of a run that could not begin.
    #[cfg(feature = "cli")]
    pub(crate) fn unstarted(
        manifest: &Manifest,
        options: &Judging,
        title: &str,
        run: RunRecord,
        error: Error,
    ) -> Error {
        match Recorder::begin(manifest, options, title, run, Console::plain()) {
            Ok(recorder) => recorder.abandon(error),
            Err(_) => error,
        }
    }

    /// As [`Self::abandon`], for a run that never reached the suites that it was meant to run.
    pub(crate) fn abandon_unbegun(mut self, meant: &[SuiteRecord], error: Error) -> Error {
        // The first error is the one to tell.
        let _ = meant
            .iter()
            .try_for_each(|suite| self.file.write(&Record::Suite(suite)));
        self.abandon(error)
    }

    /// Ends a run that could not go on. No test is blamed, and no audit takes an older run for the newest.
    pub(crate) fn abandon(mut self, error: Error) -> Error {
        self.explain_reds();
        self.console.line("");
        // The first error is the one to tell.
        let _ = self
            .error(ErrorRecord::new("", error.to_string(), ""))
            .and_then(|()| self.close(error.exit()));
        github::annotate(
            Level::Error,
            &self.manifest.source.path,
            None,
            "gpu-expect could not run the tests",
            &error.to_string(),
        );
        error
    }

    /// `tests` are all of the suites' tests, as suite and name.
    pub(crate) fn finish<'n, N: Named + ?Sized + 'n>(
        mut self,
        tests: impl Iterator<Item = (&'n SuiteId, &'n N)> + Clone,
    ) -> Result<Exit> {
        if !self.run.skipped
            && self.run.run_id.is_none()
            && self.tally.done() >= self.tally.selected
        {
            self.apply_gates(tests)?;
        }
        let exit = Exit::red_if(self.is_red());
        self.explain_reds();
        self.close(exit)?;
        if exit == Exit::Red {
            self.console.line(&format!(
                "\nreport: {}",
                one_line(&self.file.path.to_string_lossy())
            ));
        }
        let (word, colour) = if exit == Exit::Red {
            ("FAILED", AnsiColor::Red)
        } else {
            ("ok", AnsiColor::Green)
        };
        let summary = self.summary();
        self.console.line(&format!(
            "\ntest result: {}. {summary}\n",
            self.console.paint(colour, word)
        ));
        self.console.flush();
        if exit == Exit::Red || self.run.run_id.is_none() {
            self.tell_github(word, &summary);
        }
        Ok(exit)
    }

    /// Applies what holds only for the suites that ran in full.
    fn apply_gates<'n, N: Named + ?Sized + 'n>(
        &mut self,
        tests: impl Iterator<Item = (&'n SuiteId, &'n N)> + Clone,
    ) -> Result<()> {
        let gates = Gates {
            manifest: self.manifest,
            suites: &self.suites,
        };
        let (mut shortfalls, warnings) = (gates.shortfalls(), gates.warnings(tests));
        let is_unfiltered = self.run.filters.is_empty() && self.run.shard.is_none();
        if is_unfiltered && self.tally.executed == 0 && self.errors.is_empty() {
            shortfalls.push("no test was executed, so nothing was shown to work".into());
        }
        for warning in warnings.iter().take(MOST_EXPLAINED) {
            self.console.warn(warning);
        }
        if warnings.len() > MOST_EXPLAINED {
            let more = warnings.len() - MOST_EXPLAINED;
            self.console.warn(&format!(
                "and {more} more; `gpu-expect lint REPORT` finds them"
            ));
        }
        for message in shortfalls {
            self.error(ErrorRecord {
                gate: true,
                ..ErrorRecord::new("", message, "")
            })?;
        }
        Ok(())
    }

    fn explain_reds(&mut self) {
        if !self.reds.is_empty() {
            self.console.line("\nfailures:");
        }
        for red in &self.reds {
            self.console.line(&format!("\n{}", red.text.trim_end()));
        }
        if self.tally.failed > self.reds.len() {
            self.console.line(&format!(
                "\n... and {} more, in the report",
                self.tally.failed - self.reds.len()
            ));
        }
        for error in self.errors.iter().take(MOST_EXPLAINED) {
            let suite = if error.suite.is_empty() {
                String::new()
            } else {
                format!("{}: ", error.suite)
            };
            let text = format!(
                "\n{}: {}\n{}",
                self.console.paint(AnsiColor::Red, "error"),
                one_line(&(suite + &error.message)),
                quoted(&error.output)
            );
            self.console.line(text.trim_end());
        }
    }

    fn close(&mut self, exit: Exit) -> Result<()> {
        if let Some(events) = &self.events {
            events.suite_ended(
                exit != Exit::Green,
                self.tally.filtered_out,
                self.began.elapsed(),
            );
        }
        if let Some((path, junit)) = &self.junit {
            naming::create(path)
                .and_then(|out| junit.write(&self.run, out))
                .map_err(|why| file::unwritable(path, &why))?;
        }
        self.file.write(&Record::End { exit: exit as u8 })?;
        self.file.flush()
    }

    fn summary(&self) -> String {
        let text = self.tally.summary(self.errors.len());
        let mark = if self.run.simulated {
            " (SIMULATED)"
        } else if self.run.skipped {
            " (NO DEVICE: nothing was tested)"
        } else {
            ""
        };
        format!(
            "{text}finished in {:.2}s{mark}",
            self.began.elapsed().as_secs_f64()
        )
    }

    fn tell_github(&self, word: &str, summary: &str) {
        let reds = self
            .reds
            .iter()
            .map(|red| (&*red.label, red.line, &*red.headline, &*red.message));
        let all = reds.chain(
            self.errors
                .iter()
                .map(|error| ("(no test)", None, &*error.message, &*error.output)),
        );
        for (label, line, headline, detail) in all.clone().take(github::MOST_ANNOTATIONS) {
            github::annotate(
                Level::Error,
                &self.manifest.source.path,
                line,
                label,
                &format!("{headline}\n{detail}"),
            );
        }
        github::summarise(|| {
            let rows = all.map(|(label, _, headline, detail)| {
                [label, headline, &clip(detail, 300)]
                    .map(markdown::text)
                    .to_vec()
            });
            let table = if self.is_red() {
                markdown::table(&["test", "verdict", "failure"], rows)
            } else {
                String::new()
            };
            format!(
                "### gpu-expect on {}: {word}\n\n{summary}\n\n{table}",
                markdown::text(&self.run.machine.title())
            )
        });
    }
}
