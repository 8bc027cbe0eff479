//! What the runner needs to know of a suite, whatever its kind.

use std::borrow::Cow;
use std::path::Path;

use crate::environment::Environment;
use crate::outcome::{Attempt, Outcome};
use crate::pool::CardSet;
use crate::process::{Ending, Invocation, Piece};
use crate::results::without_hash;

pub(crate) struct Suite {
    pub name: String,
    /// Its program, launcher, working directory and environment, without our arguments.
    pub invocation: Invocation,
    pub adapter: Box<dyn Adapter>,
    /// All of them, selected or not.
    pub tests: Vec<Test>,
    /// The command that runs one test again, before the adapter's arguments.
    pub rerun: Vec<String>,
}

impl Suite {
    /// Its program's file name, without the hash that Cargo appends.
    pub(crate) fn name_of(program: &Path) -> String {
        without_hash(&program.file_name().unwrap_or_default().to_string_lossy()).to_owned()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Test {
    pub name: String,
    /// Why it is ignored, which may be empty.
    pub ignored: Option<String>,
    pub selected: bool,
}

impl Test {
    pub(crate) fn listed(name: String, ignored: Option<String>) -> Self {
        Self {
            name,
            ignored,
            selected: true,
        }
    }
}

/// How a process is given its tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Feed {
    /// Batch after batch, on standard input.
    Input,
    /// One batch, in at most this many bytes of arguments.
    Arguments(usize),
    /// The process is the test.
    Itself,
}

impl Feed {
    /// Linux takes 128 KiB in one argument, and a launcher may join them all for a shell.
    pub(crate) const ONE_ARGUMENT: Self = Self::Arguments(100_000);
}

pub(crate) enum Event<'a> {
    /// Shared fixtures are being set up for the tests whose names begin so.
    Preparing(Cow<'a, str>),
    Start(Cow<'a, str>),
    /// The outcome, with its message if the event has one.
    End(Cow<'a, str>, Outcome, String),
    /// A failure that belongs to no test.
    Trouble(String),
    /// It has run all that it was given.
    Finished,
    /// It can run no more tests, and is about to exit.
    Spent,
    /// A line of the framework's that tells nothing.
    Noise,
}

/// Everything that differs between kinds of suite.
pub(crate) trait Adapter {
    fn feed(&self, launched: bool) -> Feed;

    /// Makes the invocation run exactly `tests`, which is never empty.
    fn select(
        &self,
        invocation: &mut Invocation,
        tests: &[&str],
        environment: &Environment,
        cards: CardSet,
    );

    /// The event in this piece of output, and the text before it.
    fn event<'a>(&self, _piece: &Piece<'a>) -> Option<(&'a str, Event<'a>)> {
        None
    }

    /// The failure's own text within a test's output.
    fn failure(&self, _test: &str, _output: &str) -> Option<String> {
        None
    }

    /// The attempt, where the way that the process ended is the test's result.
    fn result_of(&self, _ending: Ending, _output: &str) -> Option<Attempt> {
        None
    }

    /// How the process ends when one of its tests has failed.
    fn failing_exit(&self) -> Option<Ending> {
        None
    }

    /// Whether it is our own worker, whose results cannot be imitated, and which charges each
    /// sticky error to its cause.
    fn is_worker(&self) -> bool {
        false
    }

    /// Makes the invocation only list the tests, if it can.
    fn list_only(&self, _invocation: &mut Invocation) {}

    /// What follows `Suite::rerun` to select this test.
    fn rerun_arguments(&self, test: &str) -> Vec<String>;
}
