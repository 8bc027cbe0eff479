//! A plain executable: one test, named by its file and judged by its exit status.

#[cfg(target_os = "linux")]
pub(super) mod run;

use super::framework::Framework;
#[cfg(target_os = "linux")]
use super::framework::{Entry, Kind};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "exe",
    #[cfg(target_os = "linux")]
    kind: Some(Kind {
        about: "Plain executables, one test each; exit status 77 is a skip",
        entry: Entry::Programs(&run::Executable),
    }),
    format: None,
};
