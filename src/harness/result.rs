//! What a test returns.

use std::error::Error;

/// What a test returns. `?` works on any error.
pub type TestResult = Result<(), TestError>;

/// Why a test did not pass: any error, a string, or [`Gpu::skip`](crate::Gpu::skip).
#[derive(Debug)]
pub struct TestError(pub(super) Stop);

#[derive(Debug)]
pub(super) enum Stop {
    Fail(String),
    Skip(String),
}

/// Unwinds out of a test that asks for a device where there is none.
pub(super) struct Skipped(pub &'static str);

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
