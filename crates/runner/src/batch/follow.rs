//! Follows the framework's events, and tells them from a test's imitations.

use std::time::Duration;

use model::outcome::{Attempt, Outcome};
use model::text::count;

use super::effect::Effect;
use super::event::{Event, Fact, TestEnd};
use super::execution::{Execution, Limits};
use super::machine::{Batch, Phase, charge};
use super::roster::{Planned, TestIndex};
use super::rules::{Channel, Concurrency, Plan};

const MOST_NOTES: usize = 10;

/// From the loader's `undefined symbol: cuTexObjectCreate`: a function of the driver or
/// the runtime that a program links to, and that the simulator does not even export.
fn undefined_call(line: &str) -> Option<&str> {
    let name = line
        .split_once(": undefined symbol: ")?
        .1
        .split(',')
        .next()?;
    let rest = name.strip_prefix("cuda").or(name.strip_prefix("cu"))?;
    rest.starts_with(char::is_uppercase).then_some(name.trim())
}

impl Batch<'_> {
    /// Takes text that the process printed.
    pub fn output(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        for line in text.lines() {
            let told = line
                .split_once(native::sim::GAP_LINE)
                .map(|(_, call)| call.trim());
            if let Some(call) =
                told.or_else(|| self.rules.is_simulated.then(|| undefined_call(line))?)
            {
                self.fact(Fact::NotSimulated(call));
            }
        }
        // UBSan goes on after a finding, unless it is built not to.
        for line in text
            .lines()
            .filter(|line| line.contains(": runtime error: "))
        {
            if line
                .split(": ")
                .next()
                .is_some_and(|place| place.ends_with(|c: char| c.is_ascii_digit()))
            {
                self.note(line.to_owned());
            }
        }
        let current = self.roster.active().last().copied();
        match current.and_then(|test| self.roster.execution_mut(test)) {
            Some(execution) if execution.is_running() => {
                execution.print(text, self.rules.skip_output);
            }
            // The test may have printed that result itself, and still be running.
            // Until that is known, the text goes both to it and to no test.
            Some(execution) => {
                execution.print(text, &[]);
                self.interval.output.push(text);
            }
            None if self.interval.setting_up.is_some() => self.interval.set_up_output.push(text),
            None => self.interval.output.push(text),
        }
    }

    /// Takes a remark on the test that is running, or else on the run.
    pub fn note(&mut self, text: String) {
        let running = self.roster.running().next_back();
        match running.and_then(|test| self.roster.execution_mut(test)) {
            Some(execution) if execution.notes.len() >= MOST_NOTES => {}
            Some(execution) => execution.notes.push(text),
            None => self.effects.push(Effect::Note(text)),
        }
    }

    /// Takes an event. False means that it cannot be the framework's, so a
    /// test must have printed it.
    pub fn event(&mut self, event: Event, now: Duration) -> bool {
        if self.phase == Phase::TimedOut {
            return false;
        }
        let moves_on = !matches!(
            event,
            Event::End(_) | Event::Replaced(_) | Event::ExitExplained
        );
        if moves_on && self.rules.is_serial() && self.phase != Phase::Abandoned {
            if self.is_in_a_test() {
                return false;
            }
            if let Some(ended) = self.roster.active().first().copied() {
                self.conclude(ended, false);
            }
        }
        match event {
            Event::Replaced(termination) => self.replace_process(termination, now),
            Event::Start(_) | Event::StartSubtest(..) if self.phase == Phase::Abandoned => {
                self.stop("it went on to another test")
            }
            _ if self.phase == Phase::Abandoned => {}
            Event::Announced(tests) => self.announce(tests, now),
            Event::SettingUp(prefix) => {
                self.interval.setting_up = self.roster.find_by_prefix(&prefix);
            }
            Event::Start(name) => return self.start(&name, Vec::new(), now),
            Event::StartSubtest(name, held_by) => return self.start(&name, held_by, now),
            Event::Pause(name) => self.roster.pause(&name, now),
            Event::Resume(name) => self.roster.resume(&name, now),
            Event::End(end) => return self.end_test(end, now),
            Event::Error(message) => {
                self.has_failure = true;
                self.error(message);
            }
            Event::Fatal(why) => {
                self.effects.push(Effect::Fatal(why));
                self.stop("the suite cannot be run");
            }
            Event::Finished if self.phase == Phase::Running => self.phase = Phase::Finished,
            Event::Spent => self.phase = Phase::Spent,
            Event::ExitExplained => self.is_exit_explained = true,
            Event::Finished | Event::Progress => {}
        }
        self.last_event = now;
        true
    }

    fn start(&mut self, name: &str, held_by: Vec<String>, now: Duration) -> bool {
        let test = match (self.roster.find(name), self.rules.plan) {
            // One rank cannot begin a test twice.
            (Some(test), _) if self.rules.has_one_rank() && !self.roster.is_waiting(test) => {
                return false;
            }
            (Some(test), _) => test,
            (None, Plan::Open) => self.add_unplanned(name),
            (None, Plan::Closed) => return self.start_unasked(name, now),
        };
        self.begin(test, now);
        if let Some(execution) = self.roster.execution_mut(test) {
            execution.held_by = held_by;
        }
        self.last_event = now;
        true
    }

    /// The test of this name that is waiting or active.
    pub fn find(&mut self, name: &str) -> Option<TestIndex> {
        self.roster.find(name)
    }

    fn add_unplanned(&mut self, name: &str) -> TestIndex {
        self.roster.add(Planned {
            name: name.to_owned().into(),
            limits: Limits::default(),
        })
    }

    fn announce(&mut self, tests: usize, now: Duration) {
        self.announced = tests;
        let asked = self.roster.len();
        if self.rules.plan == Plan::Closed && tests > asked && !self.is_in_a_test() {
            let tests = count(tests, "test");
            self.disobeyed(
                format!("it announced {tests}, and was asked for {asked}"),
                now,
            );
        }
    }

    fn start_unasked(&mut self, name: &str, now: Duration) -> bool {
        if self.rules.protocol.channel == Channel::Shared && self.is_in_a_test() {
            return false;
        }
        self.disobeyed(format!("`{name}` started though it was not asked for"), now);
        true
    }

    /// The program does not keep to its filter, so it could start a test that is
    /// withheld. It is ended at once, and not started again for these tests.
    fn disobeyed(&mut self, how: String, now: Duration) {
        self.error(format!("{how}, so the process was ended"));
        let why = "its process did not keep to the tests that it was given";
        // Those that wait for a subtest would start the same one again.
        for test in self.roster.active().to_vec().into_iter().rev() {
            if self.roster.is(test, Execution::is_paused) {
                self.conclude_as(test, Attempt::new(Outcome::Missing, why), now);
            }
        }
        self.conclude_waiting(why, now);
        self.stop(how);
    }

    /// Gives every waiting test the outcome `missing`.
    pub(super) fn conclude_waiting(&mut self, why: &str, now: Duration) {
        for test in self.roster.waiting().rev().collect::<Vec<_>>() {
            self.roster.start(test, now);
            self.conclude_as(test, Attempt::new(Outcome::Missing, why), now);
        }
    }

    pub(super) fn conclude_as(&mut self, test: TestIndex, attempt: Attempt, now: Duration) {
        if let Some(execution) = self.roster.execution_mut(test) {
            execution.end(attempt, None, now);
        }
        self.conclude(test, false);
    }

    /// A rank begins the test, which inherits what its set-up did.
    pub(super) fn begin(&mut self, test: TestIndex, now: Duration) {
        if self.roster.is_waiting(test) {
            self.effects.push(Effect::Started(test));
        }
        self.roster.start(test, now);
        let Some(execution) = self.roster.execution_mut(test) else {
            return;
        };
        for refusal in self.interval.refusals.drain(..) {
            execution.refuse(&refusal);
        }
        if self.interval.setting_up.take().is_some() {
            execution.print(&self.interval.set_up_output.take(), self.rules.skip_output);
        }
        execution.fault = execution.fault.or(self.interval.set_up_fault.take());
    }

    fn end_test(&mut self, end: TestEnd, now: Duration) -> bool {
        let mut found = self.roster.find(&end.name);
        let overlaps = self.rules.protocol.concurrency == Concurrency::Overlapping;
        // A log of tests that overlap may show only their ends.
        if found.is_none() && self.rules.plan == Plan::Open && overlaps {
            let test = self.add_unplanned(&end.name);
            self.begin(test, now);
            found = Some(test);
        }
        let Some(test) = found else { return false };
        let Some(execution) = self.roster.execution_mut(test) else {
            return false;
        };
        // The earlier result was the test's own imitation.
        if self.rules.has_one_rank() {
            execution.results.clear();
        }
        let mut attempt = if end.inherited {
            Attempt::inherited()
        } else {
            Attempt::new(end.outcome, end.message)
        };
        if let Some(code) = end.device_error
            && !execution.limits.allows_sticky_error
        {
            charge(std::slice::from_mut(&mut attempt), code);
        }
        execution.end(attempt, end.duration, now);
        execution.further_failures.extend(end.further_failures);
        let all_ranks_ended = self.rules.ranks == Some(execution.results.len());
        if all_ranks_ended && !self.rules.awaits_confirmation() {
            self.conclude(test, false);
        }
        self.last_event = now;
        true
    }
}
