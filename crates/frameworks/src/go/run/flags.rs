//! The `-test.*` flags that Go gives a test program.

use std::ffi::OsString;
use std::time::Duration;

use model::error::{Error, Result};
use runner::console::Style;
use runner::framework::Preferences;
use runner::process::Invocation;

use super::command::refusal;

/// The flags that we act on in the program's place.
#[derive(Default)]
pub(super) struct Flags {
    pub run: String,
    pub skip: String,
    pub timeout: Option<Duration>,
    parallel: Option<u32>,
    fails_fast: bool,
}

impl Flags {
    /// Takes them out of the invocation, and leaves every other argument.
    pub(super) fn take_from(invocation: &mut Invocation) -> Result<Self> {
        let mut flags = Self::default();
        let mut is_framed = false;
        let mut words = std::mem::take(&mut invocation.args).into_iter();
        while let Some(word) = words.next() {
            let text = word.to_string_lossy().into_owned();
            let flag = text.strip_prefix("-test.").or(text.strip_prefix("--test."));
            let flag = flag.unwrap_or_default();
            let (name, attached) = flag
                .split_once('=')
                .map_or((flag, None), |(name, value)| (name, Some(value)));
            let mut value = || match attached {
                Some(value) => value.to_owned(),
                None => words.next().map(lossy).unwrap_or_default(),
            };
            match name {
                "run" => flags.run = value(),
                "skip" => flags.skip = value(),
                "timeout" => flags.timeout = time_limit(&value())?,
                "parallel" => flags.parallel = value().parse().ok(),
                "failfast" => flags.fails_fast = attached != Some("false"),
                "v" => is_framed |= attached == Some("test2json"),
                "count" if value() == "1" => {}
                _ => match why_refused(name) {
                    Some(why) => return Err(refusal(name, why)),
                    None => invocation.args.push(word),
                },
            }
        }
        if !is_framed {
            return Err(Error::Input("`go test` can be run from Go 1.20 on".into()));
        }
        Ok(flags)
    }

    pub(super) fn preferences(&self, style: Style, is_verbose: bool) -> Preferences {
        let filters = [("-run", &self.run), ("-skip", &self.skip)];
        let given = filters.iter().filter(|(_, value)| !value.is_empty());
        let mut preferences = Preferences {
            filters: given
                .map(|(flag, value)| format!("{flag}={value}"))
                .collect(),
            slots: self.parallel,
            most_failures: self.fails_fast.then_some(1),
            ..Preferences::new(style)
        };
        preferences.look.show_output = is_verbose;
        preferences
    }
}

fn lossy(word: OsString) -> String {
    word.to_string_lossy().into_owned()
}

fn why_refused(flag: &str) -> Option<&'static str> {
    Some(match flag {
        "count" => "give `run` the option --repeat",
        "list" => "give `run` the option --dry-run",
        "cpu" => "set GOMAXPROCS",
        "bench" | "fuzz" => "only tests are run; use `gpu-expect exec`",
        _ if flag == "trace" || flag.ends_with("profile") => {
            "each process would overwrite the file; use `gpu-expect exec`"
        }
        _ => return None,
    })
}

fn time_limit(text: &str) -> Result<Option<Duration>> {
    let limit = humantime::parse_duration(text);
    let limit = limit.map_err(|why| refusal("timeout", &why.to_string()))?;
    Ok(Some(limit).filter(|limit| !limit.is_zero()))
}
