//! Follows the console output of a GoogleTest process, live or in a log.

use std::collections::HashSet;
use std::time::Duration;

use model::capture::Capture;
use model::outcome::Outcome;
use runner::batch::{Decoder, Event, Sink};

use super::console::{self, GtestLine};

/// GoogleTest reports the tests of a suite whose `SetUpTestSuite` failed as
/// skipped. They get that failure instead, so that an entry can expect it.
#[derive(Default)]
pub(super) struct ConsoleDecoder {
    suite: String,
    stage: Stage,
    /// The suites whose tests were given all that their fixtures did wrong.
    charged: HashSet<String>,
}

#[derive(Default)]
enum Stage {
    #[default]
    Elsewhere,
    InEnvironment,
    /// Only its output shows this: an expected failure would explain the exit status.
    EnvironmentFailed,
    /// With what the suite's set-up has printed.
    SettingUp(Capture),
    /// With the failure's text.
    SetUpFailed(String),
}

fn is_failure_heading(line: &str) -> bool {
    line.trim_end().ends_with(": Failure")
}

impl ConsoleDecoder {
    /// Whether the tests of a suite were given the failure that the summary tells
    /// of in `Pool: SetUpTestSuite or TearDownTestSuite`.
    pub(super) fn has_charged(&self, summary: &str) -> bool {
        summary
            .rsplit_once(": ")
            .is_some_and(|(suite, _)| self.charged.contains(suite))
    }

    pub(super) fn has_charged_any(&self) -> bool {
        !self.charged.is_empty()
    }

    fn output(&mut self, text: &str, sink: &mut dyn Sink) {
        match &mut self.stage {
            Stage::InEnvironment if is_failure_heading(text) => {
                self.stage = Stage::EnvironmentFailed
            }
            Stage::SettingUp(output) => output.push(text),
            // No test runs, so this is the suite's teardown.
            Stage::SetUpFailed(_) if is_failure_heading(text) => {
                self.charged.remove(&self.suite);
            }
            _ => {}
        }
        sink.output(text);
    }

    /// Follows an event that the batch has accepted.
    fn advance(&mut self, line: GtestLine) {
        match (line, &mut self.stage) {
            (GtestLine::Environment, _) => self.stage = Stage::InEnvironment,
            (GtestLine::Suite(suite), _) => {
                self.suite = suite.to_owned();
                self.stage = Stage::SettingUp(Capture::default());
            }
            (GtestLine::Run(_), Stage::SettingUp(output)) => {
                let output = output.take();
                let failure = console::message(&output);
                self.stage = match failure.filter(|_| output.lines().any(is_failure_heading)) {
                    Some(failure) => Stage::SetUpFailed(failure),
                    None => Stage::Elsewhere,
                };
            }
            (GtestLine::Finished, _) | (_, Stage::InEnvironment) => self.stage = Stage::Elsewhere,
            _ => {}
        }
    }
}

impl Decoder for ConsoleDecoder {
    fn text(&mut self, text: &str, sink: &mut dyn Sink) {
        let Some((before, line)) = console::parse(text) else {
            return self.output(text, sink);
        };
        if matches!(self.stage, Stage::EnvironmentFailed) {
            self.stage = Stage::Elsewhere;
            sink.event(Event::Error("a global test environment failed".into()));
        }
        let mut event = line.event();
        match (&mut event, &self.stage) {
            (Event::End(end), Stage::SetUpFailed(failure)) if end.outcome == Outcome::Skip => {
                end.outcome = Outcome::Fail;
                end.message = format!("{failure}\nin SetUpTestSuite, so the test did not run");
                self.charged.insert(self.suite.clone());
            }
            (Event::End(end), _) => end.duration = time_taken(text),
            (Event::Error(message), _) if self.has_charged(message) => {
                event = Event::Progress;
            }
            _ => {}
        }
        if sink.line(text, before, event) {
            self.advance(line);
        }
    }
}

/// From a line that ends in `(12 ms)`.
fn time_taken(text: &str) -> Option<Duration> {
    let (_, millis) = text.trim_end().strip_suffix(" ms)")?.rsplit_once(" (")?;
    millis.parse().ok().map(Duration::from_millis)
}
