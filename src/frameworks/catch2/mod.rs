//! Catch2, versions 2 and 3.
//!
//! `arguments` sorts the user's command line, `listing` asks for the cases,
//! `spec` writes the test spec that selects some of them, and `run` starts
//! them with the XML reporter. `check` reads Catch2's results as JUnit.

#[cfg(target_os = "linux")]
mod arguments;
#[cfg(target_os = "linux")]
mod listing;
#[cfg(target_os = "linux")]
mod run;
#[cfg(target_os = "linux")]
mod selector;
#[cfg(target_os = "linux")]
mod spec;

use super::framework::Framework;
#[cfg(target_os = "linux")]
use super::framework::{Entry, Kind};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "catch2",
    #[cfg(target_os = "linux")]
    kind: Some(Kind {
        about: "A Catch2 program, of version 2 or 3",
        entry: Entry::Programs(&run::Catch2),
    }),
    format: None,
};
