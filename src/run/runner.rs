//! The event loop: starts processes as cards come free, watches them all, and
//! replaces those that die.

use std::time::{Duration, Instant};

use super::cards::{Cards, Grant, LOOK_AGAIN};
use super::context::RunContext;
use super::job::{Company, Job};
use super::order::{Order, Readiness};
use super::plan::Plan;
use super::process::{TestProcess, invocation_for, names_to_run};
use super::queue::Queue;
use super::results::Results;
use super::retry::{self, Then};
use crate::batch::{Conclusion, Effect, Rerun, TestIndex};
use crate::device::faults;
use crate::environment::unguarded;
use crate::error::{Error, Result};
use crate::frameworks::running::Feed;
use crate::native::codes::Code;
use crate::outcome::{Attempt, Outcome};
use crate::pool::{CardSet, Request};
use crate::process::{self, Ending, Invocation};
use crate::report::{ErrorRecord, Recorder};
use crate::text;

/// After this many processes of a program in a row give no result, the
/// environment is broken.
const MOST_FALSE_STARTS: usize = 3;
/// A test that has run this long may be about to reboot the host, so its name
/// goes to disk.
const SYNC_AFTER: Duration = Duration::from_secs(1);
/// What a shell gives for a program that cannot be started.
const CANNOT_EXECUTE: Ending = Ending::Status(126);

struct Runner<'a, 'r> {
    context: &'a RunContext<'a>,
    results: Results<'a, 'r>,
    queue: Queue<'a>,
    order: Order<'a>,
    processes: Vec<TestProcess<'a>>,
    cards: Cards,
    /// For each program, its processes in a row that gave no result.
    false_starts: Vec<usize>,
    /// When the first test began that the disk does not know of.
    unsynced: Option<Instant>,
    /// Cards came free, or jobs came back.
    should_schedule: bool,
}

