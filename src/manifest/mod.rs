//! `expectations.toml`: text to checked entries, and (test, device) to an expectation.

mod entry;
mod finding;
mod load;
mod milestone;
mod pattern;
mod resolve;
mod settings;
mod table;
mod when;

pub(crate) use entry::{Entry, Outcomes};
pub(crate) use finding::{Finding, Findings, Level, Source};
pub(crate) use load::{FILE_NAME, Manifest};
pub(crate) use milestone::{Deadline, Milestone, today};
pub(crate) use pattern::Pattern;
pub(crate) use resolve::{Expectation, Match, Resolver};
pub(crate) use settings::{MemoryLimit, NoDevice, TimeLimit};
pub(crate) use table::{At, Parse, Span};
pub(crate) use when::Target;
