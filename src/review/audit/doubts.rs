//! Reasons to doubt that the newest runs tell the whole story.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::current::Current;
use crate::manifest::{Manifest, Resolver};
use crate::outcome::Outcome;
use crate::report::RunRecord;
use crate::report::read::{Report, StoredTest};
use crate::text::some_of;
use crate::verdict::{self, Verdict};

/// A warning.
pub(super) struct Doubt {
    pub message: String,
    /// The device whose run must be repeated under `--strict`, if any must.
    pub blocks: Option<String>,
}

pub(super) fn doubts(
    manifest: &Manifest,
    reports: &[Report],
    resolvers: &[Vec<Resolver>],
    current: &BTreeMap<(String, &str), Current>,
) -> Vec<Doubt> {
    let mut doubts = Vec::from_iter(commits(manifest, reports, current).map(|message| Doubt {
        message,
        blocks: None,
    }));
    for ((device, suite), run) in current {
        let skipped = reports[run.reports[0]].run.skipped;
        if skipped || (!run.full && run.gaps.is_empty()) {
            let message = match skipped {
                true => format!("{suite} was skipped on a machine with no device"),
                false => {
                    format!(
                        "{suite} has no full run on {device}, so min-passed and orphans are not checked there"
                    )
                }
            };
            let is_gated = manifest
                .min_passed()
                .any(|(suites, _)| suites.matches_suite(suite));
            doubts.push(Doubt {
                message,
                blocks: is_gated.then(|| device.clone()),
            });
        }
        let lost = lost_reds(reports, resolvers, suite, run);
        if !lost.is_empty() {
            let message = format!(
                "{} failed in an older run of {suite} on {device}, and the newest run of that commit does not run it; \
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
        if !reports.is_empty() && !current.keys().any(|(_, suite)| suites.matches_suite(suite)) {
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

fn commits(
    manifest: &Manifest,
    reports: &[Report],
    current: &BTreeMap<(String, &str), Current>,
) -> Option<String> {
    let used = current.values().flat_map(|run| &run.reports);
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

/// The tests that failed unexpectedly when they last ran at this commit, and that the newest run leaves out or skips.
fn lost_reds<'r>(
    reports: &'r [Report],
    resolvers: &[Vec<Resolver>],
    suite: &str,
    run: &Current<'r>,
) -> BTreeSet<&'r str> {
    let commit = &reports[run.reports[0]].run.commit;
    let older = run
        .older
        .iter()
        .filter(|place| reports[**place].run.commit == *commit);
    let older = older.flat_map(|place| {
        reports[*place].suites[suite]
            .tests
            .iter()
            .map(|test| (*place, test))
    });
    let is_red = |(place, test): &(usize, &StoredTest)| {
        test.outcomes().any(Outcome::is_failure)
            && resolvers[*place][test.card]
                .expectation(suite, &test.name)
                .is_ok_and(|expected| {
                    verdict::judge(&expected, test.attempts()).0 == Verdict::UnexpectedFailure
                })
    };
    let mut open: HashSet<&str> = older
        .clone()
        .filter(is_red)
        .map(|(_, test)| &*test.name)
        .collect();
    for (_, test) in run.tests.iter().filter(|(_, test)| !test.is_skipped()) {
        open.remove(&*test.name);
    }
    let last_results = older.filter(|(_, test)| !test.is_skipped() && open.remove(&*test.name));
    last_results
        .filter(is_red)
        .map(|(_, test)| &*test.name)
        .collect()
}
