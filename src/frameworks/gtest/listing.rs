//! Lists the tests of a GoogleTest program.

use std::collections::HashSet;

use super::flags::{self, SPECIAL, filter_for};
use crate::error::{Error, Result};
use crate::frameworks::running::{Lister, Test};
use crate::process::Invocation;

pub(super) fn list_only(invocation: &mut Invocation) {
    invocation.args.push("--gtest_list_tests".into());
}

/// `given` has the user's selection, and `plain` is the same without it.
pub(super) fn tests(given: &Invocation, plain: &Invocation, lister: &Lister) -> Result<Vec<Test>> {
    let all = names(plain, "*", lister)?;
    if lister.manifest.has_skip() && !names(plain, "-*", lister)?.is_empty() {
        let why = "its `main` replaces --gtest_filter, so a test that the manifest skips \
                   would start; let it keep a filter that is given";
        return Err(Error::in_file(&given.program, why));
    }
    // GoogleTest knows best what its own filter means.
    let selected: Option<HashSet<String>> = match flags::get(given, "filter") {
        Some(filter) => Some(names(plain, &filter, lister)?.into_iter().collect()),
        None => None,
    };
    refuse_look_alikes(&all)?;
    let with_disabled = flags::is_on(given, "also_run_disabled_tests");
    let test = |name: String| {
        let is_disabled = name
            .split(['.', '/'])
            .any(|part| part.starts_with("DISABLED_"));
        Test {
            selected: selected.as_ref().is_none_or(|names| names.contains(&name)),
            ignored: (is_disabled && !with_disabled).then(|| "disabled".into()),
            ..Test::new(name)
        }
    };
    Ok(all.into_iter().map(test).collect())
}

fn names(plain: &Invocation, filter: &str, lister: &Lister) -> Result<Vec<String>> {
    let mut invocation = plain.clone();
    flags::set(&mut invocation, "filter", filter);
    list_only(&mut invocation);
    lister.run(&invocation, |lines| Some(names_in_text(lines)))
}

/// The names that `--gtest_list_tests` printed, among whatever else `main` did.
fn names_in_text(lines: &[String]) -> Vec<String> {
    let (mut suite, mut names) = (None, Vec::new());
    for line in lines {
        let line = line.split("  # ").next().unwrap_or_default().trim_end();
        match (line.strip_prefix("  "), suite) {
            (Some(test), Some(suite)) if !test.starts_with(' ') => {
                names.push(format!("{suite}{test}"));
            }
            (Some(_), _) => {}
            (None, _) => {
                suite = Some(line).filter(|line| line.ends_with('.') && !line.contains(' '))
            }
        }
    }
    names
}

/// A filter has `?` for each special character, so it may select another test too.
fn refuse_look_alikes(names: &[String]) -> Result<()> {
    // Names with special characters in the same places are compared all at once.
    let places_in = |name: &str| name.match_indices(SPECIAL).map(|(at, _)| at).collect();
    let mut shapes: std::collections::HashMap<usize, HashSet<Vec<usize>>> = Default::default();
    let mut by_filter = std::collections::HashMap::new();
    for name in names.iter().filter(|name| name.contains(SPECIAL)) {
        shapes
            .entry(name.len())
            .or_default()
            .insert(places_in(name));
        by_filter
            .entry(filter_for(name).into_bytes())
            .or_insert(name);
    }
    for other in names {
        for places in shapes.get(&other.len()).into_iter().flatten() {
            let mut masked = other.clone().into_bytes();
            places.iter().for_each(|at| masked[*at] = b'?');
            if let Some(name) = by_filter.get(&masked).filter(|name| **name != other) {
                return Err(Error::Input(format!(
                    "no GoogleTest filter selects `{name}` without `{other}`; rename one of them"
                )));
            }
        }
    }
    Ok(())
}
