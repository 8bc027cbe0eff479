//! Lists the tests of a GoogleTest program.

use std::collections::HashSet;
use std::path::Path;

use model::error::{Error, Result};
use runner::framework::{Feed, Lister, Program, Test};
use runner::process::Invocation;
use serde::Deserialize;

use super::flags;
use crate::running::filter::{self, Inseparable, Matching};

const MATCHING: Matching = Matching {
    wild: b":-*?",
    ignores_case: false,
    has_end_stars: false,
};
/// A filter that selects nothing.
const NOTHING: &str = "-*";

/// Asks in every way that GoogleTest offers. A `main` that hides its arguments
/// from GoogleTest finds a filter in its environment that lets no test start.
pub(super) fn list_only(invocation: &mut Invocation) {
    invocation.args.push("--gtest_list_tests".into());
    invocation.set("GTEST_LIST_TESTS", "1");
    invocation.set("GTEST_FILTER", NOTHING);
}

/// `given` has the user's selection, and `plain` is the same without it.
pub(super) fn tests(given: &Program, plain: &Invocation, lister: &Lister) -> Result<Vec<Test>> {
    let all = names(plain, "*", lister)?;
    let look_alikes = MATCHING.look_alikes(all.iter().map(String::as_str));
    if let Some((name, others)) = look_alikes.iter().min() {
        return Err(Inseparable(name, others[0]).refusal(given));
    }
    check_that_filters_hold(given, plain, &all, lister)?;
    // GoogleTest knows best what its own filter means.
    let selected: Option<HashSet<String>> = match flags::get(&given.invocation, "filter") {
        Some(filter) => Some(names(plain, &filter, lister)?.into_iter().collect()),
        None => None,
    };
    // A filter in the environment selects nothing, so any name here is by a filter that `main` sets.
    let by_main: HashSet<String> = match selected {
        Some(_) => HashSet::new(),
        None => listed_under(plain, None, lister)?.into_iter().collect(),
    };
    let with_disabled = flags::is_on(&given.invocation, "also_run_disabled_tests");
    let test = |name: String| {
        let is_disabled = name
            .split(['.', '/'])
            .any(|part| part.starts_with("DISABLED_"));
        Test {
            selected: selected.as_ref().is_none_or(|names| names.contains(&name)),
            ignored: if !by_main.is_empty() && !by_main.contains(&name) {
                Some("its `main` leaves it out".into())
            } else {
                (is_disabled && !with_disabled).then(|| "disabled".into())
            },
            ..Test::new(name)
        }
    };
    Ok(all.into_iter().map(test).collect())
}

/// A skip rests on a filter that names the other tests, so that very filter is
/// listed first.
fn check_that_filters_hold(
    given: &Program,
    plain: &Invocation,
    all: &[String],
    lister: &Lister,
) -> Result<()> {
    let all = all.iter().map(String::as_str);
    let (withheld, others): (Vec<&str>, Vec<&str>) =
        all.partition(|name| lister.withholds(&given.suite, *name));
    match filter::batches(&others, Feed::ONE_ARGUMENT_BYTES).next() {
        Some(asked) if !withheld.is_empty() => filter::check(
            given,
            asked,
            &names(plain, &flags::filter_for(asked), lister)?,
        ),
        _ => Ok(()),
    }
}

/// Whether a negative filter leaves out the withheld tests and nothing else. A
/// `main` that edits its filter may let in tests that it otherwise hides.
pub(super) fn keeps_to_exclusions(plain: &Program, tests: &[Test], lister: &Lister) -> bool {
    let all = tests.iter().map(|test| test.name.name.as_str());
    // The first test is left out too, so that the filter is never just `*`.
    let first = all.clone().next();
    let (left_out, others): (Vec<&str>, Vec<&str>) =
        all.partition(|name| Some(*name) == first || lister.withholds(&plain.suite, *name));
    let negative = flags::filter_against(&left_out);
    negative.len() < Feed::ONE_ARGUMENT_BYTES
        && names(&plain.invocation, &negative, lister)
            .is_ok_and(|listed| filter::mismatch(&others, &listed).is_none())
}

fn names(plain: &Invocation, filter: &str, lister: &Lister) -> Result<Vec<String>> {
    listed_under(plain, Some(filter), lister)
}

fn listed_under(plain: &Invocation, filter: Option<&str>, lister: &Lister) -> Result<Vec<String>> {
    let file = tempfile::Builder::new().suffix(".json").tempfile();
    let file =
        file.map_err(|why| Error::Environment(format!("no temporary file can be made: {why}")))?;
    let mut invocation = plain.clone();
    if let Some(filter) = filter {
        flags::set(&mut invocation, "filter", filter);
    }
    flags::set(
        &mut invocation,
        "output",
        &format!("json:{}", file.path().display()),
    );
    list_only(&mut invocation);
    // The text can be mixed with whatever else the program prints. It is all
    // that we have from another machine, or from a GoogleTest before 1.8.1.
    lister.run_warily(
        &invocation,
        |line| line.contains("[==========] Running "),
        |printed, status| {
            (status == 0)
                .then(|| names_in_json(file.path()).unwrap_or_else(|| names_in_text(printed)))
        },
    )
}

fn names_in_json(path: &Path) -> Option<Vec<String>> {
    #[derive(Deserialize)]
    struct Node {
        name: String,
        #[serde(default, alias = "testsuites", alias = "testsuite")]
        children: Vec<Node>,
    }
    let bytes = std::fs::read(path).ok()?;
    let root: Node = serde_json::from_str(&String::from_utf8_lossy(&bytes)).ok()?;
    let mut names = Vec::new();
    for suite in &root.children {
        for test in &suite.children {
            names.push(format!("{}.{}", suite.name, test.name));
        }
    }
    Some(names)
}

fn names_in_text(printed: &str) -> Vec<String> {
    let (mut suite, mut names) = (None, Vec::new());
    for line in printed.lines() {
        let line = line.split("  # ").next().unwrap_or_default().trim_end();
        match line.strip_prefix("  ") {
            Some(test) if !test.contains(": ") && !test.starts_with(' ') => {
                names.extend(suite.map(|suite| format!("{suite}{test}")));
            }
            // Any other line is the program's own, and the listing goes on after it.
            None if line.ends_with('.') && !line.ends_with("..") && !line.contains(' ') => {
                suite = Some(line);
            }
            _ => {}
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_listing_goes_on_after_what_the_program_prints() {
        let printed =
            "Loading...\nA/B.  # TypeParam = int\n  c/0  # GetParam() = 1\nfound a card\n  d\n";
        assert_eq!(names_in_text(printed), ["A/B.c/0", "A/B.d"]);
    }
}
