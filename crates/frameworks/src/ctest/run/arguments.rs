//! CTest's arguments. Each is passed on, honoured by us, or refused by name.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use model::error::{Error, Result};
use model::outcome::Outcome;
use runner::framework::Repeat;
use runner::framework::flags::Role::{FailsFast, Lists, Refused, Replaced, Selects};
use runner::framework::flags::Takes::{Nothing, Value, ValueUnless};
use runner::framework::flags::{Split, Syntax, at_equals, flag};

const NOT_A_TEST_RUN: &str = "it only runs the tests of a finished build. Run `ctest -T Test` \
    under it, and the other steps apart; or use `gpu-expect exclusions`, `exec` and `check`";

/// CTest itself applies the flags that select.
static SYNTAX: Syntax = Syntax {
    tool: "ctest",
    split,
    flags: &[
        flag("-R --tests-regex -E --exclude-regex", Value, Selects),
        flag("-L --label-regex -LE --label-exclude", Value, Selects),
        flag(
            "-FA --fixture-exclude-any -FS --fixture-exclude-setup",
            Value,
            Selects,
        ),
        flag(
            "-FC --fixture-exclude-cleanup -I --tests-information",
            Value,
            Selects,
        ),
        flag("--tests-from-file --exclude-from-file", Value, Selects),
        // CTest reads the next word as its value, and does not use it.
        flag("-U --union", ValueUnless("-"), Selects),
        flag("--stop-on-failure", Nothing, FailsFast),
        flag("-N --show-only", Nothing, Lists).only(&["human"], "leave it out"),
        flag("--test-dir", Value, Replaced),
        flag("--preset", Value, Replaced),
        flag("-C --build-config", Value, Replaced),
        flag("-j --parallel", ValueUnless("-"), Replaced),
        flag("--timeout", Value, Replaced),
        flag("--resource-spec-file", Value, Replaced),
        flag("--schedule-random", Nothing, Replaced),
        flag("-VV --extra-verbose -V --verbose", Nothing, Replaced),
        flag("--no-tests", Nothing, Replaced)
            .only(&["error"], "a run that selects no test is always red"),
        // These only shape CTest's own output, or ask for what we always do.
        flag(
            "--output-on-failure --progress -Q --quiet",
            Nothing,
            Replaced,
        ),
        flag(
            "--no-label-summary --no-subproject-summary",
            Nothing,
            Replaced,
        ),
        flag(
            "--no-compress-output --force-new-ctest-process",
            Nothing,
            Replaced,
        ),
        flag("--max-width --test-output-truncation", Value, Replaced),
        flag(
            "--test-output-size-passed --test-output-size-failed",
            Value,
            Replaced,
        ),
        flag("--output-junit", Value, Replaced),
        flag("-O --output-log", Value, Replaced),
        flag("--repeat", Value, Replaced),
        flag("--repeat-until-fail", Value, Replaced),
        flag("-T --test-action", Value, Replaced).only(&["Test", "test"], NOT_A_TEST_RUN),
        flag("-M --test-model --group --track", Value, Replaced),
        flag(
            "-F --rerun-failed",
            Nothing,
            Refused("give `run` the option --rerun REPORT"),
        ),
        flag(
            "--test-load",
            Nothing,
            Refused("tests wait for free slots, not for the load to fall"),
        ),
        flag("-D --dashboard", Nothing, Refused(NOT_A_TEST_RUN)),
        flag(
            "-S --script -SP --build-and-test",
            Nothing,
            Refused(NOT_A_TEST_RUN),
        ),
    ],
    unknown: flag("unknown", Nothing, Refused("leave it out")),
    positional: Refused("leave it out"),
};

/// What the user asks of CTest.
#[derive(Clone, Debug, Default)]
pub(super) struct Arguments {
    pub test_dir: Option<PathBuf>,
    pub preset: Option<String>,
    pub configuration: Option<String>,
    /// The flags that choose tests, with their values.
    pub selection: Vec<String>,
    pub jobs: Option<Jobs>,
    /// For tests that have no `TIMEOUT`.
    pub timeout: Option<Duration>,
    pub resource_spec: Option<PathBuf>,
    pub repeat: Option<Repeat>,
    pub junit: Option<PathBuf>,
    pub log: Option<PathBuf>,
    /// `-T Test`.
    pub is_for_dashboard: bool,
    pub stops_on_failure: bool,
    pub shuffles: bool,
    pub is_verbose: bool,
    pub only_shows: bool,
}

/// How many tests may run at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Jobs(pub usize);

impl Jobs {
    /// `-j 0`: as many as a card can have slots.
    const UNBOUNDED: Self = Self(256);

