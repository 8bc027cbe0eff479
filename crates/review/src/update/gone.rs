//! Finds the names in entries that no test has any more.

use std::collections::{BTreeMap, BTreeSet};

use model::error::Result;
use model::manifest::{EntryId, Manifest, Pattern};
use model::report::read::Report;

use super::edit::{Removal, Variant};
use super::groups::{AllTests, holders_of};

/// What is left of each entry that has such a name. `done` gets a line for each.
pub(super) fn removals(
    manifest: &Manifest,
    reports: &[Report],
    done: &mut Vec<String>,
) -> Result<BTreeMap<usize, Removal>> {
    let is_full = |report: &&Report| {
        let run = &report.run;
        report.has_ended()
            && report.errors.is_empty()
            && !report.is_piece()
            && !run.rerun
            && !run.skipped
            && (run.full || run.filters.is_empty())
    };
    let mut full = Vec::new();
    for report in reports.iter().filter(is_full) {
        let run = &report.run;
        full.push((
            report,
            manifest.under(run.checker, &run.machine, &run.labels)?,
        ));
    }
    let all = std::cell::LazyCell::new(|| AllTests::new(reports));
    let is_listed = |name: &str| {
        all.starting_with(name)
            .first()
            .is_some_and(|first| first.0 == name)
    };
    // A parent that died or skipped, or a module that did not load, shows none of its tests.
    let may_be_hidden = |name: &str| {
        holders_of(name).any(|start| is_listed(start.trim_end_matches([':', '/', '.'])))
    };

    let mut removals = BTreeMap::new();
    for (id, entry) in EntryId::enumerate(&manifest.entries) {
        let runs = full
            .iter()
            .filter(|(_, cards)| cards.iter().any(|card| card.applies(id)));
        let mut suites = runs.flat_map(|(report, _)| report.suites.keys());
        if entry.has_skip() || entry.is_optional() || !suites.any(|suite| entry.in_suite(suite)) {
            continue;
        }
        // With no `suite`, the name may be of another job's tests. Its neighbours tell.
        let is_of_these_runs = |name: &str| {
            entry.suite.as_ref().is_some_and(|suite| suite.is_exact())
                || holders_of(name)
                    .last()
                    .is_some_and(|start| !all.starting_with(start).is_empty())
        };
        let is_gone = |pattern: &Pattern| {
            let name = pattern.as_str();
            pattern.is_exact() && !is_listed(name) && !may_be_hidden(name) && is_of_these_runs(name)
        };
        let mut names = BTreeSet::new();
        for (position, pattern) in entry.test.values().enumerate() {
            match is_gone(pattern) {
                true => done.push(format!("removed {pattern}: no full run has such a test")),
                false => _ = names.insert(position),
            }
        }
        if names.len() < entry.test.values().count() {
            let expects_failure = entry.outcomes().any(|(_, outcomes)| outcomes.has_failure());
            let rest = (!names.is_empty()).then(|| Variant {
                names,
                fixed_on: BTreeSet::new(),
                expects_failure,
            });
            removals.insert(id.0, rest.into_iter().collect());
        }
    }
    Ok(removals)
}
