//! Changes in `[run]` and `[[needs]]`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use model::manifest::{Manifest, MemoryLimit, NoDevice, Pattern, Scope, raises_limit};

use super::change::{Change, Difference, Kind};
use super::devices::as_written;
use crate::targets::spellings;

pub(super) fn changes(sides: [&Manifest; 2]) -> Vec<Change> {
    let mut changes = Vec::new();
    for (key, difference) in of_run(sides) {
        changes.extend(difference.map(|found| Change::new(&format!("[run] {key}"), found)));
    }
    changes.extend(of_min_passed(sides));
    let needs = sides
        .iter()
        .flat_map(|side| side.needs.iter().map(move |need| (side, need)));
    let mut scoped = BTreeMap::new();
    for (manifest, need) in needs {
        for pattern in need.test.values() {
            let mut subject = pattern.to_string();
            subject.extend(
                need.suite
                    .iter()
                    .map(|suite| format!(" in {}", suite.value)),
            );
            subject.extend(
                need.when
                    .iter()
                    .map(|when| format!(" when {}", as_written(manifest, when))),
            );
            scoped.insert((pattern, need.scope()), subject);
        }
    }
    for ((pattern, scope), subject) in scoped {
        changes.extend(of_needs(sides, pattern, &scope, &subject));
    }
    changes
}

/// Each key of `[run]` but `min-passed`, with how it differs.
fn of_run(sides: [&Manifest; 2]) -> [(&'static str, Option<Difference>); 8] {
    let no_device = gate(
        sides.map(Manifest::no_device),
        tests_less,
        NoDevice::to_string,
    );
    let timeout = gate(sides.map(Manifest::timeout), |old, new| new > old, time);
    let limits = sides.map(Manifest::memory_limit);
    let memory_limit = gate(limits, allows_more, MemoryLimit::to_string);
    let signs = sides.map(|side| BTreeSet::from_iter(side.skip_output()));
    let skip_output = gate(signs, |old, new| !new.is_superset(old), list);
    [
        ("no-device", no_device),
        ("timeout", timeout),
        ("memory-limit", memory_limit),
        ("skip-output", skip_output),
        ("slots", neutral(sides.map(slots))),
        ("gpus", neutral(sides.map(|side| or_none(&side.gpus())))),
        (
            "fresh-process",
            neutral(sides.map(|side| or_none(&side.fresh_process()))),
        ),
        (
            "wrappers",
            neutral(sides.map(|side| format!("{:?}", BTreeSet::from_iter(side.wrappers())))),
        ),
    ]
}

fn of_min_passed(sides: [&Manifest; 2]) -> Vec<Change> {
    let mut gates: BTreeMap<&str, [Option<usize>; 2]> = BTreeMap::new();
    for (side, manifest) in sides.iter().enumerate() {
        for (suites, least) in manifest.min_passed() {
            gates.entry(suites.as_str()).or_default()[side].get_or_insert(least);
        }
    }
    let mut changes = Vec::new();
    for (suites, least) in gates {
        if let Some(difference) = gate(least, |old, new| new < old, or_none) {
            let subject = format!("[run] min-passed of {suites}");
            changes.push(Change::new(&subject, difference));
        }
    }
    changes
}

fn of_needs(sides: [&Manifest; 2], pattern: &Pattern, scope: &Scope, subject: &str) -> Vec<Change> {
    let test = spellings::test(pattern.as_str());
    let [mut old, mut new] = match sides.map(|side| side.needs_in(scope, &test)) {
        [Ok(old), Ok(new)] => [old, new],
        [old, new] => {
            let words = [old, new].map(|needs| {
                if needs.is_ok() {
                    "valid"
                } else {
                    "in conflict"
                }
            });
            let subject = format!("[[needs]] of {subject}");
            return Vec::from_iter(neutral(words).map(|found| Change::new(&subject, found)));
        }
    };
    // A test with no limit of its own has the run's.
    if old.timeout != new.timeout {
        old.timeout.get_or_insert(sides[0].timeout());
        new.timeout.get_or_insert(sides[1].timeout());
    }
    let mut changes = Vec::new();
    for changed in old.changes_to(&new) {
        let kind = match changed.weakens {
            Some(true) => Kind::GateWeakened,
            Some(false) => Kind::Tightened,
            None => Kind::Other,
        };
        let subject = format!("[[needs]] {} of {subject}", changed.key);
        let difference = Difference::new(kind, changed.old, changed.new);
        changes.push(Change::new(&subject, difference));
    }
    changes
}

/// Compares a setting that gates. `weakens` is asked about the old and the new.
fn gate<T: PartialEq>(
    [old, new]: [T; 2],
    weakens: impl Fn(&T, &T) -> bool,
    words: impl Fn(&T) -> String,
) -> Option<Difference> {
    if old == new {
        return None;
    }
    let kind = if weakens(&old, &new) {
        Kind::GateWeakened
    } else {
        Kind::Tightened
    };
    Some(Difference::new(kind, words(&old), words(&new)))
}

/// Compares a setting that is neither weaker nor stronger.
fn neutral<T: PartialEq + ToString>([old, new]: [T; 2]) -> Option<Difference> {
    (old != new).then(|| Difference::new(Kind::Other, old, new))
}

/// Whether a machine with no GPU may show less. One simulated device in place
/// of another may.
fn tests_less(old: &NoDevice, new: &NoDevice) -> bool {
    let leniency = |choice: &NoDevice| match choice {
        NoDevice::Fail => 0,
        NoDevice::Simulate(_) => 1,
        NoDevice::Run => 2,
        NoDevice::Skip => 3,
    };
    leniency(new) >= leniency(old)
}

/// Whether the budget grows on a small host or on a large one. A share and a
/// size compare differently on each.
fn allows_more(old: &MemoryLimit, new: &MemoryLimit) -> bool {
    const HOSTS: [u64; 2] = [8 << 30, 1 << 40];
    let grows_on = |host| raises_limit(&old.bytes(host), &new.bytes(host));
    HOSTS.into_iter().any(grows_on)
}

fn slots(manifest: &Manifest) -> String {
    let by_name = manifest.slots().into_iter().flat_map(|slots| slots.iter());
    let words = by_name.map(|(name, slots)| format!("{slots} on {}", name.value));
    let words = BTreeSet::from_iter(words);
    if words.is_empty() {
        return "none".into();
    }
    Vec::from_iter(words).join(", ")
}

fn time(limit: &Duration) -> String {
    humantime::format_duration(*limit).to_string()
}

fn or_none<T: ToString>(value: &Option<T>) -> String {
    value.as_ref().map_or("none".into(), T::to_string)
}

/// `["a", "b"]`.
fn list(items: &BTreeSet<&str>) -> String {
    format!("{:?}", Vec::from_iter(items))
}
