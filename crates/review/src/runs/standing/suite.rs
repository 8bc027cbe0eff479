//! Which runs of a suite count on a device.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use model::names::{Named, SuiteId};
use model::report::ErrorRecord;

use super::absence::{Absence, absence_from};
use crate::runs::judge::Stored;
use crate::runs::order::Order;
use crate::runs::shards::{Extent, Run};
use crate::runs::suites::{Results, SuiteRuns, Suites};

/// Whether the results that stand are those of a whole suite.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage<'s> {
    Partial,
    /// With the suite that ran in full: this one, or a broad one for it.
    Full(&'s SuiteId),
    /// Runs under narrower names have taken over, or the suite is gone.
    Replaced,
}

/// Errors by the place of their report.
type Errors<'r> = HashMap<usize, Vec<&'r ErrorRecord>>;

/// Names that gave no chance to the tests inside them, each with its report's place.
pub(super) type Stopped<'r> = HashSet<(usize, &'r str)>;

/// One suite on one device.
pub struct Standing<'s, 'r> {
    pub(super) order: &'r Order,
    pub(super) suites: &'s Suites<'r>,
    pub(super) suite: &'s SuiteRuns<'r>,
    /// The place of the base among the suite's runs.
    pub(super) base: Option<usize>,
    /// A broad suite and its base, if that is full and newer than our own.
    broad_base: Option<(&'s SuiteId, &'s Run)>,
    /// For each of the suite's own reports, the place of its run.
    pub(super) run_of: HashMap<usize, usize>,
    /// For each report, its errors that concern this suite or none in particular.
    pub(super) errors: Errors<'r>,
    /// The reports that would have had all of this suite's tests under other
    /// names, if the tests still existed.
    successors: Vec<usize>,
    /// A newer run of the command that last ran it has no such suite.
    is_dropped: bool,
    pub(super) stopped: OnceCell<Stopped<'r>>,
}

impl<'s, 'r> Standing<'s, 'r> {
    /// Each suite of a device, whose reports are at `places`.
    pub fn of_each(order: &'r Order, places: &[usize], suites: &'s Suites<'r>) -> Vec<Self> {
        let mut whole_runs = places.to_vec();
        whole_runs.retain(|place| order.reports[*place].ran_everything());
        let mut workspaces = whole_runs.clone();
        workspaces.retain(|place| order.run(*place).workspace);
        let mut errors = errors_by_suite(order, places);

        let standing = |suite: &'s SuiteRuns<'r>| {
            let mut run_of = HashMap::new();
            for (at, run) in suite.runs.iter().enumerate() {
                run_of.extend(run.places.iter().map(|place| (*place, at)));
            }
            let mut standing = Self {
                order,
                suites,
                suite,
                base: suite.runs.iter().position(is_unfiltered),
                broad_base: broad_base(order, suites, suite),
                run_of,
                errors: errors.remove(&suite.id).unwrap_or_default(),
                successors: Vec::new(),
                is_dropped: is_dropped(order, suite, places),
                stopped: OnceCell::new(),
            };
            standing.successors = standing.find_successors(&whole_runs, &workspaces);
            standing
        };
        suites.0.iter().map(standing).collect()
    }

    fn find_successors(&self, whole_runs: &[usize], workspaces: &[usize]) -> Vec<usize> {
        let narrow = || self.others(&self.suite.narrow);
        let is_cargos = self.id().package.is_some() || narrow().any(|one| one.id.package.is_some());
        let mut successors = Vec::new();
        if is_cargos {
            successors.extend(workspaces);
        } else if self.is_broad() {
            let has_all = |place: &&usize| narrow().all(|one| self.stands_in(one, **place));
            successors.extend(whole_runs.iter().filter(has_all));
        }
        successors.retain(|place| !self.run_of.contains_key(place));
        successors
    }

    /// Whether the report has the narrow suite, and spells it as this one too.
    fn stands_in(&self, narrow: &SuiteRuns, place: usize) -> bool {
        let found = self.order.reports[place].suites.get_key_value(&narrow.id);
        found.is_some_and(|(id, _)| id.spellings().any(|name| name == self.id().name))
    }

