//! Changes in `[[expect]]`, found by asking both manifests about every pattern on every device.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::meaning::Difference;
use super::places::Places;
use super::{Change, Kind};
use crate::error::Result;
use crate::manifest::{Manifest, Match};
use crate::report::read::{self, Report};
use crate::review::targets;

pub(super) fn changes(
    before: &Manifest,
    after: &Manifest,
    reports: &[Report],
) -> Result<Vec<Change>> {
    let (sides, places) = ([before, after], Places::new(before, after)?);
    let patterns: BTreeSet<&str> = sides
        .iter()
        .flat_map(|side| &side.entries)
        .flat_map(|entry| entry.test.values())
        .map(|pattern| pattern.as_str())
        .collect();
    let mut changes = Vec::new();
    for pattern in patterns {
        let matches = sides.map(|side| side.matching(pattern));
        let (first, in_any_suite) = (changes.len(), places.differences(&matches, "", pattern));
        for suite in targets::suites(matches.iter().flatten()) {
            let differences = places.differences(&matches, suite, pattern).into_iter();
            for found in differences
                .filter(|(key, at)| suite.is_empty() || in_any_suite.get(key) != Some(at))
            {
                changes.push(change(
                    &places,
                    (suite, pattern),
                    found,
                    (!reports.is_empty()).then_some(0),
                ));
            }
        }
        // A condition may widen, and still hold on the same known devices.
        let [was, is] = [0, 1].map(|side| conditions(&matches[side], pattern, sides[side]));
        if changes.len() == first && was.keys().ne(is.keys()) {
            let [was, is] = [was, is].map(|side| {
                if side.is_empty() {
                    "no conditions".into()
                } else {
                    side.into_values().collect::<Vec<_>>().join("; ")
                }
            });
            changes.push(Change {
                place: "none of the known devices".into(),
                ..Change::of_setting(Kind::Other, pattern.to_owned(), was, is)
            });
        }
    }
    count_tests(sides, &places, reports, &mut changes);
    Ok(changes)
}

fn change(
    places: &Places,
    (suite, subject): (&str, &str),
    found: (Difference, Vec<usize>),
    tests: Option<usize>,
) -> Change {
    let ((kind, before, after), at) = found;
    let (subject, suite) = (subject.to_owned(), suite.to_owned());
    Change {
        kind,
        subject,
        suite,
        devices: places.names(&at),
        before,
        after,
        tests,
        place: places.summary(&at),
    }
}

/// The conditional entries with this very pattern: what each means, and how it is written.
fn conditions(matches: &[Match], pattern: &str, manifest: &Manifest) -> BTreeMap<String, String> {
    let own = matches
        .iter()
        .filter(|found| found.pattern.as_str() == pattern)
        .filter_map(|found| Some((found.entry, found.entry.conditions()?)));
    let mut all = BTreeMap::new();
    for (entry, when) in own {
        for (key, outcomes) in entry.outcomes() {
            let written = format!(
                "{key} = {outcomes} when {}",
                &manifest.source.text[when.extent.clone()]
            );
            all.insert(format!("{key} {outcomes} {}", when.meaning()), written);
        }
    }
    all
}

/// A real test counts for a change if it matches the pattern, and itself changes in that way.
/// Where patterns overlap it may change in a way that none of them does, which is a change of its own.
fn count_tests<'m>(
    sides: [&'m Manifest; 2],
    places: &Places<'m>,
    reports: &[Report],
    changes: &mut Vec<Change>,
) {
    let mut by_pattern: HashMap<String, Vec<usize>> = HashMap::new();
    for (index, change) in changes.iter().enumerate() {
        by_pattern
            .entry(change.subject.clone())
            .or_default()
            .push(index);
    }
    for (suite, name) in read::names(reports) {
        let matches = sides.map(|side| side.matching(name));
        let patterns: BTreeSet<&str> = matches
            .iter()
            .flatten()
            .map(|found| found.pattern.as_str())
            .collect();
        if patterns.is_empty() {
            continue;
        }
        for found in places.differences(&matches, suite, name) {
            let ((kind, before, after), mut is_counted) = (&found.0, false);
            for index in patterns
                .iter()
                .filter_map(|pattern| by_pattern.get(*pattern))
                .flatten()
            {
                let change = &mut changes[*index];
                if (change.kind, &change.before, &change.after) == (*kind, before, after) {
                    (change.tests, is_counted) = (change.tests.map(|tests| tests + 1), true);
                }
            }
            changes.extend((!is_counted).then(|| change(places, (suite, name), found, Some(1))));
        }
    }
}
