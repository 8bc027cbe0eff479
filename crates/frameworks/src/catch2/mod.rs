//! Catch2, versions 2 and 3.
//!
//! `arguments` sorts the user's command line, `listing` asks for the cases,
//! `spec` writes the test spec that selects some of them, and `run` starts
//! them with the XML reporter. `check` reads Catch2's results as JUnit.

mod arguments;
mod listing;
pub mod run;
mod selector;
mod spec;
