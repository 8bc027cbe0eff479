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

mod describe;
mod facts;
mod file;
mod machine;
pub mod profiles;

pub use facts::{Attribute, Device, MemoryModel, Required, Version};
pub use machine::{Host, Machine, Origin, Os};
