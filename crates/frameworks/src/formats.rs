//! The result files that `check` reads.

use crate::reading::{Document, Format};
use crate::{ctest, go, gtest, junit, libtest};

/// A log's lines are offered to their readers in this order.
pub static ALL: &[Format] = &[
    Format {
        name: "junit",
        aliases: &[],
        about: "JUnit XML, from nextest, pytest, GoogleTest, CTest, go-junit-report and others",
        log: None,
        xml: Some(Document {
            roots: &["testsuites", "testsuite"],
            new: || Box::<junit::walk::Walk>::default(),
        }),
    },
    Format {
        name: "libtest",
        aliases: &["libtest-json"],
        about: "libtest's text or JSON, with or without Cargo's lines",
        log: Some(|| Box::<libtest::log::LibtestLog>::default()),
        xml: None,
    },
    Format {
        name: "go",
        aliases: &["go-json"],
        about: "`go test -json`",
        log: Some(|| Box::<go::log::GoLog>::default()),
        xml: None,
    },
    Format {
        name: "gtest",
        aliases: &[],
        about: "GoogleTest's console output",
        log: Some(|| Box::<gtest::log::GtestLog>::default()),
        xml: None,
    },
    Format {
        name: "ctest",
        aliases: &[],
        about: "CTest's Test.xml or console output; with -VV, the tests inside each program",
        log: Some(|| Box::<ctest::log::CtestLog>::default()),
        xml: Some(ctest::xml::DOCUMENT),
    },
];
