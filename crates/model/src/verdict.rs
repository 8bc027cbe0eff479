//! Expectation and outcomes in, verdict out. Every way into the product judges
//! with [`judge`].

use std::cmp::Reverse;

use crate::manifest::Expectation;
use crate::outcome::{Attempt, Outcome};
use crate::text::words;

words! {
    /// What an outcome means, from best to worst.
    pub enum Verdict as "verdict" {
        Skipped = "skipped",
        Pass = "pass",
        ExpectedDivergence = "expected-divergence",
        UnexpectedPass = "unexpected-pass",
        UnexpectedFailure = "unexpected-failure",
    }
}

impl Verdict {
    pub fn is_red(self) -> bool {
        self >= Self::UnexpectedPass
    }
}

/// Gives the verdict, and the index of the attempt that earned it.
///
/// The worst attempt stands. With none to judge, the verdict is red.
pub fn judge(expected: &Expectation, attempts: &[Attempt]) -> (Verdict, usize) {
    let verdicts = judged(attempts).map(|(index, attempt)| (judge_one(expected, attempt), index));
    // Of equally bad attempts, the first is the one to show.
    let worst = verdicts.max_by_key(|(verdict, index)| (*verdict, Reverse(*index)));
    match worst {
        None => (Verdict::UnexpectedFailure, 0),
        Some((Verdict::ExpectedDivergence, index)) if still_owes_a_pass(expected, attempts) => {
            (Verdict::UnexpectedFailure, index)
        }
        Some(worst) => worst,
    }
}

/// Whether the entry's `attempts` allows another try, and one could still turn
/// the test green.
pub fn deserves_retry(expected: &Expectation, attempts: &[Attempt]) -> bool {
    let Some(allowed) = expected.attempts() else {
        return false;
    };
    let verdicts = judged(attempts).map(|(_, attempt)| judge_one(expected, attempt));
    tries(attempts) < allowed as usize
        && verdicts.max() == Some(Verdict::ExpectedDivergence)
        && still_owes_a_pass(expected, attempts)
}

/// How many times the test was tried. The ranks of one MPI job are one try.
pub fn tries(attempts: &[Attempt]) -> usize {
    let firsts = judged(attempts).filter(|(_, attempt)| !attempt.continues_a_try());
    firsts.count()
}

/// The attempts that were not set aside, each with its index.
fn judged(attempts: &[Attempt]) -> impl Iterator<Item = (usize, &Attempt)> {
    let all = attempts.iter().enumerate();
    all.filter(|(_, attempt)| !attempt.set_aside)
}

/// The table of verdicts in `docs/manifest.md`, row by row.
fn judge_one(expected: &Expectation, attempt: &Attempt) -> Verdict {
    let outcome = attempt.outcome;
    let is_listed = expected.outcomes.has(outcome);
    match outcome {
        Outcome::Withheld | Outcome::Skip if expected.withholds() => Verdict::ExpectedDivergence,
        _ if expected.withholds() => Verdict::UnexpectedFailure,
        Outcome::Skip | Outcome::Guarded => Verdict::Skipped,
        // If the failure is unexpected, the subtest is red.
        _ if attempt.inherited => Verdict::ExpectedDivergence,
        Outcome::Pass if is_listed => Verdict::Pass,
        Outcome::Pass => Verdict::UnexpectedPass,
        _ if is_listed && expected.accepts(&attempt.message) => Verdict::ExpectedDivergence,
        _ => Verdict::UnexpectedFailure,
    }
}

/// Whether one attempt must pass, and none has yet.
fn still_owes_a_pass(expected: &Expectation, attempts: &[Attempt]) -> bool {
    let mut jobs = attempts.chunk_by(|_, next| next.continues_a_try());
    expected.attempts().is_some() && !jobs.any(passed)
}

/// Whether one try passed, and failed on none of its ranks.
fn passed(ranks: &[Attempt]) -> bool {
    let some_passed = judged(ranks).any(|(_, rank)| rank.outcome == Outcome::Pass);
    some_passed && !ranks.iter().any(|rank| rank.outcome.is_failure())
}

#[cfg(test)]
mod tests {
    use super::Outcome::*;
    use super::*;
    use crate::device::Machine;
    use crate::manifest::Manifest;

    fn verdict(keys: &str, attempts: &[Attempt]) -> Verdict {
        let text = format!("version = 1\n[[expect]]\ntest = 't'\nreason = 'r'\n{keys}");
        let manifest = Manifest::parse("m.toml".as_ref(), &text).unwrap();
        let machine = Machine::load("gb10").unwrap();
        let judges = manifest.on_machine(&machine, &[]).unwrap();
        judge(&judges[0].expectation("s", "t").unwrap(), attempts).0
    }

    fn of(outcomes: &[Outcome]) -> Vec<Attempt> {
        outcomes
            .iter()
            .map(|outcome| Attempt::new(*outcome, "out of memory"))
            .collect()
    }

    #[test]
    fn every_row_of_the_table() {
        use Verdict::{
            ExpectedDivergence as D, Pass as P, Skipped as S, UnexpectedFailure as F,
            UnexpectedPass as U,
        };
        let outcomes = [Pass, Fail, Crash, Timeout, Skip, Guarded, Withheld, Missing];
        for (keys, verdicts) in [
            ("all = 'pass'", [P, F, F, F, S, S, F, F]),
            ("all = 'fail'", [U, D, F, F, S, S, F, F]),
            ("all = 'crash'", [U, F, D, F, S, S, F, F]),
            ("all = ['pass', 'timeout']", [P, F, F, D, S, S, F, F]),
            ("all = 'skip'", [F, F, F, F, D, F, D, F]),
            (
                "all = 'fail'\nmessage = ['x', 'of memory']",
                [U, D, F, F, S, S, F, F],
            ),
            ("all = 'fail'\nmessage = 'x'", [U, F, F, F, S, S, F, F]),
        ] {
            assert_eq!(
                outcomes.map(|outcome| verdict(keys, &of(&[outcome]))),
                verdicts,
                "{keys}"
            );
        }
    }

    #[test]
    fn the_worst_attempt_stands() {
        assert_eq!(
            verdict("all = 'pass'", &of(&[Fail, Pass])),
            Verdict::UnexpectedFailure
        );
        assert_eq!(
            verdict("all = 'fail'", &of(&[Fail, Pass])),
            Verdict::UnexpectedPass
        );
        assert_eq!(
            verdict("all = ['pass', 'fail']", &of(&[Fail, Pass])),
            Verdict::ExpectedDivergence
        );
        let aside = Attempt {
            set_aside: true,
            ..Attempt::new(Fail, "")
        };
        assert_eq!(
            verdict("all = 'pass'", &[aside.clone(), Attempt::new(Pass, "")]),
            Verdict::Pass
        );
        assert_eq!(
            verdict("all = 'fail'", &[aside]),
            Verdict::UnexpectedFailure
        );
    }

    #[test]
    fn with_attempts_one_must_pass_on_every_rank() {
        let keys = "all = ['pass', 'fail']\nattempts = 2";
        assert_eq!(
            verdict(keys, &of(&[Fail, Fail])),
            Verdict::UnexpectedFailure
        );
        assert_eq!(
            verdict(keys, &of(&[Fail, Pass])),
            Verdict::ExpectedDivergence
        );
        let ranks = [
            Attempt::new(Fail, ""),
            Attempt {
                rank: 1,
                ..Attempt::new(Pass, "")
            },
        ];
        assert_eq!(verdict(keys, &ranks), Verdict::UnexpectedFailure);
    }
}
