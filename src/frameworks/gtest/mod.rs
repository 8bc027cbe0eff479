//! GoogleTest: its flags, its listing and its console output.

mod console;
#[cfg(target_os = "linux")]
mod flags;
#[cfg(target_os = "linux")]
mod listing;
#[cfg(target_os = "linux")]
mod live;
pub(super) mod log;
#[cfg(target_os = "linux")]
mod run;
#[cfg(target_os = "linux")]
mod selector;

use super::framework::Framework;
#[cfg(target_os = "linux")]
use super::framework::{Entry, Kind};
use super::reading::{Format, Reader};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "gtest",
    #[cfg(target_os = "linux")]
    kind: Some(Kind {
        about: "A GoogleTest binary",
        entry: Entry::Programs(&run::Gtest),
    }),
    format: Some(Format {
        about: "GoogleTest's console output",
        aliases: &[],
        reader: Reader::Lines(|| Box::<log::Reader>::default()),
    }),
};
