//! Turns a job's attempts into a verdict, another try, or a sign that the environment is broken.

use super::plan::{Job, Setting};
use super::suite::Feed;
use crate::error::{Error, Result};
use crate::outcome::{Attempt, Outcome};
use crate::process::{Ending, Invocation};
use crate::report::{ErrorRecord, Recorder, TestRecord};
use crate::text;
use crate::verdict::{self, Verdict};

/// If this many executables ran and all failed, the fault is not theirs.
const TOO_MANY_FAILURES: usize = 3;

pub(super) struct Settler<'a, 'r> {
    setting: &'a Setting<'a>,
    pub recorder: &'r mut Recorder<'a>,
    /// Executables that failed, while nothing has worked yet. `None` once something has.
    held: Option<Vec<Job<'a>>>,
    /// How the first of those was started, and how it ended.
    first_failure: Option<(Invocation, Ending)>,
    /// Deaths that none of the suspects has yet repeated: the suite, the suspects and the ending.
    doubts: Vec<(usize, Vec<&'a str>, String)>,
}

impl<'a, 'r> Settler<'a, 'r> {
    pub(super) fn new(setting: &'a Setting<'a>, recorder: &'r mut Recorder<'a>) -> Self {
        Self {
            setting,
            recorder,
            held: Some(Vec::new()),
            first_failure: None,
            doubts: Vec::new(),
        }
    }

    pub(super) fn doubt(&mut self, suite: usize, suspects: Vec<&'a str>, ending: String) {
        self.doubts.push((suite, suspects, ending));
    }

    /// Returns the job if it is to be tried again. `process` is known once that has ended.
    pub(super) fn tried(
        &mut self,
        mut job: Job<'a>,
        killed: bool,
        process: Option<(&Invocation, Ending)>,
    ) -> Result<Option<Job<'a>>> {
        let expected = self.setting.expectation(&job);
        if !self.doubts.is_empty()
            && job
                .attempts
                .iter()
                .any(|attempt| attempt.outcome == Outcome::Crash)
        {
            self.doubts.retain(|(suite, suspects, _)| {
                *suite != job.suite || !suspects.contains(&job.name)
            });
        }
        if !killed && verdict::deserves_retry(&expected, &job.attempts) {
            // One card judges all of its attempts.
            if !job.measures.cards.is_empty() {
                job.request.allowed = job.measures.cards.iter().copied().collect();
            }
            return Ok(Some(job));
        }
        if let Some(held) = &mut self.held {
            let is_executable = self.setting.suites[job.suite].adapter.feed(false) == Feed::Itself;
            if is_executable
                && !self.setting.order.manner.fail_fast
                && verdict::judge(&expected, &job.attempts).0 == Verdict::UnexpectedFailure
            {
                self.first_failure = self
                    .first_failure
                    .take()
                    .or(process.map(|(invocation, ending)| (invocation.clone(), ending)));
                held.push(job);
                return Ok(None);
            }
            self.release()?;
        }
        self.record(job).map(|()| None)
    }

    /// An executable that the system refuses to start is one red test, and the others still run.
    pub(super) fn unstartable(
        &mut self,
        mut job: Job<'a>,
        invocation: &Invocation,
        why: &std::io::Error,
    ) -> Result<()> {
        /// What a shell gives for that.
        const CANNOT_EXECUTE: Ending = Ending::Status(126);
        let message = format!("it could not be started: {why}");
        job.attempts.push(Attempt {
            output: message.clone(),
            ..Attempt::new(Outcome::Missing, message)
        });
        self.tried(job, true, Some((invocation, CANNOT_EXECUTE)))
            .map(drop)
    }

    fn release(&mut self) -> Result<()> {
        self.held
            .take()
            .into_iter()
            .flatten()
            .try_for_each(|job| self.record(job))
    }

    pub(super) fn record(&mut self, job: Job<'a>) -> Result<()> {
        let (suite, expected) = (
            &self.setting.suites[job.suite],
            self.setting.expectation(&job),
        );
        let suspected =
            job.alone && job.attempts[0].set_aside && job.attempts[0].outcome.is_failure();
        let test = TestRecord::judged(
            self.setting.order.manifest,
            (&suite.name, job.name),
            &expected,
            job.attempts,
            job.measures,
        );
        if suspected && test.outcome == Outcome::Pass {
            let warning = format!(
                "`{}` met a sticky CUDA error, and passes alone: a test before it left the error unseen",
                job.name
            );
            self.recorder.console.warn(&warning);
        }
        let rerun = || {
            let words = shell_words::join(
                suite
                    .rerun
                    .iter()
                    .cloned()
                    .chain(suite.adapter.rerun_arguments(job.name)),
            );
            Some(self.setting.order.rerun_prefix.clone() + &words)
        };
        self.recorder.result(test, &expected, rerun)
    }

    /// No more tests will run.
    pub(super) fn close(&mut self) -> Result<()> {
        if let (Some(held), Some((invocation, ending))) = (&self.held, &self.first_failure)
            && held.len() >= TOO_MANY_FAILURES
        {
            let names = text::some_of(held.iter().map(|job| job.name), 5);
            let what = format!(
                "all {} executables failed ({names}). The first of them:",
                held.len()
            );
            let output = held[0]
                .attempts
                .iter()
                .map(|attempt| attempt.output.as_str())
                .collect::<String>();
            return Err(Error::Environment(self.setting.environment.diagnose(
                &what,
                invocation,
                &ending.to_string(),
                &output,
                invocation,
            )));
        }
        self.release()?;
        for (suite, suspects, ending) in std::mem::take(&mut self.doubts) {
            let message = format!(
                "a process died ({ending}) while its ranks were in {}, and none of these crashes alone",
                suspects.join(", ")
            );
            self.recorder.error(ErrorRecord::new(
                &self.setting.suites[suite].name,
                message,
                "",
            ))?;
        }
        Ok(())
    }
}
