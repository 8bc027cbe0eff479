//! Reads libtest's text and JSON, with the lines that Cargo puts around them.

use std::collections::BTreeSet;

use model::names::program_name;
use model::outcome::{Attempt, Outcome};

use super::json::{self, JsonEvent, Totals};
use super::table::ResultTable;
use super::{doc_tests, text};
use crate::reading::{Gathered, LineReader};

#[derive(Default)]
pub struct LibtestLog {
    suite: String,
    state: LibtestState,
    /// Cargo says that the program of `suite` has failed.
    has_failed: bool,
    /// Cargo left the later targets out, after a failure.
    stopped_early: bool,
    /// rustdoc may split their tests over several runs, so they are named last.
    doc_suites: BTreeSet<String>,
}

#[derive(Default)]
enum LibtestState {
    #[default]
    Outside,
    /// Cargo has announced a program, whose run has not begun.
    Announced,
    InRun(Box<ResultTable>),
    /// The last run showed a failure, which explains its exit status.
    Failed,
}

impl LibtestLog {
    pub fn of_suite(suite: &str) -> Self {
        Self {
            suite: suite.to_owned(),
            ..Self::default()
        }
    }

    fn table(&mut self) -> Option<&mut ResultTable> {
        match &mut self.state {
            LibtestState::InRun(table) => Some(table),
            _ => None,
        }
    }

    /// Takes the open run, if there is one, and moves on to `next`.
    fn take_table(&mut self, next: LibtestState) -> Option<Box<ResultTable>> {
        if self.table()?.has_doc_tests() {
            self.doc_suites.insert(self.suite.clone());
        }
        match std::mem::replace(&mut self.state, next) {
            LibtestState::InRun(table) => Some(table),
            _ => None,
        }
    }

    fn begin(&mut self, tests: usize, into: &mut Gathered) {
        self.break_off(None, into);
        self.state = LibtestState::InRun(Box::new(ResultTable::new(tests)));
    }

    fn end(&mut self, totals: Totals, into: &mut Gathered) {
        let next = if totals.failed > 0 {
            LibtestState::Failed
        } else {
            LibtestState::Outside
        };
        let Some(mut table) = self.take_table(next) else {
            return;
        };
        let counts = table.counts();
        if counts != [totals.passed, totals.failed, totals.ignored] {
            let advice = " with their verdicts; run it without -q and --nocapture";
            into.unnamed(&self.suite, table.announced, counts.iter().sum(), advice);
        }
        into.suite(&self.suite).partial |= totals.filtered_out > 0;
        table.into_process(&self.suite).end(None, "", into);
    }

    fn break_off(&mut self, death: Option<&Attempt>, into: &mut Gathered) {
        if let Some(table) = self.take_table(LibtestState::Failed) {
            table.into_process(&self.suite).break_off(death, "", into);
        }
    }

    fn json(&mut self, line: JsonEvent, into: &mut Gathered) {
        match (line, self.table()) {
            (JsonEvent::Began(tests), _) => self.begin(tests, into),
            (JsonEvent::Started(name), Some(table)) => table.start(&name),
            (JsonEvent::Ended(end, output), Some(table)) => {
                table.end(&end.name, end.outcome, end.message, &output)
            }
            (JsonEvent::Finished(totals), _) => self.end(totals, into),
            _ => {}
        }
    }

    /// True if the line is Cargo's.
    fn cargo(&mut self, line: &str, into: &mut Gathered) -> bool {
        let lists_failed_targets = line.starts_with("error: ")
            && (line.ends_with(" target failed:") || line.ends_with(" targets failed:"));
        if let Some(suite) = announced_suite(line) {
            self.end_target(into);
            (self.suite, self.state) = (suite, LibtestState::Announced);
        } else if let Some(cause) = line.strip_prefix("process didn't exit successfully: ") {
            let after_command = cause.rsplit_once("` (");
            self.died(
                after_command.map_or(cause, |(_, cause)| cause.trim_end_matches(')')),
                into,
            );
        } else if line.starts_with("error: could not compile") {
            into.error("", "the build failed", line);
        } else if line.starts_with("error: test failed, to rerun") {
            (self.has_failed, self.stopped_early) = (true, true);
        } else if lists_failed_targets {
            self.end_target(into);
            self.stopped_early = false;
        } else {
            return false;
        }
        true
    }

