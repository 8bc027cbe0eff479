//! What is particular to the JUnit files of pytest and its plugins.

use std::collections::HashMap;

use model::outcome::{Attempt, Outcome};

use crate::reading::{AttemptId, Gathered};

/// The whole `message` of a module whose import failed.
pub(super) const COLLECTION_FAILURE: &str = "collection failure";

/// Whether a failure's message is that of xdist or pytest-forked, for a process
/// that died. A test's own message begins with its exception instead.
pub(super) fn is_crash(message: &str) -> bool {
    let message = message.trim_start_matches("failed on setup with \"");
    let line = message.lines().next().unwrap_or_default();
    let is_from_xdist = (line.starts_with("worker '") || line.starts_with("Worker '"))
        && line.contains("' crashed while running ");
    let is_from_forked = line.split_once(": ").is_some_and(|(place, rest)| {
        place.contains(':') && rest.starts_with("running the test CRASHED with signal ")
    });
    is_from_xdist || is_from_forked
}

/// A failure's message, with no source code: a listing of the test would quote
/// the expected message whatever went wrong.
///
/// Where pytest has no exception to name, as for a missing fixture, `written`
/// is its `text`, or the start of that. The lines that it marks with `E` then
/// say what happened.
pub(super) fn message(written: &str, text: &str) -> String {
    let inside = written
        .strip_prefix("failed on setup with \"")
        .unwrap_or(written);
    let starts_its_text = inside.trim().lines().next() == text.trim().lines().next();
    if !starts_its_text && written != COLLECTION_FAILURE {
        return written.to_owned();
    }
    let marked = text.lines().filter_map(|line| line.strip_prefix("E  "));
    let mut lines: Vec<&str> = marked.map(str::trim).collect();
    if lines.is_empty() {
        // A doctest's failure follows the numbered lines of its docstring.
        let is_numbered = |line: &&str| line.get(..3).is_some_and(|n| n.parse::<u32>().is_ok());
        lines = text.lines().skip_while(is_numbered).collect();
    }
    lines.join("\n")
}

/// Whether this is the failure that pytest 9 adds to those of a test's subtests.
pub(super) fn only_counts_subtests(message: &str) -> bool {
    let words: Vec<&str> = message.split(' ').collect();
    matches!(words[..], ["contains", _, "failed", "subtest" | "subtests"])
}

/// Finds the tries that pytest-rerunfailures has hidden.
///
/// It writes each failed try but the last as a bare `testcase`, which looks
/// like a pass. Such a case is followed by another of the same name.
#[derive(Default)]
pub(super) struct Reruns {
    /// The latest case of each test, if it was bare.
    bare: HashMap<usize, AttemptId>,
    repeated: Vec<AttemptId>,
}

impl Reruns {
    pub(super) fn note(&mut self, id: AttemptId, is_bare: bool) {
        let earlier = match is_bare {
            true => self.bare.insert(id.test, id),
            false => self.bare.remove(&id.test),
        };
        self.repeated.extend(earlier);
    }

    /// Turns those tries into the failures that they were.
    pub(super) fn reveal(self, into: &mut Gathered) {
        // From the last to the first, so that each takes after the next.
        for id in self.repeated.into_iter().rev() {
            let attempts = into.attempts(id);
            let next = &attempts[id.attempt + 1];
            attempts[id.attempt] = match next.outcome.is_failure() {
                true => Attempt::new(next.outcome, next.message.clone()),
                false => Attempt::new(Outcome::Fail, "it failed, and pytest ran it again"),
            };
        }
    }
}
