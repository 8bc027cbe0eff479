//! What a JUnit `testcase` means, which depends on the tool that wrote it.

use model::outcome::{Attempt, Outcome};
use model::pytest_spelling::node_id;
use runner::rust_panic;

use super::pytest;
use super::writer::Writer;
use crate::ctest;
use crate::reading::{Element, SuiteKey, attempt};

pub(super) struct Case {
    pub name: String,
    class: String,
    status: String,
    result: String,
    timestamp: String,
    file: String,
    pub marks: Vec<Mark>,
    pub output: String,
}

/// A child of a case that says how it ended.
pub(super) struct Mark {
    pub element: String,
    pub kind: String,
    pub message: String,
    pub text: String,
}

impl Mark {
    pub(super) const ELEMENTS: &[&str] = &[
        "failure",
        "error",
        "skipped",
        "flakyFailure",
        "flakyError",
        "rerun",
        "rerunFailure",
        "rerunError",
    ];

    fn is_final_failure(&self) -> bool {
        self.element == "failure" || self.element == "error"
    }

    fn message_or_text(&self) -> &str {
        match self.message.trim() {
            "" => &self.text,
            _ => &self.message,
        }
    }

    /// GoogleTest's first line is the place in the source.
    fn text_after_place(&self) -> Option<&str> {
        Some(self.text.split_once('\n')?.1)
    }

    /// The line in which Catch2 or doctest reports a signal that it has caught.
    fn fatal_signal(&self) -> Option<&str> {
        let is_signal = |line: &&str| {
            line.starts_with("SIG") && line.contains(" - ") && line.ends_with(" signal")
        };
        let found = self.text.lines().map(str::trim).find(is_signal);
        found.filter(|_| self.element == "error")
    }

    fn failure(&self, writer: Writer, case: &Case) -> Attempt {
        let text = self.message_or_text();
        let (outcome, message) = match writer {
            Writer::Nextest => self.nextest_failure(case),
            Writer::Gtest => (
                Outcome::Fail,
                self.text_after_place().unwrap_or(text).into(),
            ),
            Writer::Ctest => match ctest::status::failure_of(&self.message) {
                Outcome::Fail => (Outcome::Fail, String::new()),
                outcome => (outcome, self.message.clone()),
            },
            Writer::Go if text == "No test result found" => (Outcome::Missing, text.into()),
            Writer::Go => (Outcome::Fail, self.text.clone()),
            Writer::Pytest if pytest::is_crash(text) => (Outcome::Crash, text.into()),
            Writer::Catch => match self.fatal_signal() {
                Some(signal) => (Outcome::Crash, signal.into()),
                // doctest's `message` has only the values, and its text has the assertion.
                None if self.text.contains("is NOT correct!") => {
                    (Outcome::Fail, self.text.trim().into())
                }
                None => (Outcome::Fail, text.into()),
            },
            Writer::Pytest => (Outcome::Fail, pytest::message(text, &self.text)),
            Writer::Numbered | Writer::Other => (Outcome::Fail, text.into()),
        };
        let output = [self.text.trim(), case.output.trim()].join("\n");
        attempt(outcome, message, output.trim().to_owned())
    }

    fn nextest_failure(&self, case: &Case) -> (Outcome, String) {
        if self.kind.contains("timeout") {
            return (Outcome::Timeout, self.kind.clone());
        }
        if self.kind.contains("abort") {
            return (Outcome::Crash, format!("{}: {}", self.kind, self.message));
        }
        let panic = rust_panic::message(&case.name, &self.text)
            .or_else(|| rust_panic::message(&case.name, &case.output));
        (
            Outcome::Fail,
            panic.unwrap_or_else(|| self.message_or_text().into()),
        )
    }

    /// The outcome that a `skipped` element stands for, and its reason.
    fn skip(&self, writer: Writer) -> (Outcome, &str) {
        match writer {
            Writer::Ctest => (ctest::status::not_run(&self.message), &self.message),
            Writer::Go => (Outcome::Skip, &self.text),
            Writer::Gtest => (Outcome::Skip, self.text_after_place().unwrap_or_default()),
            _ => (Outcome::Skip, self.message_or_text()),
        }
    }
}

impl Case {
    pub(super) fn new(element: &Element) -> Self {
        let [name, class, status, result, timestamp, file] =
            element.attributes(["name", "classname", "status", "result", "timestamp", "file"]);
        Self {
            name,
            class,
            status,
            result,
            timestamp,
            file,
            marks: Vec::new(),
            output: String::new(),
        }
    }

    /// The writer, where the file's headers have not told it and the case does.
    pub(super) fn writer(&self, so_far: Writer, group: &str) -> Writer {
        let go_names = ["Test", "Example", "Fuzz", "Benchmark", "[", "Failure"];
        let has_go_name = || go_names.iter().any(|start| self.name.starts_with(start));
        match so_far {
            Writer::Other if self.class == self.name && !self.status.is_empty() => Writer::Ctest,
            Writer::Numbered if self.class == group && has_go_name() => Writer::Go,
            writer => writer,
        }
    }

    /// Catch2 writes the failures that a case may have, and marks them with a skip.
    pub(super) fn drop_allowed_failures(&mut self) {
        let allows = |mark: &Mark| mark.message == "TEST_CASE tagged with !mayfail";
        if self.marks.iter().any(allows) {
            self.marks.retain(|mark| mark.fatal_signal().is_some());
        }
    }

    /// Whether this is a module or class that pytest could not collect, or that skipped itself.
    pub(super) fn is_uncollected(&self) -> bool {
        let says_so = |mark: &Mark| {
            matches!(
                &*mark.message,
                pytest::COLLECTION_FAILURE | "collection skipped"
            )
        };
        self.marks.iter().any(says_so)
    }

