//! Starts, watches and ends a child and its whole tree. It knows nothing of tests.
//!
//! An [`Invocation`] is a command as data. `Child` starts one under a
//! `supervisor` process, and `stream` splits its output into [`Piece`]s, after
//! which come the counts that are left in its `tally`, and its [`Ending`].
//! Those three types are plain data on every
//! platform. The parts that start processes are for Linux.

#[cfg(target_os = "linux")]
mod child;
mod ending;
#[cfg(target_os = "linux")]
mod finished;
#[cfg(target_os = "linux")]
mod foreground;
mod invocation;
mod piece;
#[cfg(target_os = "linux")]
mod stream;
#[cfg(target_os = "linux")]
mod supervisor;
#[cfg(target_os = "linux")]
mod tally;

#[cfg(target_os = "linux")]
pub(crate) use child::{Child, path_to, wait_for_any};
pub(crate) use ending::Ending;
#[cfg(target_os = "linux")]
pub(crate) use finished::{Finished, run_to_end};
#[cfg(target_os = "linux")]
pub(crate) use foreground::{exit_like, replace_this_process, run_in_foreground};
pub(crate) use invocation::Invocation;
pub(crate) use piece::Piece;
