//! What the manifest says about names, whatever the device.

use std::collections::{BTreeMap, HashSet};

use super::entry::Entry;
use super::expectation::{EntryId, Match};
use super::index::PatternId;
use super::load::{Manifest, need_patterns};
use super::needs::{MatchingNeeds, Need, Needs, Scope};
use super::pattern::Pattern;
use super::pattern_set::SuiteSet;
use super::value::At;
use crate::finding::Finding;
use crate::names::{Named, SuiteId};
use crate::text;

impl Manifest {
    /// The entries' patterns that match the test in any suite, in the file's
    /// order. Where the suite is known, [`Self::matching_in`] does less work.
    pub fn matching(&self, test: &(impl Named + ?Sized)) -> Vec<Match<'_>> {
        self.matches_at(self.entry_index.in_any_suite(test))
    }

    /// The entries' patterns that match the test in this suite, in the file's
    /// order.
    pub fn matching_in(
        &self,
        suite: &(impl Named + ?Sized),
        test: &(impl Named + ?Sized),
    ) -> Vec<Match<'_>> {
        self.matches_at(self.entry_index.in_suite(suite, test))
    }

    /// Whether any entry's pattern matches this spelling of a test, in any suite.
    pub fn mentions(&self, name: &str) -> bool {
        self.entry_index.has_match(name)
    }

    /// Each distinct `test` pattern of the entries, with the entries that have it.
    pub fn entries_by_pattern(&self) -> BTreeMap<&Pattern, Vec<&Entry>> {
        let mut by_pattern: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for entry in &self.entries {
            for pattern in entry.test.values() {
                by_pattern.entry(pattern).or_default().push(entry);
            }
        }
        by_pattern
    }

    fn matches_at(&self, mut ids: Vec<PatternId>) -> Vec<Match<'_>> {
        ids.sort_unstable();
        let to_match = |id: PatternId| {
            let entry = &self.entries[id.table];
            Match {
                index: EntryId(id.table),
                pattern_index: id.pattern,
                entry,
                pattern: &entry.test.0[id.pattern],
            }
        };
        ids.into_iter().map(to_match).collect()
    }

    /// The patterns that concern one of `suites`, but match none of `tests`,
    /// which are each a suite and a name. `optional` entries are left out.
    pub fn unmatched(
        &self,
        suites: &[impl Named],
        tests: impl IntoIterator<Item = (impl Named, impl Named)>,
    ) -> Vec<Match<'_>> {
        let tests = tests.into_iter();
        let matches = tests.flat_map(|(suite, test)| self.matching_in(&suite, &test));
        self.unmatched_beside(suites, matches)
    }

    /// As [`Self::unmatched`], given the tests' matches. It stops reading them
    /// once every pattern has matched.
    pub fn unmatched_beside<'m>(
        &'m self,
        suites: &[impl Named],
        matches: impl IntoIterator<Item = Match<'m>>,
    ) -> Vec<Match<'m>> {
        let mut unmatched = HashSet::new();
        for table in self.entry_index.entries_of(suites) {
            let entry = &self.entries[table];
            if !entry.is_optional() {
                let ids = (0..entry.test.0.len()).map(|pattern| PatternId { table, pattern });
                unmatched.extend(ids);
            }
        }
        let mut matches = matches.into_iter();
        while !unmatched.is_empty()
            && let Some(found) = matches.next()
        {
            unmatched.remove(&found.id());
        }
        self.matches_at(unmatched.into_iter().collect())
    }

    /// What the test needs, by the `[[needs]]` that have this scope, or none.
    pub fn needs_in(&self, scope: &Scope, test: &(impl Named + ?Sized)) -> Result<Needs, Finding> {
        self.needs_among(test, |_, need| {
            !need.is_conditional() || need.scope() == *scope
        })
    }

    /// It is an error if two of those that apply tie and differ.
    pub(super) fn needs_among(
        &self,
        test: &(impl Named + ?Sized),
        applies: impl Fn(usize, &Need) -> bool,
    ) -> Result<Needs, Finding> {
        let applies = |id: &&PatternId| applies(id.table, &self.needs[id.table]);
        let table_of = |id: &PatternId| {
            let need = &self.needs[id.table];
            (&need.test.0[id.pattern].value, need)
        };
        let matching = MatchingNeeds {
            test: test.name(),
            tables: self
                .need_index
                .matching(test)
                .filter(applies)
                .map(table_of)
                .collect(),
        };
        Needs::gather(&matching)
    }

    /// The patterns in `[[needs]]` that match none of these tests.
    pub fn unmatched_needs(&self, tests: impl Iterator<Item = impl Named>) -> Vec<&At<Pattern>> {
        let mut matched: HashSet<PatternId> = HashSet::new();
        for test in tests {
            matched.extend(self.need_index.matching(&test));
        }
        need_patterns(&self.needs)
            .filter(|(_, id)| !matched.contains(id))
            .map(|(pattern, _)| pattern)
            .collect()
    }

    /// A sentence for each `min-passed` gate that is not met. `passes` holds the
    /// suites that ran in full, each with its number of passes.
    ///
    /// A gate counts all the suites that it matches together. But one that gives
    /// a Cargo target's exact name holds in each package apart, so that the
    /// passes of one cannot hide the loss of another's.
    pub fn shortfalls(&self, passes: &[(&SuiteId, usize)]) -> Vec<String> {
        self.shortfalls_beside(passes, &[])
    }

    /// The same, where the `partial` suites ran too. A gate on the name of one
    /// does not apply, though other suites answer to that name, as the programs
    /// of a CMake project do.
    pub fn shortfalls_beside(
        &self,
        passes: &[(&SuiteId, usize)],
        partial: &[&SuiteId],
    ) -> Vec<String> {
        let gates: Vec<_> = self.min_passed().collect();
        let patterns = gates.iter().map(|(suites, _)| &suites.value);
        let gates_of = SuiteSet::new(patterns.zip(0..gates.len()));

        // A gate that matches none of the suites has no total, and does not apply.
        let mut totals: BTreeMap<(usize, Option<&str>), usize> = BTreeMap::new();
        for (suite, passed) in passes {
            for gate in gates_of.matching(suite) {
                let (pattern, _) = gates[gate];
                let names_target = pattern.is_exact() && pattern.matches_suite(suite.name());
                let package = suite.package.as_deref().filter(|_| names_target);
                *totals.entry((gate, package)).or_default() += passed;
            }
        }

        let mut shortfalls = Vec::new();
        for ((gate, package), passed) in totals {
            let (At { value, span }, least) = gates[gate];
            let is_named = |suite: &&SuiteId| {
                suite.name == value.as_str() && suite.package.as_deref() == package
            };
            if passed < least && !partial.iter().any(is_named) {
                let tests = text::count(passed, "test");
                let package = package.map_or(String::new(), |name| format!("{name}/"));
                let location = self.source.place(span.start);
                let found = format!("{tests} of `{package}{value}` passed");
                shortfalls.push(format!(
                    "{found}, and min-passed asks for {least} ({location})"
                ));
            }
        }
        shortfalls
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The shortfalls where `a/gpu` has 4 passes and `b/gpu` has 1.
    fn shortfalls(gates: &str) -> Vec<String> {
        let text = format!("version = 1\n[run]\nmin-passed = {{ {gates} }}");
        let manifest = Manifest::parse("m.toml".as_ref(), &text).unwrap();
        let [a, b] = ["a", "b"].map(|package| SuiteId::in_package("gpu", Some(package)));
        manifest.shortfalls(&[(&a, 4), (&b, 1)])
    }

    #[test]
    fn a_gate_on_a_targets_name_holds_in_each_package() {
        let wanted = "1 test of `b/gpu` passed, and min-passed asks for 2 (m.toml:3)";
        assert_eq!(shortfalls("gpu = 2"), [wanted]);
    }

    #[test]
    fn a_gate_on_one_packages_target_counts_no_other() {
        assert_eq!(shortfalls("'a/gpu' = 4, 'b/gpu' = 1"), [""; 0]);
        assert_eq!(shortfalls("'a/gpu' = 5").len(), 1);
    }

    #[test]
    fn a_gate_with_a_wildcard_counts_its_suites_together() {
        assert_eq!(shortfalls("'*/gpu' = 5, '*' = 5"), [""; 0]);
        assert_eq!(shortfalls("'*/gpu' = 6").len(), 1);
    }
}