    /// An empty level stands for the number of processors, and at least two.
    pub(super) fn parse(level: &str) -> Option<Self> {
        if level.is_empty() {
            let processors = std::thread::available_parallelism().map_or(1, NonZero::get);
            return Some(Self(processors.max(2)));
        }
        match level.trim().parse().ok()? {
            0 => Some(Self::UNBOUNDED),
            jobs => Some(Self(jobs)),
        }
    }
}

/// A time limit as CTest gives it. Zero or less is no limit of its own.
pub(super) fn seconds(seconds: f64) -> Option<Duration> {
    const YEAR: f64 = 365.0 * 24.0 * 3600.0;
    (seconds > 0.0).then(|| Duration::from_secs_f64(seconds.min(YEAR)))
}

impl Arguments {
    /// `words` are those after `ctest`.
    pub(super) fn parse(words: &[String]) -> Result<Self> {
        let given = SYNTAX.parse(words).honoured()?;
        let mut arguments = Self {
            test_dir: given.value("--test-dir").map(Into::into),
            preset: given.value("--preset").map(Into::into),
            configuration: given.value("--build-config").map(Into::into),
            resource_spec: given.value("--resource-spec-file").map(Into::into),
            junit: given.value("--output-junit").map(Into::into),
            log: given.value("--output-log").map(Into::into),
            is_for_dashboard: given.has("--test-action"),
            stops_on_failure: given.has_role(FailsFast),
            shuffles: given.has("--schedule-random"),
            is_verbose: given.has("--verbose"),
            only_shows: given.has_role(Lists),
            ..Self::default()
        };
        for argument in &given.all {
            let typed = argument.words[0].to_string_lossy();
            let flag = split(&typed).map_or("", |(name, _)| name);
            let value = argument.value.as_deref().unwrap_or_default();
            match argument.name {
                "--parallel" => {
                    arguments.jobs =
                        Some(Jobs::parse(value).ok_or_else(|| not_a_number(flag, value))?)
                }
                "--timeout" => {
                    arguments.timeout =
                        seconds(value.parse().map_err(|_| not_a_number(flag, value))?)
                }
                "--repeat" => arguments.repeat = Some(repeat(value)?),
                "--repeat-until-fail" => {
                    arguments.repeat = Some(repeat(&format!("until-fail:{value}"))?)
                }
                "--union" => arguments
                    .selection
                    .extend([flag.into(), argument.value.clone().unwrap_or("ON".into())]),
                _ if argument.role == Selects => {
                    arguments.selection.extend([flag.into(), value.into()])
                }
                _ => {}
            }
        }
        if arguments.preset.is_some() && arguments.test_dir.is_some() {
            let why = "versions of CTest differ on which folder is meant; give one of the two";
            return Err(SYNTAX.refusal("--test-dir with --preset", why));
        }
        Ok(arguments)
    }

    /// The words that say which tests there are to choose from.
    pub(super) fn location(&self) -> Vec<String> {
        let folder = self.test_dir.as_ref();
        let values = [
            ("--test-dir", folder.map(|path| path.display().to_string())),
            ("--preset", self.preset.clone()),
            ("-C", self.configuration.clone()),
        ];
        let given = values
            .into_iter()
            .filter_map(|(flag, value)| Some([flag.to_owned(), value?]));
        given.flatten().collect()
    }
}

/// Reads `until-pass:3` and its like.
pub(super) fn repeat(text: &str) -> Result<Repeat> {
    let (mode, times) = text.split_once(':').unwrap_or_default();
    let until: fn(Outcome) -> bool = match mode {
        "until-pass" => |outcome| !outcome.is_failure(),
        "until-fail" => Outcome::is_failure,
        "after-timeout" => |outcome| outcome != Outcome::Timeout,
        _ => {
            return Err(Error::Input(format!(
                "ctest's --repeat has no mode `{text}`"
            )));
        }
    };
    let times = times.parse().map_err(|_| not_a_number("--repeat", times))?;
    Ok(Repeat { times, until })
}

/// Also takes `-j8`.
fn split(word: &str) -> Option<Split<'_>> {
    match word.strip_prefix("-j") {
        Some(level) if !level.is_empty() && !level.starts_with('=') => Some(("-j", Some(level))),
        _ => at_equals(word),
    }
}

/// Refuses something in a preset that does as `flag` does.
pub(super) fn refusal(what: &str, flag: &str) -> Error {
    let why = match SYNTAX.parse([flag]).all[0].role {
        Refused(why) => why,
        _ => "leave it out",
    };
    Error::Input(format!("`run` cannot honour ctest's {what}: {why}"))
}

fn not_a_number(flag: &str, value: &str) -> Error {
    Error::Input(format!("ctest's {flag} needs a number, not `{value}`"))
}
