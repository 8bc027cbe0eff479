//! Waits for any process, and reads what each has said.

use std::time::{Duration, Instant};

use model::error::{Error, Result};
use model::termination::Termination;
use model::{text, verdict};

use super::spares::initial_needs;
use super::state::Runner;
use crate::process::{self, interrupt};
use crate::recording::Recorder;
use crate::schedule::cards::{Cards, LOOK_AGAIN};
use crate::schedule::context::RunContext;
use crate::schedule::job::Job;
use crate::schedule::order::Order;
use crate::schedule::plan::Plan;
use crate::schedule::process::TestProcess;
use crate::schedule::queue::Queue;
use crate::schedule::results::Results;

/// A test that has run this long may be about to reboot the host, so its name
/// goes to disk.
const SYNC_AFTER: Duration = Duration::from_secs(1);

pub(in crate::schedule) fn run<'a>(
    context: &'a RunContext<'a>,
    plan: Plan<'a>,
    recorder: &mut Recorder<'a>,
) -> Result<()> {
    let threads = context.config.preferences.threads.unwrap_or(usize::MAX);
    let all_jobs = plan.to_start.iter().chain(&plan.not_to_start);
    let mut order = Order::new(context.programs, all_jobs, threads);
    let mut results = Results::new(context, recorder);
    for job in plan.not_to_start {
        order.finish(&job);
        results.record(job)?;
    }
    if plan.to_start.is_empty() {
        return Ok(());
    }
    let mut runner = Runner {
        spares: initial_needs(context, &plan.to_start),
        context,
        results,
        queue: Queue::new(plan.to_start, &plan.pool, |program| order.at_once(program)),
        order,
        processes: Vec::new(),
        fixtures: Vec::new(),
        findings: Default::default(),
        cards: Cards::new(plan.pool, context.environment.folder_for_leases()?)?,
        false_starts: vec![Vec::new(); context.programs.len()],
        unsynced: None,
        should_schedule: true,
    };
    interrupt::catch();
    let ran = runner.run_to_end();
    if ran.is_err() {
        runner.results.record_waiting_failures()?;
        runner.record_unfinished_rounds()?;
    }
    ran?;
    runner.report_unplaced_findings()?;
    runner.results.close()?;
    match runner.queue.len() {
        0 => Ok(()),
        left => Err(Error::Environment(format!(
            "{} could not run: the cards that they need were taken out",
            text::count(left, "test")
        ))),
    }
}

impl<'a> Runner<'a, '_> {
    fn run_to_end(&mut self) -> Result<()> {
        while self.step()? {}
        Ok(())
    }
    /// Keeps what is known of the tests that were to run again, as under `--repeat`.
    fn record_unfinished_rounds(&mut self) -> Result<()> {
        let mut jobs: Vec<Job> = self.queue.drain().collect();
        for process in &mut self.processes {
            jobs.extend(process.take_jobs());
        }
        for job in jobs {
            let has_result = job.attempts.iter().any(|attempt| !attempt.set_aside);
            // A further attempt might have made it green.
            let is_undecided = || {
                job.investigation.is_some()
                    || verdict::deserves_retry(&self.context.expectation(&job), &job.attempts)
            };
            if has_result && !is_undecided() {
                self.results.record(job)?;
            }
        }
        Ok(())
    }

    /// False when nothing more can happen.
    fn step(&mut self) -> Result<bool> {
        self.heed_interrupt()?;
        let most_failures = self.context.config.preferences.most_failures;
        if most_failures.is_some_and(|most| self.results.recorder.reds() >= most) {
            self.queue.groups.clear();
            for process in &mut self.processes {
                // One that is between tests may still tear its fixtures down.
                match process.batch.has_work() {
                    true => process.child.stop(Termination::Stopped),
                    false => process.retire(),
                }
            }
        }
        if std::mem::take(&mut self.should_schedule) || self.cards.is_queued() {
            self.schedule()?;
        }
        if self.processes.is_empty() && !self.cards.is_queued() {
            return Ok(self.should_schedule);
        }
        self.publish_progress()?;
        let until = self.next_deadline();
        process::wait_for_any(
            self.processes.iter_mut().map(|process| &mut process.child),
            until,
        );
        self.heed_interrupt()?;
        // From the back, as a process that has ended is swapped with the last.
        for index in (0..self.processes.len()).rev() {
            self.attend(index)?;
        }
        Ok(true)
    }

    /// Brings the console and the report up to date, before a wait.
    fn publish_progress(&mut self) -> Result<()> {
        let recorder = &mut *self.results.recorder;
        let is_idle = !self.processes.iter().any(TestProcess::is_at_work);
        let lock_timeout = self.context.config.options.leasing.lock_timeout.0;
        self.cards
            .note_wait(is_idle, lock_timeout, &mut recorder.console)?;
        let current = self
            .processes
            .iter()
            .find_map(|process| process.batch.current());
        recorder.flush(current.unwrap_or_default())?;
        if self
            .unsynced
            .take_if(|since| since.elapsed() >= SYNC_AFTER)
            .is_some()
        {
            recorder.sync()?;
        }
        Ok(())
    }

    fn next_deadline(&self) -> Instant {
        let pause = if self.cards.is_queued() {
            LOOK_AGAIN
        } else {
            SYNC_AFTER
        };
        let of_processes = self.processes.iter().filter_map(TestProcess::deadline);
        of_processes
            .map(|(deadline, _)| self.context.clock.instant(deadline))
            .chain(self.unsynced.map(|since| since + SYNC_AFTER))
            .fold(Instant::now() + pause, Instant::min)
    }

    /// Reads what a process has said, and acts on it.
    fn attend(&mut self, index: usize) -> Result<()> {
        let echoes = self.context.config.preferences.echo;
        let echo = echoes.then_some(&mut self.results.recorder.console);
        let termination = self.processes[index].attend(echo);
        self.apply_effects(index, termination)?;
        if let Some(grant) = self.processes[index].release(termination.is_some()) {
            self.cards.give_back(grant);
            self.should_schedule = true;
        }
        if termination.is_some() {
            let gone = self.processes.swap_remove(index);
            if !gone.is_unused()
                && (!gone.batch.can_continue() || termination != Some(Termination::SUCCESS))
            {
                self.want_spare(gone.program);
            }
            if gone.invocation.keeps_descendants {
                self.fixtures.push(gone.child);
            }
            self.should_schedule = true;
        }
        Ok(())
    }

    fn heed_interrupt(&self) -> Result<()> {
        let Some(signal) = interrupt::caught() else {
            return Ok(());
        };
        let running = self
            .processes
            .iter()
            .filter_map(|process| process.batch.current());
        let running = match text::some_of(running, 20) {
            none if none.is_empty() => none,
            names => format!(" while it ran {names}"),
        };
        Err(Error::Environment(format!(
            "the run was ended by {signal}{running}"
        )))
    }
}
