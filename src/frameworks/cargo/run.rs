//! Expands a `cargo test` command into its test programs.

use std::collections::BTreeMap;
use std::error::Error as StdError;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::recorder::{self, Recorded};
use crate::error::{Error, Result};
use crate::frameworks::executable::run::Executable;
use crate::frameworks::running::{Expansion, Program, Recogniser, Tool, UserCommand};
use crate::names::{SuiteId, program_name};
use crate::process::Invocation;
use crate::text::{quoted, toml_string};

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

const FOR_DOC_TESTS: &str = "give the output of `cargo test --doc` to `gpu-expect check`";

pub(super) struct Cargo;

impl Tool for Cargo {
    fn recognises(&self, words: &[String]) -> bool {
        Path::new(&words[0])
            .file_name()
            .is_some_and(|name| name == "cargo")
    }

    fn expand(&self, command: &UserCommand, recogniser: Recogniser) -> Result<Expansion> {
        let cargo = CargoTest::new(command.words);
        cargo.refuse_what_cannot_be_honoured()?;
        cargo.build()?;
        let mut notes = Vec::new();
        if !cargo.names_targets() {
            notes.push(format!("doc tests are left out; {FOR_DOC_TESTS}"));
        }
        let mut programs = Vec::new();
        for invocation in cargo.invocations(&command.launcher)? {
            let name = program_name(&invocation.program.to_string_lossy()).to_owned();
            let kind = recogniser.kind_of(&invocation.program)?.unwrap_or_else(|| {
                notes.push(format!(
                    "{name} has a harness of its own, so it counts as one test"
                ));
                &Executable
            });
            let program = Program {
                suite: SuiteId::new(name),
                rerun: [command.rerun.clone(), cargo.without_filter(&invocation)].concat(),
                invocation,
            };
            programs.push((program, kind));
        }
        Ok(Expansion {
            notes,
            ..Expansion::of_programs(command, programs)?
        })
    }
}

/// A `cargo test` command line.
struct CargoTest {
    /// Cargo itself, and its arguments.
    own: Vec<String>,
    /// `--`, and what follows it.
    for_tests: Vec<String>,
}

impl CargoTest {
    fn new(words: &[String]) -> Self {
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

    fn names_targets(&self) -> bool {
        TARGET_FLAGS.iter().any(|flag| self.has(flag))
    }

    fn refuse_what_cannot_be_honoured(&self) -> Result<()> {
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
    fn build(&self) -> Result<()> {
        match self.command().arg("--no-run").status() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(Error::Input(format!(
                "the build failed ({status}), so no test was run"
            ))),
            Err(why) => Err(self.cannot_be_run(why)),
        }
    }

    /// Each test program as Cargo would start it, behind `launcher`.
    fn invocations(&self, launcher: &[OsString]) -> Result<Vec<Invocation>> {
        let runners = self.runners().map_err(|why| self.cannot_be_run(why))?;
        let recorded = self
            .record(runners.keys())
            .map_err(|why| self.cannot_be_run(why))?;
        let invocation = |mut start: Recorded| {
            let runner = runners.get(&*start.triple.to_string_lossy());
            let program = PathBuf::from(&start.folder).join(start.command.remove(0));
            let env = start
                .env
                .into_iter()
                .map(|(name, value)| (name, Some(value)));
            Invocation {
                launcher: launcher
                    .iter()
                    .chain(runner.into_iter().flatten())
                    .cloned()
                    .collect(),
                folder: Some(start.folder.into()),
                env: env.collect(),
                ..Invocation::of(program).with_args(start.command)
            }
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
    ) -> Result<Vec<Recorded>, Box<dyn StdError>> {
        let file = tempfile::NamedTempFile::new()?;
        let this = std::env::current_exe()?;
        let (this, path) = (this.to_string_lossy(), file.path().to_string_lossy());
        let mut cargo = self.command();
        if !self.names_targets() {
            cargo.arg("--tests");
        }
        for triple in triples {
            let runner = [&*this, recorder::ARGUMENT, &path, triple].map(toml_string);
            let setting = format!(
                "target.{}.runner=[{}]",
                toml_string(triple),
                runner.join(",")
            );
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
    fn without_filter(&self, invocation: &Invocation) -> Vec<String> {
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
