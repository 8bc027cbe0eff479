//! Follows the XML reporter of Catch2 and of doctest, which began as one.
//!
//! Both flush each tag as they write it, so it can be read while the tests
//! run. It is no XML document, though: the tests print into the middle of it,
//! and a crash cuts it short.
//!
//! | file | job |
//! | --- | --- |
//! | `scanner` | finds the reporter's tags among other text |
//! | `details` | turns assertions and captured output back into plain text |
//! | `decoder` | turns the tags of test cases into events |
//! | `cases` | what both frameworks need to know of a program's cases |

mod cases;
mod decoder;
mod details;
mod scanner;

pub(super) use cases::{Cases, check_filters, inseparable};
pub(super) use decoder::{CaseResult, Dialect, END_MARKERS, PROTOCOL, Totals};
pub(super) use scanner::{Piece, Scanner, Tag, unescaped};
