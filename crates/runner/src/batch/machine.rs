//! The state of a batch, and how a test's result comes to stand.

use std::time::Duration;

use model::capture::Capture;
use model::outcome::{Attempt, Outcome};
use native::codes::{self, Code, Reach};
use native::faults;

use super::effect::{Conclusion, Effect, Rerun};
use super::execution::{Execution, Limits, first_failure};
use super::gaps::{Bearing, Gaps};
use super::roster::{Planned, Roster, TestIndex};
use super::rules::{Concurrency, GuardState, OnFault, Plan, Rules};
use super::usage::Leaks;

/// How far the process has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Phase {
    Running,
    /// The framework has run all that it was given.
    Finished,
    /// The framework can run no more tests.
    Spent,
    /// What it does from here on is worthless, as after a sticky error.
    Abandoned,
    /// Its events no longer count, so the test that overran is the one charged.
    TimedOut,
}

/// What lasts as long as one CUDA context.
#[derive(Debug, Default)]
pub(super) struct CudaContext {
    /// How many tests have been concluded in it.
    pub tests: usize,
    /// `Some` while the card works on past the end of a test. The results since
    /// then are held back, as a fault may yet show.
    pub held: Option<Vec<HeldResult>>,
    /// The driver has reported a sticky error.
    pub is_poisoned: bool,
    pub leaks: Leaks,
}

#[derive(Debug)]
pub(super) struct HeldResult {
    pub test: TestIndex,
    pub conclusion: Box<Conclusion>,
    pub limits: Limits,
}

/// What happened while no test was running. The next test inherits some of it.
#[derive(Debug, Default)]
pub(super) struct Interval {
    pub output: Capture,
    pub refusals: Vec<String>,
    /// The test whose shared fixtures are being set up.
    pub setting_up: Option<TestIndex>,
    /// What that set-up has printed.
    pub set_up_output: Capture,
    /// The sticky error that it has caused.
    pub set_up_fault: Option<i32>,
}

/// Follows one process. Times count from any fixed moment.
#[derive(Debug)]
pub struct Batch<'a> {
    pub(super) rules: Rules<'a>,
    pub(super) roster: Roster<'a>,
    pub(super) phase: Phase,
    pub(super) context: CudaContext,
    pub(super) interval: Interval,
    pub(super) gaps: Gaps,
    pub(super) effects: Vec<Effect>,
    pub(super) last_event: Duration,
    /// The number of tests that the framework said it would run.
    pub(super) announced: usize,
    /// How many tests have had a result, or been singled out to run alone.
    pub(super) progress: usize,
    /// The framework knows of a failure, and will exit accordingly.
    pub(super) has_failure: bool,
    pub(super) is_exit_explained: bool,
    /// It was stopped for something that it did.
    pub(super) has_misbehaved: bool,
    /// Some test that it was given does.
    pub(super) needs_guard: bool,
    why_abandoned: Option<String>,
}

impl<'a> Batch<'a> {
    pub fn new(rules: Rules<'a>) -> Self {
        Self {
            rules,
            roster: Roster::default(),
            phase: Phase::Running,
            context: CudaContext::default(),
            interval: Interval::default(),
            gaps: Gaps::default(),
            effects: Vec::new(),
            last_event: Duration::ZERO,
            announced: 0,
            progress: 0,
            has_failure: false,
            is_exit_explained: false,
            has_misbehaved: false,
            needs_guard: false,
            why_abandoned: None,
        }
    }

    /// Adds a test that the process has been told to run. Indexes count up
    /// from 0.
    pub fn plan(&mut self, test: Planned<'a>) -> TestIndex {
        self.needs_guard |= test.limits.needs_guard;
        self.roster.add(test)
    }

    /// Restarts the time limit that applies while no test is running.
    pub fn expect_event(&mut self, now: Duration) {
        self.last_event = now;
    }

    /// What has come of the events since the last call.
    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub fn name(&self, test: TestIndex) -> &str {
        self.roster.name(test)
    }

    /// The test that began last, until its result stands.
    pub fn current(&self) -> Option<&str> {
        Some(self.roster.name(*self.roster.active().last()?))
    }

    /// The tests that have begun and not ended.
    pub fn running(&self) -> impl Iterator<Item = &str> {
        self.roster.running().map(|test| self.roster.name(test))
    }

    /// The first of them.
    pub fn oldest_running(&self) -> Option<TestIndex> {
        self.roster.running().next()
    }

