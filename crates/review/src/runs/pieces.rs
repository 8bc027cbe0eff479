//! Joins the reports that are pieces of one run: shards, and nextest's partitions.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use model::names::SuiteId;
use model::report::read::Report;
use model::report::{Job, Work};
use model::text::{count, some_of};

use super::order::{Order, ReportId};

model::typed_index! {
    /// One job on one device.
    pub struct JobId;
}

/// One run of one job.
#[derive(Default)]
pub(super) struct Run {
    /// The newest first.
    pub reports: Vec<ReportId>,
    /// The pieces that it lacks, in words.
    pub gap: Option<String>,
    /// It lacks no piece, and each has ended.
    pub has_ended: bool,
    /// The suites that it ran in full.
    pub full: HashSet<SuiteId>,
}

/// Each report's job.
///
/// A piece of `check` or nextest names only the suites that it has tests of. So
/// pieces that share a suite go by the suites of the largest.
pub(super) fn jobs(order: &Order) -> Vec<Job> {
    let mut jobs: Vec<Job> = order.reports.iter().map(|one| Job::of(&one.run)).collect();
    let mut pieces: Vec<_> = order.all().filter(|(_, one)| one.is_piece()).collect();
    pieces.sort_by_key(|(_, report)| Reverse(report.suites.len()));
    let mut hashes: HashMap<&SuiteId, String> = HashMap::new();
    for (id, report) in pieces {
        if let Some(Work::Suites(hash, _)) = &mut jobs[id].work {
            let mut suites = report.suites.keys();
            if let Some(shared) = suites.find_map(|suite| hashes.get(suite)) {
                hash.clone_from(shared);
            }
            for suite in report.suites.keys() {
                hashes.entry(suite).or_insert_with(|| hash.clone());
            }
        }
    }
    jobs
}

/// The runs, the newest first, and for each report the index of its own.
pub(super) fn join(order: &Order, job_of: &[JobId]) -> (Vec<Run>, Vec<usize>) {
    let (mut runs, mut run_of) = (Vec::<Run>::new(), Vec::new());
    let mut by_cut = HashMap::new();
    let mut repeats = HashMap::new();
    for (id, report) in order.all() {
        let (run, mut index) = (&report.run, runs.len());
        if report.is_piece() {
            // Last night's must not fill in for one that is absent, nor one cut in another way.
            let shards = run.shard.map(|shard| shard.of);
            let cut = (job_of[id], &run.commit, shards, &run.timings, &run.filters);
            // With no commit, a shard that comes again is of an earlier run.
            let seen = repeats.entry((cut, run.shard.map(|one| one.index)));
            let round = seen.and_modify(|round| *round += 1).or_insert(0);
            let is_by_turn = run.commit.is_none() && run.run_id.is_none();
            let round = if is_by_turn { *round } else { 0 };
            index = *by_cut.entry((cut, round)).or_insert(index);
        }
        runs.resize_with(runs.len().max(index + 1), Run::default);
        runs[index].reports.push(id);
        run_of.push(index);
    }
    runs.iter_mut().for_each(|run| run.survey(order));
    (runs, run_of)
}

impl Run {
    fn survey(&mut self, order: &Order) {
        let reports: Vec<&Report> = self.reports.iter().map(|id| &order.reports[*id]).collect();
        let head = &reports[0].run;
        let suites: BTreeSet<&SuiteId> = reports.iter().flat_map(|one| one.suites.keys()).collect();
        self.gap = absent_shards(&reports, &suites).filter(|_| !head.rerun);
        let is_done = |report: &&Report| {
            let mut twins = reports
                .iter()
                .filter(|twin| twin.run.shard == report.run.shard);
            match report.run.run_id {
                Some(_) => report.has_ended(),
                None => twins.any(|twin| twin.has_ended()),
            }
        };
        for suite in suites {
            let size = reports.iter().find_map(|one| one.suites.get(suite)?.size);
            let ran = tests_that_ran(&reports, suite);
            if let Some(size) = size.filter(|size| head.run_id.is_some() && ran < *size) {
                let (ran, suite) = (count(ran, "test"), &suite.name);
                self.gap = Some(format!(
                    "nextest ran {ran} of {suite}, which has {size}: a partition is absent"
                ));
            }
            // Another tool's results give no size for a shard.
            let is_unfiltered_shard = head.shard.is_some() && head.filters.is_empty();
            if head.full || size.map_or(is_unfiltered_shard, |size| ran >= size) {
                self.full.insert(suite.clone());
            }
        }
        self.has_ended = self.gap.is_none() && reports.iter().all(is_done);
        if !self.has_ended || head.rerun {
            self.full.clear();
        }
    }
}

fn absent_shards(reports: &[&Report], suites: &BTreeSet<&SuiteId>) -> Option<String> {
    let of = reports[0].run.shard?.of;
    let shards = reports.iter().filter_map(|report| report.run.shard);
    let present: HashSet<u16> = shards.map(|shard| shard.index).collect();
    let absent = (1..=of).filter(|index| !present.contains(index));
    let absent: Vec<String> = absent.map(|index| format!("{index}/{of}")).collect();
    let suites = some_of(suites.iter().map(|suite| &suite.name), 3);
    (!absent.is_empty()).then(|| format!("{suites} lacks the shard {}", some_of(absent, 10)))
}

/// A test that several pieces have counts once: every shard runs the fixtures.
fn tests_that_ran(reports: &[&Report], suite: &SuiteId) -> usize {
    let parts: Vec<_> = reports
        .iter()
        .filter_map(|one| one.suites.get(suite))
        .collect();
    if let [only] = parts[..] {
        return only.listed().count();
    }
    count_once(
        parts
            .iter()
            .map(|part| part.listed().map(|test| &*test.name)),
    )
}

/// How many tests some lists of names have. A name that comes twice in one list
/// is two tests, as of two targets of one name.
pub(super) fn count_once<'r>(lists: impl Iterator<Item = impl Iterator<Item = &'r str>>) -> usize {
    let mut owners: HashMap<&str, usize> = HashMap::new();
    let mut tests = 0;
    for (list, names) in lists.enumerate() {
        tests += names
            .filter(|name| *owners.entry(name).or_insert(list) == list)
            .count();
    }
    tests
}
