//! Writes the test spec that selects some cases and no others.
//!
//! A name in a spec is matched without regard to case, and a `*` at either end
//! of it is a wildcard that cannot be escaped. What else it would select is
//! left out again, by name or by tag.

use std::collections::{HashMap, HashSet};

use crate::running::filter::{Inseparable, Matching};
use crate::xml_reporter::CaseFilter;

const MATCHING: Matching = Matching {
    wild: b"",
    ignores_case: true,
    has_end_stars: true,
};

/// A case, as the program lists it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Case {
    pub name: String,
    /// In lower case, without brackets. Version 2 lists none.
    pub tags: Vec<String>,
}

impl Case {
    pub(super) fn untagged(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            tags: Vec::new(),
        }
    }
}

/// Writes specs for the cases that a program will run.
#[derive(Default)]
pub(super) struct Specs {
    /// The spec of each test whose name alone would select too much.
    special: HashMap<String, String>,
}

impl Specs {
    pub(super) fn new<'a>(all: &'a [Case], chosen: &'a [Case]) -> Result<Self, Inseparable<'a>> {
        let is_chosen: HashSet<&Case> = chosen.iter().collect();
        let mut by_name: HashMap<&str, Vec<&Case>> = HashMap::new();
        for case in all {
            by_name.entry(&case.name).or_default().push(case);
        }
        let look_alikes = MATCHING.look_alikes(by_name.keys().copied());

        let mut special: HashMap<String, Vec<String>> = HashMap::new();
        for case in chosen {
            let others = look_alikes
                .get(case.name.as_str())
                .into_iter()
                .flatten()
                .copied();
            let matched = others
                .chain([case.name.as_str()])
                .filter_map(|name| by_name.get(name))
                .flatten()
                .copied();
            let is_unwanted =
                |other: &&Case| other.name != case.name || !is_chosen.contains(*other);
            let mut spec = name_pattern(&case.name);
            let plain_length = spec.len();
            for other in matched.filter(is_unwanted) {
                spec += &without(case, other).ok_or(Inseparable(&case.name, &other.name))?;
            }
            if spec.len() > plain_length {
                special.entry(case.name.clone()).or_default().push(spec);
            }
        }
        let joined = special
            .into_iter()
            .map(|(name, specs)| (name, specs.join(",")));
        Ok(Self {
            special: joined.collect(),
        })
    }

    /// Whether every test is selected by its name alone.
    pub(super) fn are_plain(&self) -> bool {
        self.special.is_empty()
    }
}

impl CaseFilter for Specs {
    fn selecting(&self, tests: &[&str]) -> Vec<String> {
        // Linux takes 128 KiB in one argument. A final comma joins the next.
        const FULL: usize = 64 << 10;
        let mut words = vec![String::new()];
        for test in tests {
            let spec = self.special.get(*test).cloned();
            let word = words.last_mut().expect("there is one from the start");
            if !word.is_empty() {
                word.push(',');
            }
            let spec = spec.unwrap_or_else(|| name_pattern(test));
            if word.len() < FULL {
                word.push_str(&spec);
            } else {
                words.push(spec);
            }
        }
        words
    }
}

/// A condition that `case` meets and `other` does not.
fn without(case: &Case, other: &Case) -> Option<String> {
    let only_in = |one: &Case, another: &Case| {
        let tag = one.tags.iter().find(|tag| !another.tags.contains(tag))?;
        Some(format!("[{}]", escaped(tag)))
    };
    if !MATCHING.selects(&other.name, &case.name) {
        return Some(format!("~{}", name_pattern(&other.name)));
    }
    only_in(case, other).or_else(|| Some(format!("~{}", only_in(other, case)?)))
}

/// The narrowest pattern that matches this name.
fn name_pattern(name: &str) -> String {
    // The name `*a` is written `**a`: a wildcard, and then a star that must match.
    let before = match name {
        _ if name.starts_with('*') => "*",
        // This would turn the pattern round. Catch2 trims the space afterwards.
        _ if name.starts_with("exclude:") => " ",
        _ => "",
    };
    let after = if name.ends_with('*') { "*" } else { "" };
    format!("\"{before}{}{after}\"", escaped(name))
}

fn escaped(text: &str) -> String {
    model::text::escaped(text, r#"\,"[]"#)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_spec_escapes_a_name_and_excludes_what_else_it_matches() {
        let all = ["a, [b]", "*copy", "deep *copy"].map(Case::untagged);
        let specs = Specs::new(&all, &all).ok().unwrap();
        assert_eq!(specs.selecting(&["a, [b]"]), [r#""a\, \[b\]""#]);
        assert_eq!(specs.selecting(&["*copy"]), [r#""**copy"~"deep *copy""#]);
    }

    #[test]
    fn untagged_names_that_differ_only_in_case_are_inseparable() {
        let all = ["copy", "Copy"].map(Case::untagged);
        assert!(matches!(
            Specs::new(&all, &all),
            Err(Inseparable("copy", "Copy"))
        ));
    }
}
