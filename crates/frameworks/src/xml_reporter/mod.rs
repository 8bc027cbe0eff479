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
//! | `adapter` | starts some of the cases |

mod adapter;
mod decoder;
mod details;
mod scanner;

pub(super) use adapter::{
    CaseFilter, NO_TESTS, OUR_REPORTER, TO_JUNIT, XmlAdapter, check_filters, namesakes,
};
pub(super) use decoder::{CaseResult, Dialect, Totals};
pub(super) use scanner::{Piece, Tag, scan, unescaped};
