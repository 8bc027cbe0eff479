//! An unmodified GoogleTest binary, driven through its console output.

use std::collections::HashSet;
use std::ffi::OsString;

use super::program::{Program, listing};
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::pool::CardSet;
use crate::process::{Ending, Invocation, Piece};
use crate::report::Style;
use crate::results::gtest::{self, Line};
use crate::run::Manner;
use crate::run::suite::{Adapter, Event, Feed, Suite, Test};

/// Flags that would change which tests a process runs, or hide its events. Each is a variable too.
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
const SHARDING: [&str; 4] = [
    "GTEST_TOTAL_SHARDS",
    "GTEST_SHARD_INDEX",
    "TESTBRIDGE_TEST_ONLY",
    "TESTBRIDGE_TEST_RUNNER_FAIL_FAST",
];

struct Gtest;

/// The value that an argument gives to `--gtest_NAME`.
fn value_in(arg: &OsString, name: &str) -> Option<String> {
    let rest = arg
        .to_str()?
        .strip_prefix('-')?
        .trim_start_matches('-')
        .strip_prefix("gtest")?
        .get(1..)?
        .strip_prefix(name)?;
    if rest.is_empty() {
        Some("1".into())
    } else {
        rest.strip_prefix('=').map(String::from)
    }
}

fn flag(invocation: &Invocation, name: &str) -> Option<String> {
    let variable = || {
        Some(
            invocation
                .var(&format!("GTEST_{}", name.to_uppercase()))?
                .to_string_lossy()
                .into_owned(),
        )
    };
    invocation
        .args
        .iter()
        .rev()
        .find_map(|arg| value_in(arg, name))
        .or_else(variable)
}

fn is_on(invocation: &Invocation, name: &str) -> bool {
    flag(invocation, name).is_some_and(|value| !value.starts_with(['0', 'f', 'F']))
}

pub(super) fn manner(invocation: &Invocation, style: Style) -> Manner {
    Manner {
        filters: flag(invocation, "filter")
            .filter(|filter| filter != "*")
            .into_iter()
            .collect(),
        fail_fast: is_on(invocation, "fail_fast"),
        dry_run: is_on(invocation, "list_tests"),
        ..Manner::new(style)
    }
}

pub(super) fn list(
    program: Program,
    environment: &Environment,
    may_withhold: bool,
) -> Result<Suite> {
    let given = &program.invocation;
    for (name, instead) in [
        ("output", "--junit"),
        ("flagfile", "the flags themselves"),
        ("repeat", "`attempts`, or several runs"),
    ] {
        if given.args.iter().any(|arg| value_in(arg, name).is_some()) {
            return Err(Error::Input(format!(
                "--gtest_{name} does not work across processes; use {instead}"
            )));
        }
    }
    let mut invocation = given.clone();
    invocation
        .args
        .retain(|arg| OURS.iter().all(|name| value_in(arg, name).is_none()));
    OURS.iter()
        .for_each(|name| invocation.unset(&format!("GTEST_{}", name.to_uppercase())));
    SHARDING.iter().for_each(|name| invocation.unset(name));

    let names = |filter: &str| {
        let mut invocation = invocation
            .clone()
            .with_args([format!("--gtest_filter={filter}")]);
        Gtest.list_only(&mut invocation);
        listing(&invocation, environment, |lines| Some(gtest::listed(lines)))
    };
    let all = names("*")?;
    if may_withhold && !names("-*")?.is_empty() {
        let why = "its `main` replaces --gtest_filter, so a test that the manifest skips would start; \
                   let it keep a filter that is given";
        return Err(Error::in_file(&given.program, why));
    }
    // GoogleTest knows best what its own filter means.
    let selected: Option<HashSet<String>> = flag(given, "filter")
        .map(|filter| names(&filter).map(HashSet::from_iter))
        .transpose()?;
    for name in all.iter().filter(|name| name.contains(SPECIAL)) {
        let alike = |other: &&String| {
            *other != name
                && other.len() == name.len()
                && other
                    .bytes()
                    .zip(filter_for(name).bytes())
                    .all(|(a, b)| a == b || b == b'?')
        };
        if let Some(other) = all.iter().find(alike) {
            return Err(Error::Input(format!(
                "no GoogleTest filter selects `{name}` without `{other}`; rename one of them"
            )));
        }
    }
    let with_disabled = is_on(given, "also_run_disabled_tests");
    let test = |name: String| Test {
        selected: selected
            .as_ref()
            .is_none_or(|selected| selected.contains(&name)),
        ignored: (!with_disabled
            && name
                .split(['.', '/'])
                .any(|part| part.starts_with("DISABLED_")))
        .then(|| "disabled".into()),
        name,
    };
    Ok(Suite {
        name: program.name,
        invocation,
        adapter: Box::new(Gtest),
        tests: all.into_iter().map(test).collect(),
        rerun: program.rerun,
    })
}

/// A filter has no way to escape these.
const SPECIAL: [char; 4] = [':', '-', '*', '?'];

fn filter_for(name: &str) -> String {
    name.replace(SPECIAL, "?")
}

impl Adapter for Gtest {
    fn feed(&self, _: bool) -> Feed {
        Feed::ONE_ARGUMENT
    }

    fn select(&self, invocation: &mut Invocation, tests: &[&str], _: &Environment, _: CardSet) {
        let filter = tests
            .iter()
            .map(|test| filter_for(test))
            .collect::<Vec<_>>()
            .join(":");
        invocation.args.extend(
            [
                "--gtest_color=no",
                "--gtest_also_run_disabled_tests",
                &format!("--gtest_filter={filter}"),
            ]
            .map(Into::into),
        );
    }

    fn event<'a>(&self, piece: &Piece<'a>) -> Option<(&'a str, Event<'a>)> {
        let Piece::Text(text) = *piece else {
            return None;
        };
        let (before, line) = gtest::parse(text)?;
        let event = match line {
            Line::Suite(name) => Event::Preparing(format!("{name}.").into()),
            Line::Run(name) => Event::Start(name.into()),
            Line::Ended(name, outcome) => Event::End(name.into(), outcome, String::new()),
            Line::FixtureFailed(message) => Event::Trouble(message.into()),
            Line::Finished => Event::Finished,
            Line::Began(_) | Line::Other => Event::Noise,
        };
        Some((before, event))
    }

    fn failure(&self, _: &str, output: &str) -> Option<String> {
        gtest::message(output)
    }

    fn failing_exit(&self) -> Option<Ending> {
        Some(Ending::Status(1))
    }

    fn list_only(&self, invocation: &mut Invocation) {
        invocation.args.push("--gtest_list_tests".into());
    }

    fn rerun_arguments(&self, test: &str) -> Vec<String> {
        vec![format!("--gtest_filter={}", filter_for(test))]
    }
}
