//! Which result of a test stands.

use super::suite::{Absence, Standing};
use crate::outcome::Outcome;
use crate::review::runs::judge::{Judge, Judged, Stored};
use crate::verdict::Verdict;

/// One test on one device.
pub(crate) struct TestStanding<'r> {
    /// All of its results, the newest first.
    pub history: Vec<Judged<'r>>,
    /// The places in `history` of what stands, the worst first. There are
    /// several if one run has the name twice, and none if the test is gone.
    pub standing: Vec<usize>,
    /// It failed, and a newer full run leaves it out without clearing it.
    pub is_left_out: bool,
}

/// The unbroken row of red results that leads up to the one that stands.
pub(crate) struct Since<'r> {
    pub first_red: Stored<'r>,
    /// The result before that, if there is one.
    pub last_good: Option<Stored<'r>>,
    pub runs: usize,
}

impl<'r> Standing<'_, 'r> {
    /// Judges a test's results, which have the newest first, and picks among them.
    pub(crate) fn settle(&self, judge: &Judge<'r>, results: &[Stored<'r>]) -> TestStanding<'r> {
        let history: Vec<Judged> = results.iter().map(|one| judge.judge(*one)).collect();
        let present = || {
            history
                .iter()
                .filter(|one| !self.is_superseded(&one.stored))
        };

        let mut is_left_out = false;
        let mut open_reds =
            present().filter(|one| one.verdict.is_red() && !self.is_cleared(one, &history));
        let red = open_reds.find(|red| {
            let absence = self.absence(&red.stored);
            let failed = red.verdict == Verdict::UnexpectedFailure
                && red.stored.test.outcomes().any(Outcome::is_failure);
            let has_no_newer = !history
                .iter()
                .any(|one| one.shows_something() && one.stored.place < red.stored.place);
            is_left_out |= failed
                && has_no_newer
                && absence != Absence::Removed
                && !self.is_recent(&red.stored);
            absence == Absence::Unexplained
        });
        let recent =
            || present().filter(|one| !one.verdict.is_red() && self.is_recent(&one.stored));
        let chosen = red
            .or_else(|| recent().find(|one| one.shows_something()))
            .or_else(|| recent().next());

        let is_chosen = |at: &usize| {
            chosen.is_some_and(|chosen| self.are_of_one_run(&chosen.stored, &history[*at].stored))
        };
        let mut standing: Vec<usize> = (0..history.len()).filter(is_chosen).collect();
        standing.sort_by_key(|at| std::cmp::Reverse(history[*at].verdict));
        TestStanding {
            history,
            standing,
            is_left_out,
        }
    }

    /// Whether another run has surely put the test to the proof since.
    fn is_cleared(&self, red: &Judged, history: &[Judged]) -> bool {
        history.iter().any(|later| {
            later.shows_something()
                && self.order.replaces(later.stored.place, red.stored.place)
                && !self.are_of_one_run(&later.stored, &red.stored)
        })
    }
}

impl<'r> TestStanding<'r> {
    /// The results that stand, the worst first.
    pub(crate) fn results(&self) -> impl Iterator<Item = &Judged<'r>> {
        self.standing.iter().map(|at| &self.history[*at])
    }

    /// Since when the test has been red, if it is.
    pub(crate) fn since(&self) -> Option<Since<'r>> {
        let start = *self.standing.first()?;
        let red = Some(&self.history[start]).filter(|one| one.verdict.is_red())?;
        let mut since = Since {
            first_red: red.stored,
            last_good: None,
            runs: 1,
        };
        let older = self.history[start..].chunk_by(|a, b| a.stored.place == b.stored.place);
        for run in older.skip(1) {
            let stored = run[0].stored;
            if run.iter().any(|one| one.verdict.is_red()) {
                since.first_red = stored;
                since.runs += 1;
            } else if run.iter().any(Judged::shows_something) && !stored.report.run.rerun {
                since.last_good = Some(stored);
                break;
            }
        }
        Some(since)
    }
}
