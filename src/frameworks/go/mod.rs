//! Go: the JSON that `go test` writes.

mod log;
mod output;
mod tree;

use super::framework::Framework;
use super::reading::{Format, Reader};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "go",
    #[cfg(target_os = "linux")]
    kind: None,
    format: Some(Format {
        about: "`go test -json`",
        aliases: &["go-json"],
        reader: Reader::Lines(|| Box::<log::Reader>::default()),
    }),
};
