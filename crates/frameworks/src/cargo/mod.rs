//! `cargo test ...`: Cargo builds, and we start each test program as it would.

mod command;
pub mod run;
mod workspace;
