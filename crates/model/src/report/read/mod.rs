//! Reads reports back, keeping what review needs: names, outcomes and messages.
//!
//! `files` finds the files and reads them side by side. `lines` turns one file
//! into the types of `stored`, and `nextest` joins the files of one nextest run.

mod files;
mod lines;
mod nextest;
mod stored;
mod upgrade;

pub use files::{load, load_any, load_with_output, unread};
pub use stored::{Report, StoredSuite, StoredTest};
