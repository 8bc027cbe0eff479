//! `cargo test ...`: Cargo builds, and we start each test program as it would.

mod command;
mod doc_tests;
mod hidden_runner;
pub mod run;
mod workspace;
