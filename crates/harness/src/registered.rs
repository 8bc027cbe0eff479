//! A test of the harness, and how it ends when it is called.

use std::any::Any;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, PoisonError};

use model::outcome::Outcome;

use crate::gpu::Gpu;
use crate::result::{Skipped, Stop, TestError, TestResult, take_harness_panicked};

/// What other threads have panicked with during this test. The test's own panic
/// often says only that one did.
static OTHER_PANICS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub(crate) struct Registered {
    pub name: String,
    /// Why it runs only when asked for.
    pub ignored: Option<String>,
    /// The test passes only if it panics with a message that holds this text.
    pub expected_panic: Option<&'static str>,
    pub body: Box<dyn Fn(&Gpu) -> TestResult>,
}

/// How a test ended.
pub(crate) struct Ended {
    pub outcome: Outcome,
    /// Why it failed, or was skipped.
    pub message: String,
}

impl Ended {
    pub(crate) fn new(outcome: Outcome, message: impl Into<String>) -> Self {
        Self {
            outcome,
            message: message.into(),
        }
    }
}

impl Registered {
    pub(crate) fn new(name: String, body: impl Fn(&Gpu) -> TestResult + 'static) -> Self {
        Self {
            name,
            ignored: None,
            expected_panic: None,
            body: Box::new(body),
        }
    }

    /// Runs the test on this thread.
    pub(crate) fn call(&self, gpu: &Gpu) -> Ended {
        let returned = panic::catch_unwind(AssertUnwindSafe(|| (self.body)(gpu)));
        let mut messages = take_other_panics();
        let harness_panicked = take_harness_panicked();
        let failure = match returned {
            Ok(Ok(())) if self.expected_panic.is_some() => "it did not panic as expected".into(),
            Ok(Ok(())) => return Ended::new(Outcome::Pass, ""),
            Ok(Err(TestError(Stop::Skip(reason)))) => return Ended::new(Outcome::Skip, reason),
            Ok(Err(TestError(Stop::Fail(message)))) => message,
            Err(payload) => {
                if let Some(Skipped(reason)) = payload.downcast_ref() {
                    return Ended::new(Outcome::Skip, *reason);
                }
                let text = text_of(&*payload).unwrap_or("it panicked");
                let is_ours = harness_panicked
                    || is_from_loader(text)
                    || messages.iter().any(|other| is_from_loader(other));
                match self.expected_panic {
                    None => text.to_owned(),
                    Some(_) if is_ours => {
                        format!(
                            "{text}\nThat is no panic of the test's own, as `should_panic` needs."
                        )
                    }
                    Some(expected) if text.contains(expected) => {
                        return Ended::new(Outcome::Pass, "");
                    }
                    Some(expected) => {
                        format!("{text}\nThat panic lacks the expected {expected:?}.")
                    }
                }
            }
        };
        messages.push(failure);
        Ended::new(Outcome::Fail, messages.join("\n"))
    }
}

/// Whether this is cudarc's panic for a missing driver, or for a function that the driver lacks.
fn is_from_loader(panic: &str) -> bool {
    panic.starts_with("Unable to dynamically load") || panic.starts_with("Missing symbol cu")
}

/// From here on, keeps what other threads than this one panic with.
pub(crate) fn record_other_panics() {
    let usual_hook = panic::take_hook();
    let test_thread = std::thread::current().id();
    panic::set_hook(Box::new(move |panic| {
        if std::thread::current().id() != test_thread
            && let Some(text) = panic.payload_as_str()
            && let Ok(mut others) = OTHER_PANICS.lock()
        {
            others.push(text.to_owned());
        }
        usual_hook(panic);
    }));
}

fn take_other_panics() -> Vec<String> {
    let mut others = OTHER_PANICS.lock().unwrap_or_else(PoisonError::into_inner);
    std::mem::take(&mut *others)
}

fn text_of(payload: &(dyn Any + Send)) -> Option<&str> {
    match payload.downcast_ref::<String>() {
        Some(text) => Some(text),
        None => payload.downcast_ref::<&str>().copied(),
    }
}
