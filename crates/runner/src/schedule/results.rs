//! Turns a job's attempts into a verdict, or into a sign that the environment
//! is broken.

use std::time::Duration;

use model::error::{Error, Result};
use model::names::TestId;
use model::outcome::Outcome;
use model::report::{ErrorRecord, Measures, TestRecord};
use model::termination::Termination;
use model::text;
use model::verdict::{self, Verdict};

use super::context::RunContext;
use super::job::Job;
use super::retry;
use super::subtests::Subtest;
use crate::framework::{Feed, ProgramId, Role};
use crate::process::Invocation;
use crate::recording::Recorder;

/// If this many executables ran and all failed, the fault is not theirs.
const TOO_MANY_FAILURES: usize = 3;
const WORTH_SAVING: Duration = Duration::from_secs(10);

/// Whether the run has shown that this machine can run a test at all.
enum Confidence<'a> {
    /// So far only executables have run, and each has failed. Their results
    /// wait, as the environment may be to blame.
    Unproven {
        failed: Vec<Job<'a>>,
        /// How the first of them was started, and how it ended.
        first: Option<(Box<Invocation>, Termination)>,
    },
    Proven,
}

/// Harm that one of several tests did, and that none has yet repeated alone.
struct Suspicion<'a> {
    program: ProgramId,
    tests: Vec<&'a str>,
    message: String,
}

pub(super) struct Results<'a, 'r> {
    context: &'a RunContext<'a>,
    pub recorder: &'r mut Recorder<'a>,
    confidence: Confidence<'a>,
    suspicions: Vec<Suspicion<'a>>,
    has_read_a_fault: bool,
    selects_more_than_fixtures: bool,
    /// A test has tried to start NVIDIA's runtime on the simulator.
    pub has_met_own_runtime: bool,
    skipped_on_few_cards: Vec<&'a str>,
    /// The discovered cases that had a process each, and the time inside them.
    isolated: (u32, Duration),
}

impl<'a, 'r> Results<'a, 'r> {
    pub(super) fn new(context: &'a RunContext<'a>, recorder: &'r mut Recorder<'a>) -> Self {
        let mut others = context
            .programs
            .iter()
            .filter(|listed| listed.schedule.role != Role::Fixture);
        Self {
            selects_more_than_fixtures: others.any(|listed| listed.selected().next().is_some()),
            context,
            recorder,
            confidence: Confidence::Unproven {
                failed: Vec::new(),
                first: None,
            },
            suspicions: Vec::new(),
            has_read_a_fault: false,
            has_met_own_runtime: false,
            skipped_on_few_cards: Vec::new(),
            isolated: Default::default(),
        }
    }

    /// If none of `tests` does harm when it runs alone, `message` is a red of its own.
    pub(super) fn suspect(&mut self, program: ProgramId, tests: Vec<&'a str>, message: String) {
        self.suspicions.push(Suspicion {
            program,
            tests,
            message,
        });
    }

    /// The job has crashed, hung or left a sticky error, which explains any
    /// harm that it was suspected of.
    pub(super) fn clear_suspicions_of(&mut self, job: &Job) {
        let is_explained = |suspicion: &Suspicion| {
            suspicion.program == job.test.program && suspicion.tests.contains(&job.name())
        };
        self.suspicions.retain(|suspicion| !is_explained(suspicion));
    }

    /// Says, once, that a sticky error was told from a test's output.
    pub(super) fn note_fault_in_text(&mut self, test: &str) {
        if !std::mem::replace(&mut self.has_read_a_fault, true) {
            self.recorder.console.warn(&format!(
                "the guard is off, so the sticky CUDA error of `{test}` was told from its output; \
                 one that no test prints goes unseen"
            ));
        }
    }

    fn suggest_sharing(&mut self) {
        let ((cases, inside), whole) = (self.isolated, self.context.clock.now());
        let are_most = cases as usize * 2 > self.context.all_tests().count();
        let is_unset = self.context.config.manifest.fresh_process().is_none();
        if are_most && is_unset && whole > WORTH_SAVING && inside < whole / 4 {
            self.recorder.console.line(&format!(
                "note: most of this run went to starting {cases} processes. \
                 With fresh-process = false in [run], discovered cases share one"
            ));
        }
    }

    /// Remembers a test that skipped itself while we hid some cards from it.
    fn note_hidden_cards(&mut self, job: &Job<'a>) {
        let has_skipped = job
            .attempts
            .iter()
            .all(|attempt| attempt.outcome == Outcome::Skip);
        let seen = job.measures.cards.len();
        if has_skipped
            && seen < job.request.allowed.len()
            && job.measures.started_us.is_some()
            && seen > 0
        {
            self.skipped_on_few_cards.push(job.name());
        }
    }

    /// Takes a job that has run for the last time. `process` is known once that has ended.
    pub(super) fn finish(
        &mut self,
        job: Job<'a>,
        process: Option<(&Invocation, Termination)>,
    ) -> Result<()> {
        if matches!(self.confidence, Confidence::Unproven { .. })
            && !self.may_blame_environment(&job)
        {
            self.record_waiting_failures()?;
        }
        let Confidence::Unproven { failed, first } = &mut self.confidence else {
            return self.record(job);
        };
        if first.is_none() {
            *first = process
                .map(|(invocation, termination)| (Box::new(invocation.clone()), termination));
        }
        failed.push(job);
        Ok(())
    }

