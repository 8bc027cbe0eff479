//! Brings the reports of release 0.1.0 to today's shape, as they are read.

use super::stored::Report;
use crate::names::{Named, SuiteId, function_of};
use crate::outcome::Outcome;
use crate::report::record::TestRecord;
use crate::verdict::Verdict;

/// The failed test of a Go package that cannot list its tests.
const WHOLE_PACKAGE: &str = "TestMain";

/// Such a report does not say what holds a test, so every name that it could
/// have is taken: for `t/a.py::b[1]`, those are `t/a.py::b`, `t/a.py` and so on.
pub(super) fn result(record: &mut TestRecord, report: &Report) {
    // Every later report has a folder.
    if report.run.folder.is_some() {
        return;
    }
    let spellings = std::iter::once(&record.name).chain(&record.aliases);
    let functions: Vec<String> = spellings
        .filter_map(|name| function_of(name))
        .map(String::from)
        .collect();
    record.aliases.extend(functions);
    if (record.verdict, record.outcome) == (Verdict::Pass, Outcome::Pass) {
        return;
    }
    for name in std::iter::once(&record.name).chain(&record.aliases) {
        let ends = name.rmatch_indices([':', '/', '.', '[']);
        record
            .held_by
            .extend(ends.map(|(end, _)| name[..end].to_owned()));
    }
    record.held_by.push(WHOLE_PACKAGE.into());
    // A program's suite is also spelled `program/ctest-name`.
    let id = SuiteId::in_package(&record.suite, record.package.as_deref());
    if let Some((id, _)) = report.suites.get_key_value(&id) {
        let ctest_names = id.spellings().filter_map(|name| name.split_once('/'));
        record
            .held_by
            .extend(ctest_names.map(|(_, name)| name.to_owned()));
    }
}
