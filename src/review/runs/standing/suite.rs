//! Which runs of a suite count on a device.

use std::collections::{BTreeSet, HashMap};

use crate::names::SuiteId;
use crate::report::ErrorRecord;
use crate::report::read::{Report, StoredTest};
use crate::review::runs::judge::Stored;
use crate::review::runs::order::Order;
use crate::review::runs::shards::{Extent, Run};
use crate::review::runs::suites::{SuiteRuns, Suites};

/// Whether the results that stand are those of a whole suite.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coverage<'s> {
    Partial,
    /// With the suite that ran in full: this one, or a broad one for it.
    Full(&'s SuiteId),
    /// Runs under narrower names have taken over, or the suite is gone.
    Replaced,
}

/// What later runs without a test say of its red result.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub(super) enum Absence {
    /// Nothing: the red stands.
    Unexplained,
    /// A full run lacks it, but that may not be the same suite at a later commit.
    Doubtful,
    /// The test is gone.
    Removed,
}

/// One suite on one device.
pub(crate) struct Standing<'s, 'r> {
    pub(super) order: &'r Order,
    suites: &'s Suites<'r>,
    suite: &'s SuiteRuns<'r>,
    /// The place of the base among the suite's runs.
    base: Option<usize>,
    /// A broad suite and its base, if that is full and newer than our own.
    broad_base: Option<(&'s SuiteId, &'s Run)>,
    /// For each of the suite's own reports, the place of its run.
    run_of: HashMap<usize, usize>,
    /// The reports that would have had all of this suite's tests under other
    /// names, if the tests still existed.
    successors: Vec<usize>,
}

impl<'s, 'r> Standing<'s, 'r> {
    /// Each suite of a device, whose reports are at `places`.
    pub(crate) fn of_each(order: &'r Order, places: &[usize], suites: &'s Suites<'r>) -> Vec<Self> {
        let mut whole_runs = places.to_vec();
        whole_runs.retain(|place| order.reports[*place].ran_everything());
        let mut workspaces = whole_runs.clone();
        workspaces.retain(|place| order.run(*place).workspace);

        let standing = |suite: &'s SuiteRuns<'r>| {
            let narrow = || suite.narrow.iter().map(|other| &suites.0[*other].id);
            let is_cargos = suite.id.package.is_some() || narrow().any(|id| id.package.is_some());
            let has = |place: usize, id: &SuiteId| order.reports[place].suites.contains_key(id);
            let mut successors = match is_cargos {
                true => workspaces.clone(),
                false if suite.narrow.is_empty() => Vec::new(),
                false => whole_runs.clone(),
            };
            successors.retain(|&place| {
                !has(place, &suite.id) && (is_cargos || narrow().all(|id| has(place, id)))
            });
            let runs = suite.runs.iter().enumerate();
            Self {
                order,
                suites,
                suite,
                base: suite.runs.iter().position(is_unfiltered),
                broad_base: broad_base(order, suites, suite),
                run_of: runs
                    .flat_map(|(at, run)| run.places.iter().map(move |place| (*place, at)))
                    .collect(),
                successors,
            }
        };
        suites.0.iter().map(standing).collect()
    }

