//! What may follow `--` in `run`.

use model::error::{Error, Result};
use runner::framework::{Expansion, ProgramKind, Recogniser, Tool, UserCommand};

use crate::prefix::{self, Prefix};
use crate::running::expand_programs;
use crate::{cargo, catch2, ctest, doctest, executable, go, gtest, libtest, pytest};

/// A framework that `run` can start.
pub struct Kind {
    /// Its word for `--kind`.
    pub name: &'static str,
    /// One line, for `--help`.
    pub about: &'static str,
    entry: Entry,
}

#[derive(Clone, Copy)]
enum Entry {
    /// A command, such as `cargo test`, that expands into programs.
    Tool(&'static dyn Tool),
    /// Test programs, named directly.
    Programs(&'static dyn ProgramKind),
}

pub static ALL: &[Kind] = &[
    Kind {
        name: "cargo",
        about: "A `cargo test` command",
        entry: Entry::Tool(&cargo::run::Cargo),
    },
    Kind {
        name: "libtest",
        about: "A Rust test binary, built on libtest or on our harness",
        entry: Entry::Programs(&libtest::run::Libtest),
    },
    Kind {
        name: "go",
        about: "A `go test` command",
        entry: Entry::Tool(&go::run::Go),
    },
    Kind {
        name: "gtest",
        about: "A GoogleTest binary",
        entry: Entry::Programs(&gtest::run::Gtest),
    },
    Kind {
        name: "catch2",
        about: "A Catch2 program, of version 2 or 3",
        entry: Entry::Programs(&catch2::run::Catch2),
    },
    Kind {
        name: "doctest",
        about: "A C++ doctest program",
        entry: Entry::Programs(&doctest::run::Doctest),
    },
    Kind {
        name: "ctest",
        about: "`ctest ...`: the tests of a CMake project",
        entry: Entry::Tool(&ctest::run::Ctest),
    },
    Kind {
        name: "pytest",
        about: "A `pytest` or `python -m pytest` command",
        entry: Entry::Tool(&pytest::run::Pytest),
    },
    Kind {
        name: "exe",
        about: "Plain executables, one test each; exit status 77 is a skip",
        entry: Entry::Programs(&executable::Executable),
    },
];

/// The launcher in front of the command, unless the framework itself knows it.
pub fn prefix(words: &[String]) -> Prefix {
    let recognises = |kind: &Kind, words: &[String]| matches!(kind.entry, Entry::Tool(tool) if tool.recognises(words));
    prefix::find(words, |words| {
        ALL.iter().any(|kind| recognises(kind, words))
    })
}

/// Turns the user's command into programs. `named` is `--kind`.
pub fn expand(command: &UserCommand, named: Option<&Kind>) -> Result<Expansion> {
    let recogniser = Recogniser::new(ALL.iter().filter_map(|kind| match kind.entry {
        Entry::Programs(programs) => Some(programs),
        Entry::Tool(_) => None,
    }));
    let is_its_command = |kind: &&Kind| match kind.entry {
        Entry::Tool(tool) => tool.recognises(command.words),
        Entry::Programs(_) => false,
    };
    let kind = named.or_else(|| ALL.iter().find(is_its_command));
    match kind.map(|kind| kind.entry) {
        Some(Entry::Tool(tool))
            if !tool.recognises(command.words) && !tool.works_through_a_script() =>
        {
            Err(Error::Input(format!(
                "{} is not the tool itself, and may run every test when it is asked to list them. \
                 Put `gpu-expect run --` before the command inside it.",
                command.words[0]
            )))
        }
        Some(Entry::Tool(tool)) => tool.expand(command, recogniser),
        Some(Entry::Programs(kind)) => expand_programs(command, Some(kind), &recogniser),
        None => expand_programs(command, None, &recogniser),
    }
}
