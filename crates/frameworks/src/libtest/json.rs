//! One line of libtest's JSON output.

use std::borrow::Cow;
use std::time::Duration;

use model::outcome::Outcome;
use runner::batch::TestEnd;
use serde::Deserialize;
use serde_json::Value;

pub enum JsonEvent<'a> {
    /// In a listing: a test, and why it is ignored.
    Discovered(Cow<'a, str>, Option<String>),
    /// The end of a listing. Our own harness gives its release.
    Listed(Option<Value>),
    Began(usize),
    Started(Cow<'a, str>),
    /// With what libtest captured of the test's output.
    Ended(TestEnd<'a>, String),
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
    exec_time: Option<Value>,
    gpu_expect_worker: Option<Value>,
}

/// The event, and what a test printed before it on the same line.
pub fn parse(text: &str) -> Option<(&str, JsonEvent<'_>)> {
    // libtest's own spacing marks where its event begins. One that a tool has rewritten fills its line.
    let mut braces = memchr::memrchr_iter(b'{', text.as_bytes());
    let start = braces
        .find(|at| text[*at..].starts_with("{ \"type\": \""))
        .or(text.starts_with('{').then_some(0))?;
    let fields: Fields = serde_json::from_str(&text[start..]).ok()?;
    let outcome = match (fields.r#type, fields.event) {
        ("test", "ok") | ("bench", _) => Outcome::Pass,
        ("test", "failed") => Outcome::Fail,
        ("test", "ignored") => Outcome::Skip,
        _ => return Some((&text[..start], other_line(fields)?)),
    };
    let seconds = fields.exec_time.and_then(|time| time.as_f64());
    let end = TestEnd {
        duration: seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()),
        ..TestEnd::new(fields.name, outcome, fields.message)
    };
    Some((&text[..start], JsonEvent::Ended(end, fields.stdout)))
}

fn other_line(fields: Fields<'_>) -> Option<JsonEvent<'_>> {
    Some(match (fields.r#type, fields.event) {
        (_, "discovered") => {
            JsonEvent::Discovered(fields.name, fields.ignore.then_some(fields.ignore_message))
        }
        ("suite", "completed") => JsonEvent::Listed(fields.gpu_expect_worker),
        ("suite", "started") => JsonEvent::Began(fields.test_count),
        ("suite", "ok" | "failed") => JsonEvent::Finished(Totals {
            passed: fields.passed.saturating_add(fields.measured),
            failed: fields.failed,
            ignored: fields.ignored,
            filtered_out: fields.filtered_out,
        }),
        ("test", "started") => JsonEvent::Started(fields.name),
        // A `timeout` event only warns that a test is slow.
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_event_may_follow_a_tests_output_on_its_line() {
        let text =
            r#"half {a line{ "type": "test", "name": "a", "event": "failed", "exec_time": 0.25 }"#;
        let Some(("half {a line", JsonEvent::Ended(end, _))) = parse(text) else {
            panic!("it is the end of a test");
        };
        assert_eq!((&*end.name, end.outcome), ("a", Outcome::Fail));
        assert_eq!(end.duration, Some(Duration::from_millis(250)));
    }
}
