//! Writes the filters that select some cases and no others.
//!
//! A filter cannot escape `*` or `?`, so it has `?` for both. What else it
//! would then select is left out again, by a second filter.

use std::collections::{BTreeSet, HashMap, HashSet};

use model::text::escaped;

use crate::running::filter::{Inseparable, Matching};
use crate::xml_reporter::CaseFilter;

pub(super) struct Filters {
    /// Whether `\,` and `\\` mean a comma and a backslash. Older releases get
    /// `?` for those too.
    has_escapes: bool,
    /// The other names that the pattern of a test matches.
    look_alikes: HashMap<String, Vec<String>>,
    is_case_sensitive: bool,
}

/// Whether a chosen name differs from another only in letter case.
pub(super) fn differ_in_case(all: &BTreeSet<&str>, chosen: &BTreeSet<&str>) -> bool {
    let by_case = Matching {
        wild: b"",
        ignores_case: true,
        has_end_stars: false,
    };
    let look_alikes = by_case.look_alikes(all.iter().copied());
    look_alikes.keys().any(|name| chosen.contains(name))
}

impl Filters {
    pub(super) fn new(has_escapes: bool, is_case_sensitive: bool) -> Self {
        Self {
            has_escapes,
            look_alikes: HashMap::new(),
            is_case_sensitive,
        }
    }

    /// Learns which of `all` the pattern of each chosen test matches too.
    pub(super) fn find_look_alikes<'a>(
        &mut self,
        all: &BTreeSet<&'a str>,
        chosen: &BTreeSet<&'a str>,
    ) -> Result<(), Inseparable<'a>> {
        let matching = Matching {
            wild: if self.has_escapes { b"*?" } else { br"*?\," },
            ignores_case: !self.is_case_sensitive,
            has_end_stars: false,
        };
        let look_alikes = matching.look_alikes(all.iter().copied());
        let others_matched = |name: &str| look_alikes.get(name).cloned().unwrap_or_default();
        for name in chosen {
            // An empty pattern is dropped, and no pattern selects everything.
            if let Some(other) = all
                .last()
                .filter(|other| name.is_empty() && !other.is_empty())
            {
                return Err(Inseparable(name, other));
            }
            let others = others_matched(name);
            // To leave one of them out must cost no test that may run.
            for other in &others {
                let lost = others_matched(other);
                if lost.iter().any(|lost| chosen.contains(lost)) {
                    return Err(Inseparable(name, other));
                }
            }
            if !others.is_empty() {
                let others = others.into_iter().map(String::from).collect();
                self.look_alikes.insert((*name).to_owned(), others);
            }
        }
        Ok(())
    }

    /// The patterns for these names, as the value of a filter.
    pub(super) fn list_of(&self, names: &[&str]) -> String {
        let pattern = |name: &&str| {
            if self.has_escapes {
                escaped(name, r"\,").replace('*', "?")
            } else {
                name.replace(['\\', ',', '*'], "?")
            }
        };
        names.iter().map(pattern).collect::<Vec<_>>().join(",")
    }
}

impl CaseFilter for Filters {
    fn selecting(&self, tests: &[&str]) -> Vec<String> {
        let mut words = vec![format!("--dt-test-case={}", self.list_of(tests))];
        let wanted: HashSet<&str> = tests.iter().copied().collect();
        let matched = tests.iter().filter_map(|test| self.look_alikes.get(*test));
        let unwanted = matched.flatten().map(String::as_str);
        let unwanted: BTreeSet<&str> = unwanted.filter(|name| !wanted.contains(name)).collect();
        if !unwanted.is_empty() {
            let list = self.list_of(&Vec::from_iter(unwanted));
            words.push(format!("--dt-test-case-exclude={list}"));
        }
        if self.is_case_sensitive {
            words.push("--dt-case-sensitive=true".into());
        }
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_newer_releases_can_escape_a_comma_or_a_backslash() {
        let names = [r"a,b\c", "d*"];
        assert_eq!(Filters::new(true, false).list_of(&names), r"a\,b\\c,d?");
        assert_eq!(Filters::new(false, false).list_of(&names), "a?b?c,d?");
    }
}
