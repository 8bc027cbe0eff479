//! Joins the reports that are pieces of one run: shards, and nextest's partitions.

use std::collections::{BTreeSet, HashMap, HashSet};

use model::names::SuiteId;
use model::report::RunRecord;
use model::report::read::StoredSuite;
use model::text::{count, some_of};

use super::order::Order;

/// What one report holds of one suite.
#[derive(Clone, Copy)]
pub(super) struct Part<'r> {
    pub place: usize,
    /// With the spellings that this report gives it.
    pub id: &'r SuiteId,
    pub suite: &'r StoredSuite,
}

/// How much of its suite a run covers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    /// It was meant to run only some tests.
    Filtered,
    /// It was meant to run every test, but was cut off or lacks a piece.
    Short,
    Full,
}

/// One run of one suite.
pub(super) struct Run {
    /// Its reports, the newest first.
    pub places: Vec<usize>,
    pub extent: Extent,
    pub gap: Option<Gap>,
}

/// The pieces that a run lacks.
pub(super) enum Gap {
    Shards(Vec<String>),
    Partition { ran: usize, size: usize },
}

impl Gap {
    pub(super) fn describe(&self, suite: &str) -> String {
        match self {
            Self::Shards(absent) => {
                let absent = some_of(absent, 10);
                format!("{suite} lacks the shard {absent} of its newest run")
            }
            Self::Partition { ran, size } => {
                let ran = count(*ran, "test");
                format!("nextest ran {ran} of {suite}, which has {size}: a partition is absent")
            }
        }
    }
}

/// What the pieces of one run agree on. Last night's must not fill in for one
/// that is absent, nor one that was cut in another way.
#[derive(PartialEq, Eq, Hash)]
struct Cut<'r> {
    commit: &'r Option<String>,
    shards: Option<u16>,
    filters: &'r [String],
    command: &'r [String],
    timings: &'r Option<String>,
    rerun: bool,
}

impl<'r> Cut<'r> {
    fn of(run: &'r RunRecord) -> Self {
        Self {
            commit: &run.commit,
            shards: run.shard.map(|shard| shard.of),
            filters: &run.filters,
            command: &run.command,
            timings: &run.timings,
            rerun: run.rerun,
        }
    }
}

/// A test that several parts have counts once: every shard runs the fixtures,
/// and a later nextest run may repeat an earlier one's tests.
fn tests_that_ran(parts: &[Part]) -> usize {
    if let [only] = parts {
        return only.suite.listed().count();
    }
    let mut owners: HashMap<&str, usize> = HashMap::new();
    let mut ran = 0;
    for part in parts {
        for test in part.suite.listed() {
            let owner = owners.entry(&test.name).or_insert(part.place);
            ran += usize::from(*owner == part.place);
        }
    }
    ran
}

/// The pieces among a device's reports, by their cut.
pub(super) struct Pieces<'r> {
    order: &'r Order,
    by_cut: HashMap<Cut<'r>, Vec<usize>>,
}

impl<'r> Pieces<'r> {
    pub(super) fn new(order: &'r Order, places: &[usize]) -> Self {
        let mut by_cut: HashMap<_, Vec<usize>> = HashMap::new();
        for &place in places {
            if order.reports[place].is_piece() {
                let cut = Cut::of(order.run(place));
                by_cut.entry(cut).or_default().push(place);
            }
        }
        Self { order, by_cut }
    }

    /// The runs that a suite's parts make up. Both have the newest first.
    pub(super) fn join(&self, parts: &[Part<'r>]) -> Vec<Run> {
        let mut groups: Vec<Vec<Part>> = Vec::new();
        let mut group_of_cut: HashMap<Cut, usize> = HashMap::new();
        let mut shards_seen = HashSet::new();
        let mut repeated = Vec::new();
        for &part in parts {
            let run = self.order.run(part.place);
            let mut group = groups.len();
            if self.order.reports[part.place].is_piece() {
                group = *group_of_cut.entry(Cut::of(run)).or_insert(group);
            }
            let shard = run.shard.filter(|_| run.run_id.is_none());
            if shard.is_some_and(|shard| !shards_seen.insert((group, shard.index))) {
                repeated.push(part.place);
            } else if group == groups.len() {
                groups.push(vec![part]);
            } else {
                groups[group].push(part);
            }
        }

        let mut runs: Vec<Run> = groups.iter().map(|parts| self.run_of(parts)).collect();
        // A shard that was run again is no part of the run any more.
        runs.extend(repeated.into_iter().map(|place| Run {
            places: vec![place],
            extent: Extent::Filtered,
            gap: None,
        }));
        runs.sort_by_key(|run| run.places[0]);
        runs
    }

    fn run_of(&self, parts: &[Part]) -> Run {
        let (run, size) = (self.order.run(parts[0].place), parts[0].suite.size);
        let ran = tests_that_ran(parts);
        let absent = self.absent_shards(parts);
        let gap = match size {
            _ if !absent.is_empty() => Some(Gap::Shards(absent)),
            Some(size) if run.run_id.is_some() && ran < size => Some(Gap::Partition { ran, size }),
            _ => None,
        };

        // Another tool's results give no size for a shard.
        let is_unfiltered = run.filters.is_empty() && (size.is_some() || run.shard.is_some());
        let has_all = size.map_or(is_unfiltered, |size| ran >= size);
        let extent = if run.rerun {
            Extent::Filtered
        } else if has_all && gap.is_none() {
            Extent::Full
        } else if is_unfiltered {
            Extent::Short
        } else {
            Extent::Filtered
        };
        Run {
            places: parts.iter().map(|part| part.place).collect(),
            extent,
            gap,
        }
    }

    /// Another tool's results name a suite only in the shards that have tests
    /// of it, so a shard is present if it shares any suite with one of `parts`.
    fn absent_shards(&self, parts: &[Part]) -> Vec<String> {
        let run = self.order.run(parts[0].place);
        let Some(of) = run.shard.map(|shard| shard.of) else {
            return Vec::new();
        };
        let suites = |place: usize| &self.order.reports[place].suites;
        let shares_a_suite = |place: &usize| {
            let is_own = parts.iter().any(|part| part.place == *place);
            let mut own_suites = parts.iter().flat_map(|part| suites(part.place).keys());
            is_own || own_suites.any(|id| suites(*place).contains_key(id))
        };
        let present: BTreeSet<u16> = self.by_cut[&Cut::of(run)]
            .iter()
            .filter(|place| shares_a_suite(place))
            .filter_map(|place| Some(self.order.run(*place).shard?.index))
            .collect();
        let absent = (1..=of).filter(|index| !present.contains(index));
        absent.map(|index| format!("{index}/{of}")).collect()
    }
}