    /// Whether a test has begun and not ended.
    pub fn is_in_a_test(&self) -> bool {
        self.roster.running().next().is_some()
    }

    /// How many planned tests have not begun.
    pub fn waiting(&self) -> usize {
        self.roster.count_waiting()
    }

    /// Whether a planned test has yet to end.
    pub fn has_work(&self) -> bool {
        self.waiting() > 0 || !self.roster.active().is_empty()
    }

    /// Whether the process could be given more tests.
    pub fn can_continue(&self) -> bool {
        matches!(self.phase, Phase::Running | Phase::Finished)
    }

    /// When the process must be stopped, and the limit that will then have
    /// passed. `idle_limit` applies while no test is running.
    pub fn deadline(&self, idle_limit: Duration) -> (Duration, Duration) {
        let running = self.roster.running();
        let executions = running.filter_map(|test| self.roster.execution(test));
        let earliest = executions
            .map(|test| (test.deadline(), test.limits.time))
            .min();
        // A kernel that a test has left running has that test's limit.
        let mut held = self.context.held.iter().flatten();
        let limit = held.next().map_or(idle_limit, |first| first.limits.time);
        earliest.unwrap_or((self.last_event + limit, limit))
    }

    /// The deadline has passed.
    pub fn time_out(&mut self) {
        if self.phase != Phase::Abandoned {
            self.phase = Phase::TimedOut;
        }
    }

    /// Gives the process up. Tests that have no result yet will run again.
    pub fn abandon(&mut self, why: impl Into<String>) {
        self.phase = Phase::Abandoned;
        self.why_abandoned.get_or_insert(why.into());
    }

    /// Why the process can run no more tests, if it cannot. It is for the log.
    pub fn why_spent(&self) -> Option<&str> {
        match self.phase {
            Phase::Abandoned => self.why_abandoned.as_deref(),
            Phase::Spent => Some("it said that its context is poisoned"),
            Phase::TimedOut => Some("it passed its time limit"),
            Phase::Running | Phase::Finished => None,
        }
    }

    /// Gives the process up for something that it did, and has it ended.
    pub(super) fn stop(&mut self, why: impl Into<String>) {
        self.abandon(why);
        self.has_misbehaved = true;
        self.effects.push(Effect::Stop);
    }

    /// Reports a failure that no test explains, with what was printed outside
    /// the tests.
    pub(super) fn error(&mut self, message: String) {
        let output = self.interval.output.take();
        self.effects.push(Effect::Error { message, output });
    }

    /// Takes the test off the roster, to run again.
    pub(super) fn requeue(&mut self, test: TestIndex, rerun: Rerun) {
        self.roster.remove(test);
        self.progress += usize::from(matches!(rerun, Rerun::Alone(_)));
        self.effects.push(Effect::Requeue(test, rerun));
    }

    /// Lets the results of an active test stand. It has at least one.
    pub(super) fn conclude(&mut self, test: TestIndex, killed: bool) {
        let Some(mut execution) = self.roster.remove(test) else {
            return;
        };
        self.has_failure |= execution.has_failed();
        if execution.limits.needs_guard && execution.has_passed() && !self.rules.guard.is_working()
        {
            let why = match &self.rules.guard {
                GuardState::Unusable(why) => why.clone(),
                _ => String::new(),
            };
            self.effects.push(Effect::Unguarded(why));
            self.effects
                .push(Effect::Requeue(test, Rerun::InAnyProcess));
            return self.stop("a test ran without the guard");
        }

        let bearing = self.gaps.bearing_on(&execution);
        let mut conclusion = self.conclusion_of(test, &mut execution, killed);
        match bearing {
            Bearing::NotSimulated(attempt, spoils_process) if execution.fault.is_none() => {
                conclusion.attempts = vec![attempt];
                if spoils_process && self.rules.plan == Plan::Closed && self.roster.len() > 1 {
                    self.stop("NVIDIA's runtime has failed to start in it");
                }
            }
            Bearing::RunAlone
                if self.rules.plan == Plan::Closed
                    && !killed
                    && self.rules.protocol.concurrency == Concurrency::OneAtATime =>
            {
                self.progress += 1;
                return self
                    .effects
                    .push(Effect::Requeue(test, Rerun::Alone(Vec::new())));
            }
            _ => {}
        }
        let is_first = self.context.tests == 0;
        self.context.tests += 1;
        self.progress += 1;
        let allows_sticky_error = execution.limits.allows_sticky_error;
        let is_charged = self.rules.protocol.on_fault == OnFault::ReportsAndLeaves;
        if let Some(code) = execution.fault
            && !allows_sticky_error
            && !is_charged
        {
            charge(&mut conclusion.attempts, code);
        }

        if let Some(code) = execution.fault {
            self.retire_context(code);
        } else if let Some(code) = self.fault_in_text(&conclusion.attempts) {
            let is_process = code.reach == Reach::Process;
            if is_process {
                self.effects.push(Effect::FaultInText(test));
            } else {
                self.effects.push(Effect::CardFault(code));
            }
            self.stop(format!("a test printed {}", faults::name(code.number)));
            // An earlier test may have left the error behind, unseen. A process
            // of its own will tell.
            if is_process && !is_first && !killed {
                let rerun = Rerun::Alone(conclusion.attempts);
                return self.effects.push(Effect::Requeue(test, rerun));
            }
        }
        match &mut self.context.held {
            Some(held) => held.push(HeldResult {
                test,
                conclusion,
                limits: execution.limits,
            }),
            None => self.effects.push(Effect::Concluded(test, conclusion)),
        }
    }

