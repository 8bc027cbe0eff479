//! One live test process: its output goes through its framework's decoder, and
//! into its batch.

use std::collections::{HashMap, HashSet};
use std::io;
use std::rc::Rc;
use std::time::{Duration, Instant};

use model::debug;
use model::outcome::{Attempt, Outcome};
use model::termination::Termination;
use native::{guard, tripwire};

use super::cards::Grant;
use super::context::RunContext;
use super::facts;
use super::job::{Job, PlannedTest};
use super::sink::LiveSink;
use crate::batch::{
    Batch, Conclusion, Decoder, Effect, GuardState, OnFault, Plan, Planned, Rerun, Rules, TestIndex,
};
use crate::checker::FindingParser;
use crate::console::Console;
use crate::environment::{WORKER, is_script};
use crate::framework::{Feed, KeptProcess, Placement, ProgramId, Role};
use crate::pool::CardSet;
use crate::process::{Child, Invocation, Piece};

/// Batches on standard input grow while they take less than this. Other runs
/// get the card between them.
const QUICK_BATCH: Duration = Duration::from_millis(50);
const LARGEST_BATCH: usize = 1024;
/// With this many tests to run, a process does not need us at once.
const LONG_QUEUE: usize = 256;

pub(super) struct TestProcess<'a> {
    context: &'a RunContext<'a>,
    pub program: ProgramId,
    pub cards: CardSet,
    /// Its [`WORKER`].
    pub number: usize,
    pub invocation: Invocation,
    pub child: Child,
    decoder: Box<dyn Decoder + 'a>,
    pub batch: Batch<'a>,
    /// Set if the process is checked. Its results are then `held` until it ends.
    pub parser: Option<FindingParser<'a>>,
    pub held: Vec<Effect>,
    /// By their indexes in the batch. A job stays until it leaves the batch; a
    /// test of a prelude has none.
    tests: Vec<(Rc<PlannedTest<'a>>, Option<Job<'a>>)>,
    /// Where in `tests` its latest batch begins.
    batch_start: usize,
    /// The top-level test of each subtest.
    tops: HashMap<TestIndex, TestIndex>,
    /// The tests that have begun, in their order.
    pub started: Vec<TestIndex>,
    /// With the time of the batch's start. `None` between batches.
    grant: Option<(Grant, Instant)>,
    /// It waits for another batch when this one is done.
    takes_more: bool,
    /// The most tests for its next batch.
    pub batch_size: usize,
}

/// The tests that a process must run for these jobs.
pub(super) fn names_to_run<'a>(jobs: &[Job<'a>]) -> Vec<&'a str> {
    let tests = jobs
        .iter()
        .flat_map(|job| job.prelude().iter().chain([&job.test]));
    tests.map(|test| test.name.name.as_str()).collect()
}

/// The command that runs `tests` of this program on these cards.
pub(super) fn invocation_for(
    context: &RunContext,
    program: ProgramId,
    tests: &[&str],
    cards: CardSet,
    is_alone: bool,
) -> Invocation {
    let (listed, environment) = (&context.programs[program], context.environment);
    let mut invocation = environment.prepare(&listed.program.invocation, cards);
    context.checking[program].apply(&listed.program.invocation, &mut invocation);
    let placement = Placement {
        environment,
        cards,
        is_alone,
    };
    listed.adapter.select(&mut invocation, tests, placement);
    // The plan has settled that these are other tests, or that they are to be tried.
    let namesakes = tests
        .iter()
        .filter(|test| context.resolvers.withhold_a_namesake(**test));
    let mut exceptions = invocation.var(tripwire::EXCEPT).unwrap_or_default();
    if listed.feed() != Feed::Itself {
        namesakes.for_each(|test| exceptions.push(format!("{test}\n")));
    }
    if !exceptions.is_empty() {
        invocation.set(tripwire::EXCEPT, exceptions);
    }
    invocation.set(
        guard::MARKERS,
        listed.adapter.end_markers().join(guard::SEPARATOR),
    );
    invocation
}

