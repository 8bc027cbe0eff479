//! Acts on what a batch makes of its process: results, reruns and failures.

use std::time::Instant;

use model::error::{Error, Result};
use model::outcome::{Attempt, Outcome};
use model::report::ErrorRecord;
use model::termination::Termination;
use model::text;
use native::codes::Code;
use native::faults;

use super::state::{Runner, SpareNeed};
use crate::batch::{Conclusion, Effect, Rerun, TestIndex};
use crate::environment::unguarded;
use crate::framework::ProgramId;
use crate::pool::CardSet;
use crate::schedule::job::{Isolation, Job};
use crate::schedule::retry::{self, Then};

/// After this many processes of a program in a row give no result, the
/// environment is broken.
const MOST_FALSE_STARTS: usize = 3;

impl<'a> Runner<'a, '_> {
    /// `termination` is the process's, once it is gone.
    pub(super) fn apply_effects(
        &mut self,
        index: usize,
        termination: Option<Termination>,
    ) -> Result<()> {
        let (program, cards) = (self.processes[index].program, self.processes[index].cards);
        let suite = self.context.programs[program].suite();
        let effects = self.checked_effects(index, termination)?;
        for effect in self.processes[index].without_subtests(effects) {
            let process = &mut self.processes[index];
            match effect {
                Effect::Started(test) => {
                    self.unsynced.get_or_insert_with(Instant::now);
                    process.started.push(test);
                    self.results
                        .recorder
                        .start(suite, process.batch.name(test))?;
                }
                Effect::Concluded(test, conclusion) => {
                    self.report_false_starts(program)?;
                    self.conclude(index, test, *conclusion, termination)?;
                }
                // Its prelude ended the process, and would do so again.
                Effect::Requeue(test, _)
                    if process
                        .job(test)
                        .is_some_and(|job| !job.prelude().is_empty()) =>
                {
                    self.conclude(index, test, Conclusion::default(), termination)?;
                }
                Effect::Requeue(test, rerun) => {
                    if let Some(job) = process.take_job(test) {
                        self.requeue(job, rerun);
                    }
                }
                Effect::Note(text) => self.results.recorder.console.line(text.trim_end()),
                Effect::Stop => process.child.stop(Termination::Stopped),
                Effect::Fatal(why) => return Err(Error::Input(why)),
                Effect::Unguarded(why) => return Err(unguarded(&suite.name, &why)),
                Effect::CardFault(code) => self.take_out(cards, code),
                Effect::MetOwnRuntime => self.results.has_met_own_runtime = true,
                Effect::FaultInText(test) => {
                    self.results.note_fault_in_text(process.batch.name(test))
                }
                Effect::Error { message, output } | Effect::FailedAtExit { message, output } => {
                    self.results
                        .recorder
                        .error(ErrorRecord::of(suite, message, output))?;
                }
                Effect::Suspects { tests, message } => {
                    let jobs = tests.iter().filter_map(|test| process.job(*test));
                    self.results
                        .suspect(program, jobs.map(Job::name).collect(), message);
                }
                Effect::ExitedBeforeAnyTest { .. } if process.is_unused() => {
                    self.spares[program] = SpareNeed::RuledOut
                }
                Effect::ExitedBeforeAnyTest { output } => {
                    self.false_start(index, termination, &output)?
                }
            }
        }
        Ok(())
    }

    fn conclude(
        &mut self,
        index: usize,
        test: TestIndex,
        conclusion: Conclusion,
        termination: Option<Termination>,
    ) -> Result<()> {
        let Some(mut job) = self.processes[index].take_job(test) else {
            return Ok(());
        };
        // No verdict may depend on a spare, which holds memory.
        if conclusion.ran_out_of_memory
            && !conclusion.killed
            && self.rule_out_spares(self.processes[index].cards)
        {
            self.requeue(job, Rerun::InAnyProcess);
            return Ok(());
        }
        // Under MPS a fault reaches every client of the card.
        let may_be_shared = self.context.environment.is_under_mps() && conclusion.did_harm;
        let has_company = self.cards.pool.cards().iter().any(|card| card.slots > 1);
        if may_be_shared && has_company && !conclusion.killed && !job.request.exclusive {
            job.request.exclusive = true;
            self.requeue(job, Rerun::Alone(conclusion.attempts));
            return Ok(());
        }
        let (process, before) = (&self.processes[index], conclusion.tests_before);
        if conclusion.did_harm {
            self.results.clear_suspicions_of(&job);
        }
        let predecessors = || process.tests_before(test, before);
        let then = retry::after(
            self.context,
            &mut job,
            (conclusion, process.cards),
            predecessors,
        );
        if then == Then::Finish {
            self.order.finish(&job);
            return self.results.finish(
                job,
                termination.map(|termination| (&process.invocation, termination)),
            );
        }
        if let Some(search) = job
            .investigation
            .as_ref()
            .filter(|_| self.context.config.options.repeating.blame)
        {
            self.results.recorder.console.line(&text::one_line(&format!(
                "blame: run {} of `{}`, after {}",
                search.bisect.experiments,
                job.name(),
                text::count(job.prelude().len(), "other test")
            )));
        }
        self.queue.put_back(job, then == Then::RunNext);
        self.should_schedule = true;
        Ok(())
    }

    fn requeue(&mut self, mut job: Job<'a>, rerun: Rerun) {
        if let Rerun::Alone(attempts) = rerun {
            job.isolation = Isolation::Alone;
            job.attempts
                .extend(attempts.into_iter().map(|attempt| Attempt {
                    set_aside: true,
                    ..attempt
                }));
        }
        self.queue.put_back(job, true);
        self.should_schedule = true;
    }

    fn false_start(
        &mut self,
        index: usize,
        termination: Option<Termination>,
        output: &str,
    ) -> Result<()> {
        let process = &self.processes[index];
        let earlier = &mut self.false_starts[process.program];
        earlier.push((termination, output.to_owned()));
        let count = earlier.len();
        if count < MOST_FALSE_STARTS && !termination.is_some_and(Termination::was_killed) {
            return Ok(());
        }
        if self.context.programs[process.program]
            .schedule
            .may_fail_to_start
        {
            return self.give_up_program(process.program, termination, output);
        }
        let suite = &self.context.programs[process.program].suite().name;
        let what = match count {
            1 => format!("a process of {suite} was killed, and ended before any test began."),
            _ => format!("{count} processes of {suite} in a row ended before any test began."),
        };
        let how = termination
            .map(|termination| termination.to_string())
            .unwrap_or_default();
        Err(self.broken(process.program, &process.invocation, &what, &how, output))
    }

    /// The program does start, so the environment was not to blame for a death before
    /// its first test. An exit status may be a launcher's, and is forgiven.
    fn report_false_starts(&mut self, program: ProgramId) -> Result<()> {
        let suite = self.context.programs[program].suite();
        for (termination, output) in std::mem::take(&mut self.false_starts[program]) {
            if let Some(death @ (Termination::Signal(_) | Termination::TimedOut(_))) = termination {
                let message = format!("the process failed before its first test: {death}");
                self.results
                    .recorder
                    .error(ErrorRecord::of(suite, message, output))?;
            }
        }
        Ok(())
    }

    /// Charges the way that its last process ended to each test that waits.
    fn give_up_program(
        &mut self,
        program: ProgramId,
        termination: Option<Termination>,
        output: &str,
    ) -> Result<()> {
        let outcome = match termination {
            None | Some(Termination::SUCCESS | Termination::Stopped) => Outcome::Missing,
            Some(Termination::Status(_)) => Outcome::Fail,
            Some(Termination::Signal(_) | Termination::TookMemory { .. }) => Outcome::Crash,
            Some(Termination::TimedOut(_)) => Outcome::Timeout,
        };
        let how = termination
            .map(|termination| termination.to_string())
            .unwrap_or_default();
        // Launchers frame their errors in rules, which would hide the cause in a summary.
        let has_words = |line: &&str| line.contains(char::is_alphanumeric);
        let said: Vec<&str> = output.lines().filter(has_words).collect();
        let message = format!(
            "its program ended before any test began: {how}: {}",
            said.join("\n").trim()
        );
        let attempt = Attempt {
            output: output.to_owned(),
            ..Attempt::new(outcome, message)
        };
        while let Some(group) = self
            .queue
            .groups
            .iter()
            .position(|group| group.program == program)
        {
            self.give_up_group(group, &attempt)?;
        }
        Ok(())
    }

    /// No further test gets these cards, and those that have one run again.
    fn take_out(&mut self, cards: CardSet, code: &Code) {
        let why = faults::explain("a test's call", code.number);
        let warning = format!("{} is taken out: {why}", self.cards.uuids(cards));
        self.results.recorder.console.warn(&warning);
        self.cards.pool.take_out(cards);
        for process in &mut self.processes {
            if process.cards.without(cards) != process.cards {
                process.batch.abandon("its card was taken out");
                process.child.stop(Termination::Stopped);
            }
        }
    }
}
