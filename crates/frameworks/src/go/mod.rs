//! Go: `go test` under `run`, and its JSON under `check`.
//!
//! Both follow the open tests in a `tree`, since a test that fails only
//! through its subtests takes their verdict.

pub mod log;
mod output;
#[cfg(target_os = "linux")]
pub mod run;
mod tree;
