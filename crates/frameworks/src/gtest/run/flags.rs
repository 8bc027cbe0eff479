//! GoogleTest's flags. Each is a variable too, and the flag wins.

use std::ffi::OsStr;
use std::path::PathBuf;

use model::error::Result;
use runner::framework::flags::Role::{FailsFast, Kept, Lists, Refused, Replaced, Selects};
use runner::framework::flags::Takes::Nothing;
use runner::framework::flags::{Split, Syntax, at_equals, flag};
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
            Refused("each process would overwrite the file; ask for `xml`"),
        ),
        flag("flagfile", Nothing, Refused("give the flags themselves")),
        flag("repeat", Nothing, Refused("give a number from 1 up")),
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

/// The narrowest filter that selects these tests.
pub(super) fn filter_for(names: &[&str]) -> String {
    let patterns: Vec<String> = names
        .iter()
        .map(|name| name.replace(SPECIAL, "?"))
        .collect();
    patterns.join(":")
}

/// The filter that selects every test but these.
pub(super) fn filter_against(names: &[&str]) -> String {
    match names {
        [] => "*".into(),
        _ => format!("*-{}", filter_for(names)),
    }
}

/// Takes `--gtest_NAME` and `--gtest_NAME=VALUE`, also with one dash, or `-` for `_`.
fn split(word: &str) -> Option<Split<'_>> {
    let (name, value) = at_equals(word)?;
    let name = name.trim_start_matches('-').strip_prefix("gtest")?;
    Some((name.get(1..)?, value))
}

fn variable(name: &str) -> String {
    format!("GTEST_{}", name.to_uppercase())
}

pub(super) fn get(invocation: &Invocation, name: &str) -> Option<String> {
    if let Some(given) = SYNTAX.parse(&invocation.args).get(name) {
        return Some(given.value.clone().unwrap_or("1".into()));
    }
    // A wrapper such as `env GTEST_FILTER=...` sets it after we have.
    let assignment = variable(name) + "=";
    let mut wrapper = invocation.launcher.iter().rev();
    if let Some(value) = wrapper.find_map(|word| word.to_str()?.strip_prefix(&assignment)) {
        return Some(value.into());
    }
    let value = invocation.var(&variable(name))?;
    Some(value.to_string_lossy().into_owned())
}

/// Where GoogleTest would write its XML: `xml`, `xml:FILE` or `xml:FOLDER/`.
pub(super) fn junit(invocation: &Invocation) -> Option<PathBuf> {
    let by_bazel = || {
        Some(format!(
            "xml:{}",
            invocation.var("XML_OUTPUT_FILE")?.display()
        ))
    };
    let output = get(invocation, "output").or_else(by_bazel)?;
    let path = match output.split_once(':').unwrap_or((&output, "")) {
        ("xml", "") => "test_detail.xml".into(),
        ("xml", folder) if folder.ends_with('/') => {
            format!("{folder}{}.xml", invocation.program.file_name()?.display())
        }
        ("xml", file) => file.into(),
        _ => return None,
    };
    Some(invocation.folder.clone().unwrap_or_default().join(path))
}

pub(super) fn repeat(invocation: &Invocation) -> Option<u32> {
    get(invocation, "repeat")?
        .parse()
        .ok()
        .filter(|times| *times > 0)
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
    let mut arguments = SYNTAX.parse(&given.args);
    // We carry these out. Under CTest they are the test's own affair, and it runs whole.
    arguments.all.retain(|argument| match argument.name {
        "output" => junit(given).is_none(),
        "repeat" => repeat(given).is_none(),
        _ => true,
    });
    invocation.args = arguments.honoured()?.for_each_process();
    for name in SYNTAX.names(|role| role != Kept) {
        invocation.unset(&variable(name));
    }
    for name in BAZEL_VARIABLES {
        invocation.unset(name);
    }
    Ok(invocation)
}
