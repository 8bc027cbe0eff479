//! Starts, watches and ends a child and its whole tree. It knows nothing of tests.

mod child;
mod ending;
mod invocation;
mod stream;
mod supervisor;

pub(crate) use child::{Child, Finished, run_to_end, wait_for_any};
pub(crate) use ending::Ending;
pub(crate) use invocation::Invocation;
pub(crate) use stream::Piece;
