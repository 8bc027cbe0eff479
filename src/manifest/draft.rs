//! Writes a new entry: the one that a red verdict offers, and those that `update` adds.

use std::collections::BTreeSet;

use super::entry::Outcomes;
use crate::device::MemoryModel;
use crate::text::{Word, toml_string};

/// Everything but the tests and the reason, so that tests which fail alike share an entry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Draft {
    /// `None` for a run with no device.
    pub model: Option<MemoryModel>,
    pub outcomes: Outcomes,
    pub suite: Option<String>,
    /// The inside of an inline table.
    pub when: Option<String>,
    pub messages: BTreeSet<String>,
}

impl Draft {
    pub(crate) fn to_toml(&self, tests: &[&str]) -> String {
        let mut text = format!(
            "[[expect]]\ntest = {}\n",
            one_or_list(tests.iter().copied())
        );
        if let Some(suite) = &self.suite {
            text += &format!("suite = {}\n", toml_string(suite));
        }
        text += &format!(
            "{} = {}\n",
            self.model.map_or("all", Word::word),
            self.outcomes.to_toml()
        );
        if let Some(when) = self
            .when
            .as_deref()
            .or(self.model.is_none().then_some("gpus = \"= 0\""))
        {
            text += &format!("when = {{ {when} }}\n");
        }
        if !self.messages.is_empty() {
            text += &format!(
                "message = {}\n",
                one_or_list(self.messages.iter().map(String::as_str))
            );
        }
        text
    }
}

fn one_or_list<'a>(items: impl Iterator<Item = &'a str>) -> String {
    match &items.map(toml_string).collect::<Vec<_>>()[..] {
        [one] => one.clone(),
        many => format!("[\n    {},\n]", many.join(",\n    ")),
    }
}

/// A piece of a failure's text that should be the same the next time that it fails in this way.
pub(crate) fn signature(failure: &str) -> Option<&str> {
    const MOST_BYTES: usize = 160;
    let failure = failure.trim();
    // Some lines only introduce the next: every `assert_eq!` and GoogleTest's `FAIL()` begin alike.
    let introduces =
        |text: &str| text.ends_with(':') || text.ends_with(" right` failed") || text == "Failed";
    let end = failure
        .match_indices('\n')
        .map(|(at, _)| at)
        .find(|at| !introduces(failure[..*at].trim_end()));
    let opening =
        &failure[..failure.floor_char_boundary(end.unwrap_or(failure.len()).min(MOST_BYTES))];
    // Addresses, sizes, process ids and line numbers change from run to run.
    let changes = |word: &str| {
        word.contains("0x")
            || word.bytes().filter(u8::is_ascii_digit).count() > 4
            || word
                .split(':')
                .skip(1)
                .any(|after| after.starts_with(|c: char| c.is_ascii_digit()))
    };
    let (mut longest, mut start, mut at) = ("", 0, 0);
    for word in opening.split_inclusive(char::is_whitespace) {
        at += word.len();
        if changes(word) {
            start = at;
        } else if opening[start..at].trim().len() > longest.len() {
            longest = opening[start..at].trim();
        }
    }
    // One word, such as `error`, would accept any failure.
    Some(if longest.contains(char::is_whitespace) {
        longest
    } else {
        opening.trim()
    })
    .filter(|piece| !piece.is_empty())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_signature_leaves_out_what_changes() {
        for (failure, wanted) in [
            (
                "100GB allocation succeeded\nmore",
                Some("100GB allocation succeeded"),
            ),
            (
                "bad pointer 0x7f00 was returned by the pool",
                Some("was returned by the pool"),
            ),
            ("a_test.go:10: error message", Some("error message")),
            (
                "Expected equality of these values:\n  a\n  b",
                Some("Expected equality of these values:\n  a"),
            ),
            ("error 0x2 at 0x7f00", Some("error 0x2 at 0x7f00")),
            ("Failed\nno pool\nmore", Some("Failed\nno pool")),
            (
                "assertion `left == right` failed\n  left: 2\n right: 3",
                Some("assertion `left == right` failed\n  left: 2"),
            ),
            ("0xdead", Some("0xdead")),
            (" \n", None),
        ] {
            assert_eq!(super::signature(failure), wanted);
        }
    }
}
