//! Whole-name patterns in which `*` is the only wildcard, and an index over many of them.

use std::collections::HashMap;

use aho_corasick::AhoCorasick;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use super::table::Parse;
use crate::names::Named;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Pattern(String);

impl Parse for Pattern {
    const EXAMPLE: &'static str = "\"alloc::*\"";

    fn parse(text: &str) -> Result<Self, String> {
        let mut text = text.trim().to_owned();
        // With no repeated stars, two patterns match the same names exactly when they are equal.
        while text.contains("**") {
            text = text.replace("**", "*");
        }
        if text.is_empty() {
            Err("a pattern cannot be empty".into())
        } else {
            Ok(Self(text))
        }
    }
}

impl Pattern {
    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn is_exact(&self) -> bool {
        !self.0.contains('*')
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        matches(&self.0, name)
    }

    /// Cargo writes a target's name with `-` in some places and `_` in others, so they are alike.
    pub(crate) fn matches_suite(&self, suite: &(impl Named + ?Sized)) -> bool {
        suite
            .spellings()
            .any(|suite| self.matches_suite_name(suite))
    }

    fn matches_suite_name(&self, suite: &str) -> bool {
        self.matches(suite) || matches(&self.0.replace('-', "_"), &suite.replace('-', "_"))
    }

    /// Letter case does not matter in a device's name.
    pub(crate) fn matches_device(&self, name: &str) -> bool {
        matches(&self.0.to_lowercase(), &name.to_lowercase())
    }

    /// Whether it matches only after the start of a device's name, as `GB10` does in `NVIDIA GB10`.
    pub(crate) fn is_inside_device(&self, name: &str) -> bool {
        let with = |before: &str| Self(format!("{before}{}*", self.0)).matches_device(name);
        with("* ") && !with("")
    }

    /// Whether `other` matches every name that this does, and more.
    pub(crate) fn is_narrower_than(&self, other: &Self) -> bool {
        self != other && other.matches(&self.0)
    }
}

impl std::fmt::Display for Pattern {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.0)
    }
}

fn matches(pattern: &str, name: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else {
        return pattern == name;
    };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(inner) = name
        .strip_prefix(first)
        .and_then(|name| name.strip_suffix(last))
    else {
        return false;
    };
    // Taking each piece at its first place leaves the most room for the rest, so nothing backtracks.
    middle.is_empty()
        || middle
            .split('*')
            .try_fold(inner, |left, piece| Some(left.split_once(piece)?.1))
            .is_some()
}

/// Finds the patterns that match a name, in time that does not grow with their number.
///
/// globset is quick for exact names, `prefix*` and `*suffix`. It would compile the other shapes to
/// one regular expression, which takes gigabytes for thousands of them; those are found by their
/// rarest literal piece instead. Both only propose: [`Pattern::matches`] decides.
#[derive(Debug)]
pub(crate) struct PatternSet<T> {
    /// Each distinct pattern, with the values filed under it.
    groups: Vec<(Pattern, Vec<T>)>,
    globs: GlobSet,
    group_of_glob: Vec<usize>,
    pieces: AhoCorasick,
    groups_of_piece: Vec<Vec<usize>>,
    /// The group of `*`.
    everything: Option<usize>,
}

impl<T> PatternSet<T> {
    pub(crate) fn new<'a>(
        items: impl IntoIterator<Item = (&'a Pattern, T)>,
    ) -> Result<Self, String> {
        let mut groups: Vec<(Pattern, Vec<T>)> = Vec::new();
        let mut seen = HashMap::new();
        for (pattern, value) in items {
            let group = *seen.entry(pattern).or_insert(groups.len());
            match groups.get_mut(group) {
                Some((_, values)) => values.push(value),
                None => groups.push((pattern.clone(), vec![value])),
            }
        }

        let (mut globs, mut group_of_glob, mut others, mut everything) =
            (GlobSetBuilder::new(), vec![], vec![], None);
        for (group, (pattern, _)) in groups.iter().enumerate() {
            if pattern.0 == "*" {
                everything = Some(group);
            } else if let Some(glob) = quick_glob(&pattern.0) {
                globs.add(glob);
                group_of_glob.push(group);
            } else {
                others.push((
                    group,
                    pattern.0.split('*').filter(|piece| !piece.is_empty()),
                ));
            }
        }

        let mut uses: HashMap<&str, usize> = HashMap::new();
        for piece in others.iter().flat_map(|(_, pieces)| pieces.clone()) {
            *uses.entry(piece).or_default() += 1;
        }
        let mut by_piece: HashMap<&str, Vec<usize>> = HashMap::new();
        for (group, pieces) in others {
            if let Some(rarest) =
                pieces.min_by_key(|piece| (uses[piece], std::cmp::Reverse(piece.len())))
            {
                by_piece.entry(rarest).or_default().push(group);
            }
        }
        let (pieces, groups_of_piece): (Vec<_>, _) = by_piece.into_iter().unzip();
        let pieces = AhoCorasick::new(pieces).map_err(|why| why.to_string())?;
        let globs = globs.build().map_err(|why| why.to_string())?;
        Ok(Self {
            groups,
            globs,
            group_of_glob,
            pieces,
            groups_of_piece,
            everything,
        })
    }

