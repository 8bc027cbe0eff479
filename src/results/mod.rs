//! One reader for each foreign format of test results.

#[cfg(feature = "cli")]
mod ctest;
#[cfg(feature = "cli")]
mod gathered;
#[cfg(feature = "cli")]
mod go;
#[cfg(feature = "cli")]
pub(crate) mod gtest;
#[cfg(feature = "cli")]
mod junit;
#[cfg(feature = "cli")]
mod libtest;
#[cfg(feature = "cli")]
pub(crate) mod libtest_json;
#[cfg(feature = "cli")]
mod log;
pub(crate) mod panic;
#[cfg(feature = "cli")]
mod source;

#[cfg(feature = "cli")]
pub(crate) use {gathered::Gathered, source::Format, source::read};

/// A test program's file name, without the hash that Cargo appends.
pub(crate) fn without_hash(file: &str) -> &str {
    let is_hash =
        |hash: &str| hash.len() == 16 && hash.bytes().all(|byte| byte.is_ascii_hexdigit());
    file.trim_end_matches(".exe")
        .rsplit_once('-')
        .filter(|(_, hash)| is_hash(hash))
        .map_or(file, |(name, _)| name)
}
