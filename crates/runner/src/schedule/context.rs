//! What holds for the whole run, once the machine is probed and the tests are listed.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::time::{Duration, Instant, SystemTime};

use model::checker::Checker;
use model::error::Result;
use model::finding::Finding;
use model::manifest::{Expectation, Needs, Resolvers};
use model::names::{SuiteId, TestName};

use super::config::RunConfig;
use super::job::{Job, PlannedTest};
use crate::batch::Limits;
use crate::checker::{Checking, has_sanitizer};
use crate::environment::Environment;
use crate::framework::{Feed, ListedProgram, Lister, ProgramId};

pub(super) struct RunContext<'a> {
    pub config: &'a RunConfig<'a>,
    pub environment: &'a Environment,
    pub programs: &'a [ListedProgram],
    pub resolvers: &'a Resolvers<'a>,
    /// The same, under each checker that a test has of its own.
    under_checkers: BTreeMap<Checker, Resolvers<'a>>,
    /// For each program.
    pub checking: Vec<Checking>,
    /// For each program: whether its processes may make findings. It costs a read of the program.
    checked: Vec<OnceCell<bool>>,
    /// A passing test that prints one of these has really skipped.
    pub skip_output: Vec<&'a str>,
    pub clock: Clock,
    /// The subtests that have been recorded, each with its program.
    pub subtests: RefCell<Vec<(ProgramId, TestName)>>,
}

impl<'a> RunContext<'a> {
    pub(super) fn new(
        config: &'a RunConfig<'a>,
        lister: &Lister<'a>,
        programs: &'a [ListedProgram],
    ) -> Result<Self> {
        let of_program = |listed: &ListedProgram| {
            Checking::of(&listed.program.invocation, listed.feed() == Feed::Itself)
        };
        let checking = programs
            .iter()
            .map(of_program)
            .collect::<Result<Vec<_>>>()?;
        let (machine, labels) = (&lister.environment.machine, &config.options.judging.labels);
        let mut under_checkers = BTreeMap::new();
        for Checking { checker, .. } in &checking {
            if ![Checker::None, config.checker()].contains(checker)
                && !under_checkers.contains_key(checker)
            {
                under_checkers.insert(*checker, config.manifest.under(*checker, machine, labels)?);
            }
        }
        Ok(Self {
            under_checkers,
            checked: vec![OnceCell::new(); checking.len()],
            checking,
            config,
            environment: lister.environment,
            programs,
            resolvers: lister.resolvers,
            skip_output: config.manifest.skip_output(),
            clock: Clock::start(),
            subtests: RefCell::default(),
        })
    }

    pub(super) fn resolvers_of(&self, program: ProgramId) -> &Resolvers<'a> {
        self.under_checkers
            .get(&self.checking[program].checker)
            .unwrap_or(self.resolvers)
    }

    /// The program's checker, unless that is the whole run's.
    pub(super) fn own_checker(&self, program: ProgramId) -> Checker {
        Some(self.checking[program].checker)
            .filter(|checker| *checker != self.config.checker())
            .unwrap_or_default()
    }

    pub(super) fn is_checked(&self, program: ProgramId) -> bool {
        let listed = &self.programs[program];
        // A process of one test has no results that could wait.
        *self.checked[program].get_or_init(|| {
            self.checking[program].checker != Checker::None
                || listed.feed() == Feed::Itself
                || has_sanitizer(&listed.program.invocation)
        })
    }

    /// Every listed test, selected or not.
    pub(super) fn all_tests(&self) -> impl Iterator<Item = (&'a SuiteId, &'a TestName)> + Clone {
        let programs = self.programs.iter();
        programs.flat_map(|listed| listed.tests.iter().map(|test| (listed.suite(), &test.name)))
    }

    pub(super) fn program_of(&self, test: &PlannedTest) -> &'a ListedProgram {
        &self.programs[test.program]
    }

    /// Whether a pass with these needs means nothing without the guard.
    pub(super) fn needs_guard(&self, listed: &ListedProgram, needs: &Needs) -> bool {
        let is_counted =
            needs.max_allocs.is_some() || needs.max_leak.is_some() || self.config.trial.is_some();
        listed.adapter.can_load_driver() && self.environment.needs_guard(is_counted)
    }

    /// A subtest has its own `[[needs]]`, or else its top-level test's limits.
    /// `None` if it is withheld.
    pub(super) fn limits_of_subtest(&self, top: &PlannedTest, name: &str) -> Option<Limits> {
        let listed = self.program_of(top);
        if self.config.trial.is_none() && self.resolvers.withhold(listed.suite(), name) {
            return None;
        }
        // A conflict among its needs is reported with its result.
        let Ok(needs) = self.resolvers.needs_of(listed.suite(), name) else {
            return Some(top.limits);
        };
        Some(Limits {
            time: needs.timeout.unwrap_or(top.limits.time),
            allocations: needs.max_allocs.or(top.limits.allocations),
            leaked_bytes: needs.max_leak.or(top.limits.leaked_bytes),
            allows_sticky_error: needs.allow_sticky_error || top.limits.allows_sticky_error,
            needs_guard: self.needs_guard(listed, &needs) || top.limits.needs_guard,
            ..top.limits
        })
    }

    /// One that is being tried is expected to pass.
    pub(super) fn expectation_of_subtest(
        &self,
        job: &Job,
        name: &TestName,
    ) -> Result<Expectation<'a>, Finding> {
        let suite = self.program_of(&job.test).suite();
        let mut matches = self.config.manifest.matching_in(suite, name);
        matches.retain(|_| !self.resolvers.is_tried(suite, name));
        self.resolvers[job.measures.card()].decide(&matches, suite, name)
    }

    /// What is expected of the job, on the card that it ran on.
    pub(super) fn expectation(&self, job: &Job<'a>) -> Expectation<'a> {
        let (test, resolver) = (
            &job.test,
            &self.resolvers_of(job.test.program)[job.measures.card()],
        );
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
