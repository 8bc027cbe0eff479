//! Reasons to doubt that the newest runs tell the whole story.

use std::collections::{BTreeSet, HashSet};

use super::current::{Current, Newest};
use crate::manifest::Manifest;
use crate::names::SuiteId;
use crate::outcome::Outcome;
use crate::report::RunRecord;
use crate::report::read::Report;
use crate::review::judge::{Judge, Stored};
use crate::text::some_of;
use crate::verdict::Verdict;

/// A warning.
pub(super) struct Doubt {
    pub message: String,
    /// The device whose run must be repeated under `--strict`, if any must.
    pub blocks: Option<String>,
}

pub(super) fn doubts<'a>(
    manifest: &Manifest,
    reports: &'a [Report],
    judge: &Judge<'a>,
    current: &Newest<'a>,
) -> Vec<Doubt> {
    let mut doubts = Vec::from_iter(commits(manifest, reports, current).map(|message| Doubt {
        message,
        blocks: None,
    }));
    let runs = current
        .iter()
        .flat_map(|(device, suites)| suites.iter().map(move |(id, run)| (device, *id, run)));
    for (device, id, run) in runs.clone() {
        let suite = &id.name;
        let skipped = reports[run.reports[0]].run.skipped;
        if skipped || (!run.full && run.gaps.is_empty()) {
            let message = match skipped {
                true => format!("{suite} was skipped on a machine with no device"),
                false => {
                    format!(
                        "{suite} has no full run on {device}, \
                         so min-passed and orphans are not checked there"
                    )
                }
            };
            let is_gated = manifest
                .min_passed()
                .any(|(suites, _)| suites.matches_suite(id));
            doubts.push(Doubt {
                message,
                blocks: is_gated.then(|| device.clone()),
            });
        }
        let lost = lost_reds(reports, judge, id, run);
        if !lost.is_empty() {
            let message = format!(
                "{} failed in an older run of {suite} on {device}, \
                 and the newest run of that commit does not run it; \
                 if the reports are parts of one run, give them --shard",
                some_of(lost, 5)
            );
            doubts.push(Doubt {
                message,
                blocks: Some(device.clone()),
            });
        }
    }
    for (suites, _) in manifest.min_passed() {
        if !reports.is_empty()
            && !runs
                .clone()
                .any(|(_, suite, _)| suites.matches_suite(suite))
        {
            let message = format!(
                "min-passed names `{}`, and no report holds a run of it",
                suites.value
            );
            doubts.push(Doubt {
                message,
                blocks: Some("any device".into()),
            });
        }
    }
    doubts
}

fn commits(manifest: &Manifest, reports: &[Report], current: &Newest) -> Option<String> {
    let used = current.values().flatten().flat_map(|(_, run)| &run.reports);
    let commits: BTreeSet<&str> = used
        .filter_map(|place| reports[*place].run.commit.as_deref())
        .collect();
    let short = |commit: &str| commit.get(..12).unwrap_or(commit).to_owned();
    let listed = some_of(commits.iter().map(|commit| short(commit)), 6);
    match commits.len() {
        0 => None,
        1 => RunRecord::commit_in(manifest.folder())
            .filter(|head| !commits.contains(&**head))
            .map(|head| {
                format!(
                    "the newest runs come from the commit {listed}, and {} is checked out",
                    short(&head)
                )
            }),
        _ => Some(format!(
            "the newest runs come from different commits: {listed}"
        )),
    }
}

/// The tests that failed unexpectedly when they last ran at this commit, and
/// that the newest run leaves out or skips.
fn lost_reds<'r>(
    reports: &'r [Report],
    judge: &Judge<'r>,
    suite: &'r SuiteId,
    run: &Current<'r>,
) -> BTreeSet<&'r str> {
    let commit = &reports[run.reports[0]].run.commit;
    let mut older = run.older.clone();
    older.retain(|place| reports[*place].run.commit == *commit);
    let mut lost = BTreeSet::new();
    if older.is_empty() {
        return lost;
    }
    let ran = run.tests.iter().filter(|stored| !stored.test.is_skipped());
    let mut seen: HashSet<&str> = ran.map(|stored| &*stored.test.name).collect();
    for place in older {
        let report = &reports[place];
        for test in &report.suites[suite].tests {
            let stored = Stored {
                place,
                report,
                suite,
                test,
            };
            if !test.is_skipped()
                && seen.insert(&test.name)
                && test.outcomes().any(Outcome::is_failure)
                && judge.judge(stored).verdict == Verdict::UnexpectedFailure
            {
                lost.insert(&*test.name);
            }
        }
    }
    lost
}
