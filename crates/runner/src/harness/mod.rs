//! Our own harness, as the runner drives it.
//!
//! It is here, and not among the other frameworks, so that a crate which only
//! uses the harness builds none of them.

pub mod arguments;
pub mod worker;
