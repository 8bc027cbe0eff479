//! How the runner starts some of a program's tests, and understands the answer.

use crate::batch::{Decoder, Protocol};
use crate::environment::Environment;
use crate::pool::CardSet;
use crate::process::Invocation;

/// How a process is given its tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feed {
    /// On standard input, in batches, between which other runs may have the
    /// cards. The process stays for more until its input is closed.
    Input,
    /// One batch, in at most this many bytes of arguments.
    Arguments(usize),
    /// As `Arguments`, but they may name the other tests instead, to leave those
    /// out. `all` is what it would cost to name every listed test.
    ArgumentsOrExclusions { room: usize, all: usize },
    /// The process is the test.
    Itself,
}

impl Feed {
    /// Linux takes 128 KiB in one argument, and a launcher may join them all
    /// for a shell.
    pub const ONE_ARGUMENT_BYTES: usize = 100_000;
    pub const ONE_ARGUMENT: Self = Self::Arguments(Self::ONE_ARGUMENT_BYTES);

    /// What an argument costs: its bytes, a zero and a pointer.
    pub fn cost_of(argument: &str) -> usize {
        argument.len() + 9
    }
}

/// Where a process is about to run.
#[derive(Clone, Copy)]
pub struct Placement<'a> {
    pub environment: &'a Environment,
    /// The cards that are leased for it.
    pub cards: CardSet,
    /// The process is for one test, and is to share nothing with others.
    pub is_alone: bool,
}

/// Everything that differs between frameworks, for one listed program.
pub trait Adapter {
    fn protocol(&self) -> Protocol;

    /// `launched` says that a launcher starts the program.
    fn feed(&self, launched: bool) -> Feed;

    /// Makes the invocation run exactly `tests`. They are none only under
    /// [`Feed::Input`], for a process that is started ahead of need.
    fn select(&self, invocation: &mut Invocation, tests: &[&str], placement: Placement);

    /// Makes the invocation run `test` for a person at the terminal. Nothing is
    /// fed to it or decoded, so an adapter with [`Feed::Input`] must say how, and
    /// one whose output is for machines should.
    fn select_for_debugger(&self, invocation: &mut Invocation, test: &str, placement: Placement) {
        self.select(invocation, &[test], placement);
    }

    /// After `select`: leaves out these subtests, which have had their results.
    fn skip_subtests(&self, _invocation: &mut Invocation, _subtests: &[&str]) {}

    /// False if the program cannot reach a GPU, and so needs no guard.
    fn can_load_driver(&self) -> bool {
        true
    }

    /// Under [`Feed::Input`], the bytes that ask for these tests. `is_last` says
    /// that no other test waits for this process, though a retry may yet come.
    fn request(&self, _tests: &[&str], _is_last: bool) -> Vec<u8> {
        Vec::new()
    }

    /// Whether its tests share fixtures that last from one to the next. Under
    /// [`Feed::Input`] it then gets long batches: it must know what comes next,
    /// and does not leave the card free between them.
    fn keeps_fixtures(&self) -> bool {
        false
    }

    /// Follows one process, whose first batch is `tests`.
    fn decoder(&self, tests: &[&str]) -> Box<dyn Decoder + '_>;

    /// Text that the program writes when a test has ended. On seeing one, the
    /// guard asks the driver whether the context is sound.
    fn end_markers(&self) -> &[&str] {
        &[]
    }

    /// Whether tests may count on running one at a time, as through a lock
    /// inside their process. Then only the manifest can raise `slots`.
    fn may_assume_one_process(&self) -> bool {
        true
    }

    /// Makes the invocation only list the tests, if it can.
    fn list_only(&self, _invocation: &mut Invocation) {}

    /// What follows `Program::rerun` to select these tests, in one process.
    fn rerun_arguments(&self, _tests: &[&str]) -> Vec<String> {
        Vec::new()
    }
}
