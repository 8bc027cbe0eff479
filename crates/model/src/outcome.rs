//! What happened to a test, before any expectation is applied to it.

use serde::{Deserialize, Serialize};

use crate::text::words;

/// A report leaves out a field that is empty, false or absent.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

words! {
/// What happened to a test.
    pub enum Outcome as "outcome" {
        Pass = "pass",
        Fail = "fail",
        /// A signal, an abort, or an exit in the middle of the test.
        Crash = "crash",
        Timeout = "timeout",
        /// Ignored, or it skipped itself.
        Skip = "skip",
        /// It passed, but the guard refused a request, so the driver was not tested.
        Guarded = "guarded",
        /// Not started, because the manifest says `skip`.
        Withheld = "withheld",
        /// Announced, and never reported.
        Missing = "missing",
    }
}

impl Outcome {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Crash | Self::Timeout)
    }

    /// Whether it ran to an outcome that an entry can expect.
    pub fn is_pass_or_failure(self) -> bool {
        self == Self::Pass || self.is_failure()
    }

    /// Whether the test's code ran and was put to the proof.
    pub fn was_executed(self) -> bool {
        self.is_failure() || matches!(self, Self::Pass | Self::Guarded)
    }
}

/// One execution of a test, by one process.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Attempt {
    pub outcome: Outcome,
    /// The failure's text, or the reason for a skip.
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: String,
    /// What the test printed. Reports keep it for attempts that did not pass.
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: String,
    /// Above 0, this is a further MPI rank of the attempt before it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rank: u32,
    /// An earlier test had left the process with a sticky error, so this attempt is not judged.
    #[serde(default, skip_serializing_if = "is_default")]
    pub set_aside: bool,
    /// The test failed only through its subtests, which are judged in its place.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inherited: bool,
    /// It is another failure in the same try as the attempt before it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub further: bool,
}

impl Attempt {
    pub fn new(outcome: Outcome, message: impl Into<String>) -> Self {
        Self {
            outcome,
            message: message.into(),
            output: String::new(),
            rank: 0,
            set_aside: false,
            inherited: false,
            further: false,
        }
    }

    /// The failure of a test that failed only through its subtests.
    pub fn inherited() -> Self {
        Self {
            inherited: true,
            ..Self::new(Outcome::Fail, "a subtest failed")
        }
    }

    /// Another failure of a try that has failed already, as in its teardown.
    pub fn further_failure(message: String) -> Self {
        Self {
            further: true,
            ..Self::new(Outcome::Fail, message)
        }
    }

    /// Whether it belongs to the same try as the attempt before it.
    pub fn continues_a_try(&self) -> bool {
        self.rank > 0 || self.further
    }

    /// What a pass really is when the test printed `sign`, one of `skip-output`.
    pub fn passed_printing(sign: &str, device_required: bool) -> Self {
        match device_required {
            true => Self::new(
                Outcome::Fail,
                format!(
                    "it printed \"{sign}\", so it did not use the device that --require demands"
                ),
            ),
            false => Self::new(Outcome::Skip, format!("it printed \"{sign}\"")),
        }
    }
}
