//! A test harness for CUDA code that knows where each test is expected to diverge.
//!
//! `expectations.toml` says what each test should do on each GPU [memory model](MemoryModel). The
//! harness probes the device, runs the tests in worker processes, and reports each as a pass, an
//! expected divergence or an unexpected failure. A crash, a hang or a sticky CUDA error costs one
//! test its verdict, and no other.
//!
//! ```toml
//! # Cargo.toml
//! [[test]]
//! name = "gpu"
//! harness = false
//! ```
//!
//! ```no_run
//! // tests/gpu.rs
//! use gpu_expect::{Gpu, Harness, TestResult};
//!
//! fn round_trip(gpu: &Gpu) -> TestResult {
//!     let stream = gpu.context().default_stream();
//!     let on_device = stream.clone_htod(&[1u8, 2, 3])?;
//!     assert_eq!(stream.clone_dtoh(&on_device)?, [1, 2, 3]);
//!     Ok(())
//! }
//!
//! fn main() -> std::process::ExitCode {
//!     Harness::new().test("copy::round_trip", round_trip).run()
//! }
//! ```
//!
//! Put an `expectations.toml` beside `Cargo.toml`; `version = 1` is enough. Then run
//! `cargo test --test gpu`, or with no GPU, `GPU_EXPECT_SIMULATE=gb10 cargo test --test gpu`.
//!
//! # Limits
//!
//! - The harness is for Linux, on x86_64 and aarch64.
//! - `#[test]` functions in a `harness = false` target are dropped silently. To keep them as they
//!   are, use the command: `gpu-expect run -- cargo test`.
//! - The simulator models memory, and runs no kernels.
//!
//! The default feature `cli` builds that command. A crate that only uses the harness can turn it off.

// Each of these builds leaves out the callers of some shared code.
#![cfg_attr(
    not(all(feature = "cli", target_os = "linux")),
    allow(dead_code, unused_imports)
)]

mod batch;
mod capture;
#[cfg(feature = "cli")]
mod cli;
mod device;
#[cfg(target_os = "linux")]
mod environment;
mod error;
mod finding;
mod frameworks;
#[cfg(target_os = "linux")]
mod harness;
mod input;
mod manifest;
mod names;
mod native;
mod options;
mod outcome;
#[cfg(target_os = "linux")]
mod pool;
mod process;
mod report;

#[cfg(feature = "cli")]
mod review;
#[cfg(target_os = "linux")]
mod run;
mod text;
mod verdict;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main as command_main;
/// The CUDA bindings that [`Gpu::context`] belongs to.
#[cfg(target_os = "linux")]
pub use cudarc;
pub use device::{Attribute, Device, MemoryModel};
#[cfg(target_os = "linux")]
pub use harness::{Call, Gpu, Harness, TestError, TestResult, Watch};
