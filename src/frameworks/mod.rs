//! All that we know of each test framework, for both `run` and `check`.
//!
//! Each framework has a module, and a row in [`ALL`]. What they share is in
//! `running` (commands, programs and live processes) and `reading` (result
//! files). Both turn output into the events that `batch` follows.
//!
//! Our own harness is `worker`. It has no row: its programs list themselves as
//! libtest's do, and are known by that listing.

#[cfg(feature = "cli")]
pub(crate) mod cargo;
#[cfg(feature = "cli")]
mod catch2;
#[cfg(feature = "cli")]
mod ctest;
#[cfg(feature = "cli")]
mod doctest;
#[cfg(feature = "cli")]
mod executable;
#[cfg(feature = "cli")]
mod framework;
#[cfg(feature = "cli")]
mod go;
#[cfg(feature = "cli")]
mod gtest;
#[cfg(feature = "cli")]
mod junit;
pub(crate) mod libtest;
#[cfg(feature = "cli")]
pub(crate) mod projects;
#[cfg(feature = "cli")]
pub(crate) mod pytest;
#[cfg(feature = "cli")]
pub(crate) mod reading;
#[cfg(target_os = "linux")]
pub(crate) mod running;
mod rust_panic;
#[cfg(feature = "cli")]
mod table;
#[cfg(target_os = "linux")]
pub(crate) mod worker;
#[cfg(all(feature = "cli", target_os = "linux"))]
mod xml_reporter;

#[cfg(feature = "cli")]
pub(crate) use {framework::Framework, table::Table};

/// Every framework. Logs are offered to their readers in this order.
#[cfg(feature = "cli")]
pub(crate) const ALL: Table = Table(&[
    &cargo::FRAMEWORK,
    &junit::FRAMEWORK,
    &libtest::FRAMEWORK,
    &go::FRAMEWORK,
    &gtest::FRAMEWORK,
    &catch2::FRAMEWORK,
    &doctest::FRAMEWORK,
    &ctest::FRAMEWORK,
    &pytest::FRAMEWORK,
    &executable::FRAMEWORK,
]);
