//! The state of the runner.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::time::Instant;

use model::error::{Error, Result};
use model::outcome::Attempt;
use model::termination::Termination;

use crate::framework::ProgramId;
use crate::process::Invocation;
use crate::schedule::cards::Cards;
use crate::schedule::context::RunContext;
use crate::schedule::order::Order;
use crate::schedule::process::TestProcess;
use crate::schedule::queue::Queue;
use crate::schedule::results::Results;

/// Whether a program should have a spare process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SpareNeed {
    NotYet,
    /// One of its processes has died, or is expected to.
    Wanted,
    /// A spare could not start, or took memory that a test needed.
    RuledOut,
}

/// A finding of a process that ran several tests.
pub(super) struct Unplaced {
    pub text: String,
    /// Their names. Another test's finding of the same kind does not explain this one.
    pub suspects: Vec<String>,
}

/// The findings of the run that no test is charged with.
#[derive(Default)]
pub(super) struct Findings {
    /// By identity: those that a process makes with no test in it.
    pub of_no_test: BTreeMap<ProgramId, HashSet<String>>,
    /// By identity: those that no suspect has made alone so far.
    pub unplaced: BTreeMap<(ProgramId, String), Vec<Unplaced>>,
    pub cohorts: u32,
    pub log_files: HashSet<PathBuf>,
}

pub(super) struct Runner<'a, 'r> {
    pub context: &'a RunContext<'a>,
    pub results: Results<'a, 'r>,
    pub queue: Queue<'a>,
    pub order: Order<'a>,
    pub processes: Vec<TestProcess<'a>>,
    /// Those that have ended, and whose servers live until the run does.
    pub fixtures: Vec<crate::process::Child>,
    pub cards: Cards,
    pub findings: Findings,
    /// For each program.
    pub spares: Vec<SpareNeed>,
    /// For each program, its processes in a row that gave no result: their ends and output.
    pub false_starts: Vec<Vec<(Option<Termination>, String)>>,
    /// When the first test began that the disk does not know of.
    pub unsynced: Option<Instant>,
    /// Cards came free, or jobs came back.
    pub should_schedule: bool,
}

impl<'a> Runner<'a, '_> {
    pub(super) fn programs_at_work(&self) -> Vec<ProgramId> {
        let at_work = self.processes.iter().filter(|process| process.is_at_work());
        at_work.map(|process| process.program).collect()
    }

    /// Gives each job of a group this attempt, in place of running it.
    pub(super) fn give_up_group(&mut self, group: usize, attempt: &Attempt) -> Result<()> {
        for mut job in self.queue.take_all(group) {
            job.attempts.push(attempt.clone());
            self.order.finish(&job);
            self.results.record(job)?;
        }
        self.should_schedule = true;
        Ok(())
    }

    /// The error for a process that could not run tests at all.
    pub(super) fn broken(
        &self,
        program: ProgramId,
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
