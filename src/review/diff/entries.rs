//! Changes in `[[expect]]`, found by asking both manifests about every pattern
//! on every device.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::change::{Change, Difference, Kind};
use super::places::{Places, as_written};
use crate::error::Result;
use crate::manifest::{Manifest, Match, Meaning, OutcomeKey, Outcomes};
use crate::report::read::{self, Report};
use crate::review::targets::{self, ANY_OTHER_SUITE};

pub(super) fn changes(sides: [&Manifest; 2], reports: &[Report]) -> Result<Vec<Change>> {
    let comparison = Comparison {
        sides,
        places: Places::new(sides)?,
    };
    let entries = sides.iter().flat_map(|side| &side.entries);
    let patterns = entries.flat_map(|entry| entry.test.values());
    let patterns: BTreeSet<&str> = patterns.map(|pattern| pattern.as_str()).collect();

    let mut changes = Vec::new();
    for pattern in patterns {
        let matches = sides.map(|side| side.matching(pattern));
        let mut own = comparison.of_pattern(pattern, &matches);
        if !reports.is_empty() {
            own.iter_mut().for_each(|change| change.tests = Some(0));
        }
        if own.is_empty() {
            own.extend(comparison.of_conditions(pattern, &matches));
        }
        changes.extend(own);
    }
    comparison.count_tests(reports, &mut changes);
    Ok(changes)
}

struct Comparison<'m> {
    sides: [&'m Manifest; 2],
    places: Places<'m>,
}

impl Comparison<'_> {
    /// The changes for a test that is named as the pattern is. A suite is named
    /// only where it fares otherwise than the rest.
    fn of_pattern(&self, pattern: &str, matches: &[Vec<Match>; 2]) -> Vec<Change> {
        let in_the_rest = self.places.differences(ANY_OTHER_SUITE, pattern);
        let mut changes = Vec::new();
        for suite in targets::suites(matches.iter().flatten()) {
            for (difference, at) in self.places.differences(suite, pattern) {
                if suite == ANY_OTHER_SUITE || in_the_rest.get(&difference) != Some(&at) {
                    changes.push(self.change(suite, pattern, difference, &at));
                }
            }
        }
        changes
    }

    /// The change in a pattern's conditions. They may widen, and still hold on
    /// the same known devices.
    fn of_conditions(&self, pattern: &str, matches: &[Vec<Match>; 2]) -> Option<Change> {
        let [before, after] =
            [0, 1].map(|side| Conditions::of(self.sides[side], pattern, &matches[side]));
        if before.0.keys().eq(after.0.keys()) {
            return None;
        }
        Some(Change {
            place: "none of the known devices".into(),
            ..Change::new(pattern, Difference::new(Kind::Other, before, after))
        })
    }

    fn change(&self, suite: &str, subject: &str, difference: Difference, at: &[usize]) -> Change {
        Change {
            suite: suite.to_owned(),
            devices: self.places.names(at),
            place: self.places.summary(at),
            ..Change::new(subject, difference)
        }
    }

    /// Counts each real test for the changes whose pattern it matches, if it
    /// changes in that way itself.
    ///
    /// Where patterns overlap, a test may change in a way that none of them
    /// does. That is added as a change of its own.
    fn count_tests(&self, reports: &[Report], changes: &mut Vec<Change>) {
        let mut known: HashMap<(String, Difference), Vec<usize>> = HashMap::new();
        for (index, change) in changes.iter().enumerate() {
            let key = (change.subject.clone(), change.difference());
            known.entry(key).or_default().push(index);
        }
        for (suite, name) in read::names(reports) {
            let matches = self.sides.iter().flat_map(|side| side.matching(name));
            let patterns: BTreeSet<&str> = matches.map(|found| found.pattern.as_str()).collect();
            if patterns.is_empty() {
                continue;
            }
            for (difference, at) in self.places.differences(suite, name) {
                let keys = patterns
                    .iter()
                    .map(|own| (own.to_string(), difference.clone()));
                let alike: Vec<usize> = keys
                    .filter_map(|key| known.get(&key))
                    .flatten()
                    .copied()
                    .collect();
                for index in &alike {
                    *changes[*index].tests.get_or_insert(0) += 1;
                }
                if alike.is_empty() {
                    changes.push(Change {
                        tests: Some(1),
                        ..self.change(suite, name, difference, &at)
                    });
                }
            }
        }
    }
}

/// What the conditional entries with one pattern say: each statement's meaning,
/// and how it is written.
struct Conditions(BTreeMap<(OutcomeKey, Outcomes, Meaning), String>);

impl Conditions {
    fn of(manifest: &Manifest, pattern: &str, matches: &[Match]) -> Self {
        let mut all = BTreeMap::new();
        for found in matches {
            if let Some(when) = found.entry.conditions()
                && found.pattern.as_str() == pattern
            {
                for (key, outcomes) in found.entry.outcomes() {
                    let words = format!("{key} = {outcomes} when {}", as_written(manifest, when));
                    all.insert((key, outcomes, when.meaning()), words);
                }
            }
        }
        Self(all)
    }
}

impl std::fmt::Display for Conditions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.0.is_empty() {
            return f.write_str("no conditions");
        }
        let mut words: Vec<&str> = self.0.values().map(String::as_str).collect();
        words.sort_unstable();
        f.write_str(&words.join("; "))
    }
}
