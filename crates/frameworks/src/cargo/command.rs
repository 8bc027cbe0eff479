//! A `cargo test` command line, and what Cargo does with it.

use std::collections::BTreeMap;
use std::error::Error as StdError;
use std::ffi::OsString;
use std::process::Command;

use model::error::{Error, Result};
use model::names::{SuiteId, program_name};
use model::text::{quoted, toml_string};
use runner::framework::Workspace;
use runner::process::Invocation;

use crate::running::recorder::{self, Recorded};

const TARGET_FLAGS: [&str; 10] = [
    "--lib",
    "--bin",
    "--bins",
    "--test",
    "--tests",
    "--example",
    "--examples",
    "--bench",
    "--benches",
    "--all-targets",
];

/// Flags that select packages or targets, and take a value.
const SELECTING_WITH_VALUE: [&str; 7] = [
    "-p",
    "--package",
    "--exclude",
    "--bin",
    "--test",
    "--example",
    "--bench",
];

pub(super) const FOR_DOC_TESTS: &str =
    "give the output of `cargo test --doc` to `gpu-expect check`";

/// The two ways to write a runner in Cargo's configuration.
#[derive(Clone, Copy)]
enum Spelling {
    List,
    String,
}

/// A `cargo test` command line.
pub(super) struct CargoTest {
    /// Cargo itself, and its arguments.
    own: Vec<String>,
    /// `--`, and what follows it.
    for_tests: Vec<String>,
}

impl CargoTest {
    pub(super) fn new(words: &[String]) -> Self {
        let end = words.iter().position(|word| word == "--");
        let (own, for_tests) = words.split_at(end.unwrap_or(words.len()));
        Self {
            own: own.to_vec(),
            for_tests: for_tests.to_vec(),
        }
    }

    /// The values of a flag, given as `--flag value` or `--flag=value`.
    fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a str> {
        let words = self.own.iter().enumerate();
        words.filter_map(move |(index, word)| match word.strip_prefix(flag)? {
            "" => Some(self.own.get(index + 1).map_or("", String::as_str)),
            rest => rest.strip_prefix('='),
        })
    }

    fn has(&self, flag: &str) -> bool {
        self.values(flag).next().is_some()
    }

    pub(super) fn names_targets(&self) -> bool {
        TARGET_FLAGS.iter().any(|flag| self.has(flag))
    }

    pub(super) fn refuse_what_cannot_be_honoured(&self) -> Result<()> {
        let why = if !(self.has("test") || self.has("t")) || self.has("nextest") {
            "only `cargo test` can be run; for nextest, give its JUnit file to `gpu-expect check`"
                .into()
        } else if self.has("--doc") {
            format!("doc tests cannot be listed or withheld; {FOR_DOC_TESTS}")
        } else if self.has("--no-run") {
            "with --no-run there is nothing to judge; --dry-run shows the plan".into()
        } else if self
            .values("--config")
            .any(|value| value.contains("runner"))
        {
            "a runner in --config would be replaced; give it as --launcher".into()
        } else {
            return Ok(());
        };
        Err(Error::Input(why))
    }

    /// The suite of a test program that Cargo starts.
    pub(super) fn suite_of(invocation: &Invocation) -> SuiteId {
        let package = invocation
            .var("CARGO_PKG_NAME")
            .and_then(|name| name.into_string().ok());
        SuiteId::in_package(
            program_name(&invocation.program.to_string_lossy()),
            package.as_deref(),
        )
    }

    pub(super) fn workspace(&self) -> Option<Workspace> {
        let toolchain = self.own.get(1).filter(|word| word.starts_with('+'));
        let cargo: Vec<OsString> = [&self.own[0]]
            .into_iter()
            .chain(toolchain)
            .map(Into::into)
            .collect();
        Workspace::ask(&cargo, self.values("--manifest-path").next())
    }

    /// Whether `suites`, which this command runs, are all that the workspace has.
    pub(super) fn covers_workspace(&self, suites: &[SuiteId]) -> bool {
        let is_run = |package: &str| {
            suites
                .iter()
                .any(|suite| suite.package.as_deref() == Some(package))
        };
        let is_asked_for = self.has("--workspace") && !self.has("--exclude");
        !self.names_targets()
            && (is_asked_for
                || self
                    .workspace()
                    .is_some_and(|all| all.packages().all(is_run)))
    }

