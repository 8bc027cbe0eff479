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
//! ```no_run,standalone_crate
//! // tests/gpu.rs
//! use gpu_expect::{Gpu, TestResult, gpu_test};
//!
//! gpu_expect::main!();
//!
//! #[gpu_test(cases = [1, 4096])] // round_trip[1] and round_trip[4096]
//! fn round_trip(gpu: &Gpu, len: usize) -> TestResult {
//!     let stream = gpu.context().default_stream(); // cudarc, re-exported
//!     let on_device = stream.clone_htod(&vec![7u8; len])?;
//!     assert_eq!(stream.clone_dtoh(&on_device)?, vec![7u8; len]);
//!     Ok(())
//! }
//! ```
//!
//! Put an `expectations.toml` beside `Cargo.toml`; `version = 1` is enough. Then run
//! `cargo test --test gpu`, or with no GPU, `GPU_EXPECT_SIMULATE=gb10 cargo test --test gpu`.
//!
//! See [`#[gpu_test]`](macro@gpu_test) for its forms, and [`Harness`] for tests that are made at
//! run time.
//!
//! # Limits
//!
//! - The harness is for Linux, on x86_64 and aarch64.
//! - `#[test]` functions in a `harness = false` target are dropped silently. To keep them as they
//!   are, use the command: `gpu-expect run -- cargo test`.
//! - The simulator models memory, and runs no kernels.
//!
//! The default feature `cli` builds that command. A crate that only uses the harness can turn it
//! off.

#![warn(missing_docs)]

#[cfg(target_os = "linux")]
#[doc(inline)]
pub use harness::*;
