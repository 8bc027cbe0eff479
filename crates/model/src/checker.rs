//! The tools that look for faults in a test while it runs.

use std::ffi::OsStr;
use std::ops::Range;

use crate::names::program_name;
use crate::text::{Word, words};

words! {
    /// One of compute-sanitizer's four tools, or valgrind.
    #[derive(Default)]
    pub enum Checker as "checker" {
        #[default]
        None = "none",
        Memcheck = "memcheck",
        Racecheck = "racecheck",
        Initcheck = "initcheck",
        Synccheck = "synccheck",
        Valgrind = "valgrind",
    }
}

/// Of compute-sanitizer's options, by its `--help`.
const TAKE_NO_VALUE: &[&str] = &[
    "--",
    "-q",
    "--check-cache-control",
    "--check-optix",
    "--check-optix-leaks",
    "--detect-missing-module-unload",
    "--force-blocking-launches",
    "--generate-coredump",
    "--ignore-getprocaddress-notfound",
    "--kill",
    "--print-session-details",
    "--quiet",
    "--save-session-details",
    "--support-32bit",
    "--track-unused-memory",
    "--xml",
];

/// One option of a checker, such as `--tool racecheck`.
pub struct CheckerOption<'w> {
    pub name: &'w str,
    pub value: &'w str,
    /// The indexes of its one or two words.
    pub span: Range<usize>,
}

/// The options of the checker whose name is the first of `words`.
pub fn options(words: &[impl AsRef<OsStr>]) -> Vec<CheckerOption<'_>> {
    let mut options = Vec::new();
    let mut start = 1;
    while let Some(word) = words
        .get(start)
        .map(text)
        .filter(|word| word.starts_with('-'))
    {
        // valgrind's values are always attached.
        let takes_next = !is_valgrind(&words[0]) && !TAKE_NO_VALUE.contains(&word);
        let (name, value, end) = match (word.split_once('='), words.get(start + 1)) {
            (Some((name, value)), _) => (name, value, start + 1),
            (None, Some(next)) if takes_next => (word, text(next), start + 2),
            (None, _) => (word, "", start + 1),
        };
        options.push(CheckerOption {
            name,
            value,
            span: start..end,
        });
        start = end;
    }
    options
}

fn text(word: &impl AsRef<OsStr>) -> &str {
    word.as_ref().to_str().unwrap_or_default()
}

fn is_valgrind(word: &impl AsRef<OsStr>) -> bool {
    program_name(text(word)) == "valgrind"
}

impl Checker {
    /// The first checker in a command, and the span of its name and its options.
    pub fn find(words: &[impl AsRef<OsStr>]) -> Option<(Self, Range<usize>)> {
        let start = words.iter().position(|word| {
            ["compute-sanitizer", "cuda-memcheck", "valgrind"].contains(&program_name(text(word)))
        })?;
        let options = options(&words[start..]);
        let end = start + options.last().map_or(1, |last| last.span.end);
        let checker = if is_valgrind(&words[start]) {
            Self::Valgrind
        } else {
            let tool = options.iter().rfind(|option| option.name == "--tool");
            let named = tool.and_then(|tool| Self::from_word(tool.value).ok());
            named.unwrap_or(Self::Memcheck)
        };
        Some((checker, start..end))
    }

    pub fn of(words: &[impl AsRef<OsStr>]) -> Self {
        Self::find(words).map_or(Self::None, |(checker, _)| checker)
    }

    /// This one, or `other` if this is none.
    pub fn or(self, other: Self) -> Self {
        if self == Self::None { other } else { self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_option_with_no_value_takes_neither_the_next_nor_the_program() {
        let line = "compute-sanitizer --kill --tool initcheck --track-unused-memory ./t";
        let words = Vec::from_iter(line.split(' '));
        assert_eq!(Checker::find(&words), Some((Checker::Initcheck, 0..5)));
    }
}