    /// A plain executable cannot show that it got as far as its test.
    fn may_blame_environment(&self, job: &Job<'a>) -> bool {
        let listed = self.context.program_of(&job.test);
        let expected = self.context.expectation(job);
        listed.feed() == Feed::Itself
            && !listed.schedule.isolates_tests
            && self.context.config.preferences.most_failures.is_none()
            && verdict::judge(&expected, &job.attempts).0 == Verdict::UnexpectedFailure
    }

    pub(super) fn record_waiting_failures(&mut self) -> Result<()> {
        match std::mem::replace(&mut self.confidence, Confidence::Proven) {
            Confidence::Unproven { failed, .. } => {
                failed.into_iter().try_for_each(|job| self.record(job))
            }
            Confidence::Proven => Ok(()),
        }
    }

    /// Judges the job, and writes its result.
    pub(super) fn record(&mut self, mut job: Job<'a>) -> Result<()> {
        for subtest in std::mem::take(&mut job.subtests.all) {
            self.record_subtest(&job, subtest)?;
        }
        let (config, listed) = (self.context.config, self.context.program_of(&job.test));
        let (name, expected) = (job.name(), self.context.expectation(&job));
        self.note_hidden_cards(&job);
        if listed.schedule.isolates_tests
            && listed.feed() != Feed::Itself
            && job.needs_own_process()
        {
            self.isolated.0 += 1;
            self.isolated.1 += Duration::from_micros(job.measures.duration_us.unwrap_or(0));
        }
        let met_sticky_error = job.attempts[0].set_aside
            && job.attempts[0].outcome.is_failure()
            && !job.was_investigated;
        let test = TestRecord::judged(
            config.manifest,
            TestId {
                suite: listed.suite(),
                test: job.test.name,
            },
            &expected,
            job.attempts,
            job.measures,
        );
        if met_sticky_error && test.outcome == Outcome::Pass {
            self.recorder.console.warn(&format!(
                "`{name}` met a sticky CUDA error, and passes alone: \
                 a test before it left the error unseen"
            ));
        }
        let is_fixture = listed.schedule.role == Role::Fixture && self.selects_more_than_fixtures;
        self.recorder.fixtures += usize::from(is_fixture && test.outcome.was_executed());
        let rerun = || {
            let words = listed.rerun(&[&job.fails_after[..], &[name]].concat());
            Some(config.rerun_prefix.clone() + &shell_words::join(words))
        };
        self.recorder.result(listed.suite(), test, &expected, rerun)
    }

    fn record_subtest(&mut self, job: &Job<'a>, subtest: Subtest) -> Result<()> {
        let (config, listed) = (self.context.config, self.context.program_of(&job.test));
        let (manifest, suite) = (config.manifest, listed.suite());
        let name = subtest.name;
        let expected = self
            .context
            .resolvers
            .needs_of(suite, &name)
            .and_then(|_| self.context.expectation_of_subtest(job, &name));
        let expected = expected.map_err(|conflict| manifest.error([conflict]))?;
        let mut measures = Measures {
            cards: job.measures.cards.clone(),
            ..Measures::default()
        };
        retry::copy_measures(self.context, subtest.last, &mut measures);
        let mut test = TestRecord::judged(
            manifest,
            TestId { suite, test: &name },
            &expected,
            subtest.attempts,
            measures,
        );
        test.unlisted = true;

        let rerun =
            || Some(config.rerun_prefix.clone() + &shell_words::join(listed.rerun(&[&name.name])));
        self.recorder.result(suite, test, &expected, rerun)?;
        self.context
            .subtests
            .borrow_mut()
            .push((job.test.program, name));
        Ok(())
    }

    /// No more tests will run.
    pub(super) fn close(&mut self) -> Result<()> {
        if let Confidence::Unproven {
            failed,
            first: Some((invocation, termination)),
        } = &self.confidence
            && failed.len() >= TOO_MANY_FAILURES
        {
            let names = text::some_of(failed.iter().map(Job::name), 5);
            let what = format!(
                "all {} executables failed ({names}). The first of them:",
                failed.len()
            );
            let output: String = failed[0]
                .attempts
                .iter()
                .map(|attempt| attempt.output.as_str())
                .collect();
            let environment = self.context.environment;
            let how = termination.to_string();
            let diagnosis = environment.diagnose(&what, invocation, &how, &output, invocation);
            return Err(Error::Environment(diagnosis));
        }
        self.record_waiting_failures()?;
        if !self.skipped_on_few_cards.is_empty() {
            let (names, cards) = (
                text::some_of(&self.skipped_on_few_cards, 5),
                self.context.resolvers.len(),
            );
            self.recorder.console.warn(&format!(
                "{} skipped while some of this machine's {cards} cards were hidden ({names}); \
         a test sees one card, unless `gpus` in [[needs]] asks for more",
                text::count(self.skipped_on_few_cards.len(), "test")
            ));
        }
        if self.has_met_own_runtime {
            self.recorder.console.warn(
"NVIDIA's own CUDA runtime does not start on the simulator, and nor do libraries that hold one, \
                 such as cuBLAS. The simulator has a runtime for programs that link libcudart dynamically: \
                 use `nvcc -cudart shared`, or -DCMAKE_CUDA_RUNTIME_LIBRARY=Shared, and put the toolkit's \
                 libraries on the RPATH or LD_LIBRARY_PATH");
        }
        self.suggest_sharing();
        for suspicion in std::mem::take(&mut self.suspicions) {
            let suite = self.context.programs[suspicion.program].suite();
            self.recorder
                .error(ErrorRecord::of(suite, suspicion.message, ""))?;
        }
        Ok(())
    }
}
