//! What holds for the whole run, once the machine is probed and the tests are listed.

use std::time::{Duration, Instant, SystemTime};

use super::config::RunConfig;
use super::job::{Job, PlannedTest};
use crate::environment::Environment;

use crate::frameworks::running::{ListedProgram, Lister};
use crate::manifest::{Expectation, Resolver};
use crate::names::{SuiteId, TestName};

pub(super) struct RunContext<'a> {
    pub config: &'a RunConfig<'a>,
    pub environment: &'a Environment,
    pub programs: &'a [ListedProgram],
    /// One for each card.
    pub resolvers: &'a [Resolver<'a>],
    /// A passing test that prints one of these has really skipped.
    pub skip_output: Vec<&'a str>,
    pub clock: Clock,
}

impl<'a> RunContext<'a> {
    pub(super) fn new(
        config: &'a RunConfig<'a>,
        lister: &Lister<'a>,
        programs: &'a [ListedProgram],
    ) -> Self {
        Self {
            config,
            environment: lister.environment,
            programs,
            resolvers: lister.resolvers,
            skip_output: config.manifest.skip_output(),
            clock: Clock::start(),
        }
    }

    /// Every listed test, selected or not.
    pub(super) fn all_tests(&self) -> impl Iterator<Item = (&'a SuiteId, &'a TestName)> + Clone {
        let programs = self.programs.iter();
        programs.flat_map(|listed| listed.tests.iter().map(|test| (listed.suite(), &test.name)))
    }

    pub(super) fn program_of(&self, test: &PlannedTest) -> &'a ListedProgram {
        &self.programs[test.program]
    }

    /// What is expected of the job, on the card that it ran on.
    pub(super) fn expectation(&self, job: &Job<'a>) -> Expectation<'a> {
        let (test, resolver) = (&job.test, &self.resolvers[job.measures.card()]);
        let decided = resolver.decide(&test.matches, self.program_of(test).suite(), test.name);
        decided.expect("planning found no conflict")
    }
}

/// Gives batches their times, which count from the start of the run.
#[derive(Clone, Copy)]
pub(super) struct Clock {
    start: Instant,
    start_since_1970: Duration,
}

impl Clock {
    fn start() -> Self {
        Self {
            start: Instant::now(),
            start_since_1970: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
        }
    }

    pub(super) fn now(self) -> Duration {
        self.start.elapsed()
    }

    pub(super) fn instant(self, time: Duration) -> Instant {
        self.start + time
    }

    pub(super) fn since_1970(self, time: Duration) -> Duration {
        self.start_since_1970 + time
    }
}