    fn conclusion_of(
        &mut self,
        test: TestIndex,
        execution: &mut Execution,
        killed: bool,
    ) -> Box<Conclusion> {
        let name = self.roster.name(test);
        let attempts = execution.take_attempts(name, &self.rules);
        let has_failed = attempts.iter().any(|attempt| attempt.outcome.is_failure());
        let caused_by = if has_failed && execution.ran_out_of_memory {
            self.context.leaks.holders()
        } else {
            Vec::new()
        };
        let usage = (self.rules.guard != GuardState::Absent).then(|| execution.usage());
        if let Some(usage) = usage {
            self.context.leaks.record(name, usage);
        }
        let has_died =
            |attempt: &Attempt| matches!(attempt.outcome, Outcome::Crash | Outcome::Timeout);
        Box::new(Conclusion {
            tests_before: self.context.tests,
            ran_out_of_memory: execution.ran_out_of_memory,
            did_harm: execution.fault.is_some() || attempts.iter().any(has_died),
            attempts,
            time: execution.time(),
            usage,
            refusals: std::mem::take(&mut execution.refusals),
            notes: std::mem::take(&mut execution.notes),
            caused_by,
            killed,
            held_by: std::mem::take(&mut execution.held_by),
        })
    }

    /// Sees to it that no further test runs in a context with this fault.
    pub(super) fn retire_context(&mut self, code: i32) {
        let why = format!("its context has {}", faults::name(code));
        if let Some(code) = codes::find(code).filter(|code| code.reach == Reach::Card) {
            self.effects.push(Effect::CardFault(code));
            return self.stop(why);
        }
        match self.rules.protocol.on_fault {
            OnFault::GoesOn => self.stop(why),
            OnFault::Leaves | OnFault::ReportsAndLeaves => self.abandon(why),
        }
    }

    /// The last resort, where nobody asks the driver: a lasting error that a
    /// failure's text shows, and that could harm other tests.
    fn fault_in_text(&self, attempts: &[Attempt]) -> Option<&'static Code> {
        if self.rules.plan == Plan::Open || self.rules.guard.is_working() {
            return None;
        }
        let failures = attempts
            .iter()
            .filter(|attempt| attempt.outcome.is_failure());
        let mut texts = failures.flat_map(|attempt| [&attempt.message, &attempt.output]);
        let code = texts.find_map(|text| faults::lasting(text))?;
        let is_handled =
            self.rules.protocol.on_fault == OnFault::ReportsAndLeaves || self.roster.len() == 1;
        (code.reach == Reach::Card || !is_handled).then_some(code)
    }
}

/// Fails a test for the sticky error that it caused, whatever the framework said.
pub(super) fn charge(attempts: &mut [Attempt], code: i32) {
    let offence = format!("it left the device with {}", faults::name(code));
    let failed = first_failure(attempts);
    let attempt = &mut attempts[failed.unwrap_or(0)];
    if failed.is_none() {
        attempt.outcome = Outcome::Fail;
        attempt.message = offence;
    } else {
        attempt.message = format!("{}\n{offence}", attempt.message).trim().to_owned();
    }
}
