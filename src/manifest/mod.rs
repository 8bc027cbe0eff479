//! `expectations.toml`: text to checked entries, and (test, device) to an expectation.

mod draft;
mod entry;
mod load;
mod milestone;
mod pattern;
mod resolve;
mod settings;
mod table;
mod when;

pub(crate) use draft::{Draft, signature};
pub(crate) use entry::{Entry, Outcomes, Reason};
pub(crate) use load::{FILE_NAME, Manifest};
pub(crate) use milestone::{Deadline, Milestone, today};
pub(crate) use pattern::Pattern;
pub(crate) use resolve::{Expectation, Match, Resolver};
pub(crate) use settings::{MemoryLimit, Needs, NoDevice, Size, TimeLimit};
pub(crate) use table::{At, Parse};
pub(crate) use when::Target;