    /// Cargo has moved on. A `harness = false` target may have shown no run, or no failure.
    fn end_target(&mut self, into: &mut Gathered) {
        self.break_off(None, into);
        let has_failed = std::mem::take(&mut self.has_failed);
        let suite = &self.suite;
        match std::mem::take(&mut self.state) {
            LibtestState::Failed => {}
            _ if has_failed => into.error(suite, "the process failed outside its tests", ""),
            LibtestState::Announced => into.warnings.push(format!(
                "{suite} printed no results that can be read, so it is left out"
            )),
            _ => {}
        }
    }

    fn died(&mut self, cause: &str, into: &mut Gathered) {
        match self.state {
            LibtestState::InRun(_) => {
                self.break_off(Some(&Attempt::new(Outcome::Crash, cause)), into)
            }
            LibtestState::Failed if cause.ends_with(": 101") => {}
            _ => {
                let message = format!("the process failed outside its tests: {cause}");
                into.error(&self.suite, message, "");
            }
        }
        self.state = LibtestState::Failed;
    }
}

/// The suite whose program Cargo says it is starting.
fn announced_suite(line: &str) -> Option<String> {
    if let Some(target) = line.strip_prefix("Doc-tests ") {
        return Some(format!("{target}-doc"));
    }
    let (_, path) = line
        .strip_prefix("Running ")?
        .strip_suffix(')')?
        .rsplit_once(" (")?;
    path.contains(['/', '\\'])
        .then(|| program_name(path).to_owned())
}

impl LineReader for LibtestLog {
    fn line(&mut self, line: &str, into: &mut Gathered) -> bool {
        // Sections hold whatever the tests printed, which may be another run's output.
        let in_sections = self.table().is_some_and(|table| table.in_sections);
        let announced = self.table().map(|table| table.announced);
        let is_of_this_run = |totals: &Totals| {
            let tests = totals.passed + totals.failed + totals.ignored;
            announced.is_some_and(|announced| !in_sections || tests == announced)
        };
        if let Some(totals) = text::summary(line).filter(is_of_this_run) {
            if line.contains(" expected-divergence") {
                self.state = LibtestState::Outside;
                let why = "this is the output of gpu-expect's own harness; \
                           give its report to `gpu-expect audit`";
                into.error(&self.suite, why, "");
            }
            self.end(totals, into);
        } else if let Some(tests) = text::beginning(line).filter(|_| !in_sections) {
            self.begin(tests, into);
        } else if let Some((_, event)) = json::parse(line).filter(|_| !in_sections) {
            self.json(event, into);
        } else if in_sections || !self.cargo(line.trim_start(), into) {
            return self.table().map(|table| table.line(line)).is_some();
        }
        true
    }

    fn is_inside(&self) -> bool {
        matches!(self.state, LibtestState::InRun(_))
    }

    fn finish(&mut self, death: Option<&Attempt>, into: &mut Gathered) {
        self.break_off(death, into);
        if self.has_failed {
            self.end_target(into);
        }
        for suite in std::mem::take(&mut self.doc_suites) {
            doc_tests::rename(&suite, into);
        }
        if matches!(self.state, LibtestState::Announced) {
            let why = "the results are cut off: Cargo started this program, and no run follows";
            into.error(&self.suite, why, "");
        }
        if self.stopped_early {
            let advice =
                "Cargo stopped at the first target with a failure; run it with --no-fail-fast";
            into.warnings.push(advice.into());
        }
    }
}
