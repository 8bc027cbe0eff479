//! Changes in `[[expect]]`, found by asking both manifests about every pattern on every device.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::{Change, Kind};
use crate::device::MemoryModel;
use crate::error::Result;
use crate::manifest::{Entry, Expectation, Finding, Manifest, Match, Outcomes, Resolver};
use crate::report::read::Report;
use crate::review::targets::{self, Setup};
use crate::text::Word;

/// A kind of change, and the words for before and after.
type Difference = (Kind, String, String);

struct Sides<'m> {
    before: (&'m Manifest, Vec<Resolver<'m>>),
    after: (&'m Manifest, Vec<Resolver<'m>>),
}

pub(super) fn changes(before: &Manifest, after: &Manifest, reports: &[Report]) -> Result<Vec<Change>> {
    let mut machines = targets::machines(after)?;
    // Taking a machine off `devices` must not hide what changes on it. Its file may be gone, though.
    for (name, machine) in targets::machines(before).into_iter().flatten().filter(|_| !before.devices.is_empty()) {
        if machines.iter().all(|(known, _)| *known != name) {
            machines.push((name, machine));
        }
    }
    let setups = targets::setups(machines, &[before, after]);
    let sides = Sides {
        before: (before, targets::resolvers(before, &setups)?),
        after: (after, targets::resolvers(after, &setups)?),
    };

    let patterns: BTreeSet<&str> = [before, after]
        .iter()
        .flat_map(|side| &side.entries)
        .flat_map(|entry| entry.test.values())
        .map(|pattern| pattern.as_str())
        .collect();
    let mut changes = Vec::new();
    for pattern in patterns {
        let (old, new) = (before.matching(pattern), after.matching(pattern));
        let (first, in_any_suite) = (changes.len(), sides.differences(&old, &new, "", pattern));
        for suite in targets::suites(old.iter().chain(&new)) {
            let differences = sides.differences(&old, &new, suite, pattern);
            for ((kind, before, after), places) in differences
                .into_iter()
                .filter(|(key, places)| suite.is_empty() || in_any_suite.get(key) != Some(places))
            {
                let devices = places.iter().map(|place| setups[*place].name.clone()).collect();
                let tests = (!reports.is_empty()).then_some(0);
                changes.push(Change {
                    kind,
                    subject: pattern.to_owned(),
                    suite: suite.to_owned(),
                    devices,
                    before,
                    after,
                    tests,
                    place: summary(&places, &setups),
                });
            }
        }
        let (was, is) = (conditions(&old, pattern, before), conditions(&new, pattern, after));
        if changes.len() == first && was.keys().ne(is.keys()) {
            let [was, is] = [was, is].map(|side| {
                if side.is_empty() { "no conditions".into() } else { side.into_values().collect::<Vec<_>>().join("; ") }
            });
            changes.push(Change {
                place: "none of the known devices".into(),
                ..Change::of_setting(Kind::Other, pattern.to_owned(), was, is)
            });
        }
    }
    count_tests(&sides, reports, &mut changes);
    Ok(changes)
}

