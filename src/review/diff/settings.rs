//! Changes in `[run]` and `[[needs]]`.

use std::collections::BTreeSet;

use super::{Change, Kind};
use crate::manifest::{Manifest, MemoryLimit, NoDevice};
use crate::text::size;

#[derive(Default)]
struct Changes(Vec<Change>);

impl Changes {
    fn add<T: PartialEq>(
        &mut self,
        subject: &str,
        [before, after]: [T; 2],
        weaker: impl Fn(&T, &T) -> bool,
        words: impl Fn(&T) -> String,
    ) {
        if before != after {
            let kind = if weaker(&before, &after) {
                Kind::GateWeakened
            } else {
                Kind::Tightened
            };
            self.0.push(Change::of_setting(
                kind,
                subject.to_owned(),
                words(&before),
                words(&after),
            ));
        }
    }

    /// For a setting that is neither weaker nor stronger.
    fn add_other(&mut self, subject: &str, [before, after]: [String; 2]) {
        self.0.extend(
            (before != after)
                .then(|| Change::of_setting(Kind::Other, subject.to_owned(), before, after)),
        );
    }
}

fn or_none(value: &Option<impl ToString>) -> String {
    value.as_ref().map_or("none".into(), ToString::to_string)
}

pub(super) fn changes(before: &Manifest, after: &Manifest) -> Vec<Change> {
    let (sides, mut changes) = ([before, after], Changes::default());
    let time = |limit: &std::time::Duration| humantime::format_duration(*limit).to_string();
    let tests_less = |choice: &NoDevice| {
        [NoDevice::Fail, NoDevice::Run, NoDevice::Skip]
            .iter()
            .position(|own| own == choice)
            .map_or(1, |rank| rank * 2)
    };
    changes.add(
        "[run] no-device",
        sides.map(Manifest::no_device),
        |a, b| tests_less(b) >= tests_less(a),
        ToString::to_string,
    );
    changes.add(
        "[run] timeout",
        sides.map(Manifest::timeout),
        |a, b| b > a,
        time,
    );
    // A share and a size compare differently on different hosts.
    let allows_more = |a: &MemoryLimit, b: &MemoryLimit| {
        [8 << 30, 1 << 40]
            .iter()
            .any(|host| b.bytes(*host).unwrap_or(u64::MAX) > a.bytes(*host).unwrap_or(u64::MAX))
    };
    changes.add(
        "[run] memory-limit",
        sides.map(Manifest::memory_limit),
        allows_more,
        ToString::to_string,
    );
    let signs = sides.map(|side| side.skip_output().into_iter().collect::<BTreeSet<_>>());
    changes.add(
        "[run] skip-output",
        signs,
        |a, b| !b.is_superset(a),
        |signs| format!("{:?}", Vec::from_iter(signs)),
    );
    let slots = |side: &Manifest| {
        let by_name = side
            .run
            .iter()
            .flat_map(|run| &run.slots)
            .flat_map(|slots| &slots.0);
        let words: BTreeSet<_> = by_name
            .map(|(name, slots)| format!("{} on {}", slots.value, name.value))
            .collect();
        if words.is_empty() {
            "1 on *".into()
        } else {
            Vec::from_iter(words).join(", ")
        }
    };
    changes.add_other("[run] slots", sides.map(slots));
    for suites in sides
        .iter()
        .flat_map(|side| side.min_passed())
        .map(|(suites, _)| &suites.value)
        .collect::<BTreeSet<_>>()
    {
        let least = sides.map(|side| {
            side.min_passed()
                .find(|(own, _)| own.value == *suites)
                .map(|(_, least)| least)
        });
        changes.add(
            &format!("[run] min-passed of {suites}"),
            least,
            |a, b| b < a,
            or_none,
        );
    }
    for pattern in sides
        .iter()
        .flat_map(|side| &side.needs)
        .flat_map(|need| need.test.values())
        .collect::<BTreeSet<_>>()
    {
        let needs = sides.map(|side| side.needs_of(pattern.as_str()).unwrap_or_default());
        let (needs, subject) = (needs.each_ref(), |key: &str| {
            format!("[[needs]] {key} of {pattern}")
        });
        changes.add(
            &subject("max-allocs"),
            needs.map(|needs| needs.max_allocs),
            |a, b| b.unwrap_or(u32::MAX) > a.unwrap_or(u32::MAX),
            or_none,
        );
        changes.add(
            &subject("timeout"),
            needs.map(|needs| needs.timeout),
            |a, b| b.unwrap_or(after.timeout()) > a.unwrap_or(before.timeout()),
            |limit| or_none(&limit.as_ref().map(time)),
        );
        changes.add_other(
            &subject("exclusive"),
            needs.map(|needs| needs.exclusive.to_string()),
        );
        changes.add_other(
            &subject("fresh-process"),
            needs.map(|needs| needs.fresh_process.to_string()),
        );
        // A test is skipped on each machine that cannot meet its needs.
        changes.add(
            &subject("gpus"),
            needs.map(|needs| needs.gpus),
            |a, b| b > a,
            or_none,
        );
        changes.add(
            &subject("slots"),
            needs.map(|needs| needs.slots),
            |a, b| b > a,
            or_none,
        );
        changes.add(
            &subject("memory"),
            needs.map(|needs| needs.memory),
            |a, b| b > a,
            |bytes| size(*bytes),
        );
        changes.add(
            &subject("card-sizes"),
            needs.map(|needs| &needs.card_sizes),
            |a, b| !b.is_empty() && (a.is_empty() || a.iter().any(|size| !b.contains(size))),
            |sizes| format!("{sizes:?}"),
        );
    }
    changes.0
}