    pub fn id(&self) -> &'s SuiteId {
        &self.suite.id
    }

    /// For each test: its results, the newest first.
    pub fn tests(&self) -> &'s [Results<'r>] {
        &self.suite.tests
    }

    /// The place of the suite's newest report.
    pub fn newest(&self) -> usize {
        self.suite.runs[0].places[0]
    }

    /// Whether its tests may be filed under narrower suites.
    pub fn is_broad(&self) -> bool {
        !self.suite.narrow.is_empty()
    }

    fn base(&self) -> Option<&'s Run> {
        self.base.map(|base| &self.suite.runs[base])
    }

    pub(super) fn others(&self, places: &'s [usize]) -> impl Iterator<Item = &'s SuiteRuns<'r>> {
        places.iter().map(|place| &self.suites.0[*place])
    }

    pub fn coverage(&self) -> Coverage<'s> {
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

    /// False if the suite has since run in full, under a broad name, without
    /// this test, or if its command no longer runs the suite.
    pub(super) fn is_still_run(&self, stored: &Stored) -> bool {
        let is_in = |(_, base): (_, &Run)| base.places.last() >= Some(&stored.place);
        !self.is_dropped && self.broad_base.is_none_or(is_in)
    }

    pub(super) fn is_replaced(&self) -> bool {
        let newest = self.base().map_or(self.newest(), |base| base.places[0]);
        self.is_succeeded(self.newest()) || self.is_taken_over(newest)
    }

    /// Whether a narrow suite has had an unfiltered run in this one's stead,
    /// since the report at `place`.
    pub(super) fn is_taken_over(&self, place: usize) -> bool {
        let takes_over = |narrow: &SuiteRuns| {
            base_of(narrow)
                .map(|base| base.places[0])
                .is_some_and(|base| {
                    self.order.is_newer(base, place) && self.stands_in(narrow, base)
                })
        };
        names_broadly(self.order, place) && self.others(&self.suite.narrow).any(takes_over)
    }

    /// Whether a run of everything, since this report, has no such suite.
    pub(super) fn is_succeeded(&self, place: usize) -> bool {
        self.successors.iter().any(|&later| {
            // Cargo's targets had no package in older reports, at any commit.
            let is_renamed = self.is_broad() && self.order.run(later).workspace;
            match is_renamed {
                true => self.order.is_newer(later, place),
                false => absence_from(self.order, later, place) == Absence::Removed,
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
}

pub(super) fn is_unfiltered(run: &Run) -> bool {
    run.extent != Extent::Filtered
}

fn base_of<'s>(suite: &'s SuiteRuns) -> Option<&'s Run> {
    suite.runs.iter().find(|run| is_unfiltered(run))
}

/// The two runs must have another suite in common, since one command may also
/// be given in different projects.
fn is_dropped(order: &Order, suite: &SuiteRuns, places: &[usize]) -> bool {
    let newest = suite.runs[0].places[0];
    let old = &order.reports[newest];
    let newer = places.iter().take_while(|place| **place < newest);
    newer.map(|place| &order.reports[*place]).any(|new| {
        new.complete
            && new.run.filters.is_empty()
            && !new.run.command.is_empty()
            && new.run.command == old.run.command
            && new.suites.keys().any(|id| old.suites.contains_key(id))
    })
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
        (is_newer && names_broadly(order, base.places[0])).then_some((&broad.id, base))
    })
}

/// Whether the report comes from `check` or from an older release. Today's `run`
/// records its command, and gives each suite its narrow name.
pub(super) fn names_broadly(order: &Order, place: usize) -> bool {
    order.run(place).command.is_empty()
}

/// The errors of these reports, but for those of gates. One that names no suite
/// of its report concerns them all.
fn errors_by_suite<'r>(order: &'r Order, places: &[usize]) -> HashMap<&'r SuiteId, Errors<'r>> {
    let mut by_suite: HashMap<&SuiteId, Errors> = HashMap::new();
    for &place in places {
        let report = &order.reports[place];
        for error in report.errors.iter().filter(|error| !error.gate) {
            let named = SuiteId::in_package(&error.suite, error.package.as_deref());
            let concerned = match report.suites.get_key_value(&named) {
                Some((id, _)) => vec![id],
                None => report.suites.keys().collect(),
            };
            for id in concerned {
                by_suite
                    .entry(id)
                    .or_default()
                    .entry(place)
                    .or_default()
                    .push(error);
            }
        }
    }
    by_suite
}
