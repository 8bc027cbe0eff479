//! CTest, the test driver of CMake.

pub mod log;
#[cfg(target_os = "linux")]
pub mod run;
pub mod status;
pub mod xml;
