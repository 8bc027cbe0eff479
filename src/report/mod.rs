//! The records of a run, and their views: the console, JUnit, and GitHub's annotations and summary.

mod closing;
mod console;
#[cfg(target_os = "linux")]
mod earlier;
mod events;
mod explain;
mod file;
mod gates;
pub(crate) mod github;
mod junit;
mod line;
pub(crate) mod markdown;
mod naming;
#[cfg(feature = "cli")]
pub(crate) mod read;
mod record;
mod recorder;
mod tally;

pub(crate) use console::{Console, Look, Style, print_error};
#[cfg(target_os = "linux")]
pub(crate) use earlier::{EarlierRun, read_earlier};
pub(crate) use file::forget_earlier;
pub(crate) use naming::output_folder;
pub(crate) use record::{ErrorRecord, Measures, RunRecord, SuiteRecord, TestRecord};
pub(crate) use recorder::Recorder;
