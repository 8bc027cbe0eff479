//! x
#![allow(dead_code, unused_imports)]
mod device;
mod error;
mod manifest;
mod native;
mod text;
mod verdict;
pub use device::{Attribute, Device, MemoryModel};
