//! What gpu-expect knows without starting a test: the manifest, a device's
//! facts, the names and outcomes of tests, their verdicts, and the report.
//!
//! This is an internal crate of gpu-expect, with no stable interface.

pub mod capture;
pub mod checker;
pub mod device;
pub mod error;
pub mod finding;
pub mod git;
pub mod github;
mod index;
pub mod input;
pub mod log;
pub mod manifest;
pub mod markdown;
pub mod names;
pub mod outcome;
pub mod pytest_spelling;
pub mod report;
pub mod termination;
pub mod text;
pub mod verdict;
