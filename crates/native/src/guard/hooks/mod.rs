//! The driver functions that the guard stands in front of. Every other call
//! goes straight through.
//!
//! `memory` and `arrays` have those that allocate and free, `context` those that
//! make and destroy contexts and captures, and `work` those that are only looked
//! at for a sticky error.

mod arrays;
mod context;
pub mod define;
mod lookup;
mod memory;
mod work;

pub use lookup::{all, named};
