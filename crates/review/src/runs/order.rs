//! Which reports count, and which of two is later.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use model::error::Result;
use model::git;
use model::report::RunRecord;
use model::report::read::Report;
use model::text::{count, some_of};

use super::ancestry::Ancestry;

/// How far another machine's clock may run ahead of ours, and still be believed.
const CLOCK_SKEW: Duration = Duration::from_secs(60);

model::typed_index! {
    /// An index of [`Order::reports`]. A newer report has a lower one.
    pub struct ReportId;
}

/// What is known of a report's commit. The order puts newer ones last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Commit {
    /// The report names none.
    None,
    /// A shallow clone lacks it.
    Lacking,
    /// Outside a repository. Only the time of its first run tells its age.
    Dated(Option<SystemTime>),
    /// With its rank in the ancestry.
    Ancestor(usize),
}

#[derive(Clone, Copy)]
struct Stamp {
    commit: Commit,
    /// `None` if it cannot be read, or lies in the future.
    time: Option<SystemTime>,
}

/// What shows that one report is later than another.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Later {
    ByCommit,
    /// One of them names no commit.
    ByClock,
}

/// The reports that count, the newest first.
///
/// Every two have an order, but some of that is a best guess. Only
/// `Order::later` is sure enough to clear a red.
pub struct Order {
    pub reports: Vec<Report>,
    /// Those of `--try-withheld`, the newest first.
    pub(crate) trials: Vec<Report>,
    stamps: Vec<Stamp>,
    ancestry: Ancestry,
    /// The commit that is checked out.
    pub(crate) head: Option<String>,
    /// The reports of commits that do not lead up to it.
    foreign: Vec<PathBuf>,
    /// The reports of commands that were refused.
    refused: Vec<PathBuf>,
}

