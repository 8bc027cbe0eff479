//! Where tests will run: the machine's facts, and what a child needs there.
//!
//! [`Environment::survey`] learns the machine once, before any test starts.
//! [`Environment::prepare`] then gives each child its cards, the guard and, if
//! wanted, the simulator.
//!
//! | file | job |
//! |---|---|
//! | `folders`, `guarding`, `simulation`, `tripwire` | the parts that a child is given |
//! | `lease`, `visible`, `driver_link` | the cards that it sees, and its way to the driver |
//! | `state` | the [`Environment`] that holds them, and `prepare` |
//! | `probe`, `driver` | asking the driver, in a child process |
//! | `probing`, `survey` | learning the machine |
//! | `guard_check` | making sure of the guard, where tests need it |
//! | `diagnose`, `doctor` | the environment in words, broken or whole |

mod diagnose;
mod doctor;
pub mod driver;
mod driver_link;
mod folders;
mod guard_check;
mod guarding;
mod lease;
pub mod probe;
mod probing;
mod simulation;
mod state;
mod survey;
mod tripwire;
mod visible;

pub(crate) use folders::unusable_lock_dir;
pub use guard_check::{is_script, is_static, unguarded};
pub use state::{Environment, WORKER};
pub use tripwire::withheld_list;
