//! Picks the newest run of each suite on each device, from reports of many
//! machines, shards and nights.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::device::Origin;
use crate::names::SuiteId;
use crate::report::read::Report;
use crate::review::judge::Stored;
use crate::text::{count, some_of};

/// By device, then by suite.
pub(super) type Newest<'r> = BTreeMap<String, BTreeMap<&'r SuiteId, Current<'r>>>;

#[derive(Default)]
pub(super) struct Current<'r> {
    /// The places of the reports that make it up, newest first.
    pub reports: Vec<usize>,
    /// The places of the suite's other reports from this device.
    pub older: Vec<usize>,
    /// Each test's newest result.
    pub tests: Vec<Stored<'r>>,
    pub full: bool,
    /// The shards or partitions that are absent, in words.
    pub gaps: Vec<String>,
    /// Where each name is in `tests`. It is filled only when an older report is looked at.
    named: HashMap<&'r str, usize>,
}

/// Runs on machines with the same name are runs on one device.
pub(super) fn device_of(report: &Report) -> String {
    let mark = match report.run.machine.origin {
        _ if report.run.machine.devices.is_empty() => "",
        Origin::Probe => "",
        Origin::Profile => " (profile)",
        Origin::Simulator => " (SIMULATED)",
    };
    let labels: BTreeSet<String> = report
        .run
        .labels
        .iter()
        .map(|label| format!(" +{}", label.to_lowercase()))
        .collect();
    report.run.machine.title() + &String::from_iter(labels) + mark
}

/// The places of each device's reports.
///
/// Where one commit was tested under several CUDA versions, each is a device, so that a pass under
/// one hides no failure under another. A version that is no longer tested is history.
fn by_device(reports: &[Report]) -> BTreeMap<String, Vec<usize>> {
    let mut named: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (index, report) in reports
        .iter()
        .enumerate()
        .filter(|(_, report)| !report.suites.is_empty())
    {
        named.entry(device_of(report)).or_default().push(index);
    }
    let mut devices: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (name, places) in named {
        let newest = &reports[places[0]].run;
        let whole = places
            .iter()
            .map(|place| &reports[*place])
            .filter(|report| !is_piece(report));
        let versions: BTreeSet<String> = whole
            .filter(|report| report.run.commit == newest.commit)
            .filter_map(|report| Some(report.run.machine.cuda?.to_string()))
            .collect();
        for place in places {
            let own = [&reports[place].run, newest]
                .into_iter()
                .filter_map(|run| Some(run.machine.cuda?.to_string()));
            let version = own
                .into_iter()
                .find(|own| versions.len() > 1 && versions.contains(own));
            devices
                .entry(version.map_or(name.clone(), |own| format!("{name} with CUDA {own}")))
                .or_default()
                .push(place);
        }
    }
    devices
}

/// `reports` has the newest first.
pub(super) fn current(reports: &[Report]) -> Newest<'_> {
    let mut all = Newest::new();
    for (device, places) in by_device(reports) {
        let mut histories: BTreeMap<&SuiteId, Vec<usize>> = BTreeMap::new();
        for place in &places {
            reports[*place]
                .suites
                .keys()
                .for_each(|suite| histories.entry(suite).or_default().push(*place));
        }
        for (suite, history) in histories {
            let run = newest(reports, &places, suite, &history);
            all.entry(device.clone()).or_default().insert(suite, run);
        }
    }
    all
}

/// A shard, or one of nextest's partitions.
fn is_piece(report: &Report) -> bool {
    report.run.shard.is_some() || report.run.run_id.is_some()
}

/// Pieces join only at one commit: last night's must not fill in for one that is absent.
fn joins(a: &Report, b: &Report) -> bool {
    let of = |report: &Report| report.run.shard.map(|shard| shard.of);
    is_piece(a)
        && is_piece(b)
        && (&a.run.commit, of(a), &a.run.filters) == (&b.run.commit, of(b), &b.run.filters)
}

