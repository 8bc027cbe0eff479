//! Takes a run's results as they come, and writes the report, JUnit and the console's lines.

mod closing;
mod events;
mod explain;
mod failures;
mod file;
mod gates;
mod junit;
mod naming;
mod recorder;
mod tally;

pub use file::{ReportFile, check_outputs};
pub use naming::output_folder;
pub use recorder::Recorder;
