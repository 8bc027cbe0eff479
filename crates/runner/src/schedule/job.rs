//! A selected test, on its way to a verdict.

use std::rc::Rc;

use model::manifest::Match;
use model::names::TestName;
use model::outcome::{Attempt, Outcome};
use model::report::Measures;

use super::bisect::Bisect;
use super::subtests::Subtests;
use crate::batch::{Conclusion, Limits};
use crate::framework::ProgramId;
use crate::pool::Request;

/// What the plan says of a test. It does not change during the run.
pub(super) struct PlannedTest<'a> {
    pub program: ProgramId,
    pub name: &'a TestName,
    /// The manifest's patterns that match it.
    pub matches: Vec<Match<'a>>,
    pub limits: Limits,
    /// How long it is likely to take, compared with the others. At least 1.
    pub weight: u64,
    /// See [`crate::framework::Test::group`].
    pub group: Option<u32>,
    /// It may make its process exit with a failure, and still be green. Such
    /// tests share processes only with each other, or they would hide a failed
    /// teardown or a sanitizer's exit status.
    pub excuses_exit: bool,
    /// It is expected to crash, hang or leave a sticky error.
    pub may_end_its_process: bool,
}

/// Which process a job runs in next.
pub(super) enum Isolation<'a> {
    /// One that it shares with any others of its group.
    Shared,
    /// One of its own.
    Alone,
    /// One of its own, after these tests, whose results do not count.
    After(Vec<Rc<PlannedTest<'a>>>),
}

/// The search for the earlier tests that make a job fail.
pub(super) struct Investigation<'a> {
    pub bisect: Bisect,
    /// The tests that ran before it when it failed.
    pub predecessors: Vec<Rc<PlannedTest<'a>>>,
    /// What became of it alone.
    pub alone: Option<Conclusion>,
    /// Where it runs once the search is over.
    pub usual_isolation: Isolation<'a>,
}

impl<'a> Investigation<'a> {
    pub(super) fn tests_at(&self, indexes: &[usize]) -> Vec<Rc<PlannedTest<'a>>> {
        indexes
            .iter()
            .map(|index| Rc::clone(&self.predecessors[*index]))
            .collect()
    }
}

pub(super) struct Job<'a> {
    pub test: Rc<PlannedTest<'a>>,
    pub request: Request,
    pub isolation: Isolation<'a>,
    /// It shares a process only with those of the same number. See `runner::findings`.
    pub cohort: u32,
    pub attempts: Vec<Attempt>,
    pub measures: Measures,
    pub subtests: Subtests,
    pub investigation: Option<Box<Investigation<'a>>>,
    pub was_investigated: bool,
    /// The tests that must run before it for its failure to show.
    pub fails_after: Vec<&'a str>,
}

impl<'a> Job<'a> {
    pub(super) fn name(&self) -> &'a str {
        &self.test.name.name
    }

    /// The tests that run before it in its process, only to set the scene.
    pub(super) fn prelude(&self) -> &[Rc<PlannedTest<'a>>] {
        match &self.isolation {
            Isolation::After(tests) => tests,
            Isolation::Shared | Isolation::Alone => &[],
        }
    }

    pub(super) fn needs_own_process(&self) -> bool {
        !matches!(self.isolation, Isolation::Shared)
    }

    /// Whether tests that need this one's work, as that of a fixture, can run.
    pub(super) fn has_done_its_work(&self) -> bool {
        let last = self.attempts.iter().rfind(|attempt| !attempt.set_aside);
        last.is_some_and(|attempt| {
            matches!(
                attempt.outcome,
                Outcome::Pass | Outcome::Skip | Outcome::Guarded
            )
        })
    }
}
