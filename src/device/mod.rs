//! What is known about a machine's GPUs: the facts, built-in profiles of them, and the probe.

#[cfg(target_os = "linux")]
pub(crate) mod driver;
mod facts;
pub(crate) mod faults;
mod machine;
#[cfg(target_os = "linux")]
pub(crate) mod probe;
pub(crate) mod profiles;

pub(crate) use facts::Version;
pub use facts::{Attribute, Device, MemoryModel};
pub(crate) use machine::{Host, Machine, Origin, Os};
