//! The driver functions that the guard stands in front of. Every other call
//! goes straight through.
//!
//! `memory` has those that allocate and free, `context` those that make and
//! destroy contexts and captures, and `work` those that are only looked at for
//! a sticky error.

pub mod context;
pub mod define;
pub mod memory;
pub mod work;
