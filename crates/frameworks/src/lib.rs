//! All that we know of each test framework, for both `run` and `check`.
//!
//! Each framework has a module, and a row in `kinds` if `run` can start it, and
//! in [`formats`] if `check` can read it. What they share is in `running` and
//! [`reading`]. Both turn output into the events that a batch follows.
//!
//! This is an internal crate of gpu-expect, with no stable interface.

#[cfg(target_os = "linux")]
mod cargo;
#[cfg(target_os = "linux")]
mod catch2;
mod ctest;
#[cfg(target_os = "linux")]
mod doctest;
#[cfg(target_os = "linux")]
mod executable;
pub mod formats;
mod go;
mod gtest;
mod junit;
#[cfg(target_os = "linux")]
pub mod kinds;
mod launchers;
mod libtest;
#[cfg(target_os = "linux")]
pub mod prefix;
pub mod projects;
#[cfg(target_os = "linux")]
mod pytest;
pub mod reading;
#[cfg(target_os = "linux")]
pub mod running;
#[cfg(target_os = "linux")]
mod xml_reporter;