impl<'a> TestProcess<'a> {
    /// Starts `invocation`, which is to run `tests` first. The process that
    /// listed them serves instead, if it waits and sees the same cards.
    pub(super) fn start(
        context: &'a RunContext<'a>,
        program: ProgramId,
        (invocation, tests): (&Invocation, &[&str]),
        (cards, number): (CardSet, usize),
    ) -> io::Result<Self> {
        let invocation = &mut invocation.clone();
        invocation.set(WORKER, number.to_string());
        let (listed, environment) = (&context.programs[program], context.environment);
        let takes_input = listed.feed() == Feed::Input;
        let is_checked = context.is_checked(program);
        let is_plain =
            number == 0 && !is_checked && invocation.var(guard::MAY_LEAVE_WORK).is_none();
        invocation.keeps_descendants = listed.schedule.role == Role::Fixture;
        let kept = listed
            .kept
            .take()
            .filter(|kept| kept.cards == cards && is_plain);
        let (child, guard_frames) = match kept.and_then(KeptProcess::hand_over) {
            Some(kept) => kept,
            None => {
                let child = Child::start(invocation, &environment.token, takes_input)?;
                (child, Vec::new())
            }
        };
        let is_guarded_script =
            environment.guard.is_some() && is_script(&listed.program.invocation);
        let rules = Rules {
            protocol: listed.adapter.protocol(),
            plan: Plan::Closed,
            is_simulated: environment.machine.is_simulated(),
            ranks: match listed.feed() {
                // Its ranks are not told apart.
                Feed::Itself => Some(1),
                _ => environment.ranks.filter(|_| !listed.schedule.has_own_ranks),
            },
            guard: if is_guarded_script {
                GuardState::Assumed
            } else {
                GuardState::Absent
            },
            skip_output: &context.skip_output,
            device_required: context.config.options.judging.require.is_some(),
        };
        let mut batch = Batch::new(rules);
        for frame in &guard_frames {
            if let Some(fact) = facts::in_frame(&frame.pid, &frame.kind, &frame.text) {
                batch.fact(fact);
            }
        }
        Ok(Self {
            context,
            program,
            cards,
            number,
            invocation: invocation.clone(),
            child,
            decoder: listed.adapter.decoder(tests),
            batch,
            parser: is_checked.then(|| FindingParser::new(&context.checking[program])),
            held: Vec::new(),
            tests: Vec::new(),
            tops: HashMap::new(),
            batch_start: 0,
            started: Vec::new(),
            grant: None,
            // An idle process keeps its context, so on a card that has only
            // one to give, it must end before its lease does.
            takes_more: takes_input && !is_checked && environment.allows_second_process_on(cards),
            batch_size: 1,
        })
    }

    /// Gives it a batch, and the lease to run it under. `is_last` says that no
    /// other job of its program waits.
    pub(super) fn assign(&mut self, jobs: Vec<Job<'a>>, grant: Grant, is_last: bool) {
        let (listed, now) = (
            &self.context.programs[self.program],
            self.context.clock.now(),
        );
        let is_first = self.is_unused();
        self.batch_start = self.tests.len();
        self.takes_more &= !jobs.iter().any(Job::needs_own_process);
        if listed.feed() == Feed::Input {
            let is_last = is_last || !self.takes_more;
            let request = listed.adapter.request(&names_to_run(&jobs), is_last);
            self.child.send(&request);
        }
        for job in jobs {
            for test in job.prelude() {
                self.plan(Rc::clone(test), None);
            }
            self.plan(Rc::clone(&job.test), Some(job));
        }
        self.grant = Some((grant, Instant::now()));
        self.batch.expect_event(now);
        if is_first {
            self.decoder
                .begin(&mut LiveSink::new(&mut self.batch, now, None));
        }
    }

