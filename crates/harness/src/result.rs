//! What a test returns.

use std::error::Error;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// libtest's exit code for a failed test.
pub(crate) const RED: u8 = 101;

/// What a test returns. `?` works on any error.
pub type TestResult = Result<(), TestError>;

/// Why a test did not pass: any error, a string, or [`Gpu::skip`](crate::Gpu::skip).
#[derive(Debug)]
pub struct TestError(pub(crate) Stop);

#[derive(Debug)]
pub(crate) enum Stop {
    Fail(String),
    Skip(String),
}

/// Unwinds out of a test that asks for a device where there is none.
pub(crate) struct Skipped(pub &'static str);

impl<E: Into<Box<dyn Error>>> From<E> for TestError {
    fn from(error: E) -> Self {
        let error = error.into();
        let causes = std::iter::successors(Some(&*error), |&error| error.source());
        let causes: Vec<String> = causes.map(ToString::to_string).collect();
        Self(Stop::Fail(causes.join(": ")))
    }
}

impl std::fmt::Display for TestError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Stop::Fail(text) | Stop::Skip(text)) = &self.0;
        f.write_str(text)
    }
}

/// Whether the harness has panicked on any thread during this test.
/// `should_panic` must not take that for the test's own panic.
static HARNESS_PANICKED: AtomicBool = AtomicBool::new(false);

/// Fails the test by a panic of the harness's own.
#[track_caller]
pub(crate) fn fail(message: &str) -> ! {
    HARNESS_PANICKED.store(true, Relaxed);
    panic!("{message}")
}

/// Ends the test as skipped, from inside a call that has no result to say so with.
pub(crate) fn skip(reason: &'static str) -> ! {
    HARNESS_PANICKED.store(true, Relaxed);
    std::panic::resume_unwind(Box::new(Skipped(reason)))
}

/// Whether [`fail`] or [`skip`] was called since the last time that this was.
pub(crate) fn take_harness_panicked() -> bool {
    HARNESS_PANICKED.swap(false, Relaxed)
}
