//! What a framework gives the runner, and the steps that all frameworks share.
//!
//! ```text
//! UserCommand -> Expansion -> (the probe) -> Listing -> ListedProgram -> Adapter -> Decoder
//! ```
//!
//! A [`Tool`] such as Cargo expands the user's command into programs. A
//! [`ProgramKind`] lists the tests of one. Its [`Adapter`] then builds the
//! command line for some of them, and a [`Decoder`] turns what that process
//! prints into events.

mod adapter;
#[cfg(feature = "cli")]
mod command;
#[cfg(feature = "cli")]
mod direct;
#[cfg(feature = "cli")]
mod exclusions;
mod kept;
#[cfg(feature = "cli")]
mod kind;
mod listing;
mod neighbours;
mod preferences;
mod program;
#[cfg(feature = "cli")]
pub(crate) mod recorder;
#[cfg(feature = "cli")]
mod selector;

pub(crate) use adapter::{Adapter, Decoder, Feed, Placement};
pub(crate) use kept::KeptProcess;
pub(crate) use listing::{LeftOut, Lister, Listing};
pub(crate) use neighbours::{Neighbours, Workspace, has_trace_of_suite};
pub(crate) use preferences::Preferences;
pub(crate) use program::{ListedProgram, Program, Role, Schedule, Test};
#[cfg(feature = "cli")]
pub(crate) use {
    command::{Expansion, Tool, UserCommand},
    direct::expand_programs,
    exclusions::Exclusions,
    kind::{ProgramKind, Recogniser},
    neighbours::is_executable,
    selector::Selector,
};
