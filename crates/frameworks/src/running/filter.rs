//! Makes sure that a framework's filter selects the tests that we name, and no others.

use std::collections::{HashMap, HashSet};

use model::error::{Error, Result};
use runner::framework::Program;

/// How a framework compares a name in its filter with a test's name.
#[derive(Clone, Copy)]
pub(crate) struct Matching {
    /// Characters that a filter cannot escape, and so has `?` for.
    pub wild: &'static [u8],
    pub ignores_case: bool,
    /// A `*` at either end of a name matches any text, and cannot be escaped.
    pub has_end_stars: bool,
}

impl Matching {
    /// Maps each name to the other `names` that its filter selects too. For
    /// GoogleTest the filter for `a-b` is `a?b`, which also selects `a_b`.
    pub(crate) fn look_alikes<'a>(
        self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> HashMap<&'a str, Vec<&'a str>> {
        let mut names: Vec<&str> = names.into_iter().collect();
        names.sort_unstable();
        names.dedup();
        // Comparing every two names would be too slow for a large suite. A mask
        // lists where a name has wildcards. Under the mask of `a-b`, `a_b` is `a?b`
        // too, so one look-up for each mask of its length finds what selects it.
        let mut masks: HashMap<usize, HashSet<Vec<usize>>> = HashMap::new();
        let mut by_masked: HashMap<Vec<u8>, Vec<&str>> = HashMap::new();
        let mut found: HashMap<&str, Vec<&str>> = HashMap::new();
        for &name in &names {
            let mask: Vec<usize> = (0..name.len())
                .filter(|at| self.wild.contains(&name.as_bytes()[*at]))
                .collect();
            if self.has_end_stars && (name.starts_with('*') || name.ends_with('*')) {
                let others = names
                    .iter()
                    .filter(|other| **other != name && self.selects(name, other));
                found.entry(name).or_default().extend(others);
            } else if self.ignores_case || !mask.is_empty() {
                by_masked
                    .entry(self.masked(name, &mask))
                    .or_default()
                    .push(name);
                masks.entry(name.len()).or_default().insert(mask);
            }
        }
        for &other in &names {
            for mask in masks.get(&other.len()).into_iter().flatten() {
                let selecting = by_masked.get(&self.masked(other, mask));
                for &name in selecting.into_iter().flatten() {
                    if name != other {
                        found.entry(name).or_default().push(other);
                    }
                }
            }
        }
        found.values_mut().for_each(Vec::dedup);
        found.retain(|_, others| !others.is_empty());
        found
    }

    /// Whether the filter for `name` selects `other`.
    pub(crate) fn selects(self, name: &str, other: &str) -> bool {
        let is_same = |(ours, theirs): (&u8, &u8)| {
            ours == theirs
                || self.wild.contains(ours)
                || (self.ignores_case && ours.eq_ignore_ascii_case(theirs))
        };
        let Some(spare) = other.len().checked_sub(name.len()) else {
            return false;
        };
        let may_begin_late = self.has_end_stars && name.starts_with('*');
        let may_end_early = self.has_end_stars && name.ends_with('*');
        (0..=spare)
            .filter(|start| (may_begin_late || *start == 0) && (may_end_early || *start == spare))
            .any(|start| {
                name.as_bytes()
                    .iter()
                    .zip(&other.as_bytes()[start..])
                    .all(is_same)
            })
    }

    fn masked(self, name: &str, mask: &[usize]) -> Vec<u8> {
        let mut masked = name.as_bytes().to_vec();
        if self.ignores_case {
            masked.make_ascii_lowercase();
        }
        for &at in mask {
            masked[at] = b'?';
        }
        masked
    }
}

/// No filter selects the first test without the second.
pub(crate) struct Inseparable<'a>(pub &'a str, pub &'a str);

impl Inseparable<'_> {
    pub(crate) fn refusal(self, program: &Program) -> Error {
        let Self(name, other) = self;
        let why = format!("no filter selects `{name}` without `{other}`; rename one of them");
        Error::in_file(&program.invocation.program, why)
    }
}

/// How the tests that a program lists under a filter differ from those that the
/// filter was to select, if they do.
pub(crate) fn mismatch(asked: &[&str], listed: &[impl AsRef<str>]) -> Option<String> {
    let wanted: HashSet<&str> = asked.iter().copied().collect();
    let given: HashSet<&str> = listed.iter().map(AsRef::as_ref).collect();
    if let Some(extra) = listed
        .iter()
        .map(AsRef::as_ref)
        .find(|name| !wanted.contains(name))
    {
        return Some(format!("also selects `{extra}`"));
    }
    let absent = asked.iter().find(|name| !given.contains(*name))?;
    Some(format!("does not select `{absent}`"))
}

/// Refuses a program that has such a mismatch.
pub(crate) fn check(program: &Program, asked: &[&str], listed: &[String]) -> Result<()> {
    let Some(mismatch) = mismatch(asked, listed) else {
        return Ok(());
    };
    let why = format!(
        "the filter for its tests {mismatch}, so a test could start unasked or \
         never; its `main` must keep a filter that is given, and add none"
    );
    Err(Error::in_file(&program.invocation.program, why))
}

/// Cuts the names into lists of at most `room` bytes, with quotes and a comma for each.
pub(crate) fn batches<'a>(
    names: &'a [&'a str],
    room: usize,
) -> impl Iterator<Item = &'a [&'a str]> {
    let mut rest = names;
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fitting = rest.iter().take_while(|name| {
            bytes += name.len() + "\"\",".len();
            bytes < room
        });
        let length = fitting.count().max(1);
        rest.split_off(..length)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_search_finds_what_comparing_every_pair_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for round in 0..400 {
            let matching = Matching {
                wild: if round % 2 == 0 { b"?-" } else { b"" },
                ignores_case: random.bool(),
                has_end_stars: round % 2 == 1,
            };
            let mut name = || {
                (0..random.usize(1..4))
                    .map(|_| random.choice(['a', 'A', '-', '?', '*']).unwrap())
                    .collect()
            };
            let names: std::collections::BTreeSet<String> = (0..20).map(|_| name()).collect();
            let found = matching.look_alikes(names.iter().map(String::as_str));
            for name in &names {
                let others = names
                    .iter()
                    .filter(|other| *other != name && matching.selects(name, other));
                let wanted: Vec<&str> = others.map(String::as_str).collect();
                assert_eq!(
                    found.get(name.as_str()).unwrap_or(&Vec::new()),
                    &wanted,
                    "{name}"
                );
            }
        }
    }

    #[test]
    fn a_mismatch_names_an_extra_test_before_an_absent_one() {
        assert_eq!(mismatch(&["a", "b"], &["b", "a", "a"]), None);
        assert_eq!(mismatch(&["a"], &["b"]).unwrap(), "also selects `b`");
        assert_eq!(
            mismatch(&["a", "b"], &["a"]).unwrap(),
            "does not select `b`"
        );
    }
}
