//! libtest, Rust's own test harness: its arguments, its JSON and its logs.

pub(crate) mod doc_tests;
mod json;
pub mod log;
#[cfg(target_os = "linux")]
pub mod run;
mod table;
mod text;
