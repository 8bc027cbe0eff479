//! Turns the lines of one file into reports.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::stored::{Report, StoredSuite, StoredTest};
use crate::device::Origin;
use crate::names::SuiteId;
use crate::outcome::{Attempt, Outcome};
use crate::report::{RunRecord, VERSION};
use crate::text::size;
use crate::verdict::Verdict;

const MAX_BYTES: u64 = 2 << 30;
const MAX_LINE_BYTES: u64 = 64 << 20;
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

#[derive(Deserialize)]
struct SuiteLine {
    suite: String,
    package: Option<String>,
    #[serde(default)]
    aliases: Vec<String>,
    size: Option<usize>,
    #[serde(default)]
    selected: usize,
}

#[derive(Deserialize)]
struct StartLine {
    suite: String,
    package: Option<String>,
    name: Box<str>,
}

#[derive(Deserialize)]
struct ResultLine<'a> {
    #[serde(borrow)]
    suite: Cow<'a, str>,
    package: Option<String>,
    name: Box<str>,
    #[serde(default)]
    aliases: Box<[String]>,
    outcome: Outcome,
    /// Results are judged afresh. It is read so that an unknown one is refused.
    #[serde(rename = "verdict")]
    _verdict: Verdict,
    #[serde(default)]
    message: String,
    #[serde(default)]
    attempts: Vec<Attempt>,
    #[serde(default)]
    unlisted: bool,
    #[serde(default)]
    cards: Vec<u32>,
    duration_us: Option<u64>,
    peak_bytes: Option<u64>,
}

#[derive(Deserialize)]
struct EndLine {
    exit: Option<u8>,
}

/// Reads a file. It may hold several runs, as after `cat`.
pub(super) fn read(path: &Path, output: Output) -> Result<Vec<Report>, String> {
    let file = File::open(path).map_err(|why| why.to_string())?;
    if file.metadata().is_ok_and(|facts| facts.len() > MAX_BYTES) {
        return Err(format!("larger than the limit of {}", size(MAX_BYTES)));
    }
    let mut input = BufReader::with_capacity(1 << 16, file.take(MAX_BYTES));
    let mut reader = Reader {
        path,
        output,
        finished: Vec::new(),
        open: None,
    };
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        let read = (&mut input)
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line);
        match read.map_err(|why| why.to_string())? as u64 {
            0 => break,
            MAX_LINE_BYTES => {
                let limit = size(MAX_LINE_BYTES);
                return Err(format!("line {number} is longer than the limit of {limit}"));
            }
            _ => reader.line(&line, number)?,
        }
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

struct Reader<'a> {
    path: &'a Path,
    output: Output,
    finished: Vec<Report>,
    /// `None` before the first `run` record.
    open: Option<OpenReport>,
}

impl Reader<'_> {
    fn line(&mut self, line: &[u8], number: usize) -> Result<(), String> {
        let unmarked = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
        let text = unmarked.trim_ascii();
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
        let was_killed_while_writing = !line.ends_with(b"\n") && parse::<IgnoredAny>(text).is_err();
        if !was_killed_while_writing {
            return Err(format!("line {number}: {why}"));
        }
        open.report.complete = false;
        Ok(())
    }

    fn record(&mut self, line: &[u8]) -> Result<(), String> {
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

fn kind_of(line: &[u8]) -> Result<Kind, String> {
    // Nearly every line is one of these two, and we write the type first.
    if line.starts_with(br#"{"type":"result""#) {
        return Ok(Kind::Result);
    }
    if line.starts_with(br#"{"type":"start""#) {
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

fn parse<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T, String> {
    // Checking the whole line is much quicker than checking each of its strings.
    let text = str::from_utf8(line).map_err(|why| why.to_string())?;
    serde_json::from_str(text).map_err(|why| why.to_string())
}

/// Whether the message begins where the output does, perhaps after an exit status.
fn has_output_as_message(attempt: &Attempt) -> bool {
    let [message, output] =
        [&attempt.message, &attempt.output].map(|text| text.trim().lines().next());
    let first_lines = message.zip(output);
    attempt.outcome.is_failure()
        && first_lines.is_some_and(|(message, output)| message.ends_with(output))
}

/// The run whose lines are being read.
struct OpenReport {
    report: Report,
    /// The latest `start` lines. They are parsed only if the run was cut off.
    starts: VecDeque<Vec<u8>>,
    /// The place of the suite that the last result was in.
    last_suite: usize,
}

impl OpenReport {
    fn begin(path: &Path, line: &[u8]) -> Result<Self, String> {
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

    fn announce(&mut self, line: SuiteLine) {
        let mut id = SuiteId::in_package(&line.suite, line.package.as_deref());
        for alias in line.aliases {
            id.add_alias(alias);
        }
        let suite = self.report.suites.entry(id).or_insert(StoredSuite {
            size: Some(0),
            ..StoredSuite::default()
        });
        // Two targets may share a name.
        let sizes = suite.size.zip(line.size);
        suite.size = sizes.map(|(so_far, more)| so_far.saturating_add(more));
        suite.selected = suite.selected.saturating_add(line.selected);
    }

    fn start(&mut self, line: &[u8]) {
        let is_full = self.starts.len() == RECENT_STARTS;
        let mut buffer = self.starts.pop_front_if(|_| is_full).unwrap_or_default();
        line.clone_into(&mut buffer);
        self.starts.push_back(buffer);
    }

    fn result(&mut self, line: ResultLine, output: Output) -> Result<(), String> {
        let card = line.cards.first().copied().unwrap_or(0);
        if card as usize >= self.report.run.machine.devices.len().max(1) {
            let name = line.name;
            return Err(format!(
                "`{name}` ran on card {card}, which the run does not have"
            ));
        }
        let mut attempts = line.attempts;
        if attempts.iter().all(|attempt| attempt.set_aside) {
            attempts.push(Attempt::new(line.outcome, line.message));
        }
        let message_is_output = attempts.iter().any(has_output_as_message);
        if output == Output::Drop {
            for attempt in &mut attempts {
                attempt.output = String::new();
            }
        }
        let mut test = StoredTest::new(line.name, line.aliases, attempts);
        test.card = card;
        test.unlisted = line.unlisted;
        test.message_is_output = message_is_output;
        test.duration_us = line.duration_us;
        test.peak_bytes = line.peak_bytes;
        let suite = self.suite(&line.suite, line.package.as_deref());
        suite.tests.push(test);
        Ok(())
    }

    fn end(&mut self, line: EndLine) {
        self.report.exit = line.exit;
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
            let Ok(start) = parse::<StartLine>(&line) else {
                continue;
            };
            let tests = &mut self.suite(&start.suite, start.package.as_deref()).tests;
            if !tests.iter().rev().any(|test| test.name == start.name) {
                let missing = Attempt::new(Outcome::Missing, "it was running when the report ends");
                tests.push(StoredTest::new(start.name, Box::default(), vec![missing]));
            }
        }
    }
}
