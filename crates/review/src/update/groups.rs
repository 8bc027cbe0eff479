//! Names many tests at once, where all of a function's or a suite's fail alike.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;
use model::manifest::{Draft, Parse, Pattern};
use model::names::{Named, function_of};
use model::report::read::StoredTest;

use super::cases::ByName;
use super::present::PresentTests;

/// Fewer names than this say more than a wildcard does.
const LEAST: usize = 3;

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

/// Patterns that match just these tests, of all that are present.
pub(super) fn shorten(
    present: &PresentTests,
    draft: &Draft,
    names: &[&str],
    cases: &ByName,
) -> Vec<String> {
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
            let mut inside = present.starting_with(start).to_vec();
            inside.retain(|one| {
                scope
                    .as_ref()
                    .is_none_or(|pattern| pattern.matches_suite(one.suite))
            });
            let is_member = |test: &StoredTest| test.spellings().any(|name| members.contains(name));
            let is_alike = inside
                .iter()
                .all(|one| present.whole.contains(one.suite) && one.test.is_some_and(is_member));
            let tests = inside.iter().filter_map(|one| Some(one.test?.name()));
            is_alike && HashSet::<&str>::from_iter(tests).len() >= LEAST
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
