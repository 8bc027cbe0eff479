//! Where tests will run: the machine's facts, and what a child needs there.
//!
//! [`Environment::survey`] learns the machine once, before any test starts.
//! [`Environment::prepare`] then gives each child its cards, the guard and, if
//! wanted, the simulator.
//!
//! | file | job |
//! |---|---|
//! | `folders`, `guarding`, `simulation` | the parts that a child is given |
//! | `state` | the [`Environment`] that holds them, and `prepare` |
//! | `probing`, `survey` | learning the machine |
//! | `diagnose`, `doctor` | the environment in words, broken or whole |

mod diagnose;
mod doctor;
mod folders;
mod guarding;
mod probing;
mod simulation;
mod state;
mod survey;

pub(crate) use guarding::{is_script, unguarded};
pub(crate) use state::Environment;
