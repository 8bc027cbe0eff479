//! Tells from a test's outcomes, commit by commit, how it has changed.

use model::text::words;

use crate::runs::{Order, Stored, Tries};

words! {
    /// How a test has changed, with the most pressing first.
    pub(super) enum Trend as "trend" {
        /// It passed, and has failed in every run since some commit.
        Regressed = "regressed",
        /// It both passed and failed at one commit, or changed more than once.
        Flaky = "flaky",
        Slower = "slower",
        Hungrier = "hungrier",
        /// It failed in every run.
        Failing = "failing",
        /// It failed, and has passed in every run since some commit.
        Fixed = "fixed",
    }
}

/// What a test did at one commit. A run with no commit is a point of its own.
pub(super) struct Point<'s, 'r> {
    /// The newest first.
    pub results: &'s [Stored<'r>],
    pub passed: usize,
    pub failed: usize,
}

/// The commits at which a test passed or failed, the oldest first. `results`
/// have the newest first.
pub(super) fn points<'s, 'r>(order: &Order, results: &'s [Stored<'r>]) -> Vec<Point<'s, 'r>> {
    let are_of_one_commit = |a: &Stored, b: &Stored| {
        a.id == b.id || (a.report.run.commit.is_some() && order.same_commit(a.id, b.id))
    };
    let all = results.chunk_by(are_of_one_commit).rev().map(Point::new);
    all.filter(|point| point.passed + point.failed > 0)
        .collect()
}

impl<'s, 'r> Point<'s, 'r> {
    fn new(results: &'s [Stored<'r>]) -> Self {
        let (mut passed, mut failed) = (0, 0);
        for of_one_report in results.chunk_by(|a, b| a.id == b.id) {
            // A name that comes twice is of two packages that the report does not
            // tell apart. One's pass does not make the other flaky.
            let counts = of_one_report.iter().map(|stored| Tries::of(stored.test));
            let worst = counts
                .max_by_key(|tries| (tries.failed, tries.passed))
                .unwrap_or_default();
            passed += worst.passed;
            failed += worst.failed;
        }
        Self {
            results,
            passed,
            failed,
        }
    }

    fn has_failed(&self) -> bool {
        self.failed > 0
    }
}

/// The trend of the outcomes. If they changed once, it comes with the place of
/// the first point after the change. `None` if the test never failed.
pub(super) fn of_outcomes(points: &[Point]) -> Option<(Trend, Option<usize>)> {
    if points
        .iter()
        .any(|point| point.passed > 0 && point.has_failed())
    {
        return Some((Trend::Flaky, None));
    }
    let fails_now = points.last()?.has_failed();
    let is_change = |at: &usize| points[*at].has_failed() != points[at - 1].has_failed();
    let mut changes = (1..points.len()).filter(is_change);
    match (changes.next(), changes.next()) {
        (None, _) => fails_now.then_some((Trend::Failing, None)),
        (Some(at), None) if fails_now => Some((Trend::Regressed, Some(at))),
        (Some(at), None) => Some((Trend::Fixed, Some(at))),
        (Some(_), Some(_)) => Some((Trend::Flaky, None)),
    }
}
