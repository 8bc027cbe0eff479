//! What a framework gives the runner, and the steps that all frameworks share.
//!
//! ```text
//! UserCommand -> Expansion -> (the probe) -> Listing -> ListedProgram -> Adapter -> Decoder
//! ```
//!
//! A [`Tool`] such as Cargo expands the user's command into programs. A
//! [`ProgramKind`] lists the tests of one. Its [`Adapter`] then builds the
//! command line for some of them, and a `Decoder` turns what that process
//! prints into events.

mod adapter;
mod command;
pub mod flags;
mod kept;
mod kind;
mod listing;
mod preferences;
mod program;
mod selector;
mod workspace;

pub use adapter::{Adapter, Feed, Placement};
pub use command::{Expansion, Tool, UserCommand};
pub use kept::KeptProcess;
pub use kind::{ProgramKind, Recogniser, is_executable};
pub use listing::{LeftOut, Lister, Listing};
pub use preferences::{Preferences, Repeat};
pub use program::{ListedProgram, Program, ProgramId, Role, Schedule, Test};
pub use selector::Selector;
pub use workspace::{CargoTargets, Workspace};
