//! Go: `go test` under `run`, and its JSON under `check`.
//!
//! Both feed one `decoder`. It follows the open tests in a `tree`, since a test
//! that fails only through its subtests takes their verdict.

mod decoder;
pub mod log;
mod output;
#[cfg(target_os = "linux")]
pub mod run;
pub(crate) mod tree;
