//! CTest's arguments. Each is passed on, honoured by us, or refused by name.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use model::error::{Error, Result};

/// Flags that choose tests, and take a value. CTest itself applies them.
const SELECTING: [&str; 18] = [
    "-R",
    "--tests-regex",
    "-E",
    "--exclude-regex",
    "-L",
    "--label-regex",
    "-LE",
    "--label-exclude",
    "-FA",
    "--fixture-exclude-any",
    "-FS",
    "--fixture-exclude-setup",
    "-FC",
    "--fixture-exclude-cleanup",
    "-I",
    "--tests-information",
    "--tests-from-file",
    "--exclude-from-file",
];

/// Flags that only shape CTest's own output, or ask for what we always do.
const HARMLESS: [&str; 9] = [
    "--output-on-failure",
    "--progress",
    "-Q",
    "--quiet",
    "--no-label-summary",
    "--no-subproject-summary",
    "--no-compress-output",
    "--force-new-ctest-process",
    "--no-tests=error",
];

/// The same, with a value.
const HARMLESS_WITH_VALUE: [&str; 4] = [
    "--max-width",
    "--test-output-size-passed",
    "--test-output-size-failed",
    "--test-output-truncation",
];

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

type Words<'a> = std::iter::Peekable<std::slice::Iter<'a, String>>;

impl Arguments {
    /// `words` are those after `ctest`.
    pub(super) fn parse(words: &[String]) -> Result<Self> {
        let mut arguments = Self::default();
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            if !arguments.take_switch(word) {
                arguments.take_option(word, &mut words)?;
            }
        }
        if arguments.preset.is_some() && arguments.test_dir.is_some() {
            let why = "versions of CTest differ on which folder is meant; give one of the two";
            return Err(refusal("--test-dir with --preset", why));
        }
        Ok(arguments)
    }

    /// False if the word is no flag that stands alone.
    fn take_switch(&mut self, word: &str) -> bool {
        match word {
            "--stop-on-failure" => self.stops_on_failure = true,
            "--schedule-random" => self.shuffles = true,
            "-V" | "--verbose" | "-VV" | "--extra-verbose" => self.is_verbose = true,
            "-N" | "--show-only" | "--show-only=human" => self.only_shows = true,
            _ => return HARMLESS.contains(&word),
        }
        true
    }

    fn take_option(&mut self, word: &str, rest: &mut Words) -> Result<()> {
        let (flag, joined) = split(word);
        let mut optional_value = || {
            let next = || rest.next_if(|next| !next.starts_with('-')).cloned();
            joined.map(String::from).or_else(next)
        };
        match flag {
            "-j" | "--parallel" => {
                let level = optional_value().unwrap_or_default();
                self.jobs = Some(Jobs::parse(&level).ok_or_else(|| not_a_number(flag, &level))?);
                return Ok(());
            }
            // CTest reads the next word as its value, and does not use it.
            "-U" | "--union" => {
                let value = optional_value().unwrap_or("ON".into());
                self.selection.extend([flag.to_owned(), value]);
                return Ok(());
            }
            _ => {}
        }
        let mut value = || {
            let value = joined.map(String::from).or_else(|| rest.next().cloned());
            value.ok_or_else(|| Error::Input(format!("ctest's {flag} needs a value")))
        };
        match flag {
            "--test-dir" => self.test_dir = Some(value()?.into()),
            "--preset" => self.preset = Some(value()?),
            "-C" | "--build-config" => self.configuration = Some(value()?),
            "--resource-spec-file" => self.resource_spec = Some(value()?.into()),
            "--timeout" => {
                let limit = value()?;
                self.timeout = seconds(limit.parse().map_err(|_| not_a_number(flag, &limit))?);
            }
            _ if SELECTING.contains(&flag) => self.selection.extend([flag.to_owned(), value()?]),
            _ if HARMLESS_WITH_VALUE.contains(&flag) => _ = value()?,
            _ => return Err(refusal(word, advice(flag))),
        }
        Ok(())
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

/// A flag, and the value that is joined to it as in `--timeout=5` or `-j8`.
fn split(word: &str) -> (&str, Option<&str>) {
    match (word.split_once('='), word.strip_prefix("-j")) {
        (Some((flag, value)), _) if flag.starts_with('-') => (flag, Some(value)),
        (_, Some(level)) if !level.is_empty() => ("-j", Some(level)),
        _ => (word, None),
    }
}

/// What to do without a flag that we cannot honour.
pub(super) fn advice(flag: &str) -> &'static str {
    match flag {
        "--output-junit" => "give `run` the option --junit FILE",
        "-O" | "--output-log" => "redirect the output of `run`, or read its report",
        "--repeat" | "--repeat-until-fail" => {
            "give `run` the option --repeat N, or set `attempts` in the manifest"
        }
        "--rerun-failed" | "-F" => "give `run` the option --rerun REPORT",
        "--no-tests" => "a run that selects no test is always red",
        "--test-load" => "tests wait for free slots, not for the load to fall",
        "-D" | "--dashboard" | "-T" | "--test-action" | "-M" | "--test-model" | "-S"
        | "--script" | "-SP" | "--build-and-test" => {
            "it only runs the tests of a finished build; `gpu-expect check` reads CTest's results"
        }
        _ => "leave it out",
    }
}

pub(super) fn refusal(what: &str, why: &str) -> Error {
    Error::Input(format!("`run` cannot honour ctest's {what}: {why}"))
}

fn not_a_number(flag: &str, value: &str) -> Error {
    Error::Input(format!("ctest's {flag} needs a number, not `{value}`"))
}
