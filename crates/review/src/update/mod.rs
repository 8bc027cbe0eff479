//! `update`: writes the edits that some runs call for.
//!
//! `cases` judges the reports, and keeps the tests that are red somewhere.
//! `plan` then takes out the names that `remove` finds fixed, as far as `proof`
//! allows. It puts in the entries that `add` drafts, and judges those tests again
//! by the new text. So whatever is reported as done is green by the one verdict
//! function, and `left` explains the rest. `edit` changes the text, and `save`
//! writes it.

mod add;
mod cases;
mod edit;
mod gone;
mod groups;
mod left;
mod plan;
mod present;
mod proof;
mod remove;
mod save;

pub use add::Tracking;
pub(super) use edit::append;
pub use plan::{Update, update};
pub use save::save;
