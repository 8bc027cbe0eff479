//! An adapter for each kind of suite.

#[cfg(feature = "cli")]
pub(crate) mod cargo;
#[cfg(feature = "cli")]
mod exe;
#[cfg(feature = "cli")]
mod gtest;
#[cfg(feature = "cli")]
mod libtest;
#[cfg(feature = "cli")]
mod program;
pub(crate) mod worker;

#[cfg(feature = "cli")]
pub(crate) use program::{Kind, Program};
