//! CTest, the test driver of CMake.

pub(super) mod log;

use super::framework::Framework;
use super::reading::{Format, Reader};

pub(super) static FRAMEWORK: Framework = Framework {
    name: "ctest",
    #[cfg(target_os = "linux")]
    kind: None,
    format: Some(Format {
        about: "CTest's console output; with -VV, the tests inside each program",
        aliases: &[],
        reader: Reader::Lines(|| Box::<log::Reader>::default()),
    }),
};
