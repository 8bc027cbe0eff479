//! Reads GoogleTest's console output from a log.

use model::outcome::Attempt;
use runner::batch::Decoder;

use super::console::{self, GtestLine, PROTOCOL};
use super::decoder::ConsoleDecoder;
use crate::reading::{Gathered, LineReader, LoggedProcess};

#[derive(Default)]
pub struct GtestLog {
    suite: String,
    state: GtestState,
    /// Of the run that is open, or whose summary is being read.
    decoder: ConsoleDecoder,
}

#[derive(Default)]
enum GtestState {
    #[default]
    Outside,
    InRun(Box<LoggedProcess>),
    /// The run has ended with failures, and their list has not.
    ListingFailures,
    /// The run has ended with none, and the line that says so is still to come.
    AwaitingPassed,
}

impl GtestLog {
    pub fn of_suite(suite: &str) -> Self {
        Self {
            suite: suite.to_owned(),
            ..Self::default()
        }
    }

    /// Notices a filter, which GoogleTest tells of with no tag.
    fn read_note(&self, text: &str, into: &mut Gathered) {
        if text.starts_with("Note: Google Test filter = ")
            || text.starts_with("Note: This is test shard")
        {
            into.suite(&self.suite).partial |= !text.ends_with("= *");
        }
    }

    fn end_run(&mut self, into: &mut Gathered) {
        let GtestState::InRun(mut process) = std::mem::take(&mut self.state) else {
            return;
        };
        let counted = process.end(None, UNFINISHED, into);
        if counted.named != counted.announced {
            into.unnamed(&self.suite, counted.announced, counted.named, "");
        }
        self.state = if process.has_failure() {
            GtestState::ListingFailures
        } else {
            GtestState::AwaitingPassed
        };
    }

    /// Reads a line that belongs to no run. True if it is GoogleTest's.
    fn outside_run(&mut self, text: &str, line: Option<GtestLine>, into: &mut Gathered) -> bool {
        match (line, &self.state) {
            (Some(GtestLine::Finished), _) => {
                let why =
                    "its totals show tests that it does not name; run it without --gtest_brief";
                into.error(&self.suite, why, text);
            }
            (Some(GtestLine::FixtureFailed(message)), _) if self.decoder.has_charged(message) => {}
            (Some(GtestLine::FixtureFailed(message)), _) => into.error(&self.suite, message, ""),
            (Some(GtestLine::Ended("0 tests, listed below:", outcome)), _)
                if outcome.is_failure() && !self.decoder.has_charged_any() =>
            {
                into.error(
                    &self.suite,
                    "GoogleTest reports a failure outside its tests",
                    "",
                );
            }
            (Some(GtestLine::Other), GtestState::AwaitingPassed) => {
                self.state = GtestState::Outside
            }
            _ => {
                if text.trim_end_matches('S').ends_with(" FAILED TEST") {
                    self.state = GtestState::Outside;
                }
                return false;
            }
        }
        true
    }
}

const UNFINISHED: &str = "the output ends inside this test";

impl LineReader for GtestLog {
    fn line(&mut self, text: &str, into: &mut Gathered) -> bool {
        self.read_note(text, into);
        let parsed = console::parse(text);
        match (parsed, &mut self.state) {
            (Some((_, GtestLine::Began(tests))), _) => {
                self.finish(None, into);
                let process = LoggedProcess::new(&self.suite, PROTOCOL, tests);
                self.state = GtestState::InRun(Box::new(process));
                self.decoder = ConsoleDecoder::default();
            }
            (_, GtestState::InRun(process)) => {
                self.decoder.text(&format!("{text}\n"), &mut **process);
                process.hand_over(into);
                if matches!(parsed, Some((_, GtestLine::Finished))) {
                    self.end_run(into);
                }
            }
            (_, _) => return self.outside_run(text, parsed.map(|(_, line)| line), into),
        }
        true
    }

    fn is_inside(&self) -> bool {
        matches!(self.state, GtestState::InRun(_))
    }

    fn finish(&mut self, death: Option<&Attempt>, into: &mut Gathered) {
        match std::mem::take(&mut self.state) {
            GtestState::Outside => {}
            GtestState::InRun(mut process) => process.break_off(death, UNFINISHED, into),
            GtestState::ListingFailures | GtestState::AwaitingPassed => {
                into.broke_off(&self.suite, 0, 0, false);
            }
        }
    }
}
