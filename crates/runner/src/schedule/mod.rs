//! Runs listed programs of any framework: the plan, the queue and the event loop.
//!
//! | file | job |
//! | --- | --- |
//! | `config`, `context` | what was asked for, and what holds for the whole run |
//! | `whole`, `pending` | a run from end to end, and its report until it begins |
//! | `narrow`, `timings` | shards, and the tests to rerun |
//! | `plan`, `skips`, `dry_run` | what becomes of each test, before anything starts |
//! | `job`, `queue`, `order`, `cards` | the tests that wait, and when and where each may start |
//! | `process`, `sink`, `facts` | one live process, feeding its `batch` |
//! | `runner/` | the event loop |
//! | `retry`, `bisect` | whether a test runs again: flaky, repeated, or to find what broke it |
//! | `subtests` | the results of tests that run inside another |
//! | `results` | from attempts to a verdict |
//! | `foreground`, `debugger`, `exec` | one process with the terminal, and no verdict |

mod bisect;
mod cards;
mod config;
mod context;
mod debugger;
mod dry_run;
mod exec;
mod facts;
mod foreground;
mod job;
mod narrow;
mod order;
mod pending;
mod plan;
mod process;
mod queue;
mod results;
mod retry;
mod runner;
mod sink;
mod skips;
mod subtests;
mod timings;
mod whole;

pub use config::{Debugger, RunConfig};
pub use exec::exec;
pub use pending::PendingReport;
pub use whole::run;
