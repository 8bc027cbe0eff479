//! Takes a test's command apart: its variables, its launcher and its program.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use model::names::program_name;
use runner::framework::{ProgramKind, Recogniser, Selector, is_executable};
use runner::process::Invocation;

use super::variables;
use crate::launchers::{Launcher, stem};

/// A program that has cases, with the arguments that a test gives it.
#[derive(Clone)]
pub(super) struct TestProgram {
    pub invocation: Invocation,
    pub kind: &'static dyn ProgramKind,
    pub selector: &'static dyn Selector,
}

impl TestProgram {
    pub(super) fn name(&self) -> String {
        program_name(&self.invocation.program.to_string_lossy()).into()
    }

    pub(super) fn names_one_case(&self) -> bool {
        self.selector.one_case(&self.invocation.args).is_some()
    }
}

/// How far we can reach the cases that a command runs.
pub(super) enum Reach {
    /// We can run any of them: the program is bare, or behind a launcher such as `mpiexec`.
    Open(TestProgram),
    /// Some can be left out, but a tool such as `valgrind` judges the whole.
    Narrow(TestProgram),
    /// The command names these programs, if any. What it does with them, or
    /// with further arguments, is not known.
    Hidden(Vec<TestProgram>),
}

impl Reach {
    pub(super) fn programs(&self) -> &[TestProgram] {
        match self {
            Self::Open(program) | Self::Narrow(program) => std::slice::from_ref(program),
            Self::Hidden(programs) => programs,
        }
    }
}

pub(super) struct Launch {
    /// Runs the whole test.
    pub invocation: Invocation,
    pub reach: Reach,
    pub has_own_ranks: bool,
}

/// Reads commands, and each of their files only once.
pub(super) struct Launches<'r> {
    recogniser: &'r Recogniser,
    /// The scripts that the manifest says pass their arguments on.
    wrappers: Vec<&'r str>,
    kinds: HashMap<PathBuf, Option<&'static dyn ProgramKind>>,
}

impl<'r> Launches<'r> {
    pub(super) fn new(recogniser: &'r Recogniser, wrappers: Vec<&'r str>) -> Self {
        Self {
            recogniser,
            wrappers,
            kinds: HashMap::new(),
        }
    }

    /// `base` has the test's folder and environment. `command` is not empty.
    pub(super) fn of(&mut self, command: &[String], mut base: Invocation) -> Launch {
        let mut words = command.to_vec();
        while let Some(inner) = unwrap(&words, &mut base) {
            words = inner;
        }
        let whole = split_at(&words, 0, &base);
        if let Some(program) = self.test_program(whole.clone()) {
            return Launch {
                invocation: whole,
                reach: Reach::Open(program),
                has_own_ranks: false,
            };
        }
        let launcher = Launcher::named(&words[0]);
        let has_own_ranks = launcher == Some(Launcher::Ranks);
        let is_wrapper = words
            .iter()
            .any(|word| self.wrappers.contains(&program_name(word)));
        let is_known = is_wrapper || launcher.is_some_and(|kind| kind != Launcher::Environment);
        // A colon separates the programs of one MPI job.
        let starts_one = is_known && !words.iter().any(|word| word == ":");
        let is_program = |word: &String| {
            executable(word, &base).is_some()
                && !self.wrappers.contains(&program_name(word))
                && Launcher::named(word).is_none()
        };
        let at = (1..words.len()).find(|at| is_program(&words[*at]));
        let Some(launched) = at.filter(|_| starts_one) else {
            return Launch {
                invocation: whole,
                reach: Reach::Hidden(self.named_in(&words, &base)),
                has_own_ranks,
            };
        };
        let invocation = split_at(&words, launched, &base);
        let only_launches = |word: &String| {
            Launcher::named(word)
                .is_none_or(|kind| matches!(kind, Launcher::Ranks | Launcher::Environment))
        };
        let reach = match self.test_program(invocation.clone()) {
            Some(program) if words[..launched].iter().all(only_launches) => Reach::Open(program),
            Some(program) => Reach::Narrow(program),
            None => Reach::Hidden(self.named_in(&words, &base)),
        };
        Launch {
            invocation,
            reach,
            has_own_ranks,
        }
    }

