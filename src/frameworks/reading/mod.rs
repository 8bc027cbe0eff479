//! Reads the result files that other runners wrote, for `check`.
//!
//! `source` opens a file and tells XML from a log. `log` offers each line to
//! the frameworks' readers. Those feed a [`LoggedProcess`], which is the same
//! state machine that follows a live one. All that is found ends in
//! [`Gathered`].

mod format;
mod gathered;
mod log;
mod process;
mod source;

pub(crate) use format::{Format, LineReader, MAX_PIECE_BYTES, Reader, too_long};
pub(crate) use gathered::{Gathered, attempt};
pub(crate) use log::Log;
pub(crate) use process::LoggedProcess;
pub(crate) use source::read;
