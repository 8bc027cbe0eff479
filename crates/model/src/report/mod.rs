//! The report: what a run leaves for the review commands.

mod earlier;
pub mod line;
pub mod read;
mod record;
mod shard;

pub use earlier::{EarlierRun, read_earlier};
pub use record::{ErrorRecord, Measures, Record, RunRecord, SuiteRecord, TestRecord, VERSION};
pub use shard::Shard;
