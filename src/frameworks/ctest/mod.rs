//! CTest, the test driver of CMake.

mod log;
#[cfg(target_os = "linux")]
mod run;
pub(super) mod status;
mod xml;

use super::framework::Framework;
#[cfg(target_os = "linux")]
use super::framework::{Entry, Kind};
use super::reading::{Format, Reader};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "ctest",
    #[cfg(target_os = "linux")]
    kind: Some(Kind {
        about: "`ctest ...`: the tests of a CMake project",
        entry: Entry::Tool(&run::Ctest),
    }),
    format: Some(Format {
        about: "CTest's Test.xml or console output; with -VV, the tests inside each program",
        aliases: &[],
        reader: Reader::LinesOrXml(|| Box::<log::Reader>::default(), xml::DOCUMENT),
    }),
};
