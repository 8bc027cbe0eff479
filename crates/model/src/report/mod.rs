//! The report: what a run leaves for the review commands.
//!
//! Each line is one of the types in `record`, written and read through serde.

mod job;
pub mod read;
mod record;
mod shard;

pub use job::{Job, Work};
pub use record::{
    EndRecord, ErrorRecord, Measures, Record, RunRecord, StartRecord, SuiteRecord, TestRecord,
};
pub use shard::Shard;
