//! Which runs count, among reports of many machines, shards and nights.
//! `audit`, `update` and `history` all ask here.
//!
//! ```text
//! reports -> order -> devices -> suites -> standing
//! ```
//!
//! - `order` sorts the reports by commit, as `ancestry` learns from git, and
//!   then by time. It also says when one is surely newer than another.
//! - `devices` groups them by the `facts` of their machines.
//! - `suites` gives each test of a device its results, newest first, by any of
//!   its `spellings`. `shards` joins the reports that are parts of one run.
//! - `standing` has each result judged by `judge`, and says which one stands
//!   today. `unstarted` does the same for runs that could not begin.
//! - `labels` says what to call a suite or a test, alike on every device.

mod ancestry;
mod devices;
mod judge;
mod labels;
mod order;
mod shards;
mod spellings;
mod standing;
mod suites;
mod unstarted;

pub(super) use devices::{DeviceRuns, device_name, devices};
pub(super) use judge::{Judge, Judged, Stored};
pub(super) use labels::{SuiteLabels, TestLabels, short_commit, to_the_minute};
pub use order::Order;
pub(super) use standing::{Coverage, Since, Standing, TestStanding};
pub(super) use suites::{Results, Suites};
pub(super) use unstarted::unstarted;
