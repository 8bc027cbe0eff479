//! What stands today, of all that a device's reports hold.
//!
//! A suite's *base* is its newest run that had no filter. Filtered runs lie
//! over it, test by test, and what is older is history. But nothing red passes
//! into history until something has cleared it.
//!
//! `suite` says which runs count, `test` which result, and `trouble` which
//! errors and gaps. `absence` says when a test or a suite is gone, and `holders`
//! when a run only stopped short of it.

mod absence;
mod holders;
mod suite;
mod test;
mod trouble;

pub use suite::{Coverage, Standing};
pub use test::{Since, TestStanding};
