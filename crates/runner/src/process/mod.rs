//! Starts, watches and ends a child and its whole tree. It knows nothing of tests.
//!
//! An [`Invocation`] is a command as data. [`Child`] has the `spawner` start one under a
//! `supervisor` process, and `stream` splits its output into [`Piece`]s, after
//! which come the counts that are left in its `tally`.

mod child;
mod descriptors;
mod finished;
mod foreground;
pub mod interrupt;
mod invocation;
mod spawner;
mod stream;
mod supervisor;
mod tally;
mod watchdog;

pub use child::{Child, path_to, wait_for_any};
pub use finished::Finished;
pub(crate) use finished::{Then, follow, run_to_end, run_watching};
pub use foreground::{exit_like, replace_this_process, run_in_foreground};
pub use invocation::Invocation;
pub(crate) use spawner::start_spawner;
pub use stream::Piece;
