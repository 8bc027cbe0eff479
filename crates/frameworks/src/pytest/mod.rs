//! `pytest ...`: the user's own pytest, with our plugin in place of its loop.
//!
//! | file | job |
//! | --- | --- |
//! | `command` | finds pytest in the user's words |
//! | `plugin` | puts `gpu_expect_pytest/` on disk, and has pytest load it |
//! | `protocol` | what the plugin and we say to each other |
//! | `collect` | has pytest collect, and keeps that process for the first tests |
//! | `names` | node ids, their other spellings, and the suite |
//! | `left_out` | the tests outside the user's selection |
//! | `adapter` | starts further processes, and decodes their frames |
//! | `run` | joins these into a listing |
//!
//! pytest's results reach `check` as JUnit.

mod adapter;
mod collect;
mod command;
mod left_out;
mod names;
mod plugin;
mod protocol;
pub mod run;
