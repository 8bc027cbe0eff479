//! From the events of one process to attempts, blame, and what must run again.
//!
//! A [`Batch`] is a state machine with no I/O and no clock: events and times
//! go in, [`Effect`]s come out. The runner feeds it from a live process, and
//! `check` from a log, so both charge a death to the same test.
//!
//! It names no framework. What differs between them is data, in a
//! [`Protocol`].
//!
//! | file | job |
//! | --- | --- |
//! | `event`, `effect`, `rules` | what goes in, what comes out, and what is fixed |
//! | `roster` | the tests, and the state that each is in |
//! | `execution`, `usage` | what is gathered while one test runs |
//! | `machine` | the state, and how a test is concluded |
//! | `follow` | the framework's events |
//! | `faults` | the guard's facts, and who is charged for a sticky error |
//! | `gaps` | the calls that the simulator lacks |
//! | `death` | the end of the process |

mod death;
mod effect;
mod event;
mod execution;
mod faults;
mod follow;
mod gaps;
mod machine;
mod roster;
mod rules;
#[cfg(test)]
mod tests;
mod usage;

pub use death::Shortfall;
pub use effect::{Conclusion, Effect, Rerun};
pub use event::{Decoder, Event, Fact, Sink, TestEnd};
pub use execution::Limits;
pub use machine::Batch;
pub use roster::{Planned, TestIndex};
pub use rules::{Channel, Concurrency, GuardState, OnFault, Plan, Protocol, Rules};
pub use usage::Counts;
