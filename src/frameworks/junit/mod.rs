//! JUnit XML, which many tools write, each in its own way.
//!
//! `walk` follows the elements, `writer` tells the tool, and `case` knows what
//! each tool means by them.

mod case;
mod pytest;
mod walk;
mod writer;

use super::framework::Framework;
use super::reading::{Document, Format, Reader};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "junit",
    #[cfg(target_os = "linux")]
    kind: None,
    format: Some(Format {
        about: "JUnit XML, from nextest, pytest, GoogleTest, CTest, go-junit-report and others",
        aliases: &[],
        reader: Reader::Xml(Document {
            roots: &["testsuites", "testsuite"],
            new: || Box::<walk::Walk>::default(),
        }),
    }),
};
