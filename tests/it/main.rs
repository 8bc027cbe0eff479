//! Tests of the real binaries: the command, the built-in suite, and a mock harness.
//!
//! Those marked `ignore` need more than Rust and a C compiler. `.ci/run` runs them too.
#![cfg(all(target_os = "linux", feature = "cli"))]

mod agreement;
mod attribute;
mod audit;
mod audit_runs;
mod blame;
mod builtin;
mod cargo;
mod check;
mod checkers;
mod cpp;
mod ctest;
mod debugger;
mod diff;
mod drafting;
mod environment;
mod exec;
mod fidelity;
mod go;
mod gtest;
mod guard;
mod guard_counts;
mod guard_faults;
mod guard_reach;
mod harness;
mod harness_flags;
mod identity;
mod keeping;
mod layout;
mod leases;
mod logging;
mod machine;
mod manifest;
mod nights;
mod pytest;
mod released;
mod rerun;
mod review;
mod run;
mod runtime;
mod sharing;
mod simulator;
mod snapshots;
mod spares;
mod support;
mod text;
mod timings;
mod tools;
mod tripwire;
mod update;
mod withholding;
