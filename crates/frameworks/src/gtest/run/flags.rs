//! GoogleTest's flags. Each is a variable too, and the flag wins.

use std::ffi::{OsStr, OsString};

use model::error::{Error, Result};
use runner::process::Invocation;

/// Flags that would change which tests a process runs, or hide its events.
const OURS: [&str; 9] = [
    "filter",
    "also_run_disabled_tests",
    "list_tests",
    "repeat",
    "brief",
    "color",
    "fail_fast",
    "flagfile",
    "output",
];

/// Other variables that do the same.
const OUR_VARIABLES: [&str; 5] = [
    "XML_OUTPUT_FILE",
    "GTEST_TOTAL_SHARDS",
    "GTEST_SHARD_INDEX",
    "TESTBRIDGE_TEST_ONLY",
    "TESTBRIDGE_TEST_RUNNER_FAIL_FAST",
];

/// Flags that cannot work across processes, and what to use in their place.
const REFUSED: [(&str, &str); 5] = [
    ("shard_index", "--shard"),
    ("total_shards", "--shard"),
    ("output", "--junit"),
    ("flagfile", "the flags themselves"),
    ("repeat", "`attempts`, or several runs"),
];

/// A filter has no way to escape these.
pub(super) const SPECIAL: [char; 4] = [':', '-', '*', '?'];

/// The narrowest filter that selects this test.
pub(super) fn filter_for(name: &str) -> String {
    name.replace(SPECIAL, "?")
}

pub(super) fn filter_for_all(names: &[&str]) -> String {
    let filters: Vec<String> = names.iter().map(|name| filter_for(name)).collect();
    filters.join(":")
}

/// The filter that selects every test but these.
pub(super) fn filter_against(names: &[&str]) -> String {
    match names {
        [] => "*".into(),
        _ => format!("*-{}", filter_for_all(names)),
    }
}

/// The value that an argument gives to `--gtest_NAME`.
pub(super) fn value_in(arg: &OsString, name: &str) -> Option<String> {
    let flag = arg.to_str()?.strip_prefix('-')?.trim_start_matches('-');
    match flag.strip_prefix("gtest")?.get(1..)?.strip_prefix(name)? {
        "" => Some("1".into()),
        rest => rest.strip_prefix('=').map(String::from),
    }
}

fn variable(name: &str) -> String {
    format!("GTEST_{}", name.to_uppercase())
}

pub(super) fn get(invocation: &Invocation, name: &str) -> Option<String> {
    let by_flag = invocation
        .args
        .iter()
        .rev()
        .find_map(|arg| value_in(arg, name));
    // A wrapper such as `env GTEST_FILTER=...` sets it after we have.
    let assignment = variable(name) + "=";
    let mut words = invocation
        .launcher
        .iter()
        .rev()
        .filter_map(|word| word.to_str());
    let by_wrapper = words.find_map(|word| word.strip_prefix(&assignment).map(String::from));
    let by_variable = || {
        Some(
            invocation
                .var(&variable(name))?
                .to_string_lossy()
                .into_owned(),
        )
    };
    by_flag.or(by_wrapper).or_else(by_variable)
}

pub(super) fn is_on(invocation: &Invocation, name: &str) -> bool {
    get(invocation, name).is_some_and(|value| !value.starts_with(['0', 'f', 'F']))
}

pub(super) fn set(invocation: &mut Invocation, name: &str, value: &str) {
    invocation
        .args
        .push(format!("--gtest_{name}={value}").into());
}

/// The invocation without the flags that we refuse, and without the variables
/// that it sets itself to the same end.
pub(super) fn without_refused(given: &Invocation) -> Invocation {
    let mut invocation = given.clone();
    for (name, _) in REFUSED {
        invocation.args.retain(|arg| value_in(arg, name).is_none());
        invocation.env.remove(OsStr::new(&variable(name)));
    }
    invocation
}

/// The user's invocation, less the flags that we set ourselves.
pub(super) fn without_ours(given: &Invocation) -> Result<Invocation> {
    for (name, instead) in REFUSED {
        if given.args.iter().any(|arg| value_in(arg, name).is_some()) {
            return Err(Error::Input(format!(
                "--gtest_{name} does not work across processes; use {instead}"
            )));
        }
    }
    let mut invocation = given.clone();
    for name in OURS {
        invocation.args.retain(|arg| value_in(arg, name).is_none());
        invocation.unset(&variable(name));
    }
    for name in OUR_VARIABLES {
        invocation.unset(name);
    }
    Ok(invocation)
}
