//! Writes a new entry: the one that a red verdict offers, and those that
//! commands add to the manifest.

use std::collections::BTreeSet;

use super::outcomes::Outcomes;
use crate::device::MemoryModel;
use crate::text::{Word, toml_string};

/// An entry without its tests and its reason, so that tests which fail alike
/// can share it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Draft {
    /// `None` for a run with no device.
    pub model: Option<MemoryModel>,
    pub outcomes: Outcomes,
    pub suite: Option<String>,
    /// The inside of an inline table.
    pub when: Option<String>,
    pub messages: BTreeSet<String>,
}

impl Draft {
    /// The entry's text for these tests, to which a reason must be added.
    pub fn to_toml(&self, tests: &[&str]) -> String {
        let mut text = String::from("[[expect]]\n");
        let mut set = |key: &str, value: String| text += &format!("{key} = {value}\n");
        set("test", one_or_list(tests));
        if let Some(suite) = &self.suite {
            set("suite", toml_string(suite));
        }
        set(
            self.model.map_or("all", Word::word),
            self.outcomes.to_toml(),
        );
        let no_device = self.model.is_none().then_some("gpus = \"= 0\"");
        if let Some(when) = self.when.as_deref().or(no_device) {
            set("when", format!("{{ {when} }}"));
        }
        if !self.messages.is_empty() {
            set("message", one_or_list(&self.messages));
        }
        text
    }
}

/// One string, or a list with a string on each line.
pub fn one_or_list(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let strings = items.into_iter().map(|item| toml_string(item.as_ref()));
    match &Vec::from_iter(strings)[..] {
        [one] => one.clone(),
        many => format!("[\n    {},\n]", many.join(",\n    ")),
    }
}

/// A piece of a failure's text that should be the same the next time that the
/// test fails in this way.
pub fn signature(failure: &str) -> Option<&str> {
    let opening = opening(failure.trim());
    let steady = longest_steady_run(opening);
    // One word, such as `error`, would accept any failure.
    let piece = if steady.contains(char::is_whitespace) {
        steady
    } else {
        opening.trim()
    };
    (!piece.is_empty()).then_some(piece)
}

/// The failure up to the end of its first line that says something.
fn opening(failure: &str) -> &str {
    const MOST_BYTES: usize = 160;
    let mut line_ends = failure.match_indices('\n').map(|(at, _)| at);
    let end = line_ends.find(|end| !only_introduces(failure[..*end].trim_end()));
    let end = end.unwrap_or(failure.len()).min(MOST_BYTES);
    &failure[..failure.floor_char_boundary(end)]
}

/// Whether the text only leads to the next line. Every `assert_eq!` and every
/// `FAIL()` of GoogleTest begins alike.
fn only_introduces(text: &str) -> bool {
    text.ends_with(':') || text.ends_with(" right` failed") || text == "Failed"
}

/// The longest run of words in which none varies from run to run.
fn longest_steady_run(text: &str) -> &str {
    let mut longest = "";
    let (mut start, mut end) = (0, 0);
    for word in text.split_inclusive(char::is_whitespace) {
        end += word.len();
        if varies(word) {
            start = end;
        }
        let run = text[start..end].trim();
        if run.len() > longest.len() {
            longest = run;
        }
    }
    longest
}

/// Whether a word holds an address, a size, a process id, a line number or a
/// temporary path.
fn varies(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let mut after_colons = word.split(':').skip(1);
    let has_line_number = after_colons.any(|text| text.starts_with(|c: char| c.is_ascii_digit()));
    let is_numbered_path = word.matches('/').count() > 1 && digits > 0;
    let is_temporary = word.contains("/tmp/") || is_numbered_path;
    word.contains("0x") || digits > 4 || has_line_number || is_temporary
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
            ("no file '/scratch/pytest-2/a'", Some("no file")),
            ("0xdead", Some("0xdead")),
            (" \n", None),
        ] {
            assert_eq!(super::signature(failure), wanted);
        }
    }
}
