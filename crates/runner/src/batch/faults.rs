//! Takes the guard's facts, and works out who is charged for a sticky error.

use model::text;
use native::codes::{self, Reach};
use native::faults;

use super::effect::{Effect, Rerun};
use super::event::Fact;
use super::machine::{Batch, HeldResult, Phase, charge};
use super::roster::TestIndex;
use super::rules::GuardState;

/// The most refusals that are kept from outside the tests.
const MOST_EARLY_REFUSALS: usize = 16;

impl Batch<'_> {
    /// Takes what the guard says.
    pub fn fact(&mut self, fact: Fact) {
        if self.phase == Phase::Abandoned && !matches!(fact, Fact::Tripped(_)) {
            return;
        }
        if matches!(fact, Fact::NotSimulated(native::sim::PRIVATE_TABLE)) {
            self.effects.push(Effect::MetOwnRuntime);
        }
        let running = self.roster.running().next_back();
        let execution = running.and_then(|test| self.roster.execution_mut(test));
        match (fact, execution) {
            (Fact::Attached, _) if matches!(self.rules.guard, GuardState::Unusable(_)) => {}
            (Fact::Attached, _) => self.rules.guard = GuardState::Attached,
            (Fact::Blind(why), _) => {
                self.rules.guard = GuardState::Unusable(why.to_owned());
                if self.needs_guard {
                    self.effects.push(Effect::Unguarded(why.to_owned()));
                }
            }
            (Fact::Tripped(why), _) => self.effects.push(Effect::Error {
                message: why.to_owned(),
                output: "Leave it out there, with the filter that `gpu-expect exclusions` prints. \
                         If it is another test of that name, give it an entry with its own `suite`."
                    .into(),
            }),
            (Fact::Unusable(why), _) => self.rules.guard = GuardState::Unusable(why.to_owned()),
            (Fact::Usage { pid, counts }, Some(test)) => test.meter.add(pid, counts),
            (Fact::OutOfMemory, Some(test)) => test.ran_out_of_memory = true,
            (Fact::Usage { .. } | Fact::OutOfMemory, None) => {}
            (Fact::Refused(request), Some(test)) => test.refuse(request),
            (Fact::Refused(request), None) => {
                if self.interval.refusals.len() < MOST_EARLY_REFUSALS {
                    self.interval.refusals.push(request.to_owned());
                }
            }
            (Fact::Violation(call), Some(test)) => {
                test.violation.get_or_insert_with(|| call.to_owned());
            }
            (Fact::Violation(call), None) => self.effects.push(Effect::Error {
                message: "a forbidden driver call was made outside any test".into(),
                output: call.to_owned(),
            }),
            (Fact::NotSimulated(call), Some(test)) => {
                test.gap.get_or_insert_with(|| call.to_owned());
            }
            (Fact::NotSimulated(call), None) => self.gaps.outside_tests(call),
            (Fact::Busy, _) => {
                self.context.held.get_or_insert_default();
            }
            (Fact::Idle, _) => self.release_held(),
            (Fact::Fault(code), _) => self.fault(code),
        }
    }

    /// Lets the results stand that waited for the card.
    pub(super) fn release_held(&mut self) {
        for held in self.context.held.take().into_iter().flatten() {
            self.effects
                .push(Effect::Concluded(held.test, held.conclusion));
        }
    }

    fn fault(&mut self, code: i32) {
        // The driver repeats a sticky error to every later call.
        if std::mem::replace(&mut self.context.is_poisoned, true) {
            return;
        }
        // A faulty card is no earlier test's doing.
        if codes::find(code).is_some_and(|code| code.reach == Reach::Card) {
            self.release_held();
        }
        let was_busy = self.context.held.is_some();
        let mut held = self.context.held.take().unwrap_or_default();
        let mut active: Vec<TestIndex> = self.roster.running().collect();
        if active.is_empty() || was_busy {
            active = self.roster.active().to_vec();
        }
        match (held.len(), &active[..]) {
            (0, []) if self.interval.setting_up.is_some() => {
                self.interval.set_up_fault = Some(code)
            }
            (0, []) => {
                let error = faults::name(code);
                self.error(format!(
                    "code outside any test left the device with {error}"
                ));
                self.retire_context(code);
            }
            (0, [test]) => {
                if let Some(execution) = self.roster.execution_mut(*test) {
                    execution.fault = Some(code);
                }
            }
            (1, []) => self.charge_late(held.remove(0), code),
            _ => self.suspect_all(held, active, code),
        }
    }

    /// The fault showed after its test had ended, and no other had begun.
    fn charge_late(&mut self, mut held: HeldResult, code: i32) {
        held.conclusion.did_harm = true;
        if !held.limits.allows_sticky_error {
            charge(&mut held.conclusion.attempts, code);
        }
        self.effects
            .push(Effect::Concluded(held.test, held.conclusion));
        self.retire_context(code);
    }

    /// Any of these tests may have launched the kernel, so each runs again alone.
    fn suspect_all(&mut self, held: Vec<HeldResult>, active: Vec<TestIndex>, code: i32) {
        let is_allowed = |test: &TestIndex| {
            self.roster
                .is(*test, |execution| execution.limits.allows_sticky_error)
        };
        // Such a test passes alone, though it repeats the fault.
        let may_be_on_purpose = held.iter().any(|held| held.limits.allows_sticky_error)
            || active.iter().any(is_allowed);
        let tests: Vec<TestIndex> = held.iter().map(|held| held.test).chain(active).collect();
        let names = text::some_of(tests.iter().map(|test| self.name(*test)), 10);
        let message = format!(
            "one of {names} left the device with {}, and none of these does so alone",
            faults::name(code)
        );
        if !may_be_on_purpose {
            let tests = tests.clone();
            self.effects.push(Effect::Suspects { tests, message });
        }
        for test in tests {
            self.requeue(test, Rerun::Alone(Vec::new()));
        }
        self.retire_context(code);
        self.stop("one of several tests left a sticky error");
    }
}
