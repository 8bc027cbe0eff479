//! The order of runs: by commit, and then by time.

use std::cmp::Reverse;
use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, SystemTime};

use indexmap::IndexSet;
use model::git;
use model::report::RunRecord;
use model::report::read::Report;

use super::ancestry::Ancestry;

/// How far another machine's clock may run ahead of ours, and still be believed.
const CLOCK_SKEW: Duration = Duration::from_secs(60);

/// Where a report stands in time.
#[derive(Clone, Copy)]
struct Stamp {
    /// The number of its commit.
    commit: Option<usize>,
    /// `None` if it cannot be read, or lies in the future.
    time: Option<SystemTime>,
}

/// Reports, the newest first. A report is known by its place here.
///
/// Every two reports have an order, but some of that is a best guess. Only
/// [`Order::is_newer`] is sure enough to clear a red.
pub struct Order {
    pub reports: Vec<Report>,
    stamps: Vec<Stamp>,
    commits: Commits,
    /// The commit that is checked out.
    pub head: Option<String>,
}

impl Order {
    /// Git is asked in `folder`. `reports` have the newest by the clock first.
    pub fn new(reports: Vec<Report>, folder: &Path) -> Self {
        let ids: IndexSet<&str> = reports.iter().filter_map(commit_of).collect();
        let head = (!ids.is_empty()).then(|| git::head(folder));
        let head = head.flatten();
        let commits = Commits {
            ancestry: Ancestry::of(&Vec::from_iter(ids.iter().copied()), folder),
            head: head.as_ref().and_then(|id| ids.get_index_of(id.as_str())),
        };
        let latest = SystemTime::now() + CLOCK_SKEW;
        let stamp = |report: &Report| Stamp {
            commit: commit_of(report).and_then(|id| ids.get_index_of(id)),
            time: humantime::parse_rfc3339_weak(&report.run.time)
                .ok()
                .filter(|time| *time <= latest),
        };
        let stamps: Vec<Stamp> = reports.iter().map(stamp).collect();
        let ranks = commits.ranks(ids.len(), &stamps);

        let stamped = stamps.into_iter().zip(reports).collect();
        let (stamps, reports) = newest_first(stamped, &ranks, &commits).into_iter().unzip();
        Self {
            reports,
            stamps,
            commits,
            head,
        }
    }

    pub fn run(&self, place: usize) -> &RunRecord {
        &self.reports[place].run
    }

    /// Whether `place` is surely newer than `other`. It is not if their order
    /// rests on times that are equal, or of which one is in the future.
    pub fn is_newer(&self, place: usize, other: usize) -> bool {
        let (own, others) = (self.stamps[place], self.stamps[other]);
        let commits = own.commit.zip(others.commit);
        let by_commit = commits.is_some_and(|(a, b)| self.commits.is_later(a, b));
        let by_time = own.time.zip(others.time).is_some_and(|(a, b)| a > b);
        place < other && (by_commit || by_time)
    }

    /// Whether `place` is surely newer, and both are known to test different commits.
    pub fn has_later_commit(&self, place: usize, other: usize) -> bool {
        let commits = self.stamps[place].commit.zip(self.stamps[other].commit);
        commits.is_some_and(|(a, b)| a != b) && self.is_newer(place, other)
    }

    /// Whether a result of `place` replaces one of `other`.
    pub fn replaces(&self, place: usize, other: usize) -> bool {
        let (new, old) = (self.run(place), self.run(other));
        // A rerun only looks again at what was red, so it may just be lucky.
        if new.rerun {
            return self.has_later_commit(place, other);
        }
        // One commit under two CUDA versions is two things to test.
        let versions = new.machine.cuda.zip(old.machine.cuda);
        let is_beside = self.same_commit(place, other) && versions.is_some_and(|(a, b)| a != b);
        !is_beside && self.is_newer(place, other)
    }

    /// Whether both test the same commit, or neither names one.
    pub fn same_commit(&self, place: usize, other: usize) -> bool {
        self.stamps[place].commit == self.stamps[other].commit
    }

    pub fn is_checked_out(&self, place: usize) -> bool {
        self.commits.head.is_some() && self.stamps[place].commit == self.commits.head
    }

    /// Whether the report's time cannot be read, or lies in the future.
    pub fn has_bad_time(&self, place: usize) -> bool {
        self.stamps[place].time.is_none()
    }
}

fn commit_of(report: &Report) -> Option<&str> {
    report.run.commit.as_deref().filter(|id| !id.is_empty())
}

/// The commits of the reports, by number.
struct Commits {
    ancestry: Ancestry,
    /// The checked-out one, if some report has it.
    head: Option<usize>,
}

impl Commits {
    /// Whether it is the checked-out commit, or descends from that.
    fn has_head(&self, commit: usize) -> bool {
        let has = |head| commit == head || self.ancestry.descends(commit, head);
        self.head.is_some_and(has)
    }

    /// Whether it is later, whatever the clocks say.
    fn is_later(&self, commit: usize, other: usize) -> bool {
        self.ancestry.descends(commit, other) || (self.has_head(commit) && !self.has_head(other))
    }

    /// Each commit's rank, from 0 for the newest. Those that git cannot relate
    /// go by their first runs, so that running an old one again leaves it old.
    fn ranks(&self, count: usize, stamps: &[Stamp]) -> Vec<usize> {
        let mut first_run: Vec<Option<SystemTime>> = vec![None; count];
        for stamp in stamps {
            if let (Some(commit), Some(time)) = (stamp.commit, stamp.time) {
                let first = first_run[commit].get_or_insert(time);
                *first = time.min(*first);
            }
        }
        let descends = |commit, from| self.ancestry.descends(commit, from);
        // Commits that git does not know have no ancestors to look through.
        let related: Vec<usize> = (0..count).filter(|at| self.ancestry.knows(*at)).collect();
        let ancestors = |commit: usize| {
            let candidates = if self.ancestry.knows(commit) {
                &related[..]
            } else {
                &[]
            };
            candidates
                .iter()
                .copied()
                .filter(move |other| descends(commit, *other))
        };
        let mut descendants = vec![0; count];
        for ancestor in (0..count).flat_map(ancestors) {
            descendants[ancestor] += 1;
        }
        let mut left: Vec<usize> = (0..count).collect();
        left.sort_by_cached_key(|commit| Reverse((self.has_head(*commit), first_run[*commit])));

        let mut ranks = vec![0; count];
        while let Some(next) = left.iter().position(|commit| descendants[*commit] == 0) {
            let commit = left.remove(next);
            ranks[commit] = count - left.len() - 1;
            ancestors(commit).for_each(|ancestor| descendants[ancestor] -= 1);
        }
        ranks
    }
}

type Stamped = (Stamp, Report);

/// Sorts the reports that have a commit, and fits the others in by time.
fn newest_first(mut all: Vec<Stamped>, ranks: &[usize], commits: &Commits) -> Vec<Stamped> {
    all.sort_by_key(|(stamp, _)| (stamp.commit.map(|at| ranks[at]), Reverse(stamp.time)));
    let without_commit = all.partition_point(|(stamp, _)| stamp.commit.is_none());
    let mut loose: VecDeque<Stamped> = all.drain(..without_commit).collect();
    let mut sorted = Vec::new();
    for (stamp, report) in all {
        let has_head = stamp.commit.is_some_and(|commit| commits.has_head(commit));
        while let Some(newer) = loose.pop_front_if(|(own, _)| !has_head && own.time > stamp.time) {
            sorted.push(newer);
        }
        sorted.push((stamp, report));
    }
    sorted.extend(loose);
    sorted
}
