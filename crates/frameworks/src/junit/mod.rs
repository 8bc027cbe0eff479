//! JUnit XML, which many tools write, each in its own way.
//!
//! `walk` follows the elements, `writer` tells the tool, and `case` knows what
//! each tool means by them.

mod case;
mod pytest;
pub mod walk;
mod writer;
