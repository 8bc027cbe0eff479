//! A `cargo test` command line, and what Cargo does with it.

use std::collections::BTreeMap;
use std::error::Error as StdError;
use std::ffi::OsString;

use model::error::{Error, Result};
use model::names::{SuiteId, program_name};
use model::text::{quoted, toml_string};
use runner::framework::Workspace;
use runner::framework::flags::Role::{Kept, Narrows, Refused, Replaced, Selects};
use runner::framework::flags::Takes::{Nothing, Value};
use runner::framework::flags::{Arguments, Split, Syntax, as_text, at_equals, flag};
use runner::process::Invocation;

use super::hidden_runner;
use crate::running::recorder::{self, Recorded};

/// Cargo applies them all. `Selects` marks a choice of targets, and `Narrows` one of packages.
static SYNTAX: Syntax = Syntax {
    tool: "cargo test",
    split,
    flags: &[
        flag("--bin --test --example --bench", Value, Selects),
        flag(
            "--lib --bins --tests --examples --benches --all-targets",
            Nothing,
            Selects,
        ),
        flag("-p --package", Value, Narrows),
        flag("--exclude", Value, Narrows),
        flag("--all --workspace", Nothing, Narrows),
        flag("--target", Value, Kept),
        flag("--manifest-path", Value, Kept),
        flag("--config", Value, Kept),
        flag(
            "-F --features -j --jobs --profile --target-dir --color -Z -C",
            Value,
            Kept,
        ),
        flag("--message-format --lockfile-path", Value, Kept),
        flag("--doc", Nothing, Replaced),
        flag(
            "--no-run",
            Nothing,
            Refused("there would be nothing to judge; --dry-run shows the plan"),
        ),
    ],
    unknown: flag("unknown", Nothing, Kept),
    positional: Kept,
};

/// Also takes `-pNAME`.
fn split(word: &str) -> Option<Split<'_>> {
    match word.strip_prefix("-p") {
        Some(package) if !package.is_empty() => Some(("-p", Some(package))),
        _ => at_equals(word),
    }
}

/// The two ways to write a runner in Cargo's configuration.
#[derive(Clone, Copy)]
enum Spelling {
    List,
    String,
}

/// A `cargo test` command line.
pub(super) struct CargoTest {
    /// Cargo itself, and its arguments.
    words: Vec<String>,
    arguments: Arguments,
    /// `--`, and what follows it.
    for_tests: Vec<String>,
}

impl CargoTest {
    pub(super) fn new(words: &[String]) -> Self {
        let end = words.iter().position(|word| word == "--");
        let (words, for_tests) = words.split_at(end.unwrap_or(words.len()));
        Self {
            words: words.to_vec(),
            arguments: SYNTAX.parse(words),
            for_tests: for_tests.to_vec(),
        }
    }

    pub(super) fn names_targets(&self) -> bool {
        self.arguments.has_role(Selects)
    }

    /// The subcommand, and then any filter. Cargo's own name and a toolchain come before them.
    fn plain_words(&self) -> impl Iterator<Item = &str> {
        let plain = self
            .arguments
            .all
            .iter()
            .filter(|argument| argument.name.is_empty());
        let plain = plain.filter_map(|argument| argument.value.as_deref());
        plain.skip(1).filter(|word| !word.starts_with('+'))
    }

    pub(super) fn runs_only_doc_tests(&self) -> bool {
        self.arguments.has("--doc")
    }

    /// The command for the doc tests that this one runs. A target or a filter leaves them out.
    pub(super) fn for_doc_tests(&self) -> Option<Invocation> {
        if !self.runs_only_doc_tests() && (self.names_targets() || self.plain_words().count() > 1) {
            return None;
        }
        let mut cargo = self.invocation();
        cargo.args.retain(|word| {
            !["--doc", "--no-fail-fast", "-q", "--quiet"]
                .iter()
                .any(|flag| word == flag)
        });
        let shown = |word: &&String| {
            !["--nocapture", "--no-capture", "-q", "--quiet"].contains(&word.as_str())
        };
        Some(
            cargo
                .with_args(["--doc", "--no-fail-fast", "--"])
                .with_args(self.for_tests.iter().skip(1).filter(shown)),
        )
    }

    /// The same command with no filter, and no arguments for the tests.
    pub(super) fn unfiltered(&self) -> Self {
        let mut words = self.words.clone();
        let filter = self.plain_words().nth(1);
        if let Some(index) = words.iter().rposition(|word| Some(&**word) == filter) {
            words.remove(index);
        }
        Self::new(&words)
    }

    pub(super) fn refuse_what_cannot_be_honoured(&self) -> Result<()> {
        match self.plain_words().next() {
            Some("test" | "t") => {}
            Some("nextest") => {
                let why = "run `cargo test` instead: `run` gives each test what nextest would. \
                           To keep nextest, use `gpu-expect exclusions`, `exec` and `check`";
                return Err(Error::Input(why.into()));
            }
            _ => {
                let why = "only `cargo test` can be run, since an alias may run every test when it \
                           is asked to list them. Put `gpu-expect run --` before the command inside it";
                return Err(Error::Input(why.into()));
            }
        }
        let mut settings = self.arguments.values("--config");
        let given = settings
            .any(hidden_runner::sets_a_runner)
            .then(|| "--config".into());
        if let Some(index) =
            given.or_else(|| hidden_runner::find(self.arguments.values("--config")))
        {
            return Err(Error::in_file(
                &index,
                "a runner there would be replaced; give it as --launcher",
            ));
        }
        self.arguments.clone().honoured().map(drop)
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
        let toolchain = self.words.get(1).filter(|word| word.starts_with('+'));
        let cargo: Vec<OsString> = [&self.words[0]]
            .into_iter()
            .chain(toolchain)
            .map(Into::into)
            .collect();
        Workspace::ask(&cargo, self.arguments.values("--manifest-path").next())
    }

    /// The same build, of every package and target.
    pub(super) fn for_whole_workspace(&self) -> Self {
        let mut words = as_text(self.arguments.with_roles(&[Kept]));
        words.push("--workspace".into());
        Self::new(&words)
    }

    fn invocation(&self) -> Invocation {
        Invocation::of(&self.words[0]).with_args(&self.words[1..])
    }

    fn cannot_be_run(&self, why: impl std::fmt::Display) -> Error {
        Error::Environment(format!("{} cannot be run: {why}", self.words[0]))
    }

    /// Builds without `--tests`, which would leave out the examples that a test
    /// may start.
    pub(super) fn build(&self) -> Result<()> {
        match self.invocation().command().arg("--no-run").status() {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(Error::Build(format!(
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
        for target in config.build_target_for_config(self.arguments.values("--target"))? {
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
        let mut cargo = self.invocation();
        if !self.names_targets() {
            cargo.add_args(["--tests"]);
        }
        for triple in triples {
            let words = [&*this, recorder::ARGUMENT, &path, triple];
            let runner = match spelling {
                Spelling::List => format!("[{}]", words.map(toml_string).join(",")),
                Spelling::String => toml_string(&words.join(" ")),
            };
            let setting = format!("target.{}.runner={runner}", toml_string(triple));
            cargo.add_args(["--config", &setting]);
        }
        let output = cargo.with_args(&self.for_tests).output()?;
        if !output.status.success() {
            let said = quoted(&output.stderr);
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
        let mut words = self.words.clone();
        if let Some(index) = words.iter().rposition(is_filter) {
            words.remove(index);
        }
        words.push("--".into());
        words
    }
}
