//! Finds the names in entries that no test has any more.

use std::collections::{BTreeMap, BTreeSet};

use model::error::Result;
use model::manifest::{EntryId, Manifest, Pattern};

use super::edit::{Removal, Variant};
use super::groups::holders_of;
use super::present::PresentTests;

/// What is left of each entry that has such a name. `done` gets a line for each.
pub(super) fn removals(
    manifest: &Manifest,
    present: &PresentTests,
    done: &mut Vec<String>,
) -> Result<BTreeMap<usize, Removal>> {
    let mut full = Vec::new();
    // An error may have kept tests from being listed.
    for (report, suite) in present
        .full_runs
        .iter()
        .filter(|(report, _)| report.errors.is_empty())
    {
        let run = &report.run;
        full.push((
            *suite,
            manifest.under(run.checker, &run.machine, &run.labels)?,
        ));
    }
    // A parent that died or skipped, or a module that did not load, shows none of its tests.
    let may_be_hidden = |name: &str| {
        holders_of(name).any(|start| present.has(start.trim_end_matches([':', '/', '.'])))
    };

    let mut removals = BTreeMap::new();
    for (id, entry) in EntryId::enumerate(&manifest.entries) {
        let runs = full
            .iter()
            .filter(|(_, cards)| cards.iter().any(|card| card.applies(id)));
        let mut suites = runs.map(|(suite, _)| *suite);
        if entry.has_skip() || entry.is_optional() || !suites.any(|suite| entry.in_suite(suite)) {
            continue;
        }
        // With no `suite`, the name may be of another job's tests. Its neighbours tell.
        let is_of_these_runs = |name: &str| {
            entry.suite.as_ref().is_some_and(|suite| suite.is_exact())
                || holders_of(name)
                    .last()
                    .is_some_and(|start| !present.starting_with(start).is_empty())
        };
        let is_gone = |pattern: &Pattern| {
            let name = pattern.as_str();
            pattern.is_exact()
                && !present.has(name)
                && !may_be_hidden(name)
                && is_of_these_runs(name)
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
