//! A test program, before and after its tests are listed.

use std::cell::Cell;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use model::names::{SuiteId, TestName};
use model::outcome::Attempt;

use super::adapter::{Adapter, Feed};
use super::kept::KeptProcess;
use crate::process::Invocation;

model::typed_index! {
    /// An index of `Listing::programs`.
    pub struct ProgramId;
}

/// A test program with its own arguments, folder and environment.
#[derive(Clone, Debug)]
pub struct Program {
    /// Several programs may make up one suite.
    pub suite: SuiteId,
    /// Without the arguments that we add.
    pub invocation: Invocation,
    /// The command that runs one test again, before the adapter's arguments.
    pub rerun: Vec<String>,
}

/// A program whose tests are known.
pub struct ListedProgram {
    pub program: Program,
    pub adapter: Rc<dyn Adapter>,
    /// All of them, selected or not.
    pub tests: Vec<Test>,
    /// The user's selection kept some tests from being listed at all, so the
    /// size of the suite is unknown.
    pub is_partly_listed: bool,
    pub schedule: Schedule,
    /// The process that listed them, if it waits to run some.
    pub kept: Cell<Option<KeptProcess>>,
    /// Where `Program::rerun` is a tool's command that does not take the
    /// adapter's arguments: the tool's own, to select these tests.
    pub tool_selection: Option<Selection>,
    /// No argument of its own selects one test, so the command that reruns one has `--only`.
    pub is_selected_by_us: bool,
    /// Where the program would write its JUnit.
    pub junit: Option<PathBuf>,
}

type Selection = Box<dyn Fn(&[&str]) -> Vec<String>>;

impl ListedProgram {
    pub fn new(program: Program, adapter: Box<dyn Adapter>, tests: Vec<Test>) -> Self {
        Self {
            program,
            adapter: adapter.into(),
            tests,
            is_partly_listed: false,
            schedule: Schedule::default(),
            kept: Cell::new(None),
            tool_selection: None,
            is_selected_by_us: false,
            junit: None,
        }
    }

    pub fn suite(&self) -> &SuiteId {
        &self.program.suite
    }

    pub fn feed(&self) -> Feed {
        self.adapter
            .feed(!self.program.invocation.launcher.is_empty())
    }

    /// The command that runs these tests again, in one process.
    pub fn rerun(&self, tests: &[&str]) -> Vec<String> {
        let selection = match &self.tool_selection {
            Some(select) => select(tests),
            None => self.adapter.rerun_arguments(tests),
        };
        let mut words = [self.program.rerun.clone(), selection].concat();
        if self.is_selected_by_us {
            // After `gpu-expect run`.
            words.splice(2..2, tests.iter().map(|test| format!("--only={test}")));
        }
        words
    }

    pub fn selected(&self) -> impl Iterator<Item = &Test> {
        self.tests.iter().filter(|test| test.selected)
    }
}

/// A test, as its program lists it.
#[derive(Clone, Debug)]
pub struct Test {
    pub name: TestName,
    /// Why it is ignored, which may be empty.
    pub ignored: Option<String>,
    pub selected: bool,
    /// The suite's own limit. `[[needs]]` and `--timeout` come before it.
    pub time_limit: Option<Duration>,
    /// What is known of it without starting it, as for a module that cannot be
    /// imported.
    pub result: Option<Box<Attempt>>,
    /// Tests with the same number run in one process.
    pub group: Option<u32>,
    /// It would slow down any other test of its process.
    pub runs_alone: bool,
    /// An entry expects a subtest of it to fail, which would explain its process's exit status.
    pub has_failing_subtest: bool,
}

impl Test {
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: TestName::new(name),
            ignored: None,
            selected: true,
            time_limit: None,
            result: None,
            group: None,
            runs_alone: false,
            has_failing_subtest: false,
        }
    }

    /// See [`TestName::held_by`].
    pub fn held_by(mut self, holders: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.name
            .held_by
            .extend(holders.into_iter().map(Into::into));
        self
    }
}

/// What a program is to the others. One that they need is part of every shard.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    Test,
    /// A test like any other, on whose work some depend.
    Prerequisite,
    /// It prepares or cleans up for others, so it runs only once.
    Fixture,
}

/// What a tool's project says about when a program may run.
#[derive(Clone, Debug, Default)]
pub struct Schedule {
    /// It starts once these have ended, however they did.
    pub after: Vec<ProgramId>,
    /// It starts once these have ended, and only if none of their tests failed.
    pub requires: Vec<ProgramId>,
    /// Programs that share one of these never run at once.
    pub locks: Vec<String>,
    /// Nothing else runs beside it.
    pub serial: bool,
    /// How many of the run's threads each of its processes takes, if not one.
    pub threads: Option<usize>,
    /// The cards that it asks for, where `[[needs]]` does not say.
    pub gpus: Option<u32>,
    /// The slots that it asks for, where `[[needs]]` does not say.
    pub slots: Option<u32>,
    /// How many such slots make a whole card, if that is not as in the pool.
    pub card_slots: Option<u32>,
    /// It is not started unless these exist when its turn comes.
    pub required_files: Vec<PathBuf>,
    /// If its processes end before any test begins, its tests have failed and
    /// the other programs still run. Otherwise the environment is to blame.
    pub may_fail_to_start: bool,
    pub role: Role,
    /// It starts MPI ranks by itself, and we do not know how many.
    pub has_own_ranks: bool,
    /// The tool would give each test a process of its own. So a test that fails
    /// only in the company of others has not failed.
    pub isolates_tests: bool,
}
