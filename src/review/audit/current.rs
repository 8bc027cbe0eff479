//! Picks, from reports of many machines, shards and nights, the newest run of each suite on each device.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Fault;
use crate::device::Origin;
use crate::report::read::{Report, StoredTest};
use crate::text::{count, some_of};

pub(super) struct Current<'r> {
    /// The places of the reports that make it up, newest first.
    pub reports: Vec<usize>,
    /// Each test's newest result, with its report's place.
    pub tests: Vec<(usize, &'r StoredTest)>,
    pub full: bool,
    pub gap: Option<(Fault, String)>,
}

/// Runs on machines with the same name are runs on one device.
pub(super) fn device_of(report: &Report) -> String {
    let mark = match report.run.machine.origin {
        _ if report.run.machine.devices.is_empty() => "",
        Origin::Probe => "",
        Origin::Profile => " (profile)",
        Origin::Simulator => " (SIMULATED)",
    };
    let labels: BTreeSet<String> =
        report.run.labels.iter().map(|label| format!(" +{}", label.to_lowercase())).collect();
    report.run.machine.title() + &String::from_iter(labels) + mark
}

/// By device and suite. `reports` has the newest first.
pub(super) fn current(reports: &[Report]) -> BTreeMap<(String, &str), Current<'_>> {
    let mut histories: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, report) in reports.iter().enumerate() {
        report
            .suites
            .keys()
            .for_each(|suite| histories.entry((device_of(report), suite.as_str())).or_default().push(index));
    }
    histories.into_iter().map(|(key, history)| (key.clone(), newest(reports, key.1, &history))).collect()
}

/// A filtered run lies over the older ones, until they cover the suite. Pieces of one run (shards
/// or nextest's partitions) join only at one commit: last night's must not fill in for one that is absent.
fn newest<'r>(reports: &'r [Report], suite: &str, history: &[usize]) -> Current<'r> {
    let mut current = Current { reports: Vec::new(), tests: Vec::new(), full: false, gap: None };
    let (mut named, mut shards, mut first_piece, mut size) = (HashSet::new(), BTreeSet::new(), None::<&Report>, None);
    for (index, report) in history.iter().map(|index| (*index, &reports[*index])) {
        let (run, stored) = (&report.run, &report.suites[suite]);
        let shard = run.shard.filter(|_| run.filters.is_empty() && run.run_id.is_none());
        let is_piece = shard.is_some() || run.run_id.is_some();
        let joins = |first: &Report| {
            is_piece
                && first.run.commit == run.commit
                && first.run.shard.map(|shard| shard.of) == run.shard.map(|shard| shard.of)
        };
        if first_piece.is_some_and(|first| !joins(first)) || shard.is_some_and(|shard| !shards.insert(shard.index)) {
            continue;
        }
        first_piece = first_piece.or(is_piece.then_some(report));
        size = size.or(stored.size);
        let is_whole = !is_piece && (stored.is_full() || (run.filters.is_empty() && stored.size.is_some()));
        let before = current.tests.len();
        current.tests.extend(stored.tests.iter().filter(|test| !named.contains(&*test.name)).map(|test| (index, test)));
        if current.tests.len() > before || current.reports.is_empty() || shard.is_some() {
            current.reports.push(index);
        }
        let covered = size.is_some_and(|size| current.tests.len() >= size);
        current.full = match shard {
            Some(shard) => covered && shards.len() == usize::from(shard.of),
            None => stored.is_full() || (is_piece && covered),
        };
        if current.full || is_whole {
            return current;
        }
        named.extend(current.tests[before..].iter().map(|(_, test)| &*test.name));
    }
    current.gap = first_piece.and_then(|first| {
        match first.run.shard.filter(|_| !shards.is_empty()) {
            Some(shard) => {
                let absent: Vec<_> = (1..=shard.of)
                    .filter(|index| !shards.contains(index))
                    .map(|index| format!("{index}/{}", shard.of))
                    .collect();
                (!absent.is_empty())
                    .then(|| format!("{suite} lacks the shard {} of its newest run", some_of(absent, 10)))
            }
            None => Some(format!(
                "nextest ran {} of {suite}, which has {}: a partition is absent",
                count(current.tests.len(), "test"),
                size.unwrap_or(0)
            )),
        }
        .map(|message| (Fault::AbsentShard, message))
    });
    current
}
