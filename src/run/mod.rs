//! Runs suites of any kind: surveys the machine, plans, and drives the one runner.
//!
//! `environment` learns the device and prepares children for it. `plan` decides what may start. `queue`
//! and `cards` pick the next tests and their cards, `tracker` follows one process, and `runner`
//! joins them. A kind of suite is an adapter in `kinds`.

mod cards;
mod conduct;
pub(crate) mod kinds;
mod plan;
mod queue;
mod runner;
mod selection;
mod settle;
mod suite;
mod tracker;
mod trial;

#[cfg(feature = "cli")]
pub(crate) use conduct::unprobed;
pub(crate) use conduct::{Order, conduct};
pub(crate) use selection::{Manner, Selection};
pub(crate) use suite::{Suite, Test};
