//! The runner: starts processes as cards come free, watches them all on one
//! thread, and replaces those that die.
//!
//! | file | job |
//! | --- | --- |
//! | `state` | what the others share |
//! | `event_loop` | waits, and reads each process |
//! | `schedule` | starts every batch that can start |
//! | `effects` | acts on what a batch makes of its process |
//! | `findings` | charges each of a checker's findings to its test |
//! | `spares` | starts a process ahead of need |

mod effects;
mod event_loop;
mod findings;
mod schedule;
mod spares;
mod state;

pub(super) use event_loop::run;
