//! The end of a process: which test is to blame, and what must run again.

use std::time::Duration;

use model::outcome::{Attempt, Outcome};
use model::termination::Termination;
use native::codes::Reach;
use native::faults;

use super::effect::{Effect, Rerun};
use super::execution::Execution;
use super::machine::{Batch, CudaContext, Phase};
use super::roster::TestIndex;

const NEVER_RAN: &str = "its process finished without running it";

/// How the tests in a log compare with the number that it announced.
#[derive(Clone, Copy, Debug)]
pub struct Shortfall {
    pub announced: usize,
    pub named: usize,
    /// A test is charged with the death of the process.
    pub crashed: bool,
}

/// Who answers for the death of a process.
#[derive(Clone, Debug)]
enum Blame {
    Nobody,
    Test(TestIndex),
    /// Each of these was running, and nothing says which it was.
    OneOf(Vec<TestIndex>),
}

impl Batch<'_> {
    /// The process is gone. Every planned test leaves in an effect.
    pub fn end(&mut self, termination: Termination, now: Duration) {
        let is_orderly = self.is_orderly(termination);
        let has_run_all = self.phase == Phase::Finished
            && is_orderly
            && (termination == Termination::SUCCESS || self.rules.has_one_rank());
        self.settle_active(termination, now);
        if let Some(attempt) = self
            .gaps
            .of_set_up()
            .filter(|_| self.progress == 0 && termination != Termination::Stopped)
        {
            for test in self.roster.waiting().collect::<Vec<_>>() {
                self.roster.start(test, now);
                self.conclude_as(test, attempt.clone(), now);
            }
        }
        if has_run_all && self.phase != Phase::Abandoned {
            self.conclude_waiting(NEVER_RAN, now);
        }
        for test in self.roster.waiting().rev().collect::<Vec<_>>() {
            self.requeue(test, Rerun::InAnyProcess);
        }
        // Our own stop says nothing of the program, unless the program's fault
        // was the reason for it.
        if self.progress == 0 && (termination != Termination::Stopped || self.has_misbehaved) {
            let output = self.interval.output.take();
            let fault = faults::lasting(&output).filter(|code| code.reach == Reach::Card);
            self.effects.push(match fault {
                Some(code) => Effect::CardFault(code),
                None => Effect::ExitedBeforeAnyTest { output },
            });
        }
    }

    /// The log of the process ends. `death` is what it shows of how the process
    /// died; without that, a test that had not ended is `missing`.
    pub fn end_log(&mut self, death: Option<&Attempt>, why_missing: &str) -> Shortfall {
        let (blame, now) = (self.blame(), Duration::ZERO);
        let mut crashed = false;
        for test in self.roster.active().to_vec() {
            match (death, &blame) {
                _ if self.roster.is(test, Execution::has_ended) => self.conclude(test, false),
                (Some(death), Blame::Test(_)) => {
                    self.conclude_as(test, death.clone(), now);
                    crashed = true;
                }
                _ => self.conclude_as(test, Attempt::new(Outcome::Missing, why_missing), now),
            }
        }
        Shortfall {
            announced: self.announced,
            named: self.roster.len(),
            crashed,
        }
    }

    /// A forked process has ended, and another takes over the waiting tests.
    pub(super) fn replace_process(&mut self, termination: Termination, now: Duration) {
        self.settle_active(termination, now);
        if self.context.tests == 0 || self.has_misbehaved {
            // The next would fare no better. A stop counts against the runner's limit on
            // processes that give no result.
            return self.stop("its worker ended before any test had a result");
        }
        self.context = CudaContext::default();
        self.phase = Phase::Running;
        (self.has_failure, self.is_exit_explained) = (false, false);
    }

    /// Whether the framework came to its end, and exited as it then should.
    fn is_orderly(&self, termination: Termination) -> bool {
        let has_failure = self.has_failure || self.executions().any(Execution::has_failed);
        let failure_exit = self.rules.protocol.failure_status.map(Termination::Status);
        // A launcher ends the other ranks as soon as one has exited with a failure.
        matches!(self.phase, Phase::Finished | Phase::Spent)
            && (termination == Termination::SUCCESS
                || self.is_exit_explained
                || (has_failure && Some(termination) == failure_exit))
    }

    fn executions(&self) -> impl Iterator<Item = &Execution> {
        let active = self.roster.active().iter();
        active.filter_map(|test| self.roster.execution(*test))
    }

    fn blame(&self) -> Blame {
        let mut running: Vec<TestIndex> = self.roster.running().collect();
        if self.phase == Phase::TimedOut {
            running.sort_by_key(|test| self.roster.execution(*test).map(Execution::deadline));
            running.truncate(1);
        }
        match running[..] {
            [] => Blame::Nobody,
            [test] => Blame::Test(test),
            _ => Blame::OneOf(running),
        }
    }

    /// Charges the death, and concludes or gives back every test that has begun.
    fn settle_active(&mut self, termination: Termination, now: Duration) {
        let ranks = self.executions().map(|test| test.starts).max().unwrap_or(0);
        let is_complete = self.phase == Phase::Finished && termination == Termination::SUCCESS;
        let culprit = self.charge_death(termination, now);
        for test in self.roster.active().to_vec() {
            let is_culprit = culprit == Some(test);
            let Some(execution) = self.roster.execution(test) else {
                continue;
            };
            let has_result = !execution.results.is_empty();
            let stands = has_result
                && (execution.results.len() >= ranks
                    || execution.has_failed()
                    || execution.fault.is_some()
                    || is_complete);
            if self.phase == Phase::Abandoned && !is_culprit {
                self.requeue(test, Rerun::InAnyProcess);
            } else if stands {
                self.conclude(test, is_culprit && termination.was_killed());
            } else if is_complete {
                self.conclude_as(test, Attempt::new(Outcome::Missing, NEVER_RAN), now);
            } else {
                self.requeue(test, Rerun::InAnyProcess);
            }
        }
        self.release_held();
    }

    /// Gives the death to the test that was running, and returns that test.
    fn charge_death(&mut self, termination: Termination, now: Duration) -> Option<TestIndex> {
        let is_orderly = self.is_orderly(termination);
        if self.phase == Phase::Abandoned
            || termination == Termination::Stopped
            || (is_orderly && !self.rules.has_one_rank())
        {
            return None;
        }
        // A death in shared fixtures is that of the test that they were for.
        if let Some(test) = self.interval.setting_up
            && !is_orderly
            && !self.is_in_a_test()
        {
            self.begin(test, now);
        }
        match self.blame() {
            Blame::Test(test) => {
                let execution = self.roster.execution_mut(test)?;
                execution.end(attempt_ended_by(termination), None, now);
                return Some(test);
            }
            Blame::OneOf(tests) => self.suspect_of_death(tests, termination),
            Blame::Nobody if self.phase == Phase::TimedOut && self.context.held.is_some() => {
                self.charge_running_kernel(termination)
            }
            Blame::Nobody if is_orderly || self.is_exit_explained => {}
            Blame::Nobody if self.progress == 0 && self.roster.active().is_empty() => {}
            Blame::Nobody if self.waiting() > 0 => {
                self.error(format!(
                    "the process failed between two tests: {termination}"
                ));
            }
            Blame::Nobody => {
                let message = format!("the process failed after its last test: {termination}");
                let output = self.interval.output.take();
                self.effects.push(match termination {
                    Termination::Status(_) => Effect::FailedAtExit { message, output },
                    _ => Effect::Error { message, output },
                });
            }
        }
        None
    }

    /// The process waited in vain for the card. The work is that of the first test
    /// after which it was busy, which may not have been concluded yet.
    fn charge_running_kernel(&mut self, termination: Termination) {
        for test in self.roster.active().to_vec() {
            self.conclude(test, false);
        }
        let Some(first) = self.context.held.iter_mut().flatten().next() else {
            return self.error(format!(
                "a kernel of no test was still running: {termination}"
            ));
        };
        let message = format!(
            "it left a kernel running, and {termination}; \
             if that is meant, set `allow-running-kernel` in [[needs]]"
        );
        first.conclusion.did_harm = true;
        first.conclusion.attempts = vec![Attempt::new(Outcome::Timeout, message)];
    }

    fn suspect_of_death(&mut self, tests: Vec<TestIndex>, termination: Termination) {
        let names: Vec<&str> = tests.iter().map(|test| self.name(*test)).collect();
        let subject = if self.rules.has_one_rank() {
            "it was"
        } else {
            "its ranks were"
        };
        let message = format!(
            "a process died ({termination}) while {subject} in {}, and none of these crashes alone",
            names.join(", ")
        );
        self.effects.push(Effect::Suspects {
            tests: tests.clone(),
            message,
        });
        for test in tests {
            // A failure that one rank has reported stands all the same.
            if !self.roster.is(test, Execution::has_failed) {
                self.requeue(test, Rerun::Alone(Vec::new()));
            }
        }
    }
}

fn attempt_ended_by(termination: Termination) -> Attempt {
    match termination {
        Termination::TimedOut(_) => Attempt::new(Outcome::Timeout, termination.to_string()),
        Termination::Status(_) => Attempt::new(
            Outcome::Crash,
            format!("{termination} in the middle of the test"),
        ),
        Termination::Signal(_) | Termination::Stopped | Termination::TookMemory { .. } => {
            Attempt::new(Outcome::Crash, termination.to_string())
        }
    }
}
