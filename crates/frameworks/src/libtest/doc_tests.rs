//! Names for doc tests that outlast an edit.
//!
//! rustdoc names each by its item and its line, which every edit above it
//! changes. We drop the line, and number the doc tests of an item that has
//! several.

use std::collections::HashMap;

use crate::reading::SuiteResults;

/// From `src/lib.rs - grow (line 4)`: the item, and the line.
pub(super) fn item_and_line(name: &str) -> Option<(&str, u32)> {
    let (item, line) = name.strip_suffix(')')?.rsplit_once(" (line ")?;
    Some((item.trim_end_matches([' ', '-']), line.parse().ok()?))
}

/// Renames a suite's doc tests. A numbered one is also matched as its item.
pub(super) fn rename(suite: &mut SuiteResults) {
    let mut lines: HashMap<String, Vec<u32>> = HashMap::new();
    for (item, line) in suite.tests.keys().filter_map(|name| item_and_line(name)) {
        lines.entry(item.to_owned()).or_default().push(line);
    }
    lines.values_mut().for_each(|lines| lines.sort_unstable());

    for (mut test, attempts) in suite.take_tests() {
        if let Some((item, line)) = item_and_line(&test.name) {
            let siblings = &lines[item];
            let number = siblings.partition_point(|other| *other <= line);
            (test.name, test.aliases) = match siblings.len() {
                1 => (item.to_owned(), Vec::new()),
                _ => (format!("{item} #{number}"), vec![item.to_owned()]),
            };
        }
        let entry = suite.tests.entry(std::mem::take(&mut test.name));
        suite.details.insert(entry.index(), test);
        entry.or_default().extend(attempts);
    }
}
