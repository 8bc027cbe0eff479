//! Gathers a target's tests, and runs them.

use std::process::ExitCode;

use runner::environment::probe;

use crate::gpu::Gpu;
use crate::registered::Registered;
use crate::result::TestResult;
use crate::{declared, front, worker};

/// The tests of one `harness = false` target.
///
/// It runs the tests that are added to it, and then the target's
/// [`#[gpu_test]`](macro@crate::gpu_test) functions. If those are all that you
/// have, [`main!`](crate::main!) is shorter.
#[derive(Default)]
#[must_use = "call `run`, and return its exit code from `main`"]
pub struct Harness {
    tests: Vec<Registered>,
}

impl Harness {
    /// A harness to which no test has been added.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a test. A closure serves for a test with parameters.
    ///
    /// `main` runs again in every worker, and must add the same names each time. So never derive a
    /// name from the device.
    pub fn test(
        mut self,
        name: impl Into<String>,
        body: impl Fn(&Gpu) -> TestResult + 'static,
    ) -> Self {
        self.tests.push(Registered::new(name.into(), body));
        self
    }

    /// Adds a test that runs only with `--ignored` or `--include-ignored`.
    pub fn ignored(
        mut self,
        name: impl Into<String>,
        reason: impl Into<String>,
        body: impl Fn(&Gpu) -> TestResult + 'static,
    ) -> Self {
        self.tests.push(Registered {
            ignored: Some(reason.into()),
            ..Registered::new(name.into(), body)
        });
        self
    }

    /// Adds named tests, such as those from [`tests!`](crate::tests).
    pub fn tests<N, F>(self, tests: impl IntoIterator<Item = (N, F)>) -> Self
    where
        N: Into<String>,
        F: Fn(&Gpu) -> TestResult + 'static,
    {
        tests
            .into_iter()
            .fold(self, |harness, (name, body)| harness.test(name, body))
    }

    /// Reads the command line as libtest does, runs the tests, and judges them by the manifest.
    ///
    /// The exit code is 0 if all is as expected, 101 if anything is red, 2 for a bad manifest or
    /// bad arguments, and 3 for a broken environment.
    #[must_use = "return it from `main`, or a red run would look green"]
    pub fn run(mut self) -> ExitCode {
        self.tests.extend(declared::all());
        let args: Vec<String> = std::env::args_os()
            .skip(1)
            .map(|arg| arg.to_string_lossy().into_owned())
            .collect();
        match &args[..] {
            [mode, token] if mode == probe::ARGUMENT => probe::main(token),
            [mode, token, context, names @ ..] if mode == worker::ARGUMENT => {
                worker::main(&self.tests, token, context, names)
            }
            _ => front::main(&self.tests, args),
        }
    }
}

impl std::fmt::Debug for Harness {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list()
            .entries(self.tests.iter().map(|test| &test.name))
            .finish()
    }
}

/// Writes the `main` of a `harness = false` target, which runs its
/// [`#[gpu_test]`](macro@crate::gpu_test) functions.
///
/// To add tests at run time as well, write `main` with a [`Harness`].
#[macro_export]
macro_rules! main {
    () => {
        fn main() -> ::std::process::ExitCode {
            $crate::Harness::new().run()
        }
    };
}

/// Names functions by their paths, for [`Harness::tests`].
///
/// ```no_run
/// mod copy {
///     pub fn round_trip(_: &gpu_expect::Gpu) -> gpu_expect::TestResult {
///         Ok(())
///     }
/// }
///
/// fn main() -> std::process::ExitCode {
///     // The test's name is `copy::round_trip`.
///     gpu_expect::Harness::new().tests(gpu_expect::tests![copy::round_trip]).run()
/// }
/// ```
#[macro_export]
macro_rules! tests {
    ($($first:ident $(:: $rest:ident)*),* $(,)?) => {
        [$((
            ::core::concat!(::core::stringify!($first) $(, "::", ::core::stringify!($rest))*),
            $first $(:: $rest)* as fn(&$crate::Gpu) -> $crate::TestResult,
        )),*]
    };
}
