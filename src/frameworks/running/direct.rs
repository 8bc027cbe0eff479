//! Test programs that the user names directly, with no tool in front.

use std::path::{Path, PathBuf};

use super::command::{Expansion, UserCommand};
use super::kind::{ProgramKind, Recogniser};
use super::program::Program;
use crate::error::{Error, Result};
use crate::names::{SuiteId, program_name};
use crate::process::Invocation;

type Kind = &'static dyn ProgramKind;

/// `named` is the kind that `--kind` gives.
pub(crate) fn expand_programs(
    command: &UserCommand,
    named: Option<Kind>,
    recogniser: &Recogniser,
) -> Result<Expansion> {
    let program = |word: &String, arguments: &[String]| {
        let (path, file) = locate(word, command)?;
        let kind = match named {
            Some(kind) => kind,
            None => recogniser
                .kind_of(&file)?
                .ok_or_else(|| unknown_kind(&path))?,
        };
        let mut rerun = command.rerun.clone();
        rerun.push(word.clone());
        rerun.extend(kind.arguments_for_rerun(arguments));
        let suite = SuiteId::new(program_name(&path.to_string_lossy()));
        let invocation = Invocation {
            program: path,
            ..command.launched()
        };
        let program = Program {
            suite,
            invocation: invocation.with_args(arguments),
            rerun,
        };
        Ok((program, kind))
    };
    let programs = if named.is_some_and(|kind| !kind.takes_arguments()) {
        let each = command.words.iter().map(|word| program(word, &[]));
        each.collect::<Result<_>>()?
    } else {
        vec![program(&command.words[0], &command.words[1..])?]
    };
    Expansion::of_programs(command, programs)
}

/// The path to start, and the file that it leads to.
fn locate(word: &str, command: &UserCommand) -> Result<(PathBuf, PathBuf)> {
    // A bare name is looked for here too: nobody installs their tests.
    let path = match Path::new(word).is_file() {
        true => Path::new(".").join(word.trim_start_matches("./")),
        false => word.into(),
    };
    match command.launched().resolve(&path) {
        Some(file) => Ok((path, file)),
        None => Err(Error::in_file(&path, "there is no such program")),
    }
}

fn unknown_kind(path: &Path) -> Error {
    let why = "it is neither a libtest nor a GoogleTest program; name its kind with --kind";
    Error::in_file(path, why)
}
