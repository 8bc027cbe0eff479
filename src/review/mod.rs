//! The commands that need no GPU: they reason about a manifest, and about stored reports.

pub(crate) mod audit;
pub(crate) mod diff;
pub(crate) mod explain;
pub(crate) mod history;
pub(crate) mod import;
pub(crate) mod lint;
mod page;
pub(crate) mod runs;
mod targets;
pub(crate) mod update;

pub(crate) use page::Page;

/// What `init` writes.
pub(crate) const STARTING_MANIFEST: &str = include_str!("starting.toml");
