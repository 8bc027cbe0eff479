//! GoogleTest's console output.

use super::Gathered;
use super::gathered::attempt;
use super::log::LineReader;
use crate::capture::Capture;
use crate::outcome::{Attempt, Outcome};

pub(crate) enum Line<'a> {
    Began(usize),
    /// The fixtures of this test suite are about to be set up.
    Suite(&'a str),
    Run(&'a str),
    /// The closing summary repeats these, for tests that are no longer open.
    Ended(&'a str, Outcome),
    FixtureFailed(&'a str),
    Finished,
    Other,
}

/// The event, and what a test printed before it on the same line.
pub(crate) fn parse(text: &str) -> Option<(&str, Line<'_>)> {
    const TAG: usize = "[ RUN      ] ".len();
    text.match_indices('[').find_map(|(at, _)| {
        let (tag, rest) = (text.get(at..at + TAG)?, text[at + TAG..].trim_end());
        // A name may be followed by its parameter, and by the time taken.
        let name = || {
            let untimed = rest
                .strip_suffix(" ms)")
                .and_then(|rest| rest.rsplit_once(" ("))
                .map_or(rest, |(name, _)| name);
            untimed.split(", where ").next().unwrap_or(untimed)
        };
        let line = match tag {
            "[ RUN      ] " => Line::Run(rest),
            "[       OK ] " => Line::Ended(name(), Outcome::Pass),
            "[  FAILED  ] " if rest.ends_with("SetUpTestSuite or TearDownTestSuite") => {
                Line::FixtureFailed(rest)
            }
            "[  FAILED  ] " => Line::Ended(name(), Outcome::Fail),
            "[  SKIPPED ] " => Line::Ended(name(), Outcome::Skip),
            "[==========] " => match rest.strip_prefix("Running ") {
                Some(rest) => Line::Began(rest.split(' ').next()?.parse().ok()?),
                None if rest.contains(" ran.") => Line::Finished,
                None => return None,
            },
            "[----------] " if rest.ends_with("total)") => Line::Other,
            "[----------] " => name()
                .split_once(" from ")
                .map_or(Line::Other, |(_, suite)| Line::Suite(suite)),
            "[  PASSED  ] " | "[ DISABLED ] " => Line::Other,
            _ => return None,
        };
        Some((&text[..at], line))
    })
}

/// The failures, or the reason for the skip, without the places that they came from.
pub(crate) fn message(output: &str) -> Option<String> {
    let is_heading = |line: &&str| line.ends_with(": Failure") || line.ends_with(": Skipped");
    let lines: Vec<&str> = output
        .lines()
        .skip_while(|line| !is_heading(line))
        .filter(|line| !is_heading(line))
        .collect();
    Some(lines.join("\n").trim().to_owned()).filter(|message| !message.is_empty())
}

/// The names that `--gtest_list_tests` printed, among whatever else `main` did.
pub(crate) fn listed(lines: &[String]) -> Vec<String> {
    let (mut suite, mut names) = (None, Vec::new());
    for line in lines {
        let line = line.split("  # ").next().unwrap_or_default().trim_end();
        match (line.strip_prefix("  "), suite) {
            (Some(test), Some(suite)) if !test.starts_with(' ') => {
                names.push(format!("{suite}{test}"))
            }
            (Some(_), _) => {}
            (None, _) => {
                suite = Some(line).filter(|line| line.ends_with('.') && !line.contains(' '))
            }
        }
    }
    names
}

#[derive(Default)]
pub(super) struct Reader {
    suite: String,
    /// The number of tests that the open run announced.
    size: Option<usize>,
    reported: usize,
    /// The test that is running, and its outcome so far.
    current: Option<(String, Option<Outcome>)>,
    output: Capture,
    /// A run has ended, and the list of its failures has not.
    in_summary: Option<usize>,
    failed: usize,
    /// A global environment is being set up or torn down.
    in_environment: bool,
}

impl Reader {
    pub(super) fn of_suite(suite: &str) -> Self {
        Self {
            suite: suite.to_owned(),
            ..Self::default()
        }
    }

    /// True if a test was open, and is charged with the death.
    fn leave_test(&mut self, death: Option<&Attempt>, into: &mut Gathered) -> bool {
        let Some((name, outcome)) = self.current.take() else {
            return false;
        };
        let output = self.output.take();
        let own = message(&output).unwrap_or_default();
        let test = match (outcome, death) {
            (Some(outcome), _) => attempt(outcome, own, output),
            (None, Some(death)) => {
                attempt(death.outcome, format!("{}\n{own}", death.message), output)
            }
            (None, None) => attempt(Outcome::Missing, "the output ends inside this test", output),
        };
        self.reported += 1;
        self.failed += usize::from(test.outcome == Outcome::Fail);
        into.add(&self.suite, name, test);
        outcome.is_none() && death.is_some()
    }
}

impl LineReader for Reader {
    fn line(&mut self, line: &str, into: &mut Gathered) -> bool {
        if line.starts_with("Note: Google Test filter = ")
            || line.starts_with("Note: This is test shard")
        {
            into.suite(&self.suite).partial |= !line.ends_with("= *");
        }
        let is_open = self
            .current
            .as_ref()
            .is_some_and(|(_, outcome)| outcome.is_none());
        if line.starts_with('[') {
            self.in_environment =
                !is_open && line.starts_with("[----------] Global test environment");
        } else if self.in_environment && line.trim_end().ends_with(": Failure") {
            self.in_environment = false;
            into.error(&self.suite, "a global test environment failed", line);
        }
        match (parse(line), self.size) {
            (Some((_, Line::Began(size))), _) => {
                self.finish(None, into);
                (self.size, self.reported, self.failed) = (Some(size), 0, 0);
            }
            (Some((_, Line::Run(name))), Some(_)) if !is_open => {
                self.leave_test(None, into);
                self.current = Some((name.to_owned(), None));
            }
            (Some((before, Line::Ended(name, outcome))), _)
                if self.current.as_ref().is_some_and(|(own, _)| own == name) =>
            {
                self.output.push(before);
                self.current = Some((name.to_owned(), Some(outcome)));
            }
            (Some((_, Line::Finished)), Some(size)) => {
                self.leave_test(None, into);
                if self.reported != size {
                    into.unnamed(&self.suite, size, self.reported, "");
                }
                (self.size, self.in_summary) = (None, Some(self.failed));
            }
            (Some((_, Line::Finished)), None) => into.error(
                &self.suite,
                "its totals show tests that it does not name; run it without --gtest_brief",
                line,
            ),
            (Some((_, Line::FixtureFailed(message))), _) => into.error(&self.suite, message, ""),
            (Some((_, Line::Ended("0 tests, listed below:", Outcome::Fail))), None) => into.error(
                &self.suite,
                "GoogleTest reports a failure outside its tests",
                "",
            ),
            (Some((_, Line::Other)), None) if self.in_summary == Some(0) => self.in_summary = None,
            _ if is_open => {
                self.output.push(line);
                self.output.push("\n");
            }
            _ => {
                self.in_summary
                    .take_if(|_| line.trim_end_matches('S').ends_with(" FAILED TEST"));
                return false;
            }
        }
        true
    }

    fn is_inside(&self) -> bool {
        self.size.is_some()
    }

    fn finish(&mut self, death: Option<&Attempt>, into: &mut Gathered) {
        let crashed = self.leave_test(death, into);
        if let Some(size) = self.size.take() {
            into.broke_off(&self.suite, size, self.reported, crashed);
        } else if self.in_summary.take().is_some() {
            into.broke_off(&self.suite, 0, 0, false);
        }
    }
}
