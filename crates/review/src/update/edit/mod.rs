//! Changes a manifest's text through toml_edit, so that its layout survives.
//!
//! `entries` removes names and adds entries, in `[[expect]]` tables and in an
//! inline list alike. It rests on `comments`, whose removals leave every
//! comment behind.

mod comments;
mod entries;

pub use entries::append;
pub(super) use entries::{Removal, Variant, remove};
