//! Test programs that the user names directly, with no tool in front.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use model::error::{Error, Result};
use model::names::{SuiteId, program_name};
use runner::framework::flags::as_text;
use runner::framework::{Expansion, Program, ProgramKind, Recogniser, UserCommand, is_executable};
use runner::process::Invocation;

type KindRef = &'static dyn ProgramKind;

/// A word of the command that names a program.
struct Found<'a> {
    word: &'a String,
    /// What is started.
    path: PathBuf,
    /// The file that `path` resolves to.
    file: PathBuf,
    /// The framework that is recognised in that file.
    kind: Option<KindRef>,
}

impl<'a> Found<'a> {
    fn new(
        word: &'a String,
        command: &UserCommand,
        recogniser: Option<&Recogniser>,
    ) -> Result<Self> {
        // A bare name is looked for here too: nobody installs their tests.
        let path: PathBuf = if Path::new(word).is_file() {
            Path::new(".").join(word).components().collect()
        } else {
            word.into()
        };
        let file = command.launched().resolve(&path);
        let file = file.ok_or_else(|| Error::in_file(&path, "there is no such program"))?;
        let kind = recogniser
            .map(|recogniser| recogniser.kind_of(&file))
            .transpose()?;
        Ok(Self {
            word,
            path,
            file,
            kind: kind.flatten(),
        })
    }

    fn program(&self, kind: KindRef, arguments: &[String], command: &UserCommand) -> Program {
        let mut rerun = command.rerun.clone();
        rerun.push(self.word.clone());
        let words: Vec<OsString> = arguments.iter().map(Into::into).collect();
        if let Some(arguments) = kind.arguments(&words) {
            rerun.extend(as_text(arguments.for_each_process()));
        }
        let invocation = Invocation {
            program: self.path.clone(),
            ..command.launched()
        };
        Program {
            suite: SuiteId::new(program_name(&self.path.to_string_lossy())),
            invocation: invocation.with_args(arguments),
            rerun,
        }
    }
}

/// `named` is the kind that `--kind` gives.
pub fn expand_programs(
    command: &UserCommand,
    named: Option<KindRef>,
    recogniser: &Recogniser,
) -> Result<Expansion> {
    let takes_arguments = named.is_none_or(|kind| kind.takes_arguments());
    let (mut found, arguments) = if takes_arguments {
        programs_and_arguments(command, named, recogniser)?
    } else {
        let each = command
            .words
            .iter()
            .map(|word| Found::new(word, command, None));
        (each.collect::<Result<_>>()?, &[][..])
    };
    // Patterns such as `test_* *_gpu` may name one program twice.
    let mut seen = HashSet::new();
    found.retain(|program| seen.insert(std::path::absolute(&program.file).ok()));

    let mut programs = Vec::new();
    for program in &found {
        let kind = if found.len() > 1 {
            program.kind.or(named)
        } else {
            named.or(program.kind)
        };
        let kind = kind.ok_or_else(|| unknown_kind(&program.path, command.words))?;
        programs.push((program.program(kind, arguments, command), kind));
    }
    keep_namesakes_apart(&mut programs);
    Expansion::of_programs(command, programs)
}

/// The words after a program are further programs if every one is a test
/// program that we recognise. Otherwise they are its arguments.
fn programs_and_arguments<'a>(
    command: &UserCommand<'a>,
    named: Option<KindRef>,
    recogniser: &Recogniser,
) -> Result<(Vec<Found<'a>>, &'a [String])> {
    let first = Found::new(&command.words[0], command, Some(recogniser))?;
    let rest = &command.words[1..];
    if first.kind.is_none() {
        return Ok((vec![first], rest));
    }
    let as_program = |word: &'a String| {
        let found =
            is_executable(Path::new(word)).then(|| Found::new(word, command, Some(recogniser)));
        found?.ok().filter(|found| found.kind.is_some())
    };
    let (mut others, mut odd_word) = (Vec::new(), None);
    for word in rest {
        match as_program(word) {
            Some(program) => others.push(program),
            None => odd_word = odd_word.or(Some(word)),
        }
    }
    match (odd_word, others.first()) {
        (None, _) => {
            others.insert(0, first);
            Ok((others, &[]))
        }
        // A shell pattern that caught one other file would leave all but one program out.
        (Some(odd), Some(other)) if named.is_none() => Err(Error::Input(format!(
            "{} is a test program, and would never run: `{odd}` is not one, so both would be \
             arguments of {}.\nName only test programs; or if they are its arguments, give --kind.",
            other.word, first.word
        ))),
        (Some(_), _) => Ok((vec![first], rest)),
    }
}

/// Programs of one name in different folders are different suites. The folder
/// stands for the package.
fn keep_namesakes_apart(programs: &mut [(Program, KindRef)]) {
    let mut uses: HashMap<String, usize> = HashMap::new();
    for (program, _) in programs.iter() {
        *uses.entry(program.suite.name.clone()).or_default() += 1;
    }
    for (program, _) in programs
        .iter_mut()
        .filter(|(program, _)| uses[&program.suite.name] > 1)
    {
        let folder = program.invocation.program.parent().unwrap_or(Path::new(""));
        let folder = folder.to_string_lossy();
        program.suite =
            SuiteId::in_package(&program.suite.name, Some(folder.trim_start_matches("./")));
    }
}

fn unknown_kind(path: &Path, words: &[String]) -> Error {
    let advice = crate::prefix::advice(words);
    Error::in_file(
        path,
        format!("it is not a test program of a framework that we recognise; {advice}"),
    )
}