    /// The values filed under each pattern that matches `name`.
    pub(crate) fn matching<'s>(&'s self, name: &str) -> impl Iterator<Item = &'s T> + use<'s, T> {
        let mut found = if self.globs.is_empty() {
            Vec::new()
        } else {
            self.globs.matches(name)
        };
        found
            .iter_mut()
            .for_each(|glob| *glob = self.group_of_glob[*glob]);
        if !self.groups_of_piece.is_empty() {
            for hit in self.pieces.find_overlapping_iter(name) {
                found.extend(&self.groups_of_piece[hit.pattern()]);
            }
        }
        found.extend(self.everything);
        found.sort_unstable();
        found.dedup();
        found.retain(|group| self.groups[*group].0.matches(name));
        found.into_iter().flat_map(|group| &self.groups[group].1)
    }
}

/// The pattern as a glob, if globset has a quick way to match it and reads it as we do.
fn quick_glob(pattern: &str) -> Option<globset::Glob> {
    let (before, rest) = pattern
        .strip_prefix('*')
        .map_or(("", pattern), |rest| ("*", rest));
    let (literal, after) = rest
        .strip_suffix('*')
        .map_or((rest, ""), |literal| (literal, "*"));
    // globset gives `/`, `\` and a suffix's `.` their meanings in paths.
    if literal.contains(['*', '/', '\\'])
        || (before == "*" && (after == "*" || literal.contains('.')))
    {
        return None;
    }
    let mut glob = String::from(before);
    for c in literal.chars() {
        if matches!(c, '?' | '[' | ']' | '{' | '}') {
            glob.push('\\');
        }
        glob.push(c);
    }
    GlobBuilder::new(&(glob + after))
        .backslash_escape(true)
        .build()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn naive(pattern: &[char], name: &[char]) -> bool {
        match pattern.split_first() {
            None => name.is_empty(),
            Some(('*', rest)) => (0..=name.len()).any(|skip| naive(rest, &name[skip..])),
            Some((c, rest)) => name.first() == Some(c) && naive(rest, &name[1..]),
        }
    }

    fn word(rng: &mut fastrand::Rng, letters: &str) -> String {
        let letters: Vec<char> = letters.chars().collect();
        (0..rng.usize(1..6))
            .map(|_| letters[rng.usize(..letters.len())])
            .collect()
    }

    #[test]
    fn the_index_agrees_with_a_naive_matcher() {
        let mut hits = 0;
        for seed in 0..60 {
            let rng = &mut fastrand::Rng::with_seed(seed);
            let letters = ["ab*", "a./*", "a[]?*", "a{,}*", "a\\é!*"][seed as usize % 5];
            let texts: Vec<String> = (0..40).map(|_| word(rng, letters)).collect();
            let patterns: Vec<Pattern> = texts
                .iter()
                .map(|text| Pattern::parse(text).unwrap())
                .collect();
            let set = PatternSet::new(patterns.iter().zip(0..)).unwrap();
            for name in (0..60).map(|_| word(rng, letters)) {
                let chars = |text: &str| text.chars().collect::<Vec<_>>();
                let wanted: Vec<usize> = (0..texts.len())
                    .filter(|i| naive(&chars(&texts[*i]), &chars(&name)))
                    .collect();
                let mut found: Vec<usize> = set.matching(&name).copied().collect();
                found.sort_unstable();
                assert_eq!(
                    found, wanted,
                    "seed {seed}, name {name:?}, patterns {texts:?}"
                );
                hits += found.len();
            }
        }
        assert!(
            hits > 5000,
            "the cases must exercise matching, not only missing: {hits}"
        );
    }

    #[test]
    fn narrower_means_covered_and_not_the_reverse() {
        let narrower = |a, b| {
            Pattern::parse(a)
                .unwrap()
                .is_narrower_than(&Pattern::parse(b).unwrap())
        };
        assert!(narrower("a::b", "a::*") && narrower("a::*::c", "a::*") && narrower("a*", "*"));
        assert!(!narrower("a*", "a**") && !narrower("a*", "*b") && !narrower("*", "a*"));
    }
}
