//! The tests that `#[gpu_test]` declares, and what its code calls.

use crate::gpu::Gpu;
use crate::registered::Registered;
use crate::result::{TestError, TestResult};

/// One test, or one case of a test.
pub struct Declared {
    /// Its `module_path!()`, which begins with the crate's name.
    pub module: &'static str,
    /// The function's name, and the case's in brackets.
    pub name: &'static str,
    /// The reason of `#[ignore]`, which may be empty.
    pub ignored: Option<&'static str>,
    /// The text that `#[should_panic]` expects, which may be empty.
    pub expected_panic: Option<&'static str>,
    /// Calls the function with the case's values.
    pub body: fn(&Gpu) -> TestResult,
}

inventory::collect!(Declared);

/// Every declared test of this program, in order of name, as in libtest.
pub(crate) fn all() -> Vec<Registered> {
    let mut tests: Vec<Registered> = inventory::iter::<Declared>().map(register).collect();
    tests.sort_by(|a, b| a.name.cmp(&b.name));
    tests
}

fn register(test: &Declared) -> Registered {
    let name = match test.module.split_once("::") {
        Some((_crate, module)) => format!("{module}::{}", test.name),
        None => test.name.to_owned(),
    };
    Registered {
        ignored: test.ignored.map(String::from),
        expected_panic: test.expected_panic,
        ..Registered::new(name, test.body)
    }
}

/// What a test function may return.
#[diagnostic::on_unimplemented(
    message = "a test cannot return `{Self}`",
    note = "return `()`, `gpu_expect::TestResult`, or a `Result<(), E>` whose `E` is an error"
)]
pub trait TestReturn {
    /// `()` is a pass.
    fn into_result(self) -> TestResult;
}

impl TestReturn for () {
    fn into_result(self) -> TestResult {
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<E: Into<TestError>> TestReturn for Result<(), E> {
    fn into_result(self) -> TestResult {
        self.map_err(Into::into)
    }
}

/// What a test function returned, as the harness takes it.
pub fn result_of(returned: impl TestReturn) -> TestResult {
    returned.into_result()
}
