//! Go: `go test` under `run`, and its JSON under `check`.
//!
//! Both follow the open tests in a `tree`, since a test that fails only
//! through its subtests takes their verdict.

mod log;
mod output;
#[cfg(target_os = "linux")]
mod run;
mod tree;

use super::framework::Framework;
#[cfg(target_os = "linux")]
use super::framework::{Entry, Kind};
use super::reading::{Format, Reader};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "go",
    #[cfg(target_os = "linux")]
    kind: Some(Kind {
        about: "A `go test` command",
        entry: Entry::Tool(&run::Go),
    }),
    format: Some(Format {
        about: "`go test -json`",
        aliases: &["go-json"],
        reader: Reader::Lines(|| Box::<log::Reader>::default()),
    }),
};
