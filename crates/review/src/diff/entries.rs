//! Changes in `[[expect]]`, found by asking both manifests about every pattern
//! on every device.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use model::error::Result;
use model::manifest::{Entry, Manifest, Meaning, OutcomeKey, Outcomes, Pattern, PatternSet};
use model::names::{Named, TestName};
use model::report::read::Report;

use super::change::{Change, Difference, Kind};
use super::devices::{DeviceId, Devices, as_written};
use crate::targets::reported;
use crate::targets::spellings::{self, ANY_OTHER_SUITE};

/// On each side, the entries that list one and the same pattern.
type PatternEntries<'m> = [Vec<&'m Entry>; 2];

pub(super) fn changes(sides: [&Manifest; 2], reports: &[Report]) -> Result<Vec<Change>> {
    let comparison = Comparison {
        sides,
        devices: Devices::new(sides)?,
        edited: edited_patterns(sides),
    };
    let mut by_pattern: BTreeMap<&Pattern, PatternEntries> = BTreeMap::new();
    for (side, manifest) in sides.iter().enumerate() {
        for (pattern, entries) in manifest.entries_by_pattern() {
            by_pattern.entry(pattern).or_default()[side] = entries;
        }
    }

    let mut changes = Vec::new();
    for (pattern, entries) in by_pattern {
        let mut found = comparison.of_pattern(pattern, &entries);
        if !reports.is_empty() {
            found.iter_mut().for_each(|change| change.tests = Some(0));
        }
        if found.is_empty() {
            found.extend(comparison.of_conditions(pattern.as_str(), &entries));
        }
        changes.extend(found);
    }
    comparison.count_tests(reports, &mut changes);
    Ok(changes)
}

struct Comparison<'m> {
    sides: [&'m Manifest; 2],
    devices: Devices<'m>,
    edited: PatternSet<()>,
}

/// The patterns of the entries whose text is on one side only. A test that
/// matches none of them cannot have changed.
fn edited_patterns(sides: [&Manifest; 2]) -> PatternSet<()> {
    let by_text = sides.map(|side| {
        let entries = side.entries.iter();
        let texts = entries.map(|entry| (&side.source.text[entry.extent.clone()], entry));
        HashMap::<&str, &Entry>::from_iter(texts)
    });
    let mut patterns = BTreeSet::new();
    for (text, entry) in by_text.iter().flatten() {
        if !by_text.iter().all(|side| side.contains_key(text)) {
            patterns.extend(entry.test.values());
        }
    }
    PatternSet::new(patterns.into_iter().map(|pattern| (pattern, ())))
}

impl<'m> Comparison<'m> {
    /// The changes for a test that is named as the pattern is. A suite is named
    /// only where its changes differ from the other suites'.
    fn of_pattern(&self, pattern: &Pattern, entries: &PatternEntries<'m>) -> Vec<Change> {
        // With a single star, it would also be the test of an entry that is `exact`.
        let test = spellings::test(&pattern.pieces().join("**"));
        if self.edited.matching(&test).next().is_none() {
            return Vec::new();
        }
        let in_the_rest = self.devices.differences(&ANY_OTHER_SUITE, &test);
        let mut changes = Vec::new();
        for suite in self.suites_for(&test, entries) {
            for (difference, ids) in self.devices.differences(&spellings::suite(suite), &test) {
                if suite == ANY_OTHER_SUITE || in_the_rest.get(&difference) != Some(&ids) {
                    changes.push(self.change(suite, pattern.as_str(), difference, &ids));
                }
            }
        }
        changes
    }

    /// The suites in which a pattern's entries may make a difference.
    ///
    /// If each of them names one suite, those are all. Otherwise they may
    /// override a wider pattern in any suite that has one.
    fn suites_for(&self, test: &TestName, entries: &PatternEntries<'m>) -> BTreeSet<&'m str> {
        let listing = || entries.iter().flatten().copied();
        let names_one = |entry: &Entry| entry.suite.as_ref().is_some_and(|suite| suite.is_exact());
        if listing().all(names_one) {
            return spellings::suites_of(listing());
        }
        let matches = self.sides.iter().flat_map(|side| side.matching(test));
        spellings::suites_of(matches.map(|found| found.entry))
    }

    /// The change in a pattern's conditions. They may widen, and still hold on
    /// the same known devices.
    fn of_conditions(&self, pattern: &str, entries: &PatternEntries) -> Option<Change> {
        let [before, after] = [0, 1].map(|side| Conditions::of(self.sides[side], &entries[side]));
        if before.0.keys().eq(after.0.keys()) {
            return None;
        }
        Some(Change {
            device_summary: "none of the known devices".into(),
            ..Change::new(pattern, Difference::new(Kind::Other, before, after))
        })
    }

    fn change(
        &self,
        suite: &str,
        subject: &str,
        difference: Difference,
        ids: &[DeviceId],
    ) -> Change {
        Change {
            suite: suite.to_owned(),
            devices: self.devices.names(ids),
            device_summary: self.devices.summary(ids),
            ..Change::new(subject, difference)
        }
    }

    /// Counts each real test for the changes whose pattern and suite it matches,
    /// if it changes in that way itself.
    ///
    /// Where patterns overlap, a test may change in a way that none of them
    /// does. That is added as a change of its own.
    fn count_tests(&self, reports: &[Report], changes: &mut Vec<Change>) {
        let mut by_subject: HashMap<[String; 2], Vec<usize>> = HashMap::new();
        for (index, change) in changes.iter().enumerate() {
            let key = [change.suite.clone(), change.subject.clone()];
            by_subject.entry(key).or_default().push(index);
        }
        for (suite, test) in reported::tests(reports) {
            let subjects = self.subjects_of(&suite, &test);
            if subjects.is_empty() {
                continue;
            }
            for (difference, ids) in self.devices.differences(&suite, &test) {
                let candidates = subjects.iter().filter_map(|key| by_subject.get(key));
                let mut alike: Vec<usize> = candidates.flatten().copied().collect();
                alike.retain(|index| changes[*index].difference() == difference);
                for index in &alike {
                    *changes[*index].tests.get_or_insert(0) += 1;
                }
                if alike.is_empty() {
                    changes.push(Change {
                        tests: Some(1),
                        ..self.change(suite.name(), test.name(), difference, &ids)
                    });
                }
            }
        }
    }

    /// Each suite and pattern under which a change may concern this test.
    fn subjects_of(&self, suite: &impl Named, test: &impl Named) -> Vec<[String; 2]> {
        let matches = self
            .sides
            .map(|side| side.matching_in(suite, test))
            .concat();
        let patterns = BTreeSet::from_iter(matches.iter().map(|found| found.pattern.as_str()));
        let mut subjects = Vec::new();
        for suite in spellings::suites_of(matches.iter().map(|found| found.entry)) {
            for pattern in &patterns {
                subjects.push([suite, pattern].map(String::from));
            }
        }
        subjects
    }
}

/// What the conditional entries with one pattern say: each statement's meaning,
/// and how it is written.
struct Conditions(BTreeMap<(OutcomeKey, Outcomes, Meaning), String>);

impl Conditions {
    fn of(manifest: &Manifest, entries: &[&Entry]) -> Self {
        let mut all = BTreeMap::new();
        for entry in entries {
            let Some(when) = entry.conditions() else {
                continue;
            };
            for (key, outcomes) in entry.outcomes() {
                let words = format!("{key} = {outcomes} when {}", as_written(manifest, when));
                all.insert((key, outcomes, when.meaning()), words);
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
