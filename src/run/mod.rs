//! Runs listed programs of any framework: the plan, the queue and the event loop.
//!
//! | file | job |
//! | --- | --- |
//! | `config`, `context` | what was asked for, and what holds for the whole run |
//! | `whole` | a run from end to end |
//! | `plan`, `skips`, `dry_run` | what becomes of each test, before anything starts |
//! | `job`, `queue`, `order`, `cards` | the tests that wait, and when and where each may start |
//! | `process`, `facts` | one live process, feeding its `batch` |
//! | `runner` | the event loop |
//! | `results` | from attempts to a verdict, or to another try |

mod cards;
mod config;
mod context;
mod dry_run;
mod facts;
mod job;
mod order;
mod plan;
mod process;
mod queue;
mod results;
mod runner;
mod skips;
mod whole;

pub(crate) use config::RunConfig;
pub(crate) use whole::run;
#[cfg(feature = "cli")]
pub(crate) use whole::unprobed;
