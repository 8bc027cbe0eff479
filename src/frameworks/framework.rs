//! What a framework declares about itself.

use super::reading::Format;
#[cfg(target_os = "linux")]
use super::running::{ProgramKind, Tool};

/// One row of the table.
pub(crate) struct Framework {
    /// Its word for `--kind` and `--format`.
    pub name: &'static str,
    /// How `run` starts it, if it can.
    #[cfg(target_os = "linux")]
    pub kind: Option<Kind>,
    /// How `check` reads its results, if it can.
    pub format: Option<Format>,
}

/// What follows `--` in `run`, for one framework.
#[cfg(target_os = "linux")]
pub(crate) struct Kind {
    /// One line, for `--help`.
    pub about: &'static str,
    pub entry: Entry,
}

#[cfg(target_os = "linux")]
#[derive(Clone, Copy)]
pub(crate) enum Entry {
    /// A command, such as `cargo test`, that expands into programs.
    Tool(&'static dyn Tool),
    /// Test programs, named directly.
    Programs(&'static dyn ProgramKind),
}
