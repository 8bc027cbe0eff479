//! What stands today, among reports of many machines, jobs and nights. `audit`,
//! `update` and `history` all ask here, and `docs/clearing.md` has the rules.
//!
//! ```text
//! reports -> order -> jobs -> suites -> status
//! ```
//!
//! - `order` leaves out the reports of other branches, and says which of two is
//!   later, as `ancestry` learns from git.
//! - `jobs` says which job on which of the `devices` wrote each report, and whose
//!   place it may take. `pieces` joins the shards of one run.
//! - `suites` gives each test of a device its results, by any of its `spellings`.
//! - `status` has each result judged by `judge`, and says which ones stand.
//!   `run_errors` does the same for errors, and for runs that did not end.
//! - `labels` says what to call a suite or a test, alike on every device.

mod ancestry;
mod devices;
mod jobs;
mod judge;
mod labels;
mod order;
mod pieces;
mod run_errors;
mod spellings;
mod status;
mod suites;
mod tries;

pub(crate) use devices::{Facts, facts};
pub(crate) use jobs::Jobs;
pub(crate) use judge::{Judge, Judged, Stored};
pub(crate) use labels::{SuiteLabels, TestLabels, short_commit, to_the_minute};
pub use order::Order;
pub(crate) use order::ReportId;
pub(crate) use pieces::JobId;
pub(crate) use run_errors::{RunError, RunErrorKind, run_errors};
pub(crate) use status::{Since, SuiteStatus, TestStatus, shortfalls};
pub(crate) use suites::{Results, Suites};

pub(crate) use tries::Tries;
