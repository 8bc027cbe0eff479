//! CTest, the test driver of CMake.

mod log;
pub(super) mod status;
mod xml;

use super::framework::Framework;
use super::reading::{Format, Reader};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "ctest",
    #[cfg(target_os = "linux")]
    kind: None,
    format: Some(Format {
        about: "CTest's Test.xml or console output; with -VV, the tests inside each program",
        aliases: &[],
        reader: Reader::LinesOrXml(|| Box::<log::Reader>::default(), xml::DOCUMENT),
    }),
};
