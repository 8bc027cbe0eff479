//! Names many tests at once, where all of a function's or a suite's fail alike.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use model::manifest::{Draft, Parse, Pattern};
use model::names::function_of;
use model::names::{Named, SuiteId};
use model::report::read::{Report, StoredTest};

use super::cases::ByName;

/// Fewer names than this say more than a wildcard does.
const LEAST: usize = 3;

/// Every spelling of every test, in order.
pub(super) struct AllTests<'r> {
    sorted: Vec<(&'r str, &'r SuiteId, &'r StoredTest)>,
    /// The suites that some run has in full. Any other may have tests that nobody has seen.
    whole: HashSet<&'r SuiteId>,
}

/// The start of a name, up to each of the separators that frameworks use.
pub(super) fn holders_of(name: &str) -> impl Iterator<Item = &str> {
    let path = &name[..name.find('[').unwrap_or(name.len())];
    let separators = if path.contains("::") {
        &["::"][..]
    } else {
        &[".", "/"]
    };
    let ends = (1..path.len()).filter(|end| path.is_char_boundary(*end));
    ends.map(|end| &path[..end])
        .filter(move |start| separators.iter().any(|last| start.ends_with(last)))
}

impl<'r> AllTests<'r> {
    pub(super) fn new(reports: &'r [Report]) -> Self {
        let mut all = Self {
            sorted: Vec::new(),
            whole: HashSet::new(),
        };
        for report in reports {
            for (suite, stored) in &report.suites {
                all.whole
                    .extend((stored.is_full() || report.run.full).then_some(suite));
                for test in &stored.tests {
                    all.sorted
                        .extend(test.spellings().map(|name| (name, suite, test)));
                }
            }
        }
        all.sorted.sort_by_key(|(name, ..)| *name);
        all
    }

    pub(super) fn starting_with(&self, start: &str) -> &[(&'r str, &'r SuiteId, &'r StoredTest)] {
        let rest = &self.sorted[self.sorted.partition_point(|(name, ..)| *name < start)..];
        &rest[..rest.partition_point(|(name, ..)| name.starts_with(start))]
    }

    /// Patterns that match just these tests, of all that the reports have.
    pub(super) fn shorten(&self, draft: &Draft, names: &[&str], cases: &ByName) -> Vec<String> {
        // A wildcard might tie with an entry that has the test now.
        let is_free =
            |name: &&str| !draft.exact && cases[name].iter().all(|case| !case.judged.is_named);
        let members: HashSet<&str> = names.iter().copied().filter(is_free).collect();
        let scope = draft
            .suite
            .as_ref()
            .and_then(|suite| Pattern::parse(suite).ok());

        let mut known = HashMap::new();
        let mut is_group = |start: String| {
            *known.entry(start).or_insert_with_key(|start| {
                let mut inside = self.starting_with(start).to_vec();
                inside.retain(|(_, suite, _)| {
                    scope
                        .as_ref()
                        .is_none_or(|pattern| pattern.matches_suite(*suite))
                });
                let is_alike = inside.iter().all(|(_, suite, test)| {
                    self.whole.contains(suite)
                        && test.spellings().any(|name| members.contains(name))
                });
                is_alike
                    && HashSet::<&str>::from_iter(inside.iter().map(|(.., test)| test.name())).len()
                        >= LEAST
            })
        };
        let mut patterns = IndexSet::new();
        for name in names {
            let holder = holders_of(name).find(|start| is_group(start.to_string()));
            let function = function_of(name).filter(|function| is_group(format!("{function}[")));
            patterns.insert(match (holder, function) {
                (Some(start), _) => format!("{start}*"),
                (None, Some(function)) => function.to_owned(),
                (None, None) => name.to_string(),
            });
        }
        patterns.into_iter().collect()
    }
}
