//! What gpu-expect knows without starting a test: the manifest, a device's
//! facts, the names and outcomes of tests, their verdicts, and the report.
//!
//! This is an internal crate of gpu-expect, with no stable interface.

pub mod capture;
pub mod device;
pub mod ending;
pub mod error;
pub mod finding;
pub mod github;
pub mod input;
pub mod manifest;
pub mod markdown;
pub mod names;
pub mod outcome;
pub mod pytest_spelling;
pub mod report;
pub mod text;
pub mod verdict;
