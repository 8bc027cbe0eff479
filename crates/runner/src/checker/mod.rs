//! Tests under compute-sanitizer, valgrind, or a sanitizer that is compiled in.
//!
//! `command` knows their options, and `findings` their output. The runner's own
//! `findings` decides which test is charged.

mod command;
mod findings;
mod title;

pub(crate) use command::{Checking, has_sanitizer, take_checker};
pub(crate) use findings::{Finding, FindingParser, Said};
