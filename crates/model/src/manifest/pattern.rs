//! Whole-name patterns, in which `*` is the only wildcard.

use std::collections::HashSet;

use super::value::Parse;
use crate::names::Named;
use crate::text::plain_spaces;

/// A pattern with no repeated stars. Two of them match the same names exactly
/// when they are equal.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pattern {
    text: String,
    /// Its stars are a part of the name.
    is_literal: bool,
}

impl Parse for Pattern {
    const EXAMPLE: &'static str = "\"alloc::*\"";

    fn parse(text: &str) -> Result<Self, String> {
        let mut text = text.trim().to_owned();
        while text.contains("**") {
            text = text.replace("**", "*");
        }
        if text.is_empty() {
            return Err("a pattern cannot be empty".into());
        }
        Ok(Self::wild(text))
    }
}

impl Pattern {
    fn wild(text: String) -> Self {
        Self {
            text,
            is_literal: false,
        }
    }

    /// The pattern that matches this name alone.
    pub(super) fn literal(name: &str) -> Self {
        Self {
            text: name.trim().to_owned(),
            is_literal: name.contains('*'),
        }
    }

    /// The pattern `*`.
    pub(super) fn everything() -> Self {
        Self::wild("*".into())
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it has no wildcard.
    pub fn is_exact(&self) -> bool {
        self.is_literal || !self.text.contains('*')
    }

    /// The texts between its wildcards.
    pub fn pieces(&self) -> Vec<String> {
        self.text
            .split(|c| c == '*' && !self.is_literal)
            .map(String::from)
            .collect()
    }

    pub fn is_everything(&self) -> bool {
        self.text == "*" && !self.is_literal
    }

    pub fn matches(&self, name: &str) -> bool {
        if self.is_literal {
            self.text == name
        } else {
            matches(&self.text, name)
        }
    }

    /// Whether it matches any spelling of the suite, with `-` and `_` alike.
    pub fn matches_suite(&self, suite: &(impl Named + ?Sized)) -> bool {
        let folded = self.folded();
        suite
            .spellings()
            .any(|name| folded.matches(&fold_suite(name)))
    }

    /// Of a pattern that matches the suite: whether it tells the suite from
    /// others with the same short name, as `package/gpu` does for `gpu`.
    ///
    /// A Go package has no short name, so the `/` in its path means nothing.
    pub(super) fn qualifies(&self, suite: &(impl Named + ?Sized)) -> bool {
        self.text.contains('/') && suite.spellings().any(|name| !name.contains('/'))
    }

    /// The pattern to match against names from [`fold_suite`].
    pub(super) fn folded(&self) -> Self {
        Self::wild(fold_suite(&self.text))
    }

    /// Whether it matches a device's name, in any letter case and with any kind
    /// of space.
    pub fn matches_device(&self, name: &str) -> bool {
        let plain = |text| plain_spaces(text).to_lowercase();
        matches(&plain(&self.text), &plain(name))
    }

    /// Whether it matches only after the start of a device's name, as `GB10`
    /// does in `NVIDIA GB10`.
    pub(super) fn is_inside_device(&self, name: &str) -> bool {
        let at_start = Self::wild(format!("{self}*"));
        let at_later_word = Self::wild(format!("* {self}*"));
        at_later_word.matches_device(name) && !at_start.matches_device(name)
    }

    /// Of two patterns that match one test, whether this is the more specific,
    /// as `alloc::big_*` is beside `alloc::*`.
    ///
    /// That is so if `other` matches every name that this does, and more. An
    /// exact name is narrower than any wildcard, even in another spelling.
    pub(super) fn is_narrower_than(&self, other: &Self) -> bool {
        if other.is_exact() {
            return false;
        }
        self.is_exact() || (self != other && other.matches(&self.text))
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.text)
    }
}

/// Makes `-` and `_` alike, since Cargo writes a target's name in both ways.
pub(super) fn fold_suite(name: &str) -> String {
    name.replace('-', "_")
}

