//! The two shared libraries that child processes load, and the files that the crate shares with
//! them. `build.rs` compiles `sim/` and `guard/` apart; they may use only `std`.

pub(crate) mod codes;
#[cfg(target_os = "linux")]
pub(crate) mod frame;
#[expect(dead_code, reason = "the guard uses the other half")]
#[path = "guard/config.rs"]
pub(crate) mod guard;
#[cfg(target_os = "linux")]
pub(crate) mod install;
#[cfg(target_os = "linux")]
#[expect(dead_code, reason = "the guard uses the other half")]
pub(crate) mod link;
#[cfg(target_os = "linux")]
#[expect(dead_code, reason = "the simulator uses the other half")]
#[path = "sim/config.rs"]
pub(crate) mod sim;
#[cfg(target_os = "linux")]
#[expect(dead_code, reason = "the guard uses the other half")]
pub(crate) mod tally;

// The guard is no part of this crate, but its unit tests run here.
#[cfg(test)]
#[path = "guard/cgroup.rs"]
mod cgroup;
