//! The harness: a `harness = false` target whose tests are judged by the manifest.
//!
//! Every public item here is one of `gpu-expect`, which exports them all.
//!
//! The user's program plays three parts, and [`Harness::run`] tells which from
//! its arguments. As the `front` it reads libtest's command line and runs the
//! suite. That starts the program again as the probe, and then as `worker`s,
//! which hold a context and call the tests.
//!
//! | file | job |
//! |---|---|
//! | `builder`, `registered` | adding tests, and calling one |
//! | `declared` | the tests that `#[gpu_test]` adds |
//! | `gpu`, `device`, `watch`, `result` | what a test is given, and what it returns |
//! | `front`, `worker` | the two sides of a run |
//! | `listing`, `variables` | the front's `--list`, and its options |
//! | `tracer` | whether the front must become the worker, for a debugger |

#![cfg(target_os = "linux")]
#![warn(missing_docs)]

mod builder;
mod declared;
mod device;
mod front;
mod gpu;
mod listing;
mod registered;
mod result;
mod tracer;
mod variables;
mod watch;
mod worker;

pub use builder::Harness;
/// The CUDA bindings that [`Gpu::context`] belongs to.
pub use cudarc;
pub use device::Device;
pub use gpu::Gpu;
pub use model::device::{Attribute, MemoryModel};
pub use result::{TestError, TestResult};
pub use watch::{Call, Watch};

/// Makes a function a test of a `harness = false` target, which [`main!`] runs.
///
/// The test is named by its module path, as in libtest. It takes a `&Gpu` or
/// nothing, and returns `()` or a `Result<(), E>`. `#[ignore]`,
/// `#[should_panic]` and `#[cfg]` work as they do with `#[test]`, but
/// `should_panic` accepts no panic of the harness itself.
///
/// With `cases`, each element is a test of its own, named as it is written. A
/// test with several parameters takes tuples.
///
/// ```no_run,standalone_crate
/// use gpu_expect::{Attribute, Gpu, TestResult, gpu_test};
///
/// gpu_expect::main!();
///
/// // `fill[1,0]` and `fill[1<<20,255]`
/// #[gpu_test(cases = [(1, 0), (1 << 20, 255)])]
/// fn fill(gpu: &Gpu, len: usize, byte: u8) -> TestResult {
///     if !gpu.device().has(Attribute::MemoryPools) {
///         return gpu.skip("needs memory pools");
///     }
///     gpu.context().default_stream().clone_htod(&vec![byte; len])?;
///     Ok(())
/// }
///
/// #[gpu_test]
/// #[should_panic(expected = "out of bounds")]
/// fn there_is_one_card(gpu: &Gpu) {
///     let _second = &gpu.devices()[1];
/// }
/// ```
pub use gpu_expect_macros::gpu_test;

/// What the code from `#[gpu_test]` needs. It is no part of the interface.
#[doc(hidden)]
pub mod __private {
    pub use inventory::submit;

    pub use crate::declared::{Declared, result_of};
}
