//! Names for doc tests that outlast an edit.
//!
//! rustdoc names each by its item and its line, which every edit above it
//! changes. We drop the line, and number the doc tests of an item that has
//! several.

use std::collections::HashMap;

use model::names::TestName;

use crate::reading::Gathered;

/// `run` has one suite for the doc tests of all targets. In a log, each
/// target's suite is also matched by this name.
pub(crate) const SUITE: &str = "doc_tests";

/// From `src/lib.rs - grow (line 4)`: the item, and the line.
pub(super) fn item_and_line(name: &str) -> Option<(&str, u32)> {
    let (item, line) = name.strip_suffix(')')?.rsplit_once(" (line ")?;
    Some((item.trim_end_matches([' ', '-']), line.parse().ok()?))
}

/// The lines of each item's doc tests, in order.
pub(crate) struct Numbering(HashMap<String, Vec<u32>>);

impl Numbering {
    pub(crate) fn of(printed_names: &[impl AsRef<str>]) -> Self {
        let mut lines: HashMap<String, Vec<u32>> = HashMap::new();
        for name in printed_names {
            if let Some((item, line)) = item_and_line(name.as_ref()) {
                lines.entry(item.to_owned()).or_default().push(line);
            }
        }
        lines.values_mut().for_each(|lines| lines.sort_unstable());
        Self(lines)
    }

    /// Our name for one that rustdoc printed. A numbered one is also matched as its item.
    pub(crate) fn name(&self, printed: &str) -> Option<TestName> {
        let (item, line) = item_and_line(printed)?;
        let siblings = self.0.get(item)?;
        if siblings.len() == 1 {
            return Some(TestName::new(item));
        }
        let number = siblings.partition_point(|other| *other <= line);
        let mut name = TestName::new(format!("{item} #{number}"));
        name.add_alias(item);
        Some(name)
    }
}

/// Renames the doc tests that were read from a log.
pub(super) fn rename(suite: &str, into: &mut Gathered) {
    into.add_suite_alias(suite, SUITE);
    let suite = into.suite(suite);
    let numbering = Numbering::of(&suite.tests.keys().collect::<Vec<_>>());
    for (printed, attempts) in suite.take_tests() {
        let mut test = numbering.name(&printed.name).unwrap_or(printed);
        let entry = suite.tests.entry(std::mem::take(&mut test.name));
        suite.details.insert(entry.index(), test);
        entry.or_default().extend(attempts);
    }
}
