//! Turns the lines of one file into reports.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::stored::{Report, StoredSuite, StoredTest};
use super::upgrade;
use crate::device::Origin;
use crate::input::{BYTE_ORDER_MARK, MAX_STREAM_BYTES, decode_stream, next_line, too_large};
use crate::manifest::cause;
use crate::names::SuiteId;
use crate::outcome::{Attempt, Outcome};
use crate::report::record::{EndRecord, RunRecord, StartRecord, SuiteRecord, TestRecord, VERSION};

/// A killed run's culprit is among its last starts.
const RECENT_STARTS: usize = 256;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Run,
    Suite,
    Start,
    Result,
    Error,
    End,
    /// A type of record from a later release.
    #[serde(other)]
    Unknown,
}

#[derive(Deserialize)]
struct Head {
    r#type: Kind,
    version: Option<u64>,
}

/// Reads a file. It may hold several runs, as after `cat`.
pub(super) fn read(path: &Path, output: Output) -> Result<Vec<Report>, String> {
    let file = File::open(path).map_err(|why| why.to_string())?;
    if file
        .metadata()
        .is_ok_and(|facts| facts.len() > MAX_STREAM_BYTES)
    {
        return Err(too_large(MAX_STREAM_BYTES));
    }
    let mut input = decode_stream(file.take(MAX_STREAM_BYTES));
    let mut reader = FileReader {
        path,
        output,
        finished: Vec::new(),
        open: None,
    };
    let (mut line, mut number) = (String::new(), 1);
    while next_line(&mut input, &mut line).map_err(|why| format!("line {number}: {why}"))? {
        reader.line(&line, number)?;
        number += 1;
    }
    let last = reader
        .open
        .ok_or("it is empty, or was cut off at its start")?;
    reader.finished.push(last.finish());
    Ok(reader.finished)
}

/// What becomes of the tests' output, which may be most of a report.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Output {
    Keep,
    Drop,
}

struct FileReader<'a> {
    path: &'a Path,
    output: Output,
    finished: Vec<Report>,
    /// `None` before the first `run` record.
    open: Option<OpenReport>,
}

impl FileReader<'_> {
    fn line(&mut self, line: &str, number: usize) -> Result<(), String> {
        // Each file that `cat` has joined may have had a mark.
        let text = line.trim_start_matches(BYTE_ORDER_MARK).trim_ascii();
        if text.is_empty() {
            return Ok(());
        }
        let Err(why) = self.record(text) else {
            return Ok(());
        };
        let Some(open) = &mut self.open else {
            return Err(format!(
                "{why}\nThis is no gpu-expect report; \
                 `gpu-expect check` makes one from other results."
            ));
        };
        let was_killed_while_writing = !line.ends_with('\n') && parse::<IgnoredAny>(text).is_err();
        if !was_killed_while_writing {
            return Err(format!("line {number}: {why}"));
        }
        open.report.complete = false;
        Ok(())
    }

    fn record(&mut self, line: &str) -> Result<(), String> {
        match (kind_of(line)?, &mut self.open) {
            (Kind::Run, open) => {
                let earlier = open.replace(OpenReport::begin(self.path, line)?);
                self.finished.extend(earlier.map(OpenReport::finish));
            }
            (_, None) => return Err("it does not begin with a `run` record".into()),
            (Kind::Suite, Some(open)) => open.announce(parse(line)?),
            (Kind::Start, Some(open)) => open.start(line),
            (Kind::Result, Some(open)) => open.result(parse(line)?, self.output)?,
            (Kind::Error, Some(open)) => open.report.errors.push(parse(line)?),
            (Kind::End, Some(open)) => open.end(parse(line)?),
            (Kind::Unknown, Some(_)) => {}
        }
        Ok(())
    }
}

fn kind_of(line: &str) -> Result<Kind, String> {
    // Nearly every line is one of these two, and we write the type first.
    if line.starts_with(r#"{"type":"result""#) {
        return Ok(Kind::Result);
    }
    if line.starts_with(r#"{"type":"start""#) {
        return Ok(Kind::Start);
    }
    let head: Head = parse(line)?;
    match head.version {
        Some(later) if head.r#type == Kind::Run && later > VERSION.into() => Err(format!(
            "this report is version {later}; upgrade gpu-expect"
        )),
        _ => Ok(head.r#type),
    }
}

