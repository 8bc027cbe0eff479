//! The records of a run, and their views: the console, JUnit, and GitHub's annotations and summary.

mod console;
mod explain;
mod file;
mod gates;
pub(crate) mod github;
mod junit;
pub(crate) mod markdown;
#[cfg(feature = "cli")]
pub(crate) mod read;
mod record;
mod recorder;
mod tally;

pub(crate) use console::{Console, Look, Style, print_error};
pub(crate) use file::{forget_earlier, output_folder};
pub(crate) use record::{ErrorRecord, Measures, RunRecord, SuiteRecord, TestRecord};
pub(crate) use recorder::Recorder;