    fn plan(&mut self, test: Rc<PlannedTest<'a>>, job: Option<Job<'a>>) {
        self.batch.plan(Planned {
            name: test.name.name.as_str().into(),
            limits: test.limits,
        });
        self.tests.push((test, job));
    }

    /// The last `count` tests that began before this one, each once.
    pub(super) fn tests_before(&self, test: TestIndex, count: usize) -> Vec<Rc<PlannedTest<'a>>> {
        let end = self
            .started
            .iter()
            .rposition(|other| *other == test)
            .unwrap_or(0);
        let mut seen = HashSet::from([self.tests[test].0.name]);
        let before = self.started[end.saturating_sub(count)..end]
            .iter()
            .map(|other| &self.tests[*other].0);
        before
            .filter(|other| seen.insert(other.name))
            .cloned()
            .collect()
    }

    pub(super) fn job(&self, test: TestIndex) -> Option<&Job<'a>> {
        self.tests[test].1.as_ref()
    }

    pub(super) fn job_mut(&mut self, test: TestIndex) -> Option<&mut Job<'a>> {
        self.tests[test].1.as_mut()
    }

    /// The test itself, unless it is a subtest.
    pub(super) fn top_of(&self, test: TestIndex) -> TestIndex {
        *self.tops.get(&test).unwrap_or(&test)
    }

    pub(super) fn take_job(&mut self, test: TestIndex) -> Option<Job<'a>> {
        self.tests[test].1.take()
    }

    pub(super) fn take_jobs(&mut self) -> impl Iterator<Item = Job<'a>> {
        self.tests.iter_mut().filter_map(|(_, job)| job.take())
    }

    /// Whether it holds a lease.
    pub(super) fn is_at_work(&self) -> bool {
        self.grant.is_some()
    }

    /// Whether it waits for another batch.
    pub(super) fn is_idle(&self) -> bool {
        self.grant.is_none() && self.takes_more && !self.child.is_stopping()
    }

    /// Whether it is a spare, which has had no batch yet.
    pub(super) fn is_unused(&self) -> bool {
        self.tests.is_empty()
    }

    /// The jobs of its batch that have no result yet.
    pub(super) fn jobs(&self) -> impl Iterator<Item = &Job<'a>> {
        self.tests[self.batch_start..]
            .iter()
            .filter_map(|(_, job)| job.as_ref())
    }

    /// Tells it that no more batches will come.
    pub(super) fn retire(&mut self) {
        self.takes_more = false;
        if self.child.takes_input() {
            self.child.close_input();
            self.batch.expect_event(self.context.clock.now());
        }
    }

    /// When it must be stopped, and the limit that will then have passed.
    pub(super) fn deadline(&self) -> Option<(Duration, Duration)> {
        let is_timed = !self.is_idle() && !self.child.is_stopping();
        is_timed.then(|| self.batch.deadline(self.context.environment.start_limit))
    }

    /// Reads what it has said, and holds it to its deadline. Gives its termination
    /// once it is gone. What tests print is copied to `echo`.
    pub(super) fn attend(&mut self, echo: Option<&mut Console>) -> Option<Termination> {
        let now = self.context.clock.now();
        self.child.may_await_us = self.child.takes_input() && self.batch.waiting() < LONG_QUEUE;
        // One that is withheld stays unplanned, so the batch ends the process.
        let mut plan_subtest = |batch: &mut Batch, name: &str, top: &str| {
            let top = batch.find(top)?;
            let planned = Rc::clone(&self.tests[top].0);
            let limits = self.context.limits_of_subtest(&planned, name)?;
            let name = name.to_owned().into();
            self.tops.insert(batch.plan(Planned { name, limits }), top);
            self.tests.push((planned, None));
            Some(())
        };
        let mut sink = LiveSink::new(&mut self.batch, now, echo);
        sink.plan_subtest = Some(&mut plan_subtest);
        let is_whole = self.context.programs[self.program].feed() == Feed::Itself;
        let (decoder, parser) = (&mut self.decoder, &mut self.parser);
        let termination = self.child.read(&mut |piece| match piece {
            Piece::Text(text) => match parser {
                None => decoder.text(text, &mut sink),
                Some(parser) => {
                    for line in text.split_inclusive('\n') {
                        // Within a failure's text, a finding would pass for that failure.
                        match parser.text(line, sink.batch.oldest_running()) && !is_whole {
                            true => sink.echo(line),
                            false => decoder.text(line, &mut sink),
                        }
                    }
                }
            },
            Piece::Frame { pid, kind, text } => match facts::in_frame(pid, kind, text) {
                Some(fact) => sink.batch.fact(fact),
                None => decoder.frame(kind, text, &mut sink),
            },
        });
        if let Some(termination) = termination {
            decoder.finish(termination, &mut sink);
            let suite = &self.context.programs[self.program].suite().name;
            let during = self.batch.running().next().unwrap_or("no test");
            let why = self.batch.why_spent().unwrap_or(if self.batch.has_work() {
                "it had tests left to run"
            } else {
                "it had no more to do"
            });
            debug!("a process of {suite} ended ({termination}) in {during}: {why}");
            self.batch.end(termination, now);
        } else if let Some((_, limit)) = self.deadline().filter(|(deadline, _)| now >= *deadline) {
            self.batch.time_out();
            self.child.stop(Termination::TimedOut(limit));
        }
        termination
    }

    /// Gives the effects of a subtest to its top-level test's job.
    pub(super) fn without_subtests(&mut self, effects: Vec<Effect>) -> Vec<Effect> {
        if self.tops.is_empty() {
            return effects;
        }
        let mut others = Vec::new();
        for effect in effects {
            match effect {
                Effect::Concluded(test, conclusion) if self.tops.contains_key(&test) => {
                    if let Some(job) = &mut self.tests[self.tops[&test]].1 {
                        let counts = job.investigation.is_none();
                        job.subtests.add(self.batch.name(test), *conclusion, counts);
                    }
                }
                Effect::Started(test) | Effect::Requeue(test, _)
                    if self.tops.contains_key(&test) => {}
                effect => others.push(effect),
            }
        }
        others
            .into_iter()
            .map(|effect| self.resuming(effect))
            .collect()
    }

    /// A test that was cut short among its subtests goes on with the rest of
    /// them, in a process of its own and on the same cards.
    fn resuming(&mut self, effect: Effect) -> Effect {
        let Effect::Requeue(test, Rerun::InAnyProcess) = effect else {
            return effect;
        };
        let job = self.tests[test].1.as_mut();
        let Some(job) = job.filter(|job| !job.subtests.to_leave_out().is_empty()) else {
            return effect;
        };
        job.request.allowed = self.cards;
        match job.subtests.resume() {
            Ok(()) => Effect::Requeue(test, Rerun::Alone(Vec::new())),
            Err(why) => {
                let conclusion = Conclusion {
                    attempts: vec![Attempt::new(Outcome::Missing, why)],
                    ..Conclusion::default()
                };
                Effect::Concluded(test, Box::new(conclusion))
            }
        }
    }

    /// Gives its lease back, once the batch is done. Only a process that stays
    /// for another batch lets go of its cards before it has ended.
    pub(super) fn release(&mut self, has_ended: bool) -> Option<Grant> {
        if self.batch.has_work() && self.batch.can_continue() {
            return None;
        }
        // It will exit, or else replace its worker and be of use again.
        let protocol = self.context.programs[self.program].adapter.protocol();
        if protocol.on_fault == OnFault::Leaves && !self.batch.can_continue() && !has_ended {
            return None;
        }
        let stays = self.takes_more && self.batch.can_continue();
        if !stays {
            self.retire();
        }
        let (grant, began) = self.grant.take_if(|_| stays || has_ended)?;
        self.batch_size = match began.elapsed() < QUICK_BATCH {
            true => LARGEST_BATCH.min(self.batch_size * 4),
            false => 1,
        };
        Some(grant)
    }
}