    /// The same build, of every package and target.
    pub(super) fn for_whole_workspace(&self) -> Self {
        let (mut own, mut words) = (Vec::new(), self.own.iter());
        while let Some(word) = words.next() {
            let flag = if word.starts_with("-p") {
                "-p"
            } else {
                word.split('=').next().unwrap_or_default()
            };
            if SELECTING_WITH_VALUE.contains(&word.as_str()) {
                words.next();
            } else if ![
                &SELECTING_WITH_VALUE[..],
                &TARGET_FLAGS,
                &["--workspace", "--all"],
            ]
            .concat()
            .contains(&flag)
            {
                own.push(word.clone());
            }
        }
        own.push("--workspace".into());
        Self {
            own,
            for_tests: Vec::new(),
        }
    }

    fn command(&self) -> Command {
        let mut command = Command::new(&self.own[0]);
        command.args(&self.own[1..]);
        command
    }

    fn cannot_be_run(&self, why: impl std::fmt::Display) -> Error {
        Error::Environment(format!("{} cannot be run: {why}", self.own[0]))
    }

    /// Builds without `--tests`, which would leave out the examples that a test
    /// may start.
    pub(super) fn build(&self) -> Result<()> {
        match self.command().arg("--no-run").status() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(Error::Input(format!(
                "the build failed ({status}), so no test was run"
            ))),
            Err(why) => Err(self.cannot_be_run(why)),
        }
    }

    /// Each test program as Cargo would start it, behind `launcher`.
    pub(super) fn invocations(&self, launcher: &[OsString]) -> Result<Vec<Invocation>> {
        let runners = self.runners().map_err(|why| self.cannot_be_run(why))?;
        // Cargo cannot lay a list over a runner that the user gave as one string.
        let recorded = self.record(runners.keys(), Spelling::List);
        let recorded = recorded.or_else(|why| {
            self.record(runners.keys(), Spelling::String)
                .map_err(|_| why)
        });
        let recorded = recorded.map_err(|why| self.cannot_be_run(why))?;
        let invocation = |start: Recorded| {
            let runner = runners.get(&*start.triple.to_string_lossy());
            let launcher = launcher.iter().chain(runner.into_iter().flatten());
            start.into_invocation(launcher.cloned().collect())
        };
        Ok(recorded.into_iter().map(invocation).collect())
    }

    /// The user's own runner for each target's triple. It may have no words.
    fn runners(&self) -> Result<BTreeMap<String, Vec<OsString>>, cargo_config2::Error> {
        let config = cargo_config2::Config::load()?;
        let mut runners = BTreeMap::new();
        for target in config.build_target_for_config(self.values("--target"))? {
            let words = match config.runner(&target)? {
                Some(runner) => [vec![runner.path.into()], runner.args].concat(),
                None => Vec::new(),
            };
            runners.insert(target.triple().to_owned(), words);
        }
        Ok(runners)
    }

    /// Lets Cargo "run" the tests, with this program as its runner.
    fn record<'a>(
        &self,
        triples: impl Iterator<Item = &'a String>,
        spelling: Spelling,
    ) -> Result<Vec<Recorded>, Box<dyn StdError>> {
        let file = tempfile::NamedTempFile::new()?;
        let this = std::env::current_exe()?;
        let (this, path) = (this.to_string_lossy(), file.path().to_string_lossy());
        let mut cargo = self.command();
        if !self.names_targets() {
            cargo.arg("--tests");
        }
        for triple in triples {
            let words = [&*this, recorder::ARGUMENT, &path, triple];
            let runner = match spelling {
                Spelling::List => format!("[{}]", words.map(toml_string).join(",")),
                Spelling::String => toml_string(&words.join(" ")),
            };
            let setting = format!("target.{}.runner={runner}", toml_string(triple));
            cargo.args(["--config", &setting]);
        }
        let output = cargo.args(&self.for_tests).output()?;
        if !output.status.success() {
            let said = quoted(&String::from_utf8_lossy(&output.stderr));
            return Err(format!("{}\n{said}", output.status).into());
        }
        Ok(recorder::read(file.as_file())?)
    }

    /// The command up to `--`, less Cargo's own filter, which would select more
    /// than one test. Cargo passes that on as the program's first argument.
    pub(super) fn without_filter(&self, invocation: &Invocation) -> Vec<String> {
        let is_from_cargo =
            |arg: &&OsString| self.for_tests.iter().all(|word| *arg != word.as_str());
        let filter = invocation.args.first().filter(is_from_cargo);
        let is_filter = |word: &String| filter.is_some_and(|filter| filter == word.as_str());
        let mut words = self.own.clone();
        if let Some(place) = words.iter().rposition(is_filter) {
            words.remove(place);
        }
        words.push("--".into());
        words
    }
}