    pub(crate) fn id(&self) -> &'s SuiteId {
        &self.suite.id
    }

    /// For each test: its results, the newest first.
    pub(crate) fn tests(&self) -> &'s [Vec<Stored<'r>>] {
        &self.suite.tests
    }

    /// The place of the suite's newest report.
    pub(crate) fn newest(&self) -> usize {
        self.suite.runs[0].places[0]
    }

    /// Whether its tests may be filed under narrower suites.
    pub(crate) fn is_broad(&self) -> bool {
        !self.suite.narrow.is_empty()
    }

    fn base(&self) -> Option<&'s Run> {
        self.base.map(|base| &self.suite.runs[base])
    }

    fn others(&self, places: &'s [usize]) -> impl Iterator<Item = &'s SuiteRuns<'r>> {
        places.iter().map(|place| &self.suites.0[*place])
    }

    pub(crate) fn coverage(&self) -> Coverage<'s> {
        if self.is_replaced() {
            Coverage::Replaced
        } else if let Some((broad, _)) = self.broad_base {
            Coverage::Full(broad)
        } else if self.base().is_some_and(|base| base.extent == Extent::Full) {
            Coverage::Full(self.id())
        } else {
            Coverage::Partial
        }
    }

    /// Whether a pass that stands counts for `min-passed`. It does not if the
    /// suite has since run in full, under a broad name, without that test.
    pub(crate) fn counts_as_passed(&self, stored: &Stored) -> bool {
        let is_in = |(_, base): (_, &Run)| base.places.last() >= Some(&stored.place);
        self.broad_base.is_none_or(is_in)
    }

    fn is_replaced(&self) -> bool {
        let newest = self.base().map_or(self.newest(), |base| base.places[0]);
        self.is_succeeded(self.newest()) || self.is_taken_over(newest)
    }

    /// Whether a narrow suite has had an unfiltered run since this report.
    fn is_taken_over(&self, place: usize) -> bool {
        let narrow = self.others(&self.suite.narrow);
        let bases = narrow.filter_map(base_of).map(|base| base.places[0]);
        // A report that has both names tells them apart.
        let mut alone = bases.filter(|base| !self.run_of.contains_key(base));
        alone.any(|base| self.order.is_newer(base, place))
    }

    /// Whether a run of everything, since this report, has no such suite.
    fn is_succeeded(&self, place: usize) -> bool {
        self.successors.iter().any(|&later| {
            // Cargo's targets had no package in older reports, at any commit.
            let is_renamed = self.is_broad() && self.order.run(later).workspace;
            match is_renamed {
                true => self.order.is_newer(later, place),
                false => self.absence_from(later, place) == Absence::Removed,
            }
        })
    }

    /// Whether the result is no older than the base.
    pub(super) fn is_recent(&self, stored: &Stored) -> bool {
        match (self.run_of.get(&stored.place), self.base) {
            (_, None) => true,
            (Some(run), Some(base)) => *run <= base,
            (None, Some(base)) => stored.place < self.suite.runs[base].places[0],
        }
    }

    /// Whether two results are of one run, so that neither replaces the other.
    pub(super) fn are_of_one_run(&self, a: &Stored, b: &Stored) -> bool {
        let are_shards = a.report.run.shard.is_some() && a.report.run.run_id.is_none();
        let run = |stored: &Stored| self.run_of.get(&stored.place);
        a.place == b.place || (are_shards && run(a).is_some() && run(a) == run(b))
    }

    /// Whether a result, red or not, has lost its place to runs under other names.
    pub(super) fn is_superseded(&self, stored: &Stored) -> bool {
        self.is_succeeded(stored.place) || self.is_rerun_by_all(stored.place, stored.test)
    }

    /// Whether several narrow suites have the test, and each has run it since.
    /// The result may be of any one of them.
    fn is_rerun_by_all(&self, place: usize, test: &StoredTest) -> bool {
        let report = &self.order.reports[place];
        let narrow = self.others(&self.suite.narrow);
        let mut namesakes = narrow
            .filter(|suite| !report.suites.contains_key(&suite.id))
            .filter_map(|suite| Some(&suite.tests[suite.numbers.find(test)?]))
            .peekable();
        let replaces = |later: &Stored| {
            self.order.replaces(later.place, place)
                && (test.is_skipped() || !later.test.is_skipped())
        };
        namesakes.peek().is_some() && namesakes.all(|results| results.iter().any(replaces))
    }

    /// What the full runs say of a red that none of them has a result for.
    pub(super) fn absence(&self, red: &Stored) -> Absence {
        let is_full = |run: &&Run| run.extent == Extent::Full;
        let own = self.suite.runs.iter().filter(is_full);
        // A broad suite with no packages in it has all that its narrow ones have.
        let broad = self.others(&self.suite.broad);
        let broad = broad.filter(|_| self.id().package.is_none());
        let broad = broad.flat_map(|suite| &suite.runs).filter(is_full);
        let broad = broad.filter(|run| names_broadly(self.order, run));

        let mut absence = Absence::Unexplained;
        for run in own
            .chain(broad)
            .filter(|run| !run.places.contains(&red.place))
        {
            absence = absence.max(self.absence_from(run.places[0], red.place));
            if absence == Absence::Removed {
                break;
            }
        }
        absence
    }

    /// What it means that the full run at `later` lacks something that `earlier` had.
    fn absence_from(&self, later: usize, earlier: usize) -> Absence {
        let (new, old) = (self.order.run(later), self.order.run(earlier));
        // Another command may build other tests, as with another Cargo feature.
        let is_like =
            new.command == old.command || new.command.is_empty() || old.command.is_empty();
        match (&new.commit, &old.commit) {
            _ if !self.order.is_newer(later, earlier) => Absence::Unexplained,
            (None, None) => Absence::Doubtful,
            (None, Some(_)) => Absence::Unexplained,
            (new, old) if new == old => Absence::Unexplained,
            _ if is_like => Absence::Removed,
            _ => Absence::Doubtful,
        }
    }

    /// The reports whose errors, or whose being cut off, still count. `used`
    /// are those that have a result which stands.
    pub(crate) fn troubled_reports(&self, used: &BTreeSet<usize>) -> Vec<&'r Report> {
        let places = self.suite.runs.iter().flat_map(|run| &run.places);
        let troubled = places.filter(|place| {
            let report = &self.order.reports[**place];
            !report.complete || self.errors_in(report).next().is_some()
        });
        troubled
            .filter(|place| used.contains(place) || !self.is_repeated(**place))
            .map(|place| &self.order.reports[*place])
            .collect()
    }

    /// The errors of a report that concern this suite, or none in particular.
    pub(crate) fn errors_in(&self, report: &'r Report) -> impl Iterator<Item = &'r ErrorRecord> {
        report.errors.iter().filter(|error| {
            let named = SuiteId::in_package(&error.suite, error.package.as_deref());
            !error.gate && (named == *self.id() || !report.suites.contains_key(&named))
        })
    }

    /// Whether what a report was meant to do has been done again since.
    fn is_repeated(&self, place: usize) -> bool {
        let (report, own) = (&self.order.reports[place], self.run_of[&place]);
        let is_filtered = !is_unfiltered(&self.suite.runs[own]);
        // It ran its tests to the end, and none of its results stands any more.
        let is_spent = is_filtered && report.complete && report.tests().next().is_some();
        let repeats = |run: &Run, later: usize| {
            let (new, old) = (self.order.run(later), &report.run);
            let is_newer = match old.rerun {
                true => self.order.is_newer(later, place),
                false => self.order.replaces(later, place),
            };
            let is_other_shard = run.places.contains(&place) && old.run_id.is_none();
            let is_alike = is_filtered && new.filters == old.filters && new.shard == old.shard;
            is_newer && !is_other_shard && (is_unfiltered(run) || is_alike || is_spent)
        };
        let mut runs = self.suite.runs.iter();
        runs.any(|run| run.places.iter().any(|later| repeats(run, *later)))
            || self.is_succeeded(place)
            || self.is_taken_over(place)
    }

    /// The shards and partitions that are absent from the runs that count, in
    /// words. `used` are the reports that have a result which stands.
    pub(crate) fn gaps(&self, used: &BTreeSet<usize>, label: &str) -> Vec<String> {
        let recent = self.base.map_or(self.suite.runs.len(), |base| base + 1);
        let is_replaced = self.is_replaced();
        let counts = |(at, run): &(usize, &Run)| {
            let is_needed = *at == 0 || Some(*at) == self.base;
            (is_needed && !is_replaced) || run.places.iter().any(|place| used.contains(place))
        };
        let runs = self.suite.runs[..recent].iter().enumerate().filter(counts);
        let gaps = runs.filter_map(|(_, run)| run.gap.as_ref());
        gaps.map(|gap| gap.describe(label)).collect()
    }
}

fn is_unfiltered(run: &Run) -> bool {
    run.extent != Extent::Filtered
}

fn base_of<'s>(suite: &'s SuiteRuns) -> Option<&'s Run> {
    suite.runs.iter().find(|run| is_unfiltered(run))
}

fn broad_base<'s>(
    order: &Order,
    suites: &'s Suites,
    suite: &SuiteRuns,
) -> Option<(&'s SuiteId, &'s Run)> {
    suite.broad.iter().find_map(|broad| {
        let broad = &suites.0[*broad];
        let base = base_of(broad).filter(|base| base.extent == Extent::Full)?;
        let is_newer = base_of(suite).is_none_or(|own| base.places[0] < own.places[0]);
        (is_newer && names_broadly(order, base)).then_some((&broad.id, base))
    })
}

/// Whether the run comes from `check` or from an older release. Today's `run`
/// records its command, and gives each suite its narrow name.
fn names_broadly(order: &Order, run: &Run) -> bool {
    order.run(run.places[0]).command.is_empty()
}
