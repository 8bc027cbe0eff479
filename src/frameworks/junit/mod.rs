//! JUnit XML, which many tools write, each in its own way.
//!
//! `walk` follows the elements, and `case` knows what each writer means by them.

mod case;
mod walk;

use super::framework::Framework;
use super::reading::{Format, Reader};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "junit",
    #[cfg(target_os = "linux")]
    kind: None,
    format: Some(Format {
        about: "JUnit XML, from nextest, pytest, GoogleTest, CTest, go-junit-report and others",
        aliases: &[],
        reader: Reader::Xml(walk::read),
    }),
};
