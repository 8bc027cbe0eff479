//! Counts a run's verdicts.

use model::outcome::Outcome;
use model::verdict::Verdict;

#[derive(Default)]
pub(super) struct Tally {
    pub selected: usize,
    pub filtered_out: usize,
    /// Tests whose code ran and was put to the proof.
    pub executed: usize,
    pub passed: usize,
    pub failed: usize,
    pub ignored: usize,
    pub guarded: usize,
    pub diverged: usize,
}

impl Tally {
    pub(super) fn add(&mut self, verdict: Verdict, outcome: Outcome) {
        let count = match verdict {
            Verdict::Pass => &mut self.passed,
            Verdict::Skipped if outcome == Outcome::Guarded => &mut self.guarded,
            Verdict::Skipped => &mut self.ignored,
            Verdict::ExpectedDivergence => &mut self.diverged,
            Verdict::UnexpectedPass | Verdict::UnexpectedFailure => &mut self.failed,
        };
        *count += 1;
        self.executed += usize::from(outcome.was_executed());
    }

    /// How many tests have a verdict.
    pub(super) fn done(&self) -> usize {
        self.passed + self.failed + self.ignored + self.guarded + self.diverged
    }

    /// libtest's counts, then ours. `errors` are reds with no test to blame.
    pub(super) fn summary(&self, errors: usize) -> String {
        let mut text = format!(
            "{} passed; {} failed; {} ignored; 0 measured; {} filtered out; {} expected-divergence; ",
            self.passed, self.failed, self.ignored, self.filtered_out, self.diverged
        );
        for (number, what) in [
            (self.guarded, "guarded"),
            (self.selected.saturating_sub(self.done()), "not started"),
            (errors, if errors == 1 { "error" } else { "errors" }),
        ] {
            if number > 0 {
                text += &format!("{number} {what}; ");
            }
        }
        text
    }
}