fn parse<'a, T: Deserialize<'a>>(line: &'a str) -> Result<T, String> {
    serde_json::from_str(line).map_err(|why| why.to_string())
}

/// The run whose lines are being read.
struct OpenReport {
    report: Report,
    /// The latest `start` lines. They are parsed only if the run was cut off.
    starts: VecDeque<String>,
    /// The place of the suite that the last result was in.
    last_suite: usize,
}

impl OpenReport {
    fn begin(path: &Path, line: &str) -> Result<Self, String> {
        let mut run: RunRecord = parse(line)?;
        if run.simulated {
            run.machine.origin = Origin::Simulator;
        }
        Ok(Self {
            report: Report::new(path.to_owned(), run),
            starts: VecDeque::new(),
            last_suite: 0,
        })
    }

    fn announce(&mut self, record: SuiteRecord) {
        let mut id = SuiteId::in_package(&record.id.name, record.id.package.as_deref());
        for alias in record.id.aliases {
            id.add_alias(alias);
        }
        let suite = self.report.suites.entry(id).or_insert(StoredSuite {
            size: Some(0),
            ..StoredSuite::default()
        });
        // Two targets may share a name.
        let sizes = suite.size.zip(record.size);
        suite.size = sizes.map(|(so_far, more)| so_far.saturating_add(more));
        suite.selected = suite.selected.saturating_add(record.selected);
        suite.left_out.extend(record.left_out);
    }

    fn start(&mut self, line: &str) {
        let is_full = self.starts.len() == RECENT_STARTS;
        let mut buffer = self.starts.pop_front_if(|_| is_full).unwrap_or_default();
        line.clone_into(&mut buffer);
        self.starts.push_back(buffer);
    }

    fn result(&mut self, mut record: TestRecord, output: Output) -> Result<(), String> {
        let (name, card) = (&record.name, record.measures.card());
        if card >= self.report.run.machine.devices.len().max(1) {
            return Err(format!(
                "`{name}` ran on card {card}, which the run does not have"
            ));
        }
        if record.attempts.iter().all(|attempt| attempt.set_aside) {
            record
                .attempts
                .push(Attempt::new(record.outcome, &record.message));
        }
        upgrade::result(&mut record, &self.report);
        let message_is_output = record.attempts.iter().any(cause::is_output);
        if output == Output::Drop {
            for attempt in &mut record.attempts {
                attempt.output = String::new();
            }
        }
        // The attempt that decided has it too.
        record.message = String::new();
        let suite = self.suite(&record.suite, record.package.as_deref());
        suite.tests.push(StoredTest::new(record, message_is_output));
        Ok(())
    }

    fn end(&mut self, record: EndRecord) {
        self.report.exit = Some(record.exit);
        self.report.was_refused = record.refused;
        let mut suites = self.report.suites.values();
        self.report.complete = suites.all(|suite| suite.listed().count() >= suite.selected);
    }

    /// Finds or adds a suite. Results come suite by suite, so the last is tried first.
    fn suite(&mut self, name: &str, package: Option<&str>) -> &mut StoredSuite {
        let suites = &mut self.report.suites;
        let last = suites.get_index(self.last_suite);
        if !last.is_some_and(|(id, _)| id.name == name && id.package.as_deref() == package) {
            let entry = suites.entry(SuiteId::in_package(name, package));
            self.last_suite = entry.index();
            entry.or_default();
        }
        &mut suites[self.last_suite]
    }

    fn finish(mut self) -> Report {
        if !self.report.complete {
            self.add_unfinished_tests();
        }
        for suite in self.report.suites.values_mut() {
            suite.tests.shrink_to_fit();
        }
        self.report
    }

    /// Gives each test that started, and has no result, the outcome `missing`.
    fn add_unfinished_tests(&mut self) {
        for line in std::mem::take(&mut self.starts) {
            let Ok(start) = parse::<StartRecord>(&line) else {
                continue;
            };
            let tests = &mut self.suite(&start.suite, start.package.as_deref()).tests;
            if !tests.iter().rev().any(|test| *test.name == start.name) {
                let why = "it was running when the report ends";
                let missing = TestRecord::unjudged(&start.name, Outcome::Missing, why);
                tests.push(StoredTest::new(missing, false));
            }
        }
    }
}
