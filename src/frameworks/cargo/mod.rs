//! `cargo test ...`: Cargo builds, and we start each test program as it would.

#[cfg(target_os = "linux")]
mod command;
#[cfg(target_os = "linux")]
mod run;
#[cfg(target_os = "linux")]
mod workspace;

use super::framework::Framework;
#[cfg(target_os = "linux")]
use super::framework::{Entry, Kind};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "cargo",
    #[cfg(target_os = "linux")]
    kind: Some(Kind {
        about: "A `cargo test` command",
        entry: Entry::Tool(&run::Cargo),
    }),
    // Its lines are part of libtest's logs.
    format: None,
};
