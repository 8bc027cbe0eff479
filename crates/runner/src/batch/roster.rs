//! The tests of one process, and the state that each is in.

use std::borrow::Cow;
use std::collections::HashMap;
use std::time::Duration;

use super::execution::{Execution, Limits};

/// A test's index among all that a process was given, or has announced.
pub type TestIndex = usize;

/// A test that a process is to run.
#[derive(Clone, Debug)]
pub struct Planned<'a> {
    pub name: Cow<'a, str>,
    pub limits: Limits,
}

#[derive(Debug)]
enum TestState {
    Waiting,
    /// It has begun, and its result does not stand yet.
    Active(Box<Execution>),
    /// It has been concluded, or given back.
    Gone,
}

#[derive(Debug, Default)]
pub(super) struct Roster<'a> {
    tests: Vec<(Planned<'a>, TestState)>,
    /// Those that are active, oldest first.
    active: Vec<TestIndex>,
    waiting: usize,
    /// The test that is likely to begin next.
    next: TestIndex,
    /// Made only as far as it is needed, since most tests come in order.
    by_name: HashMap<String, TestIndex>,
    /// How many of `tests` have been added to `by_name`.
    indexed: usize,
}

impl<'a> Roster<'a> {
    pub(super) fn add(&mut self, test: Planned<'a>) -> TestIndex {
        self.tests.push((test, TestState::Waiting));
        self.waiting += 1;
        self.tests.len() - 1
    }

    pub(super) fn len(&self) -> usize {
        self.tests.len()
    }

    pub(super) fn name(&self, test: TestIndex) -> &str {
        &self.tests[test].0.name
    }

    pub(super) fn count_waiting(&self) -> usize {
        self.waiting
    }

    pub(super) fn waiting(&self) -> impl DoubleEndedIterator<Item = TestIndex> {
        (0..self.tests.len()).filter(|test| self.is_waiting(*test))
    }

    pub(super) fn is_waiting(&self, test: TestIndex) -> bool {
        matches!(self.tests[test].1, TestState::Waiting)
    }

    pub(super) fn active(&self) -> &[TestIndex] {
        &self.active
    }

    /// Whether the test is active, and `check` holds for its execution.
    pub(super) fn is(&self, test: TestIndex, check: fn(&Execution) -> bool) -> bool {
        self.execution(test).is_some_and(check)
    }

    /// The tests that some rank is still in, oldest first.
    pub(super) fn running(&self) -> impl DoubleEndedIterator<Item = TestIndex> {
        let is_running = |test: &TestIndex| self.is(*test, Execution::is_running);
        self.active.iter().copied().filter(is_running)
    }

    pub(super) fn execution(&self, test: TestIndex) -> Option<&Execution> {
        match &self.tests[test].1 {
            TestState::Active(execution) => Some(execution),
            TestState::Waiting | TestState::Gone => None,
        }
    }

    pub(super) fn execution_mut(&mut self, test: TestIndex) -> Option<&mut Execution> {
        match &mut self.tests[test].1 {
            TestState::Active(execution) => Some(execution),
            TestState::Waiting | TestState::Gone => None,
        }
    }

    /// The test of this name that is waiting or active.
    pub(super) fn find(&mut self, name: &str) -> Option<TestIndex> {
        let likely = [self.active.last().copied(), Some(self.next)];
        for test in likely.into_iter().flatten() {
            if self.is_present(test) && self.name(test) == name {
                return Some(test);
            }
        }
        for test in self.indexed..self.tests.len() {
            if self.is_present(test) {
                self.by_name.insert(self.name(test).to_owned(), test);
            }
        }
        self.indexed = self.tests.len();
        let found = self.by_name.get(name).copied();
        found.filter(|test| self.is_present(*test))
    }

    /// The next waiting test whose name begins with `prefix`.
    pub(super) fn find_by_prefix(&self, prefix: &str) -> Option<TestIndex> {
        (self.next..self.tests.len())
            .chain(0..self.next)
            .find(|test| self.is_waiting(*test) && self.name(*test).starts_with(prefix))
    }

    fn is_present(&self, test: TestIndex) -> bool {
        let state = self.tests.get(test).map(|(_, state)| state);
        matches!(state, Some(TestState::Waiting | TestState::Active(_)))
    }

    /// A rank begins the test.
    pub(super) fn start(&mut self, test: TestIndex, now: Duration) {
        let (planned, state) = &mut self.tests[test];
        match state {
            TestState::Waiting => {
                *state = TestState::Active(Box::new(Execution::new(planned.limits, now)));
                self.waiting -= 1;
                self.active.push(test);
                self.next = test + 1;
            }
            TestState::Active(execution) => execution.start_another_rank(now),
            TestState::Gone => {}
        }
    }

    pub(super) fn pause(&mut self, name: &str, now: Duration) {
        if let Some(execution) = self.find(name).and_then(|test| self.execution_mut(test)) {
            execution.pause(now);
        }
    }

    /// Lets a paused test go on, as the newest of those that are active.
    pub(super) fn resume(&mut self, name: &str, now: Duration) {
        let Some(test) = self.find(name) else { return };
        if let Some(execution) = self.execution_mut(test) {
            execution.resume(now);
            self.active.retain(|other| *other != test);
            self.active.push(test);
        }
    }

    /// Takes the test off the roster, and gives what was gathered of it.
    pub(super) fn remove(&mut self, test: TestIndex) -> Option<Box<Execution>> {
        match std::mem::replace(&mut self.tests[test].1, TestState::Gone) {
            TestState::Waiting => {
                self.waiting -= 1;
                None
            }
            TestState::Active(execution) => {
                self.active.retain(|other| *other != test);
                Some(execution)
            }
            TestState::Gone => None,
        }
    }
}
