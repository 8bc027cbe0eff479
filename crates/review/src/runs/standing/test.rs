//! Which result of a test stands.

use model::outcome::Outcome;
use model::verdict::Verdict;
use smallvec::SmallVec;

use super::absence::{Absence, absence_from};
use super::suite::{Standing, names_broadly};
use crate::runs::judge::{Judge, Judged, Stored};
use crate::runs::shards::{Extent, Run};

/// One test on one device.
pub struct TestStanding<'r> {
    /// All of its results, the newest first.
    pub history: Vec<Judged<'r>>,
    /// The places in `history` of what stands, the worst first. There are
    /// several if one run has the name twice, and none if the test is gone.
    pub standing: SmallVec<[usize; 1]>,
    /// It failed, and a newer full run leaves it out without clearing it.
    pub is_left_out: bool,
}

/// The unbroken row of red results that leads up to the one that stands.
pub struct Since<'r> {
    pub first_red: Stored<'r>,
    /// The result before that, if there is one.
    pub last_good: Option<Stored<'r>>,
    pub runs: usize,
}

impl<'r> Standing<'_, 'r> {
    /// Judges a test's results, which have the newest first, and picks among them.
    pub fn settle(&self, judge: &Judge<'r>, results: &[Stored<'r>]) -> TestStanding<'r> {
        let history: Vec<Judged> = results.iter().map(|one| judge.judge(*one)).collect();
        let of_each_report = history.chunk_by(|a, b| a.stored.place == b.stored.place);
        let present = of_each_report
            .filter(|results| !self.is_superseded(results))
            .flatten();

        let mut is_left_out = false;
        let mut chosen = None;
        for red in present.clone().filter(|one| one.verdict.is_red()) {
            if self.is_cleared(red, &history) {
                continue;
            }
            let absence = self.absence(&red.stored);
            is_left_out |= self.is_left_out(red, absence, &history);
            if absence == Absence::Unexplained {
                chosen = Some(red);
                break;
            }
        }
        let is_candidate = |one: &&Judged| !one.verdict.is_red() && self.is_recent(&one.stored);
        let recent = || present.clone().filter(is_candidate);
        let chosen = chosen
            .or_else(|| recent().find(|one| one.shows_something()))
            .or_else(|| recent().next());

        let is_chosen = |at: &usize| {
            chosen.is_some_and(|chosen| self.are_of_one_run(&chosen.stored, &history[*at].stored))
        };
        let mut standing: SmallVec<[usize; 1]> = (0..history.len()).filter(is_chosen).collect();
        standing.sort_by_key(|at| std::cmp::Reverse(history[*at].verdict));
        TestStanding {
            history,
            standing,
            is_left_out,
        }
    }

    /// Whether a pass that stands counts for `min-passed`. Every shard runs the
    /// fixtures, and only one shard's result of each does.
    pub fn counts_as_passed(&self, test: &TestStanding, pass: &Stored) -> bool {
        let first = test.results().next();
        first.is_some_and(|first| first.stored.place == pass.place) && self.is_still_run(pass)
    }

    /// Whether one report's results, red or not, have lost their place to runs
    /// under other names.
    fn is_superseded(&self, results: &[Judged]) -> bool {
        let stored = &results[0].stored;
        if self.is_succeeded(stored.place) {
            return true;
        }
        if !self.is_broad() {
            return false;
        }
        // If several narrow suites have the test, the results may be of any one.
        let are_skips = results.iter().all(|one| one.stored.test.is_skipped());
        let replaces = |later: &Stored| {
            self.order.replaces(later.place, stored.place)
                && (are_skips || !later.test.is_skipped())
        };
        let namesakes: Vec<_> = self.suites.namesakes(self.suite, stored).collect();
        let is_replaced =
            |&(suite, test): &(usize, usize)| self.suites.0[suite].tests[test].iter().any(replaces);
        namesakes.len() >= results.len() && namesakes.iter().all(is_replaced)
    }

    /// What the full runs say of a red that none of them has a result for.
    fn absence(&self, red: &Stored) -> Absence {
        let is_full = |run: &&Run| run.extent == Extent::Full;
        let own = self.suite.runs.iter().filter(is_full);
        // A broad suite with no packages in it has all that its narrow ones have.
        let broad = self.others(&self.suite.broad);
        let broad = broad.filter(|_| self.id().package.is_none());
        let broad = broad.flat_map(|suite| &suite.runs).filter(is_full);
        let broad = broad.filter(|run| names_broadly(self.order, run.places[0]));

        let mut absence = Absence::Unexplained;
        for run in own
            .chain(broad)
            .filter(|run| !run.places.contains(&red.place))
        {
            let mut shown = absence_from(self.order, run.places[0], red.place);
            if shown == Absence::Removed && self.stops_at_what_holds(run, red) {
                shown = Absence::Doubtful;
            }
            absence = absence.max(shown);
            if absence == Absence::Removed {
                break;
            }
        }
        absence
    }

    /// Whether the test failed when it last ran, and the base says nothing of it
    /// although it may well exist.
    fn is_left_out(&self, red: &Judged, absence: Absence, history: &[Judged]) -> bool {
        let failed = red.verdict == Verdict::UnexpectedFailure
            && red.stored.test.outcomes().any(Outcome::is_failure);
        let mut newer = history
            .iter()
            .take_while(|one| one.stored.place < red.stored.place);
        let is_skipped_now =
            history[0].verdict == Verdict::Skipped && self.is_recent(&history[0].stored);
        failed
            && !self.is_recent(&red.stored)
            && (absence != Absence::Removed || is_skipped_now)
            && !newer.any(Judged::shows_something)
    }

    /// Whether another run has surely put the test to the proof since.
    fn is_cleared(&self, red: &Judged, history: &[Judged]) -> bool {
        history.iter().any(|later| {
            later.shows_something()
                && self.order.replaces(later.stored.place, red.stored.place)
                && !self.are_of_one_run(&later.stored, &red.stored)
                && !self.only_moved_cards(&later.stored, &red.stored)
        })
    }

    /// On a machine with cards of several kinds, a test may pass at the same
    /// commit just because it got another.
    fn only_moved_cards(&self, later: &Stored, red: &Stored) -> bool {
        let kinds = [later, red].map(|one| (one.card().map(|device| &device.name), one.model()));
        kinds[0] != kinds[1] && self.order.same_commit(later.place, red.place)
    }
}

impl<'r> TestStanding<'r> {
    /// The results that stand, the worst first.
    pub fn results(&self) -> impl Iterator<Item = &Judged<'r>> {
        self.standing.iter().map(|at| &self.history[*at])
    }

    /// Since when the test has been red, if it is.
    pub fn since(&self) -> Option<Since<'r>> {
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
