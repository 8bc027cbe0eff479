//! `run -- ctest`: asks CTest what it would run, and starts that ourselves.
//!
//! A CTest test is either *opened* into the cases of its test program, or kept
//! *whole* and judged as CTest would judge it.
//!
//! | file | job |
//! | --- | --- |
//! | `tool` | from the user's command to an expansion |
//! | `arguments`, `preset` | what the command asks for |
//! | `tree`, `declared`, `project` | the build tree, and the tests that CTest finds in it |
//! | `variables`, `resources`, `launch` | a test's environment, cards and command |
//! | `catalog` | the cases of each program, which is listed once |
//! | `member` | one test, with all of the above |
//! | `naming` | the suite and the spellings of each case |
//! | `programs`, `withholding`, `order` | from tests to programs and their schedules |
//! | `whole`, `regex` | the outcome of a test that is kept whole |
//! | `left_out` | what else the project has, to account for a `skip` |

mod arguments;
mod catalog;
mod dashboard;
mod declared;
mod hooks;
mod launch;
mod left_out;
mod member;
mod naming;
mod order;
mod preset;
mod programs;
mod project;
mod regex;
mod resources;
mod tool;
mod tree;
mod variables;
mod whole;
mod withholding;

pub use tool::Ctest;
pub(crate) use whole::by_exit_status;
