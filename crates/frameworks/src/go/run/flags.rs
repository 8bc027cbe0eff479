//! The `-test.*` flags that Go gives a test program.

use std::time::Duration;

use model::error::{Error, Result};
use runner::console::Style;
use runner::framework::flags::Role::{FailsFast, Kept, Refused, Replaced, Selects};
use runner::framework::flags::Takes::{Nothing, Value};
use runner::framework::flags::{Syntax, flag};
use runner::framework::{Preferences, Repeat};
use runner::process::Invocation;

use super::command;

const ONE_FILE: &str = "each process would overwrite the file; use `gpu-expect exec`";

static SYNTAX: Syntax = Syntax {
    tool: "go test",
    split: |word| {
        let (name, value) = command::split(word)?;
        Some((name.strip_prefix("test.")?, value))
    },
    flags: &[
        flag("run", Value, Selects),
        flag("skip", Value, Selects),
        flag("failfast", Nothing, FailsFast),
        flag("timeout", Value, Replaced),
        flag("parallel", Value, Replaced),
        flag("v", Nothing, Replaced),
        flag("count", Value, Replaced),
        flag("list", Nothing, Refused("give `run` the option --dry-run")),
        flag("cpu", Nothing, Refused("set GOMAXPROCS")),
        flag(
            "bench fuzz",
            Nothing,
            Refused("only tests are run; use `gpu-expect exec`"),
        ),
        flag("trace coverprofile cpuprofile", Nothing, Refused(ONE_FILE)),
        flag(
            "blockprofile memprofile mutexprofile",
            Nothing,
            Refused(ONE_FILE),
        ),
    ],
    unknown: flag("unknown", Nothing, Kept),
    positional: Kept,
};

/// The flags that we act on, instead of the program.
pub(super) struct Flags {
    pub run: String,
    pub skip: String,
    pub timeout: Option<Duration>,
    parallel: Option<u32>,
    count: Option<u32>,
    fails_fast: bool,
}

impl Flags {
    /// Takes them out of the invocation, and leaves every other argument.
    pub(super) fn take_from(invocation: &mut Invocation) -> Result<Self> {
        let given = SYNTAX.parse(&invocation.args).honoured()?;
        if !given.values("v").any(|value| value == "test2json") {
            return Err(Error::Input("`go test` can be run from Go 1.20 on".into()));
        }
        invocation.args = given.for_each_process();
        Ok(Self {
            run: given.value("run").unwrap_or_default().into(),
            skip: given.value("skip").unwrap_or_default().into(),
            timeout: given.value("timeout").map_or(Ok(None), time_limit)?,
            parallel: given.value("parallel").and_then(|count| count.parse().ok()),
            count: given.value("count").and_then(|count| count.parse().ok()),
            fails_fast: given.has("failfast") && given.value("failfast") != Some("false"),
        })
    }

    pub(super) fn preferences(&self, style: Style, is_verbose: bool) -> Preferences {
        let filters = [("-run", &self.run), ("-skip", &self.skip)];
        let given = filters.iter().filter(|(_, value)| !value.is_empty());
        let mut preferences = Preferences {
            filters: given
                .map(|(flag, value)| format!("{flag}={value}"))
                .collect(),
            slots: self.parallel,
            repeat: self.count.filter(|count| *count > 1).map(Repeat::times),
            most_failures: self.fails_fast.then_some(1),
            ..Preferences::new(style)
        };
        preferences.look.show_output = is_verbose;
        preferences
    }
}

fn time_limit(text: &str) -> Result<Option<Duration>> {
    let limit = humantime::parse_duration(text);
    let limit = limit.map_err(|why| SYNTAX.refusal("-timeout", &why.to_string()))?;
    Ok(Some(limit).filter(|limit| !limit.is_zero()))
}
