//! A test that meets a gap in the simulator has neither passed nor failed.

use model::outcome::{Attempt, Outcome};
use native::sim::PRIVATE_TABLE;

use super::execution::Execution;

/// The gaps that one process has met.
#[derive(Debug, Default)]
pub(super) struct Gaps {
    /// The call that its set-up made.
    outside_tests: Option<String>,
    /// One of its tests has met one.
    in_a_test: bool,
}

/// What gaps mean for a test that has ended.
pub(super) enum Bearing {
    None,
    /// Its attempt, and whether the process is of no further use.
    NotSimulated(Attempt, bool),
    /// It failed, perhaps only because a library has remembered an earlier test's gap.
    RunAlone,
}

impl Gaps {
    pub(super) fn outside_tests(&mut self, call: &str) {
        if self.outside_tests.is_none() || call == PRIVATE_TABLE {
            self.outside_tests = Some(call.to_owned());
        }
    }

    /// The attempt for a test that could not begin, if a gap explains that.
    pub(super) fn of_set_up(&self) -> Option<Attempt> {
        self.outside_tests.as_deref().map(skip)
    }

    pub(super) fn bearing_on(&mut self, test: &Execution) -> Bearing {
        // NVIDIA's runtime fails every call once it has failed to start, so a pass shows nothing.
        let is_spoiled = |call: &&str| *call == PRIVATE_TABLE;
        let of_set_up = self.outside_tests.as_deref();
        let of_set_up = of_set_up.filter(|call| is_spoiled(call) || test.has_failed());
        match (test.gap.as_deref(), of_set_up) {
            (Some(call), _) => {
                self.in_a_test = true;
                Bearing::NotSimulated(skip(call), is_spoiled(&call))
            }
            (None, Some(call)) => Bearing::NotSimulated(skip(call), false),
            (None, None) if self.in_a_test && test.has_failed() => Bearing::RunAlone,
            (None, None) => Bearing::None,
        }
    }
}

fn skip(call: &str) -> Attempt {
    let what = match call {
        PRIVATE_TABLE => &format!("NVIDIA's own runtime, which needs {call}"),
        call => call,
    };
    Attempt::new(Outcome::Skip, format!("not simulated: {what}"))
}
