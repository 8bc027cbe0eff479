//! Has `go test` build its test programs, and say how it would start them.
//!
//! Go is given the recorder as its `-exec`, so no test starts. The flags, folder
//! and environment are then Go's own, and `go vet` runs as usual.

use std::collections::BTreeMap;
use std::ffi::OsString;

use model::error::{Error, Result};
use model::text::quoted;
use runner::framework::flags::Role::{Kept, Refused};
use runner::framework::flags::Takes::Nothing;
use runner::framework::flags::{Split, Syntax, at_equals, flag};
use runner::process::Invocation;
use serde::Deserialize;
use tempfile::TempDir;

use crate::running::recorder::{self, Recorded};

/// Where Go builds.
const BUILD_FOLDER: &str = "GOTMPDIR";

/// The flags that Go acts on by itself.
static SYNTAX: Syntax = Syntax {
    tool: "go test",
    split,
    flags: &[
        flag(
            "c n o",
            Nothing,
            Refused("it is for building, not for running tests"),
        ),
        flag("exec", Nothing, Refused("give `run` the option --launcher")),
        flag(
            "json",
            Nothing,
            Refused("the report is JSON; or give Go's own to `gpu-expect check`"),
        ),
        flag(
            "cover covermode coverpkg",
            Nothing,
            Refused("coverage is not gathered over several processes"),
        ),
    ],
    unknown: flag("unknown", Nothing, Kept),
    positional: Kept,
};

pub(super) struct GoTest<'a> {
    /// Up to `test`, and any `-C DIR`, which must come first.
    head: &'a [String],
    /// The flags and packages.
    arguments: &'a [String],
    /// `-args` and all that follows.
    for_program: &'a [String],
}

/// A line of `go test -json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct JsonRecord {
    action: String,
    package: String,
    output: String,
}

/// Go takes one dash or two.
pub(super) fn split(word: &str) -> Option<Split<'_>> {
    at_equals(word).map(|(name, value)| (name.trim_start_matches('-'), value))
}

fn flag_name(word: &str) -> Option<&str> {
    split(word).map(|(name, _)| name)
}

/// The flags that the user's own replace. With `-count`, no cached result stands
/// for a run; and Go's limit of ten minutes would hide the manifest's.
fn defaults() -> Vec<&'static str> {
    let variable = std::env::var("GOFLAGS").unwrap_or_default();
    let given: Vec<_> = variable.split_whitespace().map(flag_name).collect();
    let mut defaults = vec!["-count=1", "-timeout=0"];
    defaults.retain(|flag| !given.contains(&flag_name(flag)));
    defaults
}

impl<'a> GoTest<'a> {
    pub(super) fn new(words: &'a [String]) -> Result<Self> {
        let after_folder = |at: usize| match words.get(at) {
            Some(word) if flag_name(word) == Some("C") => at + 2 - usize::from(word.contains('=')),
            _ => at,
        };
        let test = after_folder(1);
        if words.get(test).is_none_or(|word| word != "test") {
            return Err(Error::Input(
                "of Go's commands, only `go test` can be run".into(),
            ));
        }
        let (head, rest) = words.split_at(after_folder(test + 1).min(words.len()));
        let end = rest.iter().position(|word| flag_name(word) == Some("args"));
        let (arguments, for_program) = rest.split_at(end.unwrap_or(rest.len()));

        let from_variable = std::env::var("GOFLAGS").unwrap_or_default();
        let all = arguments
            .iter()
            .map(String::as_str)
            .chain(from_variable.split_whitespace());
        SYNTAX.parse(all).honoured()?;
        Ok(Self {
            head,
            arguments,
            for_program,
        })
    }

    pub(super) fn is_verbose(&self) -> bool {
        self.arguments.iter().any(|word| word == "-v")
    }

    /// The command without what is for the program. A later `-run` replaces its own.
    pub(super) fn for_rerun(&self) -> Vec<String> {
        [self.head, self.arguments].concat()
    }

    pub(super) fn for_program(&self) -> &[String] {
        self.for_program
    }

    /// The folder that holds the programs, and how to start each package's.
    pub(super) fn build(
        &self,
        launcher: &[OsString],
    ) -> Result<(TempDir, Vec<(String, Invocation)>)> {
        let cannot_run =
            |why: std::io::Error| Error::Input(format!("{} cannot be run: {why}", self.head[0]));
        let users_folder = std::env::var_os(BUILD_FOLDER).filter(|folder| !folder.is_empty());
        let parent = users_folder
            .clone()
            .map_or_else(std::env::temp_dir, Into::into);
        let folder = TempDir::with_prefix_in("gpu-expect-go", parent).map_err(cannot_run)?;
        let this = std::env::current_exe().map_err(cannot_run)?;
        // Go passes its standard output on, with the package's name.
        let exec = format!(
            "-exec='{}' {} /dev/stdout go",
            this.display(),
            recorder::ARGUMENT
        );

        let mut go = Invocation::of(&self.head[0]).with_args(&self.head[1..]);
        // `-work` keeps the programs.
        go.add_args(["-json", "-work", &exec]);
        go.add_args(defaults());
        go.add_args(self.arguments.iter().chain(self.for_program));
        go.set(BUILD_FOLDER, folder.path());
        let finished = go.output().map_err(cannot_run)?;

        let mut said = finished.stderr;
        let outputs = outputs_by_package(&finished.stdout, &mut said);
        if !finished.status.success() {
            let lines: Vec<&str> = said
                .lines()
                .filter(|line| !line.starts_with("WORK="))
                .collect();
            let said = quoted(&lines.join("\n"));
            return Err(Error::Build(format!(
                "the build failed:\n{}",
                said.trim_end()
            )));
        }
        let mut packages = Vec::new();
        for (package, output) in outputs {
            // A package with no test files has no program.
            if output.starts_with('?') {
                continue;
            }
            let Some(Ok(start)) = serde_json::Deserializer::from_str(&output)
                .into_iter::<Recorded>()
                .next()
            else {
                let said = quoted(&output);
                return Err(Error::Input(format!(
                    "Go built no program for {package}:\n{said}"
                )));
            };
            let mut invocation = start.into_invocation(launcher.to_vec());
            invocation
                .env
                .insert(BUILD_FOLDER.into(), users_folder.clone());
            packages.push((package, invocation));
        }
        Ok((folder, packages))
    }
}

/// What was printed for each package. What the compiler and `go vet` said is
/// added to `said`.
fn outputs_by_package(json: &str, said: &mut String) -> BTreeMap<String, String> {
    let mut outputs: BTreeMap<String, String> = BTreeMap::new();
    for text in json.lines() {
        match serde_json::from_str::<JsonRecord>(text) {
            Ok(line) if line.action == "output" => {
                *outputs.entry(line.package).or_default() += &line.output;
            }
            Ok(line) => *said += &line.output,
            Err(_) => said.extend([text, "\n"]),
        }
    }
    outputs
}
