//! What is known about a machine's GPUs.
//!
//! A [`Machine`] is a host with its [`Device`]s. It comes from the probe, from a
//! built-in profile, or from a device file.
//!
//! | file | job |
//! |---|---|
//! | `facts`, `machine` | the types |
//! | `profiles`, `file` | built-in machines, and stored ones |
//! | `describe` | a machine in words |
//! | `probe`, `driver` | asking the driver, in a child process |
//! | `faults` | the driver's errors in words |

mod describe;
#[cfg(target_os = "linux")]
pub(crate) mod driver;
mod facts;
pub(crate) mod faults;
mod file;
mod machine;
#[cfg(target_os = "linux")]
pub(crate) mod probe;
pub(crate) mod profiles;

pub(crate) use facts::Version;
pub use facts::{Attribute, Device, MemoryModel};
pub(crate) use machine::{Host, Machine, Origin, Os};