    pub(super) fn has_failure(&self) -> bool {
        self.status == "fail" || self.marks.iter().any(Mark::is_final_failure)
    }

    /// False for a step such as a build or a setup script, which poses as a test.
    pub(super) fn is_a_test(&self, writer: Writer, group: &str) -> bool {
        let is_go_step = self.name.starts_with('[') || self.name == "Failure";
        !(self.name.is_empty()
            || group.starts_with("@setup-script:")
            || (writer == Writer::Go && is_go_step))
    }

    /// The test's name, and its other spelling if it has one.
    pub(super) fn names(&self, writer: Writer) -> (String, Option<String>) {
        let (class, name) = (&self.class, &self.name);
        let is_pytest = writer == Writer::Pytest || self.file.ends_with(".py");
        match writer {
            Writer::Nextest | Writer::Go | Writer::Ctest => (name.clone(), None),
            Writer::Gtest => (format!("{class}.{name}"), None),
            // A module that skipped itself or failed, as it was imported.
            Writer::Pytest if class.is_empty() => {
                (name.clone(), Some(name.replace('.', "/") + ".py"))
            }
            _ if class.is_empty() => (name.clone(), None),
            Writer::Catch => (format!("{class}::{name}"), Some(name.clone())),
            _ => {
                let node_id = is_pytest.then(|| node_id(class, name, &self.file));
                (format!("{class}::{name}"), node_id)
            }
        }
    }

    /// Its attempts in order. There is at least one.
    pub(super) fn attempts(&mut self, writer: Writer) -> Vec<Attempt> {
        let tries = |prefix: &str| -> Vec<Attempt> {
            let marks = self
                .marks
                .iter()
                .filter(|mark| mark.element.starts_with(prefix));
            marks.map(|mark| mark.failure(writer, self)).collect()
        };
        let (mut attempts, mut reruns) = (tries("flaky"), tries("rerun"));
        // PyTorch's `rerun` is an earlier try, and Surefire's `rerunFailure` a later one.
        if !self.has_failure() {
            attempts.append(&mut reruns);
        }
        match writer {
            Writer::Pytest if self.has_several_failures() => {
                attempts.extend(self.separate_failures(writer));
            }
            _ => attempts.push(self.own_attempt(writer)),
        }
        attempts.extend(reruns);
        attempts
    }

    fn has_several_failures(&self) -> bool {
        let marks = self.marks.iter().filter(|mark| mark.is_final_failure());
        marks.count() > 1
    }

    /// pytest's marks are subtests and phases, which an entry must accept one by one.
    fn separate_failures(&mut self, writer: Writer) -> Vec<Attempt> {
        let mut failures = Vec::new();
        for mark in self.marks.iter().filter(|mark| mark.is_final_failure()) {
            if !failures.is_empty() && pytest::only_counts_subtests(&mark.message) {
                continue;
            }
            failures.push(Attempt {
                further: !failures.is_empty(),
                ..mark.failure(writer, self)
            });
            // One copy serves them all.
            self.output.clear();
        }
        failures
    }

    /// Several marks in one case are one attempt: a failure wins over a skip,
    /// and a crash over both.
    fn own_attempt(&mut self, writer: Writer) -> Attempt {
        let marks = self.marks.iter().filter(|mark| mark.is_final_failure());
        let mut failures = marks.map(|mark| mark.failure(writer, self));
        if let Some(mut all) = failures.next() {
            for next in failures {
                all.outcome = all.outcome.max(next.outcome);
                all.message.extend(["\n", &next.message]);
            }
            return all;
        }
        let output = std::mem::take(&mut self.output);
        let skipped = self.marks.iter().find(|mark| mark.element == "skipped");
        let (outcome, reason) = match (self.status.as_str(), skipped) {
            ("fail", _) => (Outcome::Fail, ""),
            (_, Some(_))
                if writer == Writer::Gtest
                    && is_time_zero(&self.timestamp)
                    && self.status == "run" =>
            {
                (
                    Outcome::Missing,
                    "it never began, since its suite's set-up failed or skipped",
                )
            }
            (_, Some(mark)) => mark.skip(writer),
            ("notrun" | "disabled" | "skipped", None) => (Outcome::Skip, "disabled"),
            _ if self.result == "skipped" => (Outcome::Skip, ""),
            _ if writer == Writer::Gtest && is_time_zero(&self.timestamp) => (
                Outcome::Missing,
                "it never began, as when a global test environment skips",
            ),
            _ => (Outcome::Pass, ""),
        };
        attempt(outcome, reason, output)
    }
}

/// Whether this is the start of 1970, in any time zone.
fn is_time_zero(timestamp: &str) -> bool {
    let is_the_day = timestamp.starts_with("1970-01-01T") || timestamp.starts_with("1969-12-31T");
    is_the_day && (timestamp.ends_with(":00.000") || timestamp.ends_with(":00"))
}

/// The suite of nextest's `package`, `package::target` or `package::bin/target`.
pub(super) struct CargoTarget {
    package: String,
    target: String,
}

impl CargoTarget {
    pub(super) fn of(group: &str) -> Self {
        // Each round of `--stress-count` has a group of its own.
        let id = group.split_once("@stress-").map_or(group, |(id, _)| id);
        let package = id.split_once("::").map_or(id, |(package, _)| package);
        let target = id.rsplit([':', '/']).next().unwrap_or(id);
        Self {
            package: package.to_owned(),
            target: target.replace('-', "_"),
        }
    }

    pub(super) fn key(&self) -> SuiteKey<'_> {
        SuiteKey {
            name: &self.target,
            package: Some(self.package.as_str()).filter(|package| !package.is_empty()),
        }
    }
}
