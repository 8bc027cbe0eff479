//! What stands in front of a command, and what to say of a command that cannot be run.

use std::path::Path;

use runner::framework::is_executable;

use crate::launchers::{Launcher, stem};

/// The first so many words of a command are a launcher and its options.
#[derive(Debug, PartialEq)]
pub enum Prefix {
    None,
    /// It is for the whole command, as `env` and `timeout` are, so we start again behind it.
    Around(usize),
    /// It is for each process of the tests, as `mpirun` and `valgrind` are.
    Each(usize),
}

/// `is_tool` says whether some words are a tool's command, such as `ctest ...`.
pub(crate) fn find(words: &[String], is_tool: impl Fn(&[String]) -> bool) -> Prefix {
    let Some(launcher) = Launcher::named(&words[0]).filter(|_| !is_tool(words)) else {
        return Prefix::None;
    };
    let is_around = matches!(launcher, Launcher::Environment | Launcher::Setting);
    let begins_command = |at: &usize| {
        let is_next_launcher = is_around && Launcher::named(&words[*at]).is_some();
        is_next_launcher || is_tool(&words[*at..]) || is_executable(Path::new(&words[*at]))
    };
    let mut starts = (1..words.len()).filter(begins_command);
    // In `mpirun -n 2 /usr/bin/valgrind ./t`, both are for each process.
    let is_test = |at: &usize| Launcher::named(&words[*at]).is_none() || is_tool(&words[*at..]);
    if is_around {
        starts.next().map_or(Prefix::None, Prefix::Around)
    } else {
        starts.find(is_test).map_or(Prefix::None, Prefix::Each)
    }
}

/// The command that does work, in the place of one that we do not know.
pub(crate) fn advice(words: &[String]) -> &'static str {
    let has = |wanted: &str| words.iter().any(|word| word == wanted);
    match stem(&words[0]) {
        "make" | "gmake" | "ninja" | "cmake" => {
            "its tests are CTest's: run `ctest --test-dir BUILD`"
        }
        "torchrun" => "run `torchrun ... -m pytest FILE`",
        name if name.starts_with("python") || has("-m") => {
            "run `pytest` with the same tests, which also runs those of unittest"
        }
        _ => {
            "name its kind with --kind, or if it only starts the tests, give it as --launcher. \
             Around any other runner, use `gpu-expect exclusions`, `exec` and `check`"
        }
    }
}
