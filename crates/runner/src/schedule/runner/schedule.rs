//! Starts batches, as cards and their programs' schedules allow.

use model::error::Result;
use model::outcome::{Attempt, Outcome};
use model::termination::Termination;

use super::state::Runner;
use crate::framework::Feed;
use crate::pool::{CardSet, Request};
use crate::process::Invocation;
use crate::schedule::cards::Grant;
use crate::schedule::job::Job;
use crate::schedule::order::Readiness;
use crate::schedule::process::{TestProcess, invocation_for, names_to_run};

/// What a shell gives for a program that cannot be started.
const CANNOT_EXECUTE: Termination = Termination::Status(126);

impl<'a> Runner<'a, '_> {
    /// Starts every batch that can start now.
    pub(super) fn schedule(&mut self) -> Result<()> {
        if self.awaits_a_spares_end() {
            return Ok(());
        }
        let all = CardSet::first(self.cards.pool.cards().len());
        // Later groups keep off the cards that an earlier one waits for, so
        // that it is not starved.
        let mut reserved = CardSet::default();
        let mut held_by_other_runs = CardSet::default();
        let mut next = 0;
        while let Some(group) = self.queue.groups.get(next).filter(|_| reserved != all) {
            let running = self.programs_at_work();
            if !self.order.has_room(&running) {
                break;
            }
            let request = Request {
                allowed: group.request.allowed.without(reserved),
                ..group.request.clone()
            };
            match self.order.readiness(group.program, &running) {
                Readiness::NotYet => next += 1,
                Readiness::Never(why) => {
                    let why = format!("it was not started, since {why}");
                    self.give_up_group(next, &Attempt::new(Outcome::Missing, why))?;
                }
                Readiness::Ready => match self.cards.grant(&request)? {
                    Some(grant) => self.start(next, grant)?,
                    None => {
                        let free_here = self.cards.pool.fit(&request);
                        let awaited = free_here.or_else(|| self.cards.pool.idle().fit(&request));
                        held_by_other_runs = held_by_other_runs.with(free_here.unwrap_or_default());
                        reserved = reserved.with(awaited.unwrap_or_default());
                        next += 1;
                    }
                },
            }
        }
        let is_stuck = held_by_other_runs.is_empty() && self.programs_at_work().is_empty();
        self.tend_spares();
        for process in &mut self.processes {
            let is_done = || is_stuck || !self.queue.has_program(process.program);
            if process.is_idle() && !process.is_unused() && is_done() {
                process.retire();
            }
        }
        self.cards.queue_for(held_by_other_runs)
    }

    /// Runs the next batch of a group, in a process that is idle or in a new one.
    fn start(&mut self, group: usize, grant: Grant) -> Result<()> {
        let (first, cards) = (self.queue.first_of(group), grant.cards());
        let (program, listed) = (first.test.program, self.context.program_of(&first.test));
        let is_alone = first.needs_own_process();
        let taken = self
            .processes
            .iter()
            .filter(|process| !process.is_unused() && (process.is_at_work() || process.is_idle()));
        let taken: Vec<usize> = taken.map(|process| process.number).collect();
        let may_leave_work = first.test.limits.allows_running_kernel;
        let can_serve = |process: &TestProcess| {
            let is_clean = if process.is_unused() {
                !may_leave_work && !taken.contains(&process.number)
            } else {
                !is_alone
            };
            process.is_idle() && is_clean && (process.program, process.cards) == (program, cards)
        };
        // A spare is kept for when the process in use has died.
        let serving = (0..self.processes.len()).filter(|index| can_serve(&self.processes[*index]));
        let idle = serving.min_by_key(|index| self.processes[*index].is_unused());
        let may_stop_early = self.context.config.preferences.most_failures.is_some();
        let is_checked = self.context.is_checked(program);
        let gets_one_batch = !self.context.environment.allows_second_process_on(cards);
        let most = match (listed.feed(), idle) {
            _ if is_checked => usize::MAX,
            // Then no test begins after the one that stops the run.
            (Feed::Input, _) if listed.adapter.keeps_fixtures() && may_stop_early => 1,
            (Feed::Input, _) if listed.adapter.keeps_fixtures() => usize::MAX,
            (Feed::Input, _) if gets_one_batch => usize::MAX,
            (Feed::Input, Some(idle)) => self.processes[idle].batch_size,
            (Feed::Input, None) => 1,
            _ => usize::MAX,
        };
        let jobs = self.queue.take(group, listed.feed(), most);
        if idle.is_none() {
            let names = names_to_run(&jobs);
            let mut invocation = invocation_for(self.context, program, &names, cards, is_alone);
            if may_leave_work {
                invocation.set(native::guard::MAY_LEAVE_WORK, "1");
            }
            // A job that has any has the process to itself.
            let ended = jobs[0].subtests.to_leave_out();
            listed.adapter.skip_subtests(&mut invocation, &ended);
            let number = (0..)
                .find(|number| !taken.contains(number))
                .unwrap_or_default();
            match TestProcess::start(
                self.context,
                program,
                (&invocation, &names),
                (cards, number),
            ) {
                Ok(process) => self.processes.push(process),
                Err(why) => {
                    self.cards.give_back(grant);
                    return self.could_not_start(jobs, &invocation, &why);
                }
            }
        }
        let index = idle.unwrap_or(self.processes.len() - 1);
        let is_last = listed.feed() == Feed::Input && !self.queue.has_program(program);
        self.processes[index].assign(jobs, grant, is_last);
        self.apply_effects(index, None)
    }

    /// An executable that the system refuses to start is one red test, and the
    /// others still run.
    fn could_not_start(
        &mut self,
        mut jobs: Vec<Job<'a>>,
        invocation: &Invocation,
        why: &std::io::Error,
    ) -> Result<()> {
        let mut job = jobs.remove(0);
        if self.context.program_of(&job.test).feed() != Feed::Itself
            || !invocation.launcher.is_empty()
        {
            let what = "a test process could not be started.";
            return Err(self.broken(job.test.program, invocation, what, &why.to_string(), ""));
        }
        let message = format!("it could not be started: {why}");
        job.attempts.push(Attempt {
            output: message.clone(),
            ..Attempt::new(Outcome::Missing, message)
        });
        self.should_schedule = true;
        self.order.finish(&job);
        self.results.finish(job, Some((invocation, CANNOT_EXECUTE)))
    }
}