/// The newest run in `history`, as its reports. Of a shard that was repeated,
/// only the newest counts.
fn take_run(reports: &[Report], history: &mut Vec<usize>) -> Vec<usize> {
    let (first, mut shards) = (history[0], BTreeSet::new());
    let mut run: Vec<_> = history
        .extract_if(.., |place| {
            *place == first || joins(&reports[first], &reports[*place])
        })
        .collect();
    run.retain(|place| {
        let run = &reports[*place].run;
        run.run_id.is_some() || shards.insert(run.shard.map(|shard| shard.index))
    });
    run
}

/// The shards that `run` lacks. Results from another tool name a suite only in the shards that have
/// tests of it, so a shard is present if it shares any suite with one that is.
fn absent_shards(reports: &[Report], device: &[usize], run: &[usize]) -> Vec<String> {
    let first = &reports[run[0]];
    let Some(of) = first.run.shard.map(|shard| shard.of) else {
        return Vec::new();
    };
    let suites: BTreeSet<&SuiteId> = run
        .iter()
        .flat_map(|place| reports[*place].suites.keys())
        .collect();
    let present: BTreeSet<u16> = device
        .iter()
        .map(|place| &reports[*place])
        .filter(|other| {
            joins(first, other) && other.suites.keys().any(|suite| suites.contains(suite))
        })
        .filter_map(|other| Some(other.run.shard?.index))
        .collect();
    (1..=of)
        .filter(|index| !present.contains(index))
        .map(|index| format!("{index}/{of}"))
        .collect()
}

/// A filtered run lies over the older ones, down to the newest that had no filter.
fn newest<'r>(
    reports: &'r [Report],
    device: &[usize],
    suite: &'r SuiteId,
    history: &[usize],
) -> Current<'r> {
    let (mut current, mut left) = (Current::default(), history.to_vec());
    while !left.is_empty() {
        let run = take_run(reports, &mut left);
        let (first, size) = (&reports[run[0]].run, reports[run[0]].suites[suite].size);
        // Shards do not overlap, but a later nextest run may repeat an earlier one's tests.
        let layers = run.chunks(if first.run_id.is_some() { 1 } else { run.len() });
        let used = layers
            .filter(|layer| current.lay_under(reports, suite, layer))
            .count();

        let absent = absent_shards(reports, device, &run);
        let reported = match first.run_id {
            Some(_) => current.tests.len(),
            None => run
                .iter()
                .map(|place| reports[*place].suites[suite].tests.len())
                .sum(),
        };
        let is_sharded_whole = first.shard.is_some() && first.filters.is_empty();
        current.full = absent.is_empty() && size.map_or(is_sharded_whole, |size| reported >= size);
        let name = &suite.name;
        if used > 0 && !absent.is_empty() {
            current.gaps.push(format!(
                "{name} lacks the shard {} of its newest run",
                some_of(absent, 10)
            ));
        } else if used > 0 && first.run_id.is_some() && !current.full {
            let (ran, size) = (count(reported, "test"), size.unwrap_or(0));
            current.gaps.push(format!(
                "nextest ran {ran} of {name}, which has {size}: a partition is absent"
            ));
        }
        if current.full || is_sharded_whole || (first.filters.is_empty() && size.is_some()) {
            break;
        }
    }
    current.older = history
        .iter()
        .copied()
        .filter(|place| !current.reports.contains(place))
        .collect();
    current
}

impl<'r> Current<'r> {
    /// Takes from older reports the results that it lacks. False if they add nothing.
    fn lay_under(&mut self, reports: &'r [Report], suite: &'r SuiteId, layer: &[usize]) -> bool {
        let unnamed = self.tests.iter().enumerate().skip(self.named.len());
        self.named
            .extend(unnamed.map(|(at, stored)| (&*stored.test.name, at)));
        let mut adds = self.reports.is_empty();
        for place in layer {
            for test in &reports[*place].suites[suite].tests {
                let stored = Stored {
                    place: *place,
                    report: &reports[*place],
                    suite,
                    test,
                };
                match self.named.get(&*test.name).map(|at| &mut self.tests[*at]) {
                    None => self.tests.push(stored),
                    // A skip shows nothing, so it replaces no result.
                    Some(newer) if newer.test.is_skipped() && !test.is_skipped() => *newer = stored,
                    Some(_) => continue,
                }
                adds = true;
            }
        }
        self.reports.extend(layer.iter().filter(|_| adds));
        adds
    }
}
