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

impl Checker {
    /// The first checker in a command, with the places of its name and its options.
    pub fn find(words: &[impl AsRef<OsStr>]) -> Option<(Self, Range<usize>)> {
        let text = |at: usize| words[at].as_ref().to_str().unwrap_or_default();
        let is_checker = |at: &usize| {
            ["compute-sanitizer", "cuda-memcheck", "valgrind"].contains(&program_name(text(*at)))
        };
        let start = (0..words.len()).find(is_checker)?;
        let is_valgrind = program_name(text(start)) == "valgrind";
        let mut checker = if is_valgrind {
            Self::Valgrind
        } else {
            Self::Memcheck
        };

        let mut end = start + 1;
        while end < words.len() && text(end).starts_with('-') {
            let (name, mut value) = text(end).split_once('=').unwrap_or((text(end), ""));
            let is_bare = TAKE_NO_VALUE.contains(&name);
            if !is_valgrind && !is_bare && name == text(end) && end + 1 < words.len() {
                end += 1;
                value = text(end);
            }
            if name == "--tool" && !is_valgrind {
                checker = Self::from_word(value).unwrap_or(checker);
            }
            end += 1;
        }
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
