//! libtest, Rust's own test harness: its arguments, its JSON and its logs.

#[cfg(target_os = "linux")]
pub(crate) mod arguments;
#[cfg(feature = "cli")]
mod doc_tests;
#[cfg(feature = "cli")]
mod json;
#[cfg(feature = "cli")]
pub(super) mod log;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod run;
#[cfg(feature = "cli")]
mod table;
#[cfg(feature = "cli")]
mod text;

#[cfg(feature = "cli")]
use super::{framework, reading};

#[cfg(feature = "cli")]
pub(super) static FRAMEWORK: framework::Framework = framework::Framework {
    name: "libtest",
    #[cfg(target_os = "linux")]
    kind: Some(framework::Kind {
        about: "A Rust test binary, built on libtest or on our harness",
        entry: framework::Entry::Programs(&run::Libtest),
    }),
    format: Some(reading::Format {
        about: "libtest's text or JSON, with or without Cargo's lines",
        aliases: &["libtest-json"],
        reader: reading::Reader::Lines(|| Box::<log::Reader>::default()),
    }),
};
