//! Expectation and outcomes in, verdict out. Every way into the product judges with [`judge`].

use crate::manifest::Expectation;
use crate::outcome::{Attempt, Outcome};
use crate::text::words;

words! {
    /// What an outcome means, from best to worst.
    pub(crate) enum Verdict as "verdict" {
        Skipped = "skipped",
        Pass = "pass",
        ExpectedDivergence = "expected-divergence",
        UnexpectedPass = "unexpected-pass",
        UnexpectedFailure = "unexpected-failure",
    }
}

impl Verdict {
    pub(crate) fn is_red(self) -> bool {
        self >= Self::UnexpectedPass
    }
}

/// The verdict, and the index of the attempt that earned it.
pub(crate) fn judge(expected: &Expectation, attempts: &[Attempt]) -> (Verdict, usize) {
    let mut worst = None;
    for (index, attempt) in attempts
        .iter()
        .enumerate()
        .filter(|(_, attempt)| !attempt.set_aside)
    {
        let verdict = judge_one(expected, attempt);
        if worst.is_none_or(|(so_far, _)| verdict > so_far) {
            worst = Some((verdict, index));
        }
    }
    match worst {
        Some((Verdict::ExpectedDivergence, index))
            if expected.attempts().is_some() && !one_passed(attempts) =>
        {
            (Verdict::UnexpectedFailure, index)
        }
        Some(worst) => worst,
        None => (Verdict::UnexpectedFailure, 0),
    }
}

fn judge_one(expected: &Expectation, attempt: &Attempt) -> Verdict {
    let outcome = attempt.outcome;
    match outcome {
        Outcome::Withheld | Outcome::Skip if expected.withholds() => Verdict::ExpectedDivergence,
        _ if expected.withholds() => Verdict::UnexpectedFailure,
        Outcome::Skip | Outcome::Guarded => Verdict::Skipped,
        Outcome::Pass if expected.outcomes.has(outcome) => Verdict::Pass,
        Outcome::Pass => Verdict::UnexpectedPass,
        _ if outcome.is_failure()
            && expected.outcomes.has(outcome)
            && expected.accepts(&attempt.message) =>
        {
            Verdict::ExpectedDivergence
        }
        _ => Verdict::UnexpectedFailure,
    }
}

/// Whether some attempt passed, and failed on none of its ranks.
fn one_passed(attempts: &[Attempt]) -> bool {
    attempts.chunk_by(|_, next| next.rank > 0).any(|ranks| {
        ranks
            .iter()
            .any(|rank| rank.outcome == Outcome::Pass && !rank.set_aside)
            && !ranks.iter().any(|rank| rank.outcome.is_failure())
    })
}

/// Whether `attempts` allows another try, and one could still turn the test green.
pub(crate) fn deserves_retry(expected: &Expectation, attempts: &[Attempt]) -> bool {
    let Some(allowed) = expected.attempts() else {
        return false;
    };
    let judged = || attempts.iter().filter(|attempt| !attempt.set_aside);
    judged().filter(|attempt| attempt.rank == 0).count() < allowed as usize
        && judged().map(|attempt| judge_one(expected, attempt)).max()
            == Some(Verdict::ExpectedDivergence)
        && !one_passed(attempts)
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
