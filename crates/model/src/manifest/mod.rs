//! `expectations.toml`: text to checked entries, and (test, device) to an
//! expectation.
//!
//! Reading goes from the small parts to the whole:
//!
//! - `value` and `table` read TOML into checked types that keep their spans.
//! - `pattern`, `units`, `range`, `outcomes`, `milestone` and `issue` are such
//!   types.
//! - `entry` with `when`, `needs` and `settings` are the manifest's tables.
//! - `document` reads and checks the text, and `load` makes a [`Manifest`] of it.
//!
//! Asking goes from a name to an answer:
//!
//! - `lookup` finds the entries that match a test, through `pattern_set` and
//!   `index`.
//! - `resolve` says which of them decide on one device, as an [`Expectation`].
//!
//! `draft` goes the other way: it writes the text of a new entry.

pub mod cause;
mod document;
mod draft;
mod entry;
mod expectation;
mod index;
mod issue;
mod load;
mod lookup;
mod milestone;
mod needs;
mod outcomes;
mod pattern;
mod pattern_set;
mod range;
mod resolve;
mod setting;
mod settings;
mod table;
mod units;
mod value;
mod when;

pub use draft::{Draft, one_or_list};
pub use entry::{Entry, OutcomeKey, Reason, is_placeholder};
pub use expectation::{EntryId, Expectation, Match};
pub use load::{FILE_NAME, Manifest};
pub use milestone::{Deadline, Milestone, today};
pub use needs::{Needs, Scope};
pub use outcomes::Outcomes;
pub use pattern::Pattern;
pub use pattern_set::{PatternSet, SuiteSet};
pub use resolve::{Resolver, Resolvers};
pub use setting::raises_limit;
pub use settings::NoDevice;
pub use units::{MemoryLimit, Size, TimeLimit};
pub use value::{At, Parse};
pub use when::{Fact, KEYS, Key, Meaning, Target, When};
