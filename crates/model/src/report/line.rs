//! Writes the two lines that a report has for each test.
//!
//! The harness runs as a debug build. There, serde would spend a third of the
//! run on escaping keys and words that never need it. So those are written as
//! they are, and serde_json writes every other value.

use serde::Serialize;

use super::{Measures, TestRecord};
use crate::names::SuiteId;
use crate::outcome::Attempt;
use crate::text::Word;

pub fn start(out: &mut Vec<u8>, suite: &SuiteId, name: &str) {
    let mut line = Object::begin(out, "type", "start");
    line.value("suite", &suite.name);
    line.optional("package", &suite.package);
    line.value("name", name);
    line.end();
}

pub fn result(out: &mut Vec<u8>, test: &TestRecord) {
    // Every field is named, so that a new one cannot be forgotten.
    let TestRecord {
        suite,
        package,
        name,
        aliases,
        outcome,
        verdict,
        message,
        line: entry_line,
        attempts,
        unlisted,
        measures,
    } = test;
    let mut line = Object::begin(out, "type", "result");
    line.value("suite", suite);
    line.optional("package", package);
    line.value("name", name);
    line.list("aliases", aliases);
    line.word("outcome", outcome.word());
    line.word("verdict", verdict.word());
    line.text("message", message);
    line.optional("line", entry_line);
    add_attempts(&mut line, attempts);
    line.flag("unlisted", *unlisted);
    add_measures(&mut line, measures);
    line.end();
}

fn add_attempts(line: &mut Object, attempts: &[Attempt]) {
    line.key("attempts");
    line.out.push(b'[');
    for (place, attempt) in attempts.iter().enumerate() {
        if place > 0 {
            line.out.push(b',');
        }
        write_attempt(line.out, attempt);
    }
    line.out.push(b']');
}

fn write_attempt(out: &mut Vec<u8>, attempt: &Attempt) {
    let Attempt {
        outcome,
        message,
        output,
        rank,
        set_aside,
        inherited,
        further,
    } = attempt;
    let mut object = Object::begin(out, "outcome", outcome.word());
    object.text("message", message);
    object.text("output", output);
    if *rank > 0 {
        object.value("rank", rank);
    }
    object.flag("set_aside", *set_aside);
    object.flag("inherited", *inherited);
    object.flag("further", *further);
    object.end();
}

fn add_measures(line: &mut Object, measures: &Measures) {
    let Measures {
        cards,
        started_us,
        duration_us,
        allocations,
        peak_bytes,
        refusals,
        leaked_bytes,
        caused_by,
        failure_rate,
        notes,
    } = measures;
    line.list("cards", cards);
    line.optional("started_us", started_us);
    line.optional("duration_us", duration_us);
    line.optional("allocations", allocations);
    line.optional("peak_bytes", peak_bytes);
    line.list("refusals", refusals);
    line.optional("leaked_bytes", leaked_bytes);
    line.list("caused_by", caused_by);
    line.optional("failure_rate", failure_rate);
    line.list("notes", notes);
}

/// An open JSON object. Keys and words are static, so no user's text is one.
struct Object<'a> {
    out: &'a mut Vec<u8>,
}

impl<'a> Object<'a> {
    fn begin(out: &'a mut Vec<u8>, key: &'static str, word: &'static str) -> Self {
        let mut object = Self { out };
        object.raw(&["{\"", key, "\":\"", word, "\""]);
        object
    }

    fn raw(&mut self, pieces: &[&'static str]) {
        for piece in pieces {
            self.out.extend_from_slice(piece.as_bytes());
        }
    }

    fn key(&mut self, key: &'static str) {
        self.raw(&[",\"", key, "\":"]);
    }

    fn word(&mut self, key: &'static str, word: &'static str) {
        self.raw(&[",\"", key, "\":\"", word, "\""]);
    }

    fn value(&mut self, key: &'static str, value: &(impl Serialize + ?Sized)) {
        self.key(key);
        serde_json::to_writer(&mut *self.out, value).expect("records are plain data");
    }

    // The rest leave out a value that is absent, empty or false.

    fn optional(&mut self, key: &'static str, value: &Option<impl Serialize>) {
        if let Some(value) = value {
            self.value(key, value);
        }
    }

    fn text(&mut self, key: &'static str, text: &str) {
        if !text.is_empty() {
            self.value(key, text);
        }
    }

    fn list(&mut self, key: &'static str, items: &[impl Serialize]) {
        if !items.is_empty() {
            self.value(key, items);
        }
    }

    fn flag(&mut self, key: &'static str, is_set: bool) {
        if is_set {
            self.value(key, &true);
        }
    }

    fn end(self) {
        self.out.push(b'}');
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::outcome::Outcome;
    use crate::verdict::Verdict;

    const ODD: &str = "\"é\\\n\u{1}";

    fn plain_pass() -> TestRecord {
        TestRecord {
            suite: "s".into(),
            package: None,
            name: "n".into(),
            aliases: Vec::new(),
            outcome: Outcome::Pass,
            verdict: Verdict::Pass,
            message: String::new(),
            line: None,
            attempts: vec![Attempt::new(Outcome::Pass, "")],
            unlisted: false,
            measures: Measures::default(),
        }
    }

    fn written(test: &TestRecord) -> Value {
        let mut line = Vec::new();
        result(&mut line, test);
        serde_json::from_slice(&line).unwrap()
    }

    #[test]
    fn what_is_empty_is_left_out() {
        let wanted = json!({
            "type": "result", "suite": "s", "name": "n", "outcome": "pass", "verdict": "pass",
            "attempts": [{ "outcome": "pass" }],
        });
        assert_eq!(written(&plain_pass()), wanted);
    }

    #[test]
    fn every_field_has_its_key_and_users_text_stays_text() {
        let text = |start: &str| format!("{start}{ODD}");
        let failure = Attempt {
            output: text("output"),
            rank: 1,
            set_aside: true,
            inherited: true,
            further: true,
            ..Attempt::new(Outcome::Fail, text("why"))
        };
        let test = TestRecord {
            suite: text("suite"),
            package: Some(text("package")),
            name: text("name"),
            aliases: vec![text("alias")],
            outcome: Outcome::Crash,
            verdict: Verdict::UnexpectedFailure,
            message: text("message"),
            line: Some(2),
            attempts: vec![failure, Attempt::new(Outcome::Crash, "")],
            unlisted: true,
            measures: Measures {
                cards: vec![3, 4],
                started_us: Some(5),
                duration_us: Some(6),
                allocations: Some(7),
                peak_bytes: Some(8),
                refusals: vec![text("refusal")],
                leaked_bytes: Some(0),
                caused_by: vec![text("cause")],
                failure_rate: Some(0.25),
                notes: vec![text("note")],
            },
        };
        let wanted = json!({
            "type": "result", "suite": text("suite"), "package": text("package"),
            "name": text("name"), "aliases": [text("alias")],
            "outcome": "crash", "verdict": "unexpected-failure",
            "message": text("message"), "line": 2,
            "attempts": [
                {
                    "outcome": "fail", "message": text("why"), "output": text("output"),
                    "rank": 1, "set_aside": true, "inherited": true, "further": true,
                },
                { "outcome": "crash" },
            ],
            "unlisted": true, "cards": [3, 4], "started_us": 5, "duration_us": 6,
            "allocations": 7, "peak_bytes": 8, "refusals": [text("refusal")], "leaked_bytes": 0,
            "caused_by": [text("cause")], "failure_rate": 0.25, "notes": [text("note")],
        });
        assert_eq!(written(&test), wanted);
    }
}