/// Drops each item whose pattern is wider than another's. All of the patterns
/// match one test.
pub(super) fn keep_narrowest<'p, T>(items: &mut Vec<T>, pattern_of: impl Fn(&T) -> &'p Pattern) {
    if items.len() < 2 {
        return;
    }
    // Many items may share a pattern, so only distinct ones are compared.
    let distinct: HashSet<&Pattern> = items.iter().map(&pattern_of).collect();
    let mut narrowest = distinct.clone();
    narrowest.retain(|wide| !distinct.iter().any(|other| other.is_narrower_than(wide)));
    items.retain(|item| narrowest.contains(pattern_of(item)));
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((prefix, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = name
        .strip_prefix(prefix)
        .and_then(|name| name.strip_suffix(suffix));
    let Some(mut unmatched) = inner else {
        return false;
    };
    // Taking each piece at its first occurrence leaves the most room for the rest,
    // so nothing backtracks.
    for piece in middle.split_terminator('*') {
        match unmatched.split_once(piece) {
            Some((_, after)) => unmatched = after,
            None => return false,
        }
    }
    true
}

#[cfg(test)]
pub(super) mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    /// The same cases in every run.
    pub(in crate::manifest) fn seeded() -> Config {
        Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        }
    }

    /// Short texts of few letters, so that they often match one another. Some
    /// of the letters are special in globs, or longer than a byte.
    pub(in crate::manifest) fn text() -> impl Strategy<Value = String> {
        let letter = prop_oneof![
            5 => Just('a'),
            3 => Just('b'),
            4 => Just('*'),
            1 => prop::sample::select(&['.', '/', '[', ']', '?', '{', '\\', 'é'][..]),
        ];
        prop::collection::vec(letter, 1..6).prop_map(String::from_iter)
    }

    /// The definition of matching, by backtracking.
    fn naive(pattern: &[u8], name: &[u8]) -> bool {
        match pattern.split_first() {
            None => name.is_empty(),
            Some((b'*', rest)) => (0..=name.len()).any(|skip| naive(rest, &name[skip..])),
            Some((byte, rest)) => name.first() == Some(byte) && naive(rest, &name[1..]),
        }
    }

    fn pattern(text: &str) -> Pattern {
        Pattern::parse(text).unwrap()
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn matching_agrees_with_backtracking(
            written in text(),
            names in prop::collection::vec(text(), 30),
        ) {
            for name in names {
                let wanted = naive(written.as_bytes(), name.as_bytes());
                prop_assert_eq!(pattern(&written).matches(&name), wanted, "{}", name);
            }
        }

        #[test]
        fn matching_agrees_with_globset(
            written in text(),
            names in prop::collection::vec(text(), 30),
        ) {
            // A glob can express a pattern whose other characters are escaped.
            let pattern = pattern(&written);
            let pieces: Vec<String> = pattern.as_str().split('*').map(globset::escape).collect();
            let glob = pieces.join("*");
            let mut glob = globset::GlobBuilder::new(&glob);
            let glob = glob.backslash_escape(false).build().unwrap().compile_matcher();
            for name in names {
                prop_assert_eq!(pattern.matches(&name), glob.is_match(&name), "{}", name);
            }
        }

        #[test]
        fn a_star_stands_for_any_text(written in text(), filling in text()) {
            prop_assert!(pattern(&written).matches(&written.replace('*', &filling)));
            prop_assert!(pattern(&written).matches(&written.replace('*', "")));
        }

        #[test]
        fn the_wider_pattern_matches_all_that_the_narrower_does(
            written in prop::collection::vec(text(), 8),
            filling in text(),
        ) {
            let wildcards: Vec<_> = written.iter().map(|text| pattern(text)).collect();
            for narrow in wildcards.iter().filter(|pattern| !pattern.is_exact()) {
                for wide in wildcards.iter().filter(|wide| narrow.is_narrower_than(wide)) {
                    prop_assert!(wide.matches(&narrow.as_str().replace('*', &filling)));
                    prop_assert!(!wide.is_narrower_than(narrow));
                }
            }
        }
    }

    #[test]
    fn narrower_means_covered_and_not_the_reverse() {
        for (narrow, wide) in [("a::b", "a::*"), ("a::*::c", "a::*"), ("a*", "*")] {
            assert!(pattern(narrow).is_narrower_than(&pattern(wide)));
        }
        for (one, other) in [("a*", "a**"), ("a*", "*b"), ("*", "a*"), ("a", "a")] {
            assert!(!pattern(one).is_narrower_than(&pattern(other)));
        }
    }
}
