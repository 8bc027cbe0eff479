//! GoogleTest: its flags, its listing and its console output.

mod console;
mod decoder;
pub mod log;
#[cfg(target_os = "linux")]
pub mod run;
