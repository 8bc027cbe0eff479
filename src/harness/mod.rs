//! The harness: a `harness = false` target whose tests are judged by the manifest.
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
//! | `gpu`, `watch`, `result` | what a test is given, and what it returns |
//! | `front`, `worker` | the two sides of a run |
//! | `listing`, `variables` | the front's `--list`, and its options |
//! | `tracer` | whether the front must become the worker, for a debugger |

mod builder;
pub(crate) mod declared;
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
pub use gpu::Gpu;
pub use result::{TestError, TestResult};
pub use watch::{Call, Watch};