impl<'m> Sides<'m> {
    /// Each difference, with the setups that have it.
    fn differences(
        &self,
        old: &[Match<'m>],
        new: &[Match<'m>],
        suite: &str,
        name: &str,
    ) -> BTreeMap<Difference, Vec<usize>> {
        let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (place, (before, after)) in self.before.1.iter().zip(&self.after.1).enumerate() {
            let words =
                |side: &Result<Expectation, Finding>| side.as_ref().map_or("a conflict".into(), ToString::to_string);
            let differences = match (before.decide(old, suite, name), after.decide(new, suite, name)) {
                (Ok(before), Ok(after)) => {
                    [outcome(&before, &after), deadline(&before, &after), optional(&before, &after)]
                }
                (before, after) => [
                    (before.is_ok() != after.is_ok()).then(|| (Kind::Other, words(&before), words(&after))),
                    None,
                    None,
                ],
            };
            differences.into_iter().flatten().for_each(|difference| found.entry(difference).or_default().push(place));
        }
        found
    }
}

fn outcome(before: &Expectation, after: &Expectation) -> Option<Difference> {
    let accepts_more = |a: &Expectation, b: &Expectation| match b.messages().next() {
        None => a.messages().next().is_some() && b.outcomes.has_failure(),
        Some(_) => b.messages().any(|message| !a.accepts(message)),
    };
    // With no `attempts`, a flaky test need never pass.
    let tries = |side: &Expectation| side.attempts().unwrap_or(u32::MAX);
    let kind = match (before.outcomes, after.outcomes) {
        (Outcomes::PASS, Outcomes::PASS) => return None,
        (Outcomes::PASS, _) => Kind::StopsGating,
        (_, Outcomes::PASS) => Kind::StartsGating,
        _ if after.withholds() && !before.withholds() => Kind::StopsGating,
        _ if before.withholds() && !after.withholds() => Kind::Tightened,
        (old, new) if new.iter().any(|outcome| !old.has(outcome)) => Kind::OutcomeChanged,
        _ if accepts_more(before, after) => Kind::MessageLoosened,
        (_, new) if new.is_flaky() && tries(after) > tries(before) => Kind::GateWeakened,
        (old, new) if old != new || accepts_more(after, before) || tries(after) < tries(before) => Kind::Tightened,
        _ => return None,
    };
    let promise = after
        .entry()
        .filter(|_| kind == Kind::StopsGating)
        .map(|entry| format!(" ({}: {})", entry.deadline(), entry.reason.0));
    Some((kind, before.to_string(), after.to_string() + &promise.unwrap_or_default()))
}

fn deadline(before: &Expectation, after: &Expectation) -> Option<Difference> {
    /// Of several that decide, the one that is due first.
    fn soonest<'m>(side: &Expectation<'m>) -> Option<&'m Entry> {
        let entries = side.deciders.iter().map(|found| found.entry).filter(|_| side.outcomes != Outcomes::PASS);
        entries.min_by(|a, b| order(a, b).unwrap_or_else(|| a.deadline().cmp(&b.deadline())))
    }
    fn order(a: &Entry, b: &Entry) -> Option<Ordering> {
        match (&a.until, &b.until) {
            (Some(a), Some(b)) => a.compare(b),
            // An audit stops at an untracked entry, and never at a permanent one.
            _ => Some((a.until.is_none(), a.is_permanent()).cmp(&(b.until.is_none(), b.is_permanent()))),
        }
    }
    let (old, new) = (soonest(before)?, soonest(after)?);
    let kind = match order(new, old) {
        Some(Ordering::Equal) => return None,
        Some(Ordering::Less) => Kind::Tightened,
        Some(Ordering::Greater) | None => Kind::DeadlinePushedBack,
    };
    Some((kind, old.deadline(), new.deadline()))
}

/// An optional entry no longer notices that its test is gone.
fn optional(before: &Expectation, after: &Expectation) -> Option<Difference> {
    let all_optional =
        |side: &Expectation| side.entry().map(|_| side.deciders.iter().all(|found| found.entry.is_optional()));
    (!all_optional(before)? && all_optional(after)?)
        .then(|| (Kind::GateWeakened, "the test must exist".into(), "optional".into()))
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
            let written = format!("{key} = {outcomes} when {}", &manifest.source.text[when.extent.clone()]);
            all.insert(format!("{key} {outcomes} {}", when.meaning()), written);
        }
    }
    all
}

/// `unified memory, rtx4090`.
fn summary(places: &[usize], setups: &[Setup]) -> String {
    if places.len() == setups.len() && setups.len() > 1 {
        return "every device".into();
    }
    let (mut words, mut left) = (Vec::new(), places.to_vec());
    for model in MemoryModel::ALL {
        let of_model: Vec<usize> =
            (0..setups.len()).filter(|place| setups[*place].target().model() == Some(*model)).collect();
        if !of_model.is_empty() && of_model.iter().all(|place| places.contains(place)) {
            words.push(format!(
                "{model} memory ({})",
                crate::text::some_of(of_model.iter().map(|place| &setups[*place].name), 5)
            ));
            left.retain(|place| !of_model.contains(place));
        }
    }
    words.extend(left.iter().map(|place| setups[*place].name.clone()));
    words.join(", ")
}

/// A real test counts for a change if it matches the pattern, and itself changes in that way.
fn count_tests(sides: &Sides, reports: &[Report], changes: &mut [Change]) {
    let mut by_pattern: HashMap<String, Vec<&mut Change>> = HashMap::new();
    changes.iter_mut().for_each(|change| by_pattern.entry(change.subject.clone()).or_default().push(change));
    let tests: BTreeSet<(&str, &str)> =
        reports.iter().flat_map(Report::tests).map(|(suite, test)| (suite, &*test.name)).collect();
    for (suite, name) in tests {
        let (old, new) = (sides.before.0.matching(name), sides.after.0.matching(name));
        let patterns: BTreeSet<&str> = old
            .iter()
            .chain(&new)
            .map(|found| found.pattern.as_str())
            .filter(|pattern| by_pattern.contains_key(*pattern))
            .collect();
        if patterns.is_empty() {
            continue;
        }
        let differences = sides.differences(&old, &new, suite, name);
        for pattern in patterns {
            for change in by_pattern.get_mut(pattern).into_iter().flatten() {
                let is_same = differences.keys().any(|(kind, before, after)| {
                    (*kind, before, after) == (change.kind, &change.before, &change.after)
                });
                change.tests.iter_mut().for_each(|tests| *tests += usize::from(is_same));
            }
        }
    }
}
