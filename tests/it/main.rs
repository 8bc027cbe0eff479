//! Tests of the real binaries: the command, the built-in suite, and a mock harness.
//!
//! Those marked `ignore` need more than Rust and a C compiler. `.ci/run` runs them too.
#![cfg(all(target_os = "linux", feature = "cli"))]

mod audit;
mod builtin;
mod check;
mod environment;
mod guard;
mod harness;
mod manifest;
mod released;
mod review;
mod run;
mod sharing;
mod snapshots;
mod support;
mod text;
mod tools;
mod update;