impl Order {
    /// Git is asked in `folder`.
    pub fn new(mut reports: Vec<Report>, folder: &Path) -> Result<Self> {
        let refused = reports.extract_if(.., |report| report.was_refused);
        let refused = refused.map(|report| report.path).collect();
        let ids: HashSet<&str> = reports.iter().filter_map(commit_of).collect();
        let (head, ancestry) = match ids.is_empty() {
            true => (None, None),
            false => (git::head(folder), Ancestry::of(&ids, folder)?),
        };
        let stamps = stamps(&reports, ancestry.as_ref());

        let (mut stamped, mut foreign) = (Vec::new(), Vec::new());
        for (stamp, report) in stamps.into_iter().zip(reports) {
            match stamp {
                Some(stamp) => stamped.push((stamp, report)),
                None => foreign.push(report.path),
            }
        }
        let mut stamped = newest_first(stamped);
        let trials = stamped.extract_if(.., |(_, report)| report.run.trial);
        let trials = trials.filter(|(stamp, _)| stamp.commit != Commit::Lacking);
        let trials = trials.map(|(_, report)| report).collect();
        let (stamps, reports) = stamped.into_iter().unzip();
        Ok(Self {
            reports,
            trials,
            stamps,
            ancestry: ancestry.unwrap_or_default(),
            head,
            foreign,
            refused,
        })
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (ReportId, &Report)> {
        ReportId::enumerate(&self.reports)
    }

    /// Whether there was any report, counted or not.
    pub(crate) fn was_given_any(&self) -> bool {
        self.reports.len() + self.foreign.len() + self.refused.len() > 0
    }

    pub(crate) fn run(&self, id: ReportId) -> &RunRecord {
        &self.reports[id].run
    }

    /// What shows that `new` is later than `old`, if anything does.
    pub(super) fn later(&self, new: ReportId, old: ReportId) -> Option<Later> {
        let (new, old) = (self.stamps[new], self.stamps[old]);
        let by_clock = new.time.zip(old.time).is_some_and(|(new, old)| new > old);
        let by_commit = match (new.commit, old.commit) {
            (Commit::Ancestor(new), Commit::Ancestor(old)) => self.ancestry.descends(new, old),
            (Commit::Ancestor(_), Commit::Lacking) => true,
            (Commit::Dated(new), Commit::Dated(old)) => new > old && by_clock,
            (Commit::Ancestor(_) | Commit::Dated(_) | Commit::None, Commit::None)
            | (Commit::None, Commit::Dated(_)) => return by_clock.then_some(Later::ByClock),
            _ => false,
        };
        by_commit.then_some(Later::ByCommit)
    }

    /// Whether `id` may be of the commit of `other`, or of one before that.
    pub(super) fn may_precede(&self, id: ReportId, other: ReportId) -> bool {
        match (self.stamps[id].commit, self.stamps[other].commit) {
            (Commit::Ancestor(a), Commit::Ancestor(b)) => a == b || self.ancestry.descends(b, a),
            _ => self.later(id, other) != Some(Later::ByCommit),
        }
    }

    /// Whether both name the same commit, or neither names one.
    pub(crate) fn same_commit(&self, a: ReportId, b: ReportId) -> bool {
        commit_of(&self.reports[a]) == commit_of(&self.reports[b])
    }

    pub(crate) fn has_commit(&self, id: ReportId) -> bool {
        self.stamps[id].commit != Commit::None
    }

    /// Whether a shallow clone lacks its commit. Only its reds count then.
    pub(crate) fn is_lacking(&self, id: ReportId) -> bool {
        self.stamps[id].commit == Commit::Lacking
    }

    /// What the user should know of the reports that do not count in full.
    pub fn warnings(&self) -> Vec<String> {
        let lacking = self.all().filter(|(id, _)| self.is_lacking(*id));
        let lacking: Vec<PathBuf> = lacking.map(|(_, report)| report.path.clone()).collect();
        let untimed = self.all().filter(|(id, _)| self.stamps[*id].time.is_none());
        let untimed: Vec<PathBuf> = untimed.map(|(_, report)| report.path.clone()).collect();
        let groups = [
            (
                &self.foreign,
                "left out, since the checked-out commit does not descend from theirs",
            ),
            (&self.refused, "left out, since their commands were refused"),
            (
                &lacking,
                "of commits that this shallow clone lacks, so only their reds count; \
                 run `git fetch --unshallow`",
            ),
            (
                &untimed,
                "not dated in the past; check the clock of their machines",
            ),
        ];
        let describe = |(paths, what): (&Vec<PathBuf>, &str)| {
            let some = some_of(paths.iter().map(|path| path.to_string_lossy()), 10);
            format!("{} {what}: {some}", count(paths.len(), "report"))
        };
        let found = groups.into_iter().filter(|(paths, _)| !paths.is_empty());
        found.map(describe).collect()
    }
}

fn commit_of(report: &Report) -> Option<&str> {
    report.run.commit.as_deref().filter(|id| !id.is_empty())
}

/// Each report's stamp, or `None` if it does not count.
fn stamps(reports: &[Report], ancestry: Option<&Ancestry>) -> Vec<Option<Stamp>> {
    let latest = SystemTime::now() + CLOCK_SKEW;
    let time_of = |report: &Report| {
        let time = humantime::parse_rfc3339_weak(&report.run.time).ok();
        time.filter(|time| *time <= latest)
    };
    // An old commit that is run again stays old.
    let mut first_runs: HashMap<&str, SystemTime> = HashMap::new();
    for report in reports {
        if let Some((id, time)) = commit_of(report).zip(time_of(report)) {
            let first = first_runs.entry(id).or_insert(time);
            *first = time.min(*first);
        }
    }
    let stamp = |report: &Report| {
        let commit = match (commit_of(report), ancestry) {
            (None, _) => Commit::None,
            (Some(id), None) => Commit::Dated(first_runs.get(id).copied()),
            (Some(id), Some(ancestry)) => match ancestry.rank(id) {
                Some(rank) => Commit::Ancestor(rank),
                None if ancestry.is_shallow => Commit::Lacking,
                None => return None,
            },
        };
        let time = time_of(report);
        Some(Stamp { commit, time })
    };
    reports.iter().map(stamp).collect()
}

type Stamped = (Stamp, Report);

/// Sorts the reports by commit, and fits those that have none in by time.
fn newest_first(mut all: Vec<Stamped>) -> Vec<Stamped> {
    all.sort_by_key(|(stamp, _)| Reverse((stamp.commit, stamp.time)));
    let with_commit = all.partition_point(|(stamp, _)| stamp.commit != Commit::None);
    let mut loose: VecDeque<Stamped> = all.drain(with_commit..).collect();
    let mut sorted = Vec::new();
    for (stamp, report) in all {
        let is_in_git = matches!(stamp.commit, Commit::Ancestor(_));
        while let Some(newer) = loose.pop_front_if(|(its, _)| !is_in_git && its.time > stamp.time) {
            sorted.push(newer);
        }
        sorted.push((stamp, report));
    }
    sorted.extend(loose);
    sorted
}
