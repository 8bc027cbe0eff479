//! One process, as a log shows it.

use std::time::Duration;

use model::outcome::Attempt;
use runner::batch::{Batch, Effect, Event, Protocol, Rules, Shortfall, Sink};

use super::gathered::Gathered;

/// Takes the events of one process, and hands its results to a suite.
pub struct LoggedProcess {
    suite: String,
    batch: Batch<'static>,
    has_failure: bool,
}

impl LoggedProcess {
    /// `announced` is the number of tests that it says it will run.
    pub fn new(suite: &str, protocol: Protocol, announced: usize) -> Self {
        let mut batch = Batch::new(Rules::of_log(protocol));
        batch.event(Event::Announced(announced), Duration::ZERO);
        Self {
            suite: suite.to_owned(),
            batch,
            has_failure: false,
        }
    }

    /// Whether a test that was handed over has failed, in any way.
    pub fn has_failure(&self) -> bool {
        self.has_failure
    }

    /// Hands over the results that stand so far.
    pub fn hand_over(&mut self, into: &mut Gathered) {
        for effect in self.batch.take_effects() {
            match effect {
                Effect::Concluded(test, conclusion) => {
                    for attempt in conclusion.attempts {
                        let name = self.batch.name(test).to_owned();
                        self.has_failure |= attempt.outcome.is_failure();
                        let id = into.add(&self.suite, name, attempt);
                        into.set_holders(id, || conclusion.held_by.clone());
                    }
                }
                Effect::Error { message, output } => into.error(&self.suite, message, output),
                // The others are for whoever can start and stop processes.
                _ => {}
            }
        }
    }

    /// Hands over all the rest. A test that had not ended gets `death`, or is
    /// `missing` for the reason given.
    pub fn end(
        &mut self,
        death: Option<&Attempt>,
        why_missing: &str,
        into: &mut Gathered,
    ) -> Shortfall {
        let counted = self.batch.end_log(death, why_missing);
        self.hand_over(into);
        counted
    }

    /// As [`Self::end`], for a run that stops before its summary.
    pub fn break_off(&mut self, death: Option<&Attempt>, why_missing: &str, into: &mut Gathered) {
        let counted = self.end(death, why_missing, into);
        into.broke_off(
            &self.suite,
            counted.announced,
            counted.named,
            counted.crashed,
        );
    }
}

impl Sink for LoggedProcess {
    fn output(&mut self, text: &str) {
        self.batch.output(text);
    }

    fn event(&mut self, event: Event) -> bool {
        self.batch.event(event, Duration::ZERO)
    }
}
