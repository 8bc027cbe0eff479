//! Patterns that match no test, or no suite, in the reports.

use std::collections::{BTreeMap, HashMap, HashSet};

use model::finding::Finding;
use model::manifest::{At, Manifest, Pattern, SuiteSet};
use model::names::{Named, SuiteId};
use model::report::read::Report;
use model::text;

use crate::targets::reported::ReportedTest;

/// Finding the nearest name reads every name, so only so many findings get one.
const MOST_SUGGESTIONS: usize = 100;

/// `tests` are those of the reports.
pub(super) fn patterns(
    manifest: &Manifest,
    reports: &[Report],
    tests: &[ReportedTest],
) -> Vec<Finding> {
    let sizes = suite_sizes(reports);
    let full = fully_named(&sizes, tests);
    if full.is_empty() {
        let message = "the reports hold no full run of a suite, \
                       so patterns were not checked against them";
        return vec![Finding::warning(&(0..0), message)];
    }

    let of_entries = manifest.unmatched(&full, tests.iter().copied());
    let mut for_tests: Vec<_> = of_entries.iter().map(|found| found.pattern).collect();
    for_tests.extend(manifest.unmatched_needs(tests.iter().map(|(_, test)| test)));

    // Two reports may know one suite by different aliases.
    let suites: Vec<_> = reports.iter().flat_map(|one| one.suites.keys()).collect();
    let for_suites = unmatched_suite_patterns(manifest, &suites);

    let test_names: Vec<_> = tests.iter().map(|(_, test)| test.name()).collect();
    let suite_names: Vec<_> = sizes.keys().flat_map(|suite| suite.spellings()).collect();
    let mut findings = warnings(&for_tests, "test", &test_names);
    findings.extend(warnings(&for_suites, "suite", &suite_names));
    findings
}

/// For each suite, how many tests the reports must name to have named them all:
/// its size, or 0 if one report ran it in full. `None` if no report says.
fn suite_sizes(reports: &[Report]) -> BTreeMap<&SuiteId, Option<usize>> {
    let mut sizes = BTreeMap::new();
    for (id, suite) in reports.iter().flat_map(|report| &report.suites) {
        let size: &mut Option<usize> = sizes.entry(id).or_default();
        *size = if suite.is_full() {
            Some(0)
        } else {
            size.or(suite.size)
        };
    }
    sizes
}

/// The suites whose tests are all named. Shards and filtered runs may cover a
/// suite between them.
fn fully_named<'r>(
    sizes: &BTreeMap<&'r SuiteId, Option<usize>>,
    tests: &[ReportedTest],
) -> Vec<&'r SuiteId> {
    let mut named: HashMap<&SuiteId, usize> = HashMap::new();
    for (suite, _) in tests {
        *named.entry(suite).or_default() += 1;
    }
    let mut full = Vec::new();
    for (suite, size) in sizes {
        let named = named.get(suite).copied().unwrap_or(0);
        if size.is_some_and(|size| named >= size) {
            full.push(*suite);
        }
    }
    full
}

/// The values of `suite` and the keys of `min-passed` that match no suite.
fn unmatched_suite_patterns<'m>(
    manifest: &'m Manifest,
    suites: &[&SuiteId],
) -> Vec<&'m At<Pattern>> {
    let required = manifest.entries.iter().filter(|entry| !entry.is_optional());
    let mut patterns: Vec<_> = required.filter_map(|entry| entry.suite.as_ref()).collect();
    patterns.extend(manifest.min_passed().map(|(suites, _)| suites));

    let set = SuiteSet::new(patterns.iter().map(|at| (&at.value, &at.value)));
    let matched: HashSet<&Pattern> = suites
        .iter()
        .flat_map(|suite| set.matching(suite))
        .collect();
    patterns.retain(|pattern| !matched.contains(&pattern.value));
    patterns
}

/// Says of each pattern that it matches no `what`, of which `names` are known.
fn warnings(patterns: &[&At<Pattern>], what: &str, names: &[&str]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for At { value, span } in patterns {
        let message = format!("`{value}` matches no {what} in the reports");
        let mut finding = Finding::warning(span, message);
        if findings.len() < MOST_SUGGESTIONS
            && let Some(near) = text::nearest(value.as_str(), names.iter().copied())
        {
            finding = finding.help(format!("the nearest name is `{near}`"));
        }
        findings.push(finding);
    }
    findings
}
