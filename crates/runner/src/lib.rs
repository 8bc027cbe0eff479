//! Runs the tests of any framework, and records their verdicts.
//!
//! `batch`, `console` and `recording` also serve `check`, on every system. The
//! rest starts processes, and is for Linux.
//!
//! This is an internal crate of gpu-expect, with no stable interface.

pub mod batch;
#[cfg(target_os = "linux")]
mod checker;
pub mod console;
#[cfg(target_os = "linux")]
pub mod environment;
#[cfg(target_os = "linux")]
pub mod framework;
#[cfg(target_os = "linux")]
pub mod harness;
pub mod options;
#[cfg(target_os = "linux")]
pub mod pool;
#[cfg(target_os = "linux")]
pub mod process;
pub mod recording;
pub mod rust_panic;
#[cfg(target_os = "linux")]
pub mod schedule;
