//! A run as libtest's JSON events, for `--format json`. Editors read them.
//!
//! libtest knows only `ok`, `failed` and `ignored`, so an event tells the
//! verdict and not the outcome. The keys keep libtest's order and spacing.

use std::collections::HashSet;
use std::io::Write;
use std::time::Duration;

use model::manifest::Expectation;
use model::outcome::Outcome;
use model::report::TestRecord;
use serde_json::Value;

use crate::console::{Look, Style, detail};

#[derive(Default)]
pub(super) struct Events {
    /// Add what passing tests printed too.
    show_output: bool,
    /// A test is announced once, however many attempts it takes.
    running: HashSet<String>,
    passed: usize,
    failed: usize,
    ignored: usize,
}

impl Events {
    /// `None` unless the user has asked for them.
    pub(super) fn new(look: Look) -> Option<Self> {
        (look.style == Style::Json).then(|| Self {
            show_output: look.show_output,
            ..Self::default()
        })
    }

    pub(super) fn suite_started(&self, tests: usize) {
        print(&[
            ("type", "suite".into()),
            ("event", "started".into()),
            ("test_count", tests.into()),
        ]);
    }

    pub(super) fn test_started(&mut self, name: &str) {
        if self.running.insert(name.to_owned()) {
            print(&[
                ("type", "test".into()),
                ("event", "started".into()),
                ("name", name.into()),
            ]);
        }
    }

    /// `explanation` says why the test is red, if it is.
    pub(super) fn test_ended(
        &mut self,
        name: &str,
        test: &TestRecord,
        expected: &Expectation,
        explanation: Option<&str>,
    ) {
        self.test_started(name);
        self.running.remove(name);
        let has_not_run = matches!(
            test.outcome,
            Outcome::Withheld | Outcome::Skip | Outcome::Guarded
        );
        // Editors show a failure's `stdout`, and little else.
        let (event, count, key, text) = if test.verdict.is_red() {
            let text = explanation.unwrap_or(&test.message).to_owned();
            ("failed", &mut self.failed, "stdout", text)
        } else if has_not_run {
            let why = detail(test, expected)
                .trim_start_matches([',', ' '])
                .to_owned();
            ("ignored", &mut self.ignored, "message", why)
        } else {
            let output = if self.show_output { test.output() } else { "" };
            ("ok", &mut self.passed, "stdout", output.to_owned())
        };
        *count += 1;
        let mut fields = vec![
            ("type", "test".into()),
            ("name", name.into()),
            ("event", event.into()),
        ];
        if !text.is_empty() {
            fields.push((key, text.into()));
        }
        print(&fields);
    }

    pub(super) fn suite_ended(&self, is_red: bool, filtered_out: usize, time: Duration) {
        print(&[
            ("type", "suite".into()),
            ("event", if is_red { "failed" } else { "ok" }.into()),
            ("passed", self.passed.into()),
            ("failed", self.failed.into()),
            ("ignored", self.ignored.into()),
            ("measured", 0.into()),
            ("filtered_out", filtered_out.into()),
            ("exec_time", time.as_secs_f64().into()),
        ]);
    }
}

fn print(fields: &[(&str, Value)]) {
    let fields: Vec<String> = fields
        .iter()
        .map(|(key, value)| format!("\"{key}\": {value}"))
        .collect();
    // A closed pipe does not stop a run: the report and the exit code still count.
    let _ = writeln!(std::io::stdout(), "{{ {} }}", fields.join(", "));
}
