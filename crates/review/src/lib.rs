//! The commands that need no GPU: they reason about a manifest, and about stored reports.
//!
//! This is an internal crate of gpu-expect, with no stable interface.

pub mod audit;
pub mod diff;
pub mod exclusions;
pub mod explain;
pub mod history;
pub mod import;
pub mod lint;
mod page;
pub mod runs;
mod targets;
pub mod update;

pub use page::Page;

/// What `init` writes.
pub const STARTING_MANIFEST: &str = include_str!("starting.toml");
