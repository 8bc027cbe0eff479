//! GoogleTest's flags. Each is a variable too, and the flag wins.

use runner::framework::flags::Role::{FailsFast, Kept, Lists, Refused, Replaced, Selects};
use runner::framework::flags::Takes::Nothing;
use runner::framework::flags::{Split, Syntax, at_equals, flag};
use std::ffi::OsStr;

use model::error::Result;
use runner::process::Invocation;

pub(super) static SYNTAX: Syntax = Syntax {
    tool: "GoogleTest",
    split,
    flags: &[
        flag("filter", Nothing, Selects),
        flag("list_tests", Nothing, Lists),
        flag("fail_fast", Nothing, FailsFast),
        flag("also_run_disabled_tests", Nothing, Kept),
        // These would hide the events.
        flag("brief color", Nothing, Replaced),
        flag(
            "shard_index total_shards",
            Nothing,
            Refused("use --shard before `--`"),
        ),
        flag(
            "output",
            Nothing,
            Refused("each process would overwrite the file; use --junit before `--`"),
        ),
        flag("flagfile", Nothing, Refused("give the flags themselves")),
        flag(
            "repeat",
            Nothing,
            Refused("use --repeat before `--`, or `attempts`"),
        ),
    ],
    unknown: flag("unknown", Nothing, Kept),
    positional: Kept,
};

/// Variables by which Bazel changes which tests run, or where their results go.
const BAZEL_VARIABLES: [&str; 3] = [
    "XML_OUTPUT_FILE",
    "TESTBRIDGE_TEST_ONLY",
    "TESTBRIDGE_TEST_RUNNER_FAIL_FAST",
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

/// Takes `--gtest_NAME` and `--gtest_NAME=VALUE`, also with one dash, or `-` for `_`.
fn split(word: &str) -> Option<Split<'_>> {
    let (name, value) = at_equals(word)?;
    Some((
        name.trim_start_matches('-')
            .strip_prefix("gtest")?
            .get(1..)?,
        value,
    ))
}

fn variable(name: &str) -> String {
    format!("GTEST_{}", name.to_uppercase())
}

pub(super) fn get(invocation: &Invocation, name: &str) -> Option<String> {
    let arguments = SYNTAX.parse(&invocation.args);
    let by_flag = arguments
        .get(name)
        .map(|given| given.value.clone().unwrap_or("1".into()));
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
    invocation.args = SYNTAX
        .parse(&given.args)
        .words(|argument| !argument.is_refused());
    for name in SYNTAX.names(|role| matches!(role, Refused(_))) {
        invocation.env.remove(OsStr::new(&variable(name)));
    }
    invocation
}

/// The user's invocation, less the flags that we set ourselves, and their variables.
pub(super) fn without_ours(given: &Invocation) -> Result<Invocation> {
    let mut invocation = given.clone();
    invocation.args = SYNTAX.parse(&given.args).honoured()?.for_each_process();
    for name in SYNTAX.names(|role| role != Kept) {
        invocation.unset(&variable(name));
    }
    for name in BAZEL_VARIABLES {
        invocation.unset(name);
    }
    Ok(invocation)
}
