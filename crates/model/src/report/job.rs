//! What one CI line runs. Only a red's own job, or one that takes its place, can clear it.

use std::collections::BTreeSet;

use serde::Serialize;

use super::RunRecord;
use crate::checker::Checker;
use crate::device::Version;
use crate::names::program_name;

/// Each tool's options that only set parallelism or name an output file. All take a value.
const INCIDENTAL: [(&str, &str); 4] = [
    (
        "pytest",
        "-n --numprocesses --maxprocesses --dist --junitxml --junit-xml --html --log-file \
         --report-log --basetemp --cov-report",
    ),
    ("ctest", "-j --parallel --output-junit -O --output-log"),
    ("cargo", "-j --jobs"),
    ("go", "-p -parallel -coverprofile -outputdir"),
];
/// The same, of test programs, which any command may start.
const INCIDENTAL_ANYWHERE: &str = "--test-threads --gtest_output --logfile";

/// A job, but for its device. `None` is a fact that its report does not have.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Job {
    pub work: Option<Work>,
    /// The folder within the repository, and the launcher.
    setting: Option<(String, Vec<String>)>,
    pub labels: BTreeSet<String>,
    pub cuda: Option<Version>,
    pub checker: Checker,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Work {
    Command(Vec<String>),
    /// That of the harness or of `check`: a hash of the suites, and the filters.
    Suites(String, Vec<String>),
}

impl Job {
    pub fn of(run: &RunRecord) -> Self {
        let work = if run.command.is_empty() {
            let mut filters = run.filters.clone();
            filters.retain(|filter| filter != "--rerun");
            let suites = run.suites_hash.clone();
            suites.map(|suites| Work::Suites(suites, filters))
        } else {
            Some(Work::Command(essence(&run.command)))
        };
        let folder = run.folder.clone();
        Self {
            work,
            setting: folder.map(|folder| (folder, run.launcher.clone())),
            labels: run.labels.iter().map(|one| one.to_lowercase()).collect(),
            cuda: run.machine.cuda,
            checker: run.checker,
        }
    }

    /// Whether `other` may be this very job. A fact that this one lacks matches any.
    pub fn admits(&self, other: &Self) -> bool {
        fn fits<T: PartialEq>(ours: &Option<T>, theirs: &Option<T>) -> bool {
            ours.is_none() || ours == theirs
        }
        fits(&self.work, &other.work)
            && fits(&self.setting, &other.setting)
            && fits(&self.cuda, &other.cuda)
            && (&self.labels, &self.checker) == (&other.labels, &other.checker)
    }
}

/// The command without its incidental options: `ctest -j 8 -L gpu` is `ctest -L gpu`.
fn essence(command: &[String]) -> Vec<String> {
    let mut options: Vec<&str> = INCIDENTAL_ANYWHERE.split(' ').collect();
    let mut has_tool = false;
    let mut kept = Vec::new();
    let mut words = command.iter().peekable();
    while let Some(word) = words.next() {
        if options.contains(&word.as_str()) {
            words.next_if(|value| !value.starts_with('-'));
        } else if !options.iter().any(|option| has_attached(word, option)) {
            kept.push(word.clone());
        }
        // Before the tool, the same letters are a launcher's: `mpirun -n 2 pytest`.
        let is_named = |(tool, _): &&(&str, &str)| !has_tool && *tool == program_name(word);
        if let Some((_, of_tool)) = INCIDENTAL.iter().find(is_named) {
            options.extend(of_tool.split(' '));
            has_tool = true;
        }
    }
    kept
}

/// As in `--jobs=8`, `-j8` and `-nauto`.
fn has_attached(word: &str, option: &str) -> bool {
    word.strip_prefix(option)
        .is_some_and(|rest| rest.starts_with('=') || rest == "auto" || rest.parse::<u32>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_parallelism_and_output_files_are_left_out() {
        for (command, wanted) in [
            ("ctest -j 8 -L gpu --output-junit a.xml", "ctest -L gpu"),
            ("ctest -j -C Debug -j8", "ctest -C Debug"),
            ("mpirun -n 2 pytest -nauto -p x", "mpirun -n 2 pytest -p x"),
            ("cargo test -p a -- --test-threads=1", "cargo test -p a --"),
            ("go test -p 1 -parallel=4 ./...", "go test ./..."),
            ("./unit -n 5 --gtest_output=xml:a", "./unit -n 5"),
        ] {
            let words: Vec<String> = command.split(' ').map(String::from).collect();
            assert_eq!(essence(&words).join(" "), wanted);
        }
    }
}
