//! Finds a reporter's tags in output that also holds whatever the tests print.

use std::borrow::Cow;

use quick_xml::events::attributes::Attributes;
use quick_xml::parser::{ElementParser, Parser};

/// The elements of both reporters. Any other tag is a test's own text.
const ELEMENTS: &[&str] = &[
    "Catch",
    "Catch2TestRun",
    "ClassName",
    "Exception",
    "Expanded",
    "ExpectedException",
    "ExpectedExceptionString",
    "Expression",
    "Failure",
    "FatalErrorCondition",
    "Group",
    "Info",
    "MatchingTests",
    "Message",
    "Name",
    "Options",
    "Original",
    "OverallResult",
    "OverallResults",
    "OverallResultsAsserts",
    "OverallResultsCases",
    "OverallResultsTestCases",
    "Randomness",
    "Section",
    "Skip",
    "StdErr",
    "StdOut",
    "SubCase",
    "Tags",
    "TestCase",
    "TestSuite",
    "Text",
    "Warning",
    "doctest",
];

/// The most of an unfinished tag that is held for its next line.
const MOST_HELD_BYTES: usize = 1 << 20;

pub enum Piece<'a> {
    Text(&'a str),
    Tag(Tag<'a>),
}

#[derive(Clone, Copy)]
pub struct Tag<'a> {
    pub name: &'static str,
    /// All of it, from `<` to `>`.
    pub text: &'a str,
}

impl Tag<'_> {
    /// Whether it begins an element. An empty element both begins and ends.
    pub fn begins(&self) -> bool {
        !self.text.starts_with("</")
    }

    pub fn ends(&self) -> bool {
        !self.begins() || self.text.ends_with("/>")
    }

    pub fn attribute(&self, key: &str) -> Option<String> {
        let inside = self.text.trim_end_matches(['/', '>']);
        let attributes = Attributes::new(inside, "<".len() + self.name.len());
        let found = attributes
            .map_while(Result::ok)
            .find(|attribute| attribute.key.as_ref() == key)?;
        Some(unescaped(&found.value).into_owned())
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.attribute(key).is_some_and(|value| value == "true")
    }

    pub fn number<T: std::str::FromStr>(&self, key: &str) -> Option<T> {
        self.attribute(key)?.parse().ok()
    }
}

/// Text that is not well escaped is a test's own, and stays as it is.
pub fn unescaped(text: &str) -> Cow<'_, str> {
    quick_xml::escape::unescape(text).unwrap_or(Cow::Borrowed(text))
}

#[derive(Default)]
pub struct Scanner {
    /// The start of a tag that has a line break in an attribute.
    held: String,
}

impl Scanner {
    /// Hands on the tags in a line, and the text around them.
    pub fn feed(&mut self, line: &str, give: &mut dyn FnMut(Piece)) {
        let joined;
        let mut text = line;
        if !self.held.is_empty() {
            joined = std::mem::take(&mut self.held) + line;
            text = &joined;
        }

        let mut given = 0;
        for (at, _) in text.match_indices('<') {
            let Some(name) = element_at(&text[at..]) else {
                continue;
            };
            // The reporters escape every `<` in a value, so a tag holds none.
            let next = text[at + 1..].find('<').map(|next| at + 1 + next);
            let candidate = &text[at..next.unwrap_or(text.len())];
            match ElementParser::default().feed(candidate.as_bytes()) {
                Some(end) => {
                    give_text(&text[given..at], give);
                    let text = &candidate[..=end];
                    give(Piece::Tag(Tag { name, text }));
                    given = at + text.len();
                }
                None if next.is_none() && candidate.len() < MOST_HELD_BYTES => {
                    self.held = candidate.to_owned();
                    return give_text(&text[given..at], give);
                }
                None => {}
            }
        }
        give_text(&text[given..], give);
    }

    /// What is still held at the end of the output.
    pub fn take_rest(&mut self) -> String {
        std::mem::take(&mut self.held)
    }
}

/// Hands on the tags and the text of output that is complete, such as a listing.
pub fn scan(output: &str, mut give: impl FnMut(Piece)) {
    let mut scanner = Scanner::default();
    for line in output.split_inclusive('\n') {
        scanner.feed(line, &mut give);
    }
}

fn give_text(text: &str, give: &mut dyn FnMut(Piece)) {
    if !text.is_empty() {
        give(Piece::Text(text));
    }
}

/// The element whose tag begins `text`.
fn element_at(text: &str) -> Option<&'static str> {
    let rest = text.strip_prefix("</").unwrap_or(&text[1..]);
    let length = rest.find(|c: char| !c.is_ascii_alphanumeric())?;
    let (name, after) = rest.split_at(length);
    let known = ELEMENTS.iter().find(|known| **known == name)?;
    after.starts_with([' ', '/', '>']).then_some(known)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanned(output: &str) -> Vec<String> {
        let mut pieces = Vec::new();
        scan(output, |piece| match piece {
            Piece::Text(text) => pieces.push(text.to_owned()),
            Piece::Tag(tag) => pieces.push(format!("{}:{:?}", tag.name, tag.attribute("name"))),
        });
        pieces
    }

    #[test]
    fn a_tag_is_found_after_text_with_no_newline() {
        let pieces = scanned("a<b <p><TestCase name=\"x &lt; y > z/\"/>\n");
        assert_eq!(pieces, ["a<b <p>", "TestCase:Some(\"x < y > z/\")", "\n"]);
    }

    #[test]
    fn an_attribute_may_hold_a_line_break() {
        let pieces = scanned("<TestCase name=\"two\nlines\">");
        assert_eq!(pieces, ["TestCase:Some(\"two\\nlines\")"]);
    }

    #[test]
    fn half_a_tag_hides_no_whole_one() {
        let pieces = scanned("<Info \"half\n</TestCase>");
        assert_eq!(pieces, ["<Info \"half\n", "TestCase:None"]);
    }
}
