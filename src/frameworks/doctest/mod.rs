//! doctest, the C++ framework. Rust's documentation tests are no part of it.
//!
//! `arguments` sorts the user's command line, `listing` asks for the cases,
//! `filter` writes the filters that select some of them, and `run` starts them
//! with the XML reporter. `check` reads doctest's results as JUnit.

#[cfg(target_os = "linux")]
mod arguments;
#[cfg(target_os = "linux")]
mod filter;
#[cfg(target_os = "linux")]
mod listing;
#[cfg(target_os = "linux")]
mod run;
#[cfg(target_os = "linux")]
mod selector;

use super::framework::Framework;
#[cfg(target_os = "linux")]
use super::framework::{Entry, Kind};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "doctest",
    #[cfg(target_os = "linux")]
    kind: Some(Kind {
        about: "A C++ doctest program",
        entry: Entry::Programs(&run::Doctest),
    }),
    format: None,
};
