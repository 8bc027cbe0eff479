//! What the frameworks share when `run` starts them.

mod direct;
mod exclusions;
pub(crate) mod filter;
pub mod recorder;

pub(crate) use direct::expand_programs;
pub(crate) use exclusions::Exclusions;
