//! A selected test, on its way to a verdict.

use std::rc::Rc;

use crate::batch::Limits;
use crate::manifest::Match;
use crate::names::TestName;
use crate::outcome::{Attempt, Outcome};
use crate::pool::Request;
use crate::report::Measures;

/// What the plan says of a test. It does not change during the run.
pub(super) struct PlannedTest<'a> {
    /// Its program's place in the listing.
    pub program: usize,
    pub name: &'a TestName,
    /// The manifest's patterns that match it.
    pub matches: Vec<Match<'a>>,
    pub limits: Limits,
    /// It may make its process exit with a failure, and still be green. Such
    /// tests share processes only with each other, or they would hide a failed
    /// teardown or a sanitizer's exit status.
    pub excuses_exit: bool,
}

/// Which process a job runs in next.
pub(super) enum Company {
    /// One that it shares with any others of its group.
    Any,
    /// One of its own.
    Alone,
}

pub(super) struct Job<'a> {
    pub test: Rc<PlannedTest<'a>>,
    pub request: Request,
    pub company: Company,
    pub attempts: Vec<Attempt>,
    pub measures: Measures,
}

impl<'a> Job<'a> {
    pub(super) fn name(&self) -> &'a str {
        &self.test.name.name
    }

    pub(super) fn needs_own_process(&self) -> bool {
        !matches!(self.company, Company::Any)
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
