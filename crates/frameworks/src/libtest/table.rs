//! Collects the tests of one logged run. libtest prints their output after all
//! of their verdicts, so no result is whole until the run has ended.

use indexmap::IndexMap;
use model::capture::Capture;
use model::outcome::Outcome;
use runner::batch::{Concurrency, Event, Protocol, Sink, TestEnd};
use runner::rust_panic;

use super::{doc_tests, text};
use crate::reading::LoggedProcess;

const PROTOCOL: Protocol = Protocol {
    concurrency: Concurrency::Overlapping,
    failure_text: rust_panic::message,
    ..Protocol::PLAIN
};

#[derive(Default)]
struct Row {
    /// `None` until its verdict comes.
    outcome: Option<Outcome>,
    message: String,
    output: String,
}

#[derive(Default)]
pub(super) struct ResultTable {
    pub announced: usize,
    /// Past the verdicts, in the `---- name stdout ----` sections.
    pub in_sections: bool,
    rows: IndexMap<String, Row>,
    /// The test whose output the lines are.
    current: Option<usize>,
    output: Capture,
    last_line: String,
}

impl ResultTable {
    pub(super) fn new(announced: usize) -> Self {
        Self {
            announced,
            ..Self::default()
        }
    }

    /// The lines that follow are this test's output.
    pub(super) fn start(&mut self, name: &str) {
        self.leave_test();
        self.current = Some(self.rows.insert_full(name.to_owned(), Row::default()).0);
    }

    pub(super) fn end(&mut self, name: &str, outcome: Outcome, message: String, output: &str) {
        self.leave_test();
        let row = self.rows.entry(name.to_owned()).or_default();
        (row.outcome, row.message) = (Some(outcome), message);
        row.output += output;
    }

    /// Takes a line of text.
    pub(super) fn line(&mut self, line: &str) {
        let section = text::section(line).and_then(|name| self.rows.get_index_of(name));
        if let Some(test) = text::test_line(line).filter(|_| !self.in_sections) {
            self.start(test.name);
            match test.outcome {
                Some(outcome) => self.end(test.name, outcome, test.text.to_owned(), ""),
                None => self.print(test.text),
            }
        } else if section.is_some() {
            self.leave_test();
            self.current = section;
        } else if line == "failures:" || line == "successes:" {
            self.leave_test();
            self.in_sections = true;
        } else if self.current.is_some() {
            self.print(line);
        }
    }

    fn print(&mut self, line: &str) {
        self.output.push(line);
        self.output.push("\n");
        if !line.is_empty() {
            line.clone_into(&mut self.last_line);
        }
    }

    fn leave_test(&mut self) {
        let (output, last_line) = (self.output.take(), std::mem::take(&mut self.last_line));
        let Some(row) = self.current.take().map(|index| &mut self.rows[index]) else {
            return;
        };
        row.output += &output;
        // Under --nocapture the verdict follows whatever the test printed.
        match row.outcome {
            None if last_line.ends_with("FAILED") => row.outcome = Some(Outcome::Fail),
            None if last_line == "ok" => row.outcome = Some(Outcome::Pass),
            _ => {}
        }
    }

    /// How many tests have passed, failed and been ignored.
    pub(super) fn counts(&mut self) -> [usize; 3] {
        self.leave_test();
        let count = |outcome| {
            self.rows
                .values()
                .filter(|row| row.outcome == Some(outcome))
                .count()
        };
        [Outcome::Pass, Outcome::Fail, Outcome::Skip].map(count)
    }

    pub(super) fn has_doc_tests(&self) -> bool {
        self.rows
            .keys()
            .any(|name| doc_tests::item_and_line(name).is_some())
    }

    /// Plays the run as events.
    pub(super) fn into_process(mut self, suite: &str) -> LoggedProcess {
        self.leave_test();
        let mut process = LoggedProcess::new(suite, PROTOCOL, self.announced);
        for (name, row) in self.rows {
            process.event(Event::Start(name.as_str().into()));
            process.output(&row.output);
            if let Some(outcome) = row.outcome {
                process.event(Event::End(TestEnd::new(name, outcome, row.message)));
            }
        }
        process
    }
}
