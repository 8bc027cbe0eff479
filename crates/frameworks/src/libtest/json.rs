//! One line of libtest's JSON output.

use std::borrow::Cow;

use model::outcome::Outcome;
use serde::Deserialize;

pub enum Line<'a> {
    /// In a listing: a test, and why it is ignored.
    Discovered(Cow<'a, str>, Option<String>),
    Listed,
    Began(usize),
    Started(Cow<'a, str>),
    Ended {
        name: Cow<'a, str>,
        outcome: Outcome,
        message: String,
        output: String,
    },
    Finished(Totals),
}

#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub passed: usize,
    pub failed: usize,
    pub ignored: usize,
    pub filtered_out: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Fields<'a> {
    r#type: &'a str,
    event: &'a str,
    #[serde(borrow)]
    name: Cow<'a, str>,
    ignore: bool,
    ignore_message: String,
    message: String,
    stdout: String,
    test_count: usize,
    passed: usize,
    failed: usize,
    ignored: usize,
    measured: usize,
    filtered_out: usize,
}

/// The event, and what a test printed before it on the same line.
pub fn parse(text: &str) -> Option<(&str, Line<'_>)> {
    // libtest's own spacing marks where its event begins. One that a tool has rewritten fills its line.
    let mut braces = memchr::memrchr_iter(b'{', text.as_bytes());
    let start = braces
        .find(|at| text[*at..].starts_with("{ \"type\": \""))
        .or(text.starts_with('{').then_some(0))?;
    let fields: Fields = serde_json::from_str(&text[start..]).ok()?;
    let Fields {
        name,
        message,
        stdout: output,
        passed,
        failed,
        ignored,
        measured,
        filtered_out,
        ..
    } = fields;
    let line = match (fields.r#type, fields.event) {
        (_, "discovered") => Line::Discovered(name, fields.ignore.then_some(fields.ignore_message)),
        ("suite", "completed") => Line::Listed,
        ("suite", "started") => Line::Began(fields.test_count),
        ("suite", "ok" | "failed") => Line::Finished(Totals {
            passed: passed.saturating_add(measured),
            failed,
            ignored,
            filtered_out,
        }),
        ("test", "started") => Line::Started(name),
        ("test", "ok") | ("bench", _) => Line::Ended {
            name,
            outcome: Outcome::Pass,
            message,
            output,
        },
        ("test", "failed") => Line::Ended {
            name,
            outcome: Outcome::Fail,
            message,
            output,
        },
        ("test", "ignored") => Line::Ended {
            name,
            outcome: Outcome::Skip,
            message,
            output,
        },
        // A `timeout` event only warns that a test is slow.
        _ => return None,
    };
    Some((&text[..start], line))
}
