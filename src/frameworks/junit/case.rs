//! What a JUnit `testcase` means, which depends on the tool that wrote it.

use crate::outcome::{Attempt, Outcome};

use crate::frameworks::reading::{Gathered, attempt};
use crate::frameworks::{ctest, rust_panic};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Writer {
    #[default]
    Other,
    Nextest,
    Pytest,
    Gtest,
    Ctest,
    Go,
    /// Its suites are numbered, as go-junit-report's are.
    Numbered,
}

impl Writer {
    /// From the header of a `testsuites` or `testsuite`.
    pub(super) fn refine(self, name: &str, has_uuid: bool, has_id: bool) -> Self {
        match (self, name) {
            (Self::Other, _) if has_uuid || name == "nextest-run" => Self::Nextest,
            (Self::Other, "AllTests") => Self::Gtest,
            (Self::Other, "pytest" | "pytest tests") => Self::Pytest,
            (Self::Other, _) if has_id => Self::Numbered,
            (known, _) => known,
        }
    }
}

#[derive(Default)]
pub(super) struct Case {
    pub name: String,
    pub class: String,
    pub status: String,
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
    fn is_final_failure(&self) -> bool {
        self.element == "failure" || self.element == "error"
    }

    fn attempt(&self, writer: Writer, case: &Case) -> Attempt {
        let output = [self.text.trim(), case.output.trim()]
            .join("\n")
            .trim()
            .to_owned();
        let own = if self.message.trim().is_empty() {
            &self.text
        } else {
            &self.message
        };
        let (outcome, message) = match writer {
            Writer::Nextest if self.kind.contains("timeout") => {
                (Outcome::Timeout, self.kind.clone())
            }
            Writer::Nextest if self.kind.contains("abort") => {
                (Outcome::Crash, format!("{}: {}", self.kind, self.message))
            }
            Writer::Nextest => (
                Outcome::Fail,
                rust_panic::message(&case.name, &self.text)
                    .or_else(|| rust_panic::message(&case.name, &case.output))
                    .unwrap_or_else(|| own.clone()),
            ),
            // The first line is the place.
            Writer::Gtest => (
                Outcome::Fail,
                self.text
                    .split_once('\n')
                    .map_or(own.as_str(), |(_, rest)| rest)
                    .to_owned(),
            ),
            Writer::Ctest => match ctest::log::outcome_of(&self.message) {
                Outcome::Fail => (Outcome::Fail, String::new()),
                outcome => (outcome, self.message.clone()),
            },
            Writer::Go if self.message == "No test result found" => {
                (Outcome::Missing, self.message.clone())
            }
            Writer::Go => (Outcome::Fail, self.text.clone()),
            Writer::Pytest if own.contains("crashed while running") => {
                (Outcome::Crash, own.clone())
            }
            _ => (Outcome::Fail, own.clone()),
        };
        attempt(outcome, message, output)
    }
}

impl Case {
    pub(super) fn has_failure(&self) -> bool {
        self.status == "fail" || self.marks.iter().any(Mark::is_final_failure)
    }

    fn attempts(&mut self, writer: Writer) -> Vec<Attempt> {
        let tries = |prefix: &str| {
            self.marks
                .iter()
                .filter(|mark| mark.element.starts_with(prefix))
                .map(|mark| mark.attempt(writer, self))
                .collect()
        };
        let (mut attempts, reruns): (Vec<_>, Vec<_>) = (tries("flaky"), tries("rerun"));
        // Several failures in one case are one attempt: a failure wins over a skip, and a crash over both.
        let failure = self
            .marks
            .iter()
            .filter(|mark| mark.is_final_failure())
            .map(|mark| mark.attempt(writer, self))
            .reduce(|mut all, next| {
                all.outcome = all.outcome.max(next.outcome);
                all.message = [all.message, next.message].join("\n");
                all
            });
        let output = std::mem::take(&mut self.output);
        attempts.push(
            match (
                failure,
                self.marks.iter().find(|mark| mark.element == "skipped"),
                self.status.as_str(),
            ) {
                (Some(failure), ..) => failure,
                (None, _, "fail") => attempt(Outcome::Fail, "", output),
                // CTest writes a missing program or a failed fixture as skipped.
                (None, Some(skip), _)
                    if writer == Writer::Ctest
                        && !skip.message.starts_with("SKIP_")
                        && skip.message != "Disabled" =>
                {
                    attempt(Outcome::Missing, &skip.message, output)
                }
                (None, Some(skip), _) => {
                    let reason = if writer == Writer::Go || skip.message.is_empty() {
                        &skip.text
                    } else {
                        &skip.message
                    };
                    let reason = if writer == Writer::Gtest {
                        reason.split_once('\n').map_or("", |(_, rest)| rest)
                    } else {
                        reason
                    };
                    attempt(Outcome::Skip, reason, output)
                }
                (None, None, "notrun" | "disabled" | "skipped") => {
                    attempt(Outcome::Skip, "disabled", output)
                }
                (None, None, _) => attempt(Outcome::Pass, "", output),
            },
        );
        attempts.extend(reruns);
        attempts
    }

    pub(super) fn hand_over(mut self, writer: Writer, group: &str, into: &mut Gathered) {
        let writer = match writer {
            Writer::Other if self.class == self.name && !self.status.is_empty() => Writer::Ctest,
            Writer::Numbered
                if self.class == group
                    && ["Test", "Example", "Fuzz", "Benchmark", "[", "Failure"]
                        .iter()
                        .any(|start| self.name.starts_with(start)) =>
            {
                Writer::Go
            }
            writer => writer,
        };
        let attempts = self.attempts(writer);
        let is_no_test = self.name.is_empty()
            || group.starts_with("@setup-script:")
            || (writer == Writer::Go && (self.name.starts_with('[') || self.name == "Failure"))
            || self
                .marks
                .iter()
                .any(|mark| mark.message == "collection failure");
        if is_no_test {
            for failed in attempts
                .into_iter()
                .filter(|attempt| attempt.outcome.is_failure())
            {
                into.error(
                    "",
                    format!("a step that is no test failed: {group} {}", self.name),
                    failed.output,
                );
            }
            return;
        }
        let (suite, name) = match writer {
            // `package`, `package::target` or `package::bin/target`.
            Writer::Nextest => (
                group
                    .rsplit([':', '/'])
                    .next()
                    .unwrap_or(group)
                    .replace('-', "_"),
                self.name,
            ),
            Writer::Go => (group.to_owned(), self.name),
            Writer::Gtest => (String::new(), format!("{}.{}", self.class, self.name)),
            _ if writer == Writer::Ctest || self.class.is_empty() => (String::new(), self.name),
            _ => (String::new(), [self.class, self.name].join("::")),
        };
        let names = std::iter::repeat_n(name, attempts.len());
        names
            .zip(attempts)
            .for_each(|(name, attempt)| into.add(&suite, name, attempt));
    }
}
