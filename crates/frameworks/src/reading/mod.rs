//! Reads the result files that other runners wrote, for `check`.
//!
//! `source` opens a file and tells XML from a log. `xml` gives the elements to
//! the reader that knows the root. `log` offers each line, once `pasted` has
//! restored it, to the frameworks' readers. Those feed a `LoggedProcess`,
//! which is the same state machine that follows a live one. All that is found
//! ends in [`Gathered`].

mod format;
mod gathered;
mod limits;
mod log;
mod pasted;
mod process;
mod source;
mod xml;

pub use format::Format;
pub(crate) use format::LineReader;
pub(crate) use gathered::attempt;
pub use gathered::{AttemptId, Gathered, SuiteKey, SuiteResults};
pub(crate) use log::Log;
pub(crate) use process::LoggedProcess;
pub use source::read;
pub(crate) use xml::{Document, Element, XmlReader};
