//! The guard and the simulator, and what the runner shares with them.
//!
//! `guard/`, `sim/` and `cudart/` are shared libraries that child processes load.
//! They use only `std`, and `build.rs` compiles them apart and embeds them here.
//!
//! This is an internal crate of gpu-expect, with no stable interface.

pub mod codes;
pub mod faults;
pub mod frame;
#[path = "guard/config.rs"]
pub mod guard;
#[cfg(target_os = "linux")]
pub mod install;
#[cfg(target_os = "linux")]
pub mod link;
#[path = "sim/config.rs"]
pub mod sim;
#[cfg(target_os = "linux")]
pub mod tally;
pub mod tripwire;

// The guard is no part of this crate, but its unit tests run here.
#[cfg(test)]
#[path = "guard/cgroup.rs"]
mod cgroup;
