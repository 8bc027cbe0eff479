//! doctest, the C++ framework. Rust's documentation tests are no part of it.
//!
//! `arguments` sorts the user's command line, `listing` asks for the cases,
//! `filter` writes the filters that select some of them, and `run` starts them
//! with the XML reporter. `check` reads doctest's results as JUnit.

mod arguments;
mod filter;
mod listing;
pub mod run;
mod selector;