    /// The test programs among a command's words, each with the words after
    /// it, and those inside a word, as in `sh -c` or `-Dprogram=...`.
    fn named_in(&mut self, words: &[String], base: &Invocation) -> Vec<TestProgram> {
        let mut found = Vec::new();
        let find = |word: &str| executable(word, base).or_else(|| base.resolve(word.as_ref()));
        for at in 1..words.len() {
            if find(&words[at]).is_some() {
                found.extend(self.test_program(split_at(&words[at..], 0, base)));
                continue;
            }
            let is_separator =
                |letter: char| letter.is_whitespace() || "=;&|()'\"".contains(letter);
            for piece in words[at].split(is_separator) {
                if let Some(path) = find(piece) {
                    let mut invocation = base.clone();
                    invocation.program = path;
                    found.extend(self.test_program(invocation));
                }
            }
        }
        found
    }

    fn test_program(&mut self, invocation: Invocation) -> Option<TestProgram> {
        let file = invocation.resolve(&invocation.program)?;
        let recogniser = self.recogniser;
        let kind = *self.kinds.entry(file).or_insert_with_key(|file| {
            let kind = || recogniser.kind_of(file).ok().flatten();
            may_have_cases(file).then(kind).flatten()
        });
        Some(TestProgram {
            invocation,
            kind: kind?,
            selector: kind?.selector()?,
        })
    }
}

/// A script that mentions a framework is no program of it, and neither are we.
fn may_have_cases(file: &Path) -> bool {
    let mut magic = [0; 4];
    let read = File::open(file).and_then(|mut file| file.read_exact(&mut magic));
    read.is_ok() && is_executable(file) && magic == *b"\x7fELF" && !file.ends_with("gpu-expect")
}

/// The executable that a word names from the test's folder.
fn executable(word: &str, base: &Invocation) -> Option<PathBuf> {
    Some(base.folder.as_ref()?.join(word)).filter(|path| is_executable(path))
}

/// The invocation whose program is `words[at]`.
fn split_at(words: &[String], at: usize, base: &Invocation) -> Invocation {
    let mut invocation = base.clone().with_args(&words[at + 1..]);
    let launcher = words[..at].iter().map(OsString::from);
    invocation.launcher.extend(launcher);
    invocation.program = match base.resolve(words[at].as_ref()) {
        Some(_) if at == 0 || words[at].contains('/') => words[at].as_str().into(),
        _ => executable(&words[at], base).unwrap_or(words[at].as_str().into()),
    };
    invocation
}

/// The command inside one that only sets variables, which `base` then gets.
/// So the guard and the lease go on top of them, as they do of `ENVIRONMENT`.
fn unwrap(words: &[String], base: &mut Invocation) -> Option<Vec<String>> {
    let (assignments, inner) = match (stem(&words[0]), &words[1..]) {
        ("env", rest) => split_assignments(rest),
        ("cmake", [mode, tool, rest @ ..]) if mode == "-E" && tool == "env" => {
            split_assignments(rest)
        }
        ("cmake", rest) => (&[][..], inside_rapids_script(rest)?),
        _ => return None,
    };
    let mut changed = base.clone();
    for assignment in assignments {
        variables::assign(assignment.trim_start_matches("--unset="), &mut changed);
    }
    changed.resolve(inner.first()?.as_ref())?;
    *base = changed;
    Some(inner)
}

fn split_assignments(words: &[String]) -> (&[String], Vec<String>) {
    let assigns = |word: &&String| {
        word.starts_with("--unset=") || (word.contains('=') && !word.starts_with('-'))
    };
    let (assignments, rest) = words.split_at(words.iter().take_while(assigns).count());
    let command = rest.iter().skip_while(|word| *word == "--");
    (assignments, command.cloned().collect())
}

/// RAPIDS projects start each test through a script of rapids-cmake. It sets
/// `CUDA_VISIBLE_DEVICES` to the test's resource id, which would undo the lease.
fn inside_rapids_script(arguments: &[String]) -> Option<Vec<String>> {
    let [program, arguments, script] = arguments else {
        return None;
    };
    let program = program.strip_prefix("-Dcommand_to_run=")?;
    let arguments = arguments.strip_prefix("-Dcommand_args=")?.split(';');
    let words = std::iter::once(program).chain(arguments.filter(|word| !word.is_empty()));
    let is_it = script.starts_with("-P") && script.ends_with("/run_gpu_test.cmake");
    is_it.then(|| words.map(String::from).collect())
}
