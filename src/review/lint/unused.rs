//! Patterns that match no test, or no suite, in the reports.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::finding::Finding;
use crate::manifest::{At, Manifest, Pattern, SuiteSet};
use crate::report::read::Report;
use crate::text;

/// Finding the nearest name reads every name, so only so many findings get one.
const MOST_SUGGESTIONS: usize = 100;

/// `tests` are those of the reports, each a suite and a name.
pub(super) fn patterns(
    manifest: &Manifest,
    reports: &[Report],
    tests: &BTreeSet<(&str, &str)>,
) -> Vec<Finding> {
    let sizes = suite_sizes(reports);
    let full = fully_named(&sizes, tests);
    if full.is_empty() {
        let message = "the reports hold no full run of a suite, \
                       so patterns were not checked against them";
        return vec![Finding::warning(&(0..0), message)];
    }

    let names: Vec<&str> = tests.iter().map(|(_, name)| *name).collect();
    let of_entries = manifest.unmatched(&full, tests.iter().copied());
    let mut for_tests: Vec<_> = of_entries.iter().map(|found| found.pattern).collect();
    for_tests.extend(manifest.unmatched_needs(names.iter()));

    let suites: Vec<&str> = sizes.into_keys().collect();
    let for_suites = unmatched_suite_patterns(manifest, &suites);

    let mut findings = warnings(&for_tests, "test", &names);
    findings.extend(warnings(&for_suites, "suite", &suites));
    findings
}

/// For each suite, how many names show that all of its tests are known. After
/// a full run that is none, and it is unknown if no report gives its size.
fn suite_sizes(reports: &[Report]) -> BTreeMap<&str, Option<usize>> {
    let mut sizes = BTreeMap::new();
    for (name, suite) in reports.iter().flat_map(|report| &report.suites) {
        let size: &mut Option<usize> = sizes.entry(name.as_str()).or_default();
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
    sizes: &BTreeMap<&'r str, Option<usize>>,
    tests: &BTreeSet<(&str, &str)>,
) -> Vec<&'r str> {
    let mut named: HashMap<&str, usize> = HashMap::new();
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
fn unmatched_suite_patterns<'m>(manifest: &'m Manifest, suites: &[&str]) -> Vec<&'m At<Pattern>> {
    let required = manifest.entries.iter().filter(|entry| !entry.is_optional());
    let mut patterns: Vec<_> = required.filter_map(|entry| entry.suite.as_ref()).collect();
    patterns.extend(manifest.min_passed().map(|(suites, _)| suites));

    let set = SuiteSet::new(patterns.iter().map(|at| (&at.value, &at.value)));
    let matched: HashSet<&Pattern> = suites.iter().flat_map(|name| set.matching(name)).collect();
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
