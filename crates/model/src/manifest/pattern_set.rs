//! Finds the patterns that match a name, in time that does not grow with their
//! number.
//!
//! An exact name is found by its hash, and a wildcard by its rarest literal piece.
//! globset would give `/` and `.` their meanings in paths, and needs gigabytes for
//! thousands of patterns with inner stars.

use std::cmp::Reverse;
use std::collections::HashMap;

use aho_corasick::AhoCorasick;

use super::pattern::{Pattern, fold_suite};
use crate::names::Named;

crate::typed_index! {
    /// An index of `PatternSet::groups`.
    struct GroupId;
}

/// Values that are filed under patterns.
///
/// An exact name is looked up by its hash. A pattern with a wildcard is found
/// by its rarest literal piece, and then [`Pattern::matches`] decides.
#[derive(Debug)]
pub struct PatternSet<T> {
    /// Each distinct pattern, with its values.
    groups: Vec<(Pattern, Vec<T>)>,
    exact: HashMap<String, GroupId>,
    pieces: AhoCorasick,
    groups_of_piece: Vec<Vec<GroupId>>,
    /// The group of `*`, which has no literal piece.
    everything: Option<GroupId>,
}

impl<T> PatternSet<T> {
    pub fn new<'p>(items: impl IntoIterator<Item = (&'p Pattern, T)>) -> Self {
        let mut groups: Vec<(Pattern, Vec<T>)> = Vec::new();
        let mut ids = HashMap::new();
        for (pattern, value) in items {
            let group = *ids.entry(pattern).or_insert_with(|| {
                groups.push((pattern.clone(), Vec::new()));
                GroupId(groups.len() - 1)
            });
            groups[group].1.push(value);
        }

        let mut exact = HashMap::new();
        let mut wildcards = Vec::new();
        let mut everything = None;
        for (group, (pattern, _)) in GroupId::enumerate(&groups) {
            if pattern.is_exact() {
                exact.insert(pattern.to_string(), group);
            } else if pattern.is_everything() {
                everything = Some(group);
            } else {
                wildcards.push((pattern, group));
            }
        }

        let (pieces, groups_of_piece): (Vec<_>, _) =
            by_rarest_piece(&wildcards).into_iter().unzip();
        let pieces =
            AhoCorasick::new(pieces).expect("a manifest is far below the automaton's limit");
        Self {
            groups,
            exact,
            pieces,
            groups_of_piece,
            everything,
        }
    }

    /// The values under each pattern that matches some spelling of `name`.
    pub fn matching<'s, N: Named + ?Sized>(
        &'s self,
        name: &N,
    ) -> impl Iterator<Item = &'s T> + use<'s, T, N> {
        let found = self.groups_matching(name);
        found.into_iter().flat_map(|group| &self.groups[group].1)
    }

    fn groups_matching(&self, name: &(impl Named + ?Sized)) -> Vec<GroupId> {
        if self.groups.is_empty() {
            return Vec::new();
        }
        let mut found = Vec::from_iter(self.everything);
        for spelling in name.spellings() {
            found.extend(self.exact.get(spelling));
            found.extend(self.wildcards_matching(spelling));
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    fn wildcards_matching(&self, name: &str) -> Vec<GroupId> {
        let mut groups: Vec<GroupId> = Vec::new();
        if !self.groups_of_piece.is_empty() {
            for hit in self.pieces.find_overlapping_iter(name) {
                groups.extend(&self.groups_of_piece[hit.pattern()]);
            }
        }
        groups.sort_unstable();
        groups.dedup();
        groups.retain(|group| self.groups[*group].0.matches(name));
        groups
    }
}

/// Files each pattern's group under the literal piece that the fewest share.
fn by_rarest_piece<'p>(wildcards: &[(&'p Pattern, GroupId)]) -> HashMap<&'p str, Vec<GroupId>> {
    fn pieces(pattern: &Pattern) -> impl Iterator<Item = &str> {
        let pieces = pattern.as_str().split('*');
        pieces.filter(|piece| !piece.is_empty())
    }

    let mut uses: HashMap<&str, usize> = HashMap::new();
    for piece in wildcards.iter().flat_map(|(pattern, _)| pieces(pattern)) {
        *uses.entry(piece).or_default() += 1;
    }
    let mut groups: HashMap<&str, Vec<GroupId>> = HashMap::new();
    for (pattern, group) in wildcards {
        let rarity = |piece: &&str| (uses[piece], Reverse(piece.len()));
        if let Some(rarest) = pieces(pattern).min_by_key(rarity) {
            groups.entry(rarest).or_default().push(*group);
        }
    }
    groups
}

/// Values that are filed under patterns for suites, in which `-` and `_` are
/// alike. It agrees with [`Pattern::matches_suite`].
#[derive(Debug)]
pub struct SuiteSet<T>(PatternSet<T>);

impl<T: Copy + Ord> SuiteSet<T> {
    pub fn new<'p>(items: impl IntoIterator<Item = (&'p Pattern, T)>) -> Self {
        let folded: Vec<_> = items
            .into_iter()
            .map(|(pattern, value)| (pattern.folded(), value))
            .collect();
        let items = folded.iter().map(|(pattern, value)| (pattern, *value));
        Self(PatternSet::new(items))
    }

    /// The distinct values under the patterns that match the suite, in order.
    pub fn matching(&self, suite: &(impl Named + ?Sized)) -> Vec<T> {
        let mut values = Vec::new();
        for spelling in suite.spellings() {
            values.extend(self.0.matching(fold_suite(spelling).as_str()));
        }
        values.sort_unstable();
        values.dedup();
        values
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::manifest::pattern::tests::{seeded, text};
    use crate::manifest::value::Parse;
    use crate::names::TestName;

    fn patterns(texts: &[String]) -> Vec<Pattern> {
        let parsed = texts.iter().map(|text| Pattern::parse(text).unwrap());
        parsed.collect()
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn the_set_finds_each_matching_pattern_once(
            texts in vec(text(), 0..30),
            name in text(),
            aliases in vec(text(), 0..3),
        ) {
            let patterns = patterns(&texts);
            let test = TestName { aliases, ..TestName::new(name) };
            let wanted: Vec<usize> = (0..patterns.len())
                .filter(|index| test.spellings().any(|name| patterns[*index].matches(name)))
                .collect();

            let set = PatternSet::new(patterns.iter().zip(0..));
            let mut found: Vec<usize> = set.matching(&test).copied().collect();
            found.sort_unstable();
            prop_assert_eq!(found, wanted);
        }

        #[test]
        fn the_suite_set_agrees_with_each_pattern(
            texts in vec("[a_*-]{1,4}", 0..30),
            suite in "[a_-]{1,4}",
        ) {
            let patterns = patterns(&texts);
            let wanted: Vec<usize> = (0..patterns.len())
                .filter(|index| patterns[*index].matches_suite(suite.as_str()))
                .collect();
            let set = SuiteSet::new(patterns.iter().zip(0..));
            prop_assert_eq!(set.matching(suite.as_str()), wanted);
        }
    }
}