pub(super) fn run<'a>(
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
        context,
        results,
        queue: Queue::new(plan.to_start, &plan.pool, |program| order.at_once(program)),
        order,
        processes: Vec::new(),
        cards: Cards::new(plan.pool, context.environment.folder_for_leases()?)?,
        false_starts: vec![0; context.programs.len()],
        unsynced: None,
        should_schedule: true,
    };
    while runner.step()? {}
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
    /// False when nothing more can happen.
    fn step(&mut self) -> Result<bool> {
        let most_failures = self.context.config.preferences.most_failures;
        if most_failures.is_some_and(|most| self.results.recorder.reds() >= most) {
            self.queue.groups.clear();
            for process in &mut self.processes {
                // One that is between tests may still tear its fixtures down.
                match process.batch.has_work() {
                    true => process.child.stop(Ending::Stopped),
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
        process::wait_for_any(self.processes.iter_mut().map(|own| &mut own.child), until);
        // From the back, as a process that has ended is swapped with the last.
        for place in (0..self.processes.len()).rev() {
            self.attend(place)?;
        }
        Ok(true)
    }

    /// Brings the console and the report up to date, before a wait.
    fn publish_progress(&mut self) -> Result<()> {
        let recorder = &mut *self.results.recorder;
        let is_idle = !self.processes.iter().any(TestProcess::is_at_work);
        let lock_timeout = self.context.config.options.lock_timeout.0;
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

    /// Starts every batch that can start now.
    fn schedule(&mut self) -> Result<()> {
        let all = CardSet::first(self.cards.pool.cards().len());
        // Later groups keep off the cards that an earlier one waits for, so
        // that it is not starved.
        let mut reserved = CardSet::default();
        let mut held_by_other_runs = CardSet::default();
        let mut place = 0;
        while let Some(group) = self.queue.groups.get(place).filter(|_| reserved != all) {
            let running = self.programs_at_work();
            if !self.order.has_room(&running) {
                break;
            }
            let request = Request {
                allowed: group.request.allowed.without(reserved),
                ..group.request.clone()
            };
            match self.order.readiness(group.program, &running) {
                Readiness::NotYet => place += 1,
                Readiness::Never(why) => {
                    let why = format!("it was not started, since {why}");
                    self.give_up_group(place, &Attempt::new(Outcome::Missing, why))?;
                }
                Readiness::Ready => match self.cards.grant(&request)? {
                    Some(grant) => self.start(place, grant)?,
                    None => {
                        let free_here = self.cards.pool.fit(&request);
                        let awaited = free_here.or_else(|| self.cards.pool.idle().fit(&request));
                        held_by_other_runs = held_by_other_runs.with(free_here.unwrap_or_default());
                        reserved = reserved.with(awaited.unwrap_or_default());
                        place += 1;
                    }
                },
            }
        }
        let is_stuck = held_by_other_runs.is_empty() && self.programs_at_work().is_empty();
        for process in self
            .processes
            .iter_mut()
            .filter(|process| process.is_idle())
        {
            if is_stuck || !self.queue.has_program(process.program) {
                process.retire();
            }
        }
        self.cards.queue_for(held_by_other_runs)
    }

    fn programs_at_work(&self) -> Vec<usize> {
        let at_work = self.processes.iter().filter(|process| process.is_at_work());
        at_work.map(|process| process.program).collect()
    }

    /// Gives each job of a group this attempt, in place of running it.
    fn give_up_group(&mut self, place: usize, attempt: &Attempt) -> Result<()> {
        for mut job in self.queue.take_all(place) {
            job.attempts.push(attempt.clone());
            self.order.finish(&job);
            self.results.record(job)?;
        }
        self.should_schedule = true;
        Ok(())
    }

    /// Runs the next batch of a group, in a process that is idle or in a new one.
    fn start(&mut self, place: usize, grant: Grant) -> Result<()> {
        let (first, cards) = (self.queue.first_of(place), grant.cards());
        let (program, listed) = (first.test.program, self.context.program_of(&first.test));
        let can_serve = |process: &TestProcess| {
            process.is_idle() && (process.program, process.cards) == (program, cards)
        };
        let idle = self
            .processes
            .iter()
            .position(can_serve)
            .filter(|_| !first.needs_own_process());
        let is_alone = first.needs_own_process();
        let may_stop_early = self.context.config.preferences.most_failures.is_some();
        let most = match (listed.feed(), idle) {
            // Then no test begins after the one that stops the run.
            (Feed::Input, _) if listed.adapter.keeps_fixtures() && may_stop_early => 1,
            (Feed::Input, _) if listed.adapter.keeps_fixtures() => usize::MAX,
            (Feed::Input, Some(idle)) => self.processes[idle].batch_size,
            (Feed::Input, None) => 1,
            _ => usize::MAX,
        };
        let jobs = self.queue.take(place, listed.feed(), most);
        if idle.is_none() {
            let names = names_to_run(&jobs);
            let mut invocation = invocation_for(self.context, listed, &names, cards, is_alone);
            // A job that has any has the process to itself.
            let ended = jobs[0].subtests.to_leave_out();
            listed.adapter.skip_subtests(&mut invocation, &ended);
            match TestProcess::start(self.context, program, (&invocation, &names), cards) {
                Ok(process) => self.processes.push(process),
                Err(why) => {
                    self.cards.give_back(grant);
                    return self.could_not_start(jobs, &invocation, &why);
                }
            }
        }
        let place = idle.unwrap_or(self.processes.len() - 1);
        let is_last = !self.queue.has_program(program);
        self.processes[place].assign(jobs, grant, is_last);
        self.apply_effects(place, None)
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

    /// Reads what a process has said, and acts on it.
    fn attend(&mut self, place: usize) -> Result<()> {
        let echoes = self.context.config.preferences.echo;
        let echo = echoes.then_some(&mut self.results.recorder.console);
        let ending = self.processes[place].attend(echo);
        self.apply_effects(place, ending)?;
        if let Some(grant) = self.processes[place].release(ending.is_some()) {
            self.cards.give_back(grant);
            self.should_schedule = true;
        }
        if ending.is_some() {
            self.processes.swap_remove(place);
            self.should_schedule = true;
        }
        Ok(())
    }

    /// `ending` is the process's, once it is gone.
    fn apply_effects(&mut self, place: usize, ending: Option<Ending>) -> Result<()> {
        let (program, cards) = (self.processes[place].program, self.processes[place].cards);
        let suite = self.context.programs[program].suite();
        for effect in self.processes[place].take_effects() {
            let process = &mut self.processes[place];
            match effect {
                Effect::Started(test) => {
                    self.unsynced.get_or_insert_with(Instant::now);
                    process.started.push(test);
                    self.results
                        .recorder
                        .start(suite, process.batch.name(test))?;
                }
                Effect::Concluded(test, conclusion) => {
                    self.false_starts[program] = 0;
                    self.conclude(place, test, *conclusion, ending)?;
                }
                // Its prelude ended the process, and would do so again.
                Effect::Requeue(test, _)
                    if process
                        .job(test)
                        .is_some_and(|job| !job.prelude().is_empty()) =>
                {
                    self.conclude(place, test, Conclusion::default(), ending)?;
                }
                Effect::Requeue(test, rerun) => {
                    if let Some(job) = process.take_job(test) {
                        self.requeue(job, rerun);
                    }
                }
                Effect::Stop => process.child.stop(Ending::Stopped),
                Effect::Fatal(why) => return Err(Error::Input(why)),
                Effect::Unguarded(why) => return Err(unguarded(&suite.name, &why)),
                Effect::CardFault(code) => self.take_out(cards, code),
                Effect::FaultInText(test) => {
                    self.results.note_fault_in_text(process.batch.name(test))
                }
                Effect::Error { message, output } => {
                    self.results
                        .recorder
                        .error(ErrorRecord::of(suite, message, output))?;
                }
                Effect::Suspects { tests, message } => {
                    let jobs = tests.iter().filter_map(|test| process.job(*test));
                    self.results
                        .suspect(program, jobs.map(Job::name).collect(), message);
                }
                Effect::ExitedBeforeAnyTest { output } => {
                    self.false_start(place, ending, &output)?
                }
            }
        }
        Ok(())
    }

    fn conclude(
        &mut self,
        place: usize,
        test: TestIndex,
        conclusion: Conclusion,
        ending: Option<Ending>,
    ) -> Result<()> {
        let Some(mut job) = self.processes[place].take_job(test) else {
            return Ok(());
        };
        let (process, before) = (&self.processes[place], conclusion.tests_before);
        if conclusion.did_harm {
            self.results.convict(&job);
        }
        let company = || process.tests_before(test, before);
        let then = retry::after(self.context, &mut job, (conclusion, process.cards), company);
        if then == Then::Finish {
            self.order.finish(&job);
            return self
                .results
                .finish(job, ending.map(|ending| (&process.invocation, ending)));
        }
        if let Some(search) = job
            .investigation
            .as_ref()
            .filter(|_| self.context.config.options.repeating.blame)
        {
            self.results.recorder.console.line(&text::one_line(&format!(
                "blame: run {} of `{}`, after {}",
                search.inquiry.experiments,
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
            job.company = Company::Alone;
            job.attempts
                .extend(attempts.into_iter().map(|attempt| Attempt {
                    set_aside: true,
                    ..attempt
                }));
        }
        self.queue.put_back(job, true);
        self.should_schedule = true;
    }

    fn false_start(&mut self, place: usize, ending: Option<Ending>, output: &str) -> Result<()> {
        let process = &self.processes[place];
        self.false_starts[process.program] += 1;
        if self.false_starts[process.program] < MOST_FALSE_STARTS {
            return Ok(());
        }
        if self.context.programs[process.program]
            .schedule
            .may_fail_to_start
        {
            return self.give_up_program(process.program, ending, output);
        }
        let suite = &self.context.programs[process.program].suite().name;
        let what = format!(
            "{MOST_FALSE_STARTS} processes of {suite} in a row ended before any test began."
        );
        let how = ending.map(|ending| ending.to_string()).unwrap_or_default();
        Err(self.broken(process.program, &process.invocation, &what, &how, output))
    }

    /// Charges the way that its last process ended to each test that waits.
    fn give_up_program(
        &mut self,
        program: usize,
        ending: Option<Ending>,
        output: &str,
    ) -> Result<()> {
        let outcome = match ending {
            None | Some(Ending::SUCCESS | Ending::Stopped) => Outcome::Missing,
            Some(Ending::Status(_)) => Outcome::Fail,
            Some(Ending::Signal(_)) => Outcome::Crash,
            Some(Ending::TimedOut(_)) => Outcome::Timeout,
        };
        let how = ending.map(|ending| ending.to_string()).unwrap_or_default();
        let message = format!(
            "its program ended before any test began: {how}: {}",
            output.trim()
        );
        let attempt = Attempt {
            output: output.to_owned(),
            ..Attempt::new(outcome, message)
        };
        while let Some(place) = self
            .queue
            .groups
            .iter()
            .position(|own| own.program == program)
        {
            self.give_up_group(place, &attempt)?;
        }
        Ok(())
    }

    /// No further test gets these cards, and those that have one run again.
    fn take_out(&mut self, cards: CardSet, code: &Code) {
        let all = self.cards.pool.cards();
        let uuids: Vec<&str> = cards.iter().map(|card| all[card].uuid.as_str()).collect();
        let why = faults::explain("a test's call", code.number);
        let warning = format!("{} is taken out: {why}", uuids.join(", "));
        self.results.recorder.console.warn(&warning);
        self.cards.pool.take_out(cards);
        for process in &mut self.processes {
            if process.cards.without(cards) != process.cards {
                process.batch.abandon();
                process.child.stop(Ending::Stopped);
            }
        }
    }

    /// The error for a process that could not run tests at all.
    fn broken(
        &self,
        program: usize,
        failed: &Invocation,
        what: &str,
        how: &str,
        output: &str,
    ) -> Error {
        let (listed, environment) = (&self.context.programs[program], self.context.environment);
        let mut listing = environment.prepare(&listed.program.invocation, environment.all_cards());
        listed.adapter.list_only(&mut listing);
        Error::Environment(environment.diagnose(what, failed, how, output, &listing))
    }
}
