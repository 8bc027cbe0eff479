//! How often a test passed and failed within one result.

use model::outcome::Outcome;
use model::report::read::StoredTest;

#[derive(Default)]
pub struct Tries {
    pub passed: usize,
    pub failed: usize,
}

impl Tries {
    /// The attempts of several ranks are one try, which fails if any of them does.
    pub fn of(test: &StoredTest) -> Self {
        let mut tries = Self::default();
        for ranks in test.attempts().chunk_by(|_, next| next.continues_a_try()) {
            // A Go test that failed only through its subtests leaves the story to them.
            let mut own = ranks
                .iter()
                .filter(|rank| !rank.set_aside && !rank.inherited);
            if own.clone().any(|rank| rank.outcome.is_failure()) {
                tries.failed += 1;
            } else if own.any(|rank| rank.outcome == Outcome::Pass) {
                tries.passed += 1;
            }
        }
        tries
    }
}
