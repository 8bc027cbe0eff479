//! Reads reports back, keeping what review needs: names, outcomes and messages.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, VecDeque};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;

use super::record::{ErrorRecord, RunRecord, SuiteRecord, VERSION};
use crate::device::Origin;
use crate::error::{Error, Result};
use crate::manifest::{Manifest, Resolver};
use crate::outcome::{Attempt, Outcome};
use crate::text::size;
use crate::verdict::Verdict;

const MAX_BYTES: u64 = 2 << 30;
const MAX_LINE_BYTES: u64 = 64 << 20;
/// A killed run's culprit is among its last starts.
const RECENT_STARTS: usize = 256;

/// One run: a file, or the files of one nextest run.
pub(crate) struct Report {
    pub path: PathBuf,
    pub run: RunRecord,
    pub suites: IndexMap<String, StoredSuite>,
    pub errors: Vec<ErrorRecord>,
    /// It has its `end`, and a result for each selected test.
    pub complete: bool,
}

pub(crate) struct StoredSuite {
    pub size: Option<usize>,
    selected: usize,
    pub tests: Vec<StoredTest>,
}

pub(crate) struct StoredTest {
    pub name: Box<str>,
    pub card: usize,
    /// Empty for a single pass, which most are.
    attempts: Box<[Attempt]>,
}

impl StoredTest {
    pub(crate) fn attempts(&self) -> &[Attempt] {
        static PASS: [Attempt; 1] = [Attempt {
            outcome: Outcome::Pass,
            message: String::new(),
            output: String::new(),
            rank: 0,
            set_aside: false,
        }];
        if self.attempts.is_empty() {
            &PASS
        } else {
            &self.attempts
        }
    }

    pub(crate) fn outcomes(&self) -> impl Iterator<Item = Outcome> + Clone {
        self.attempts()
            .iter()
            .filter(|attempt| !attempt.set_aside)
            .map(|attempt| attempt.outcome)
    }

    pub(crate) fn is_skipped(&self) -> bool {
        self.outcomes().all(|outcome| outcome == Outcome::Skip)
    }
}

impl StoredSuite {
    pub(crate) fn is_full(&self) -> bool {
        self.size.is_some_and(|size| self.tests.len() >= size)
    }
}

impl Report {
    pub(crate) fn tests(&self) -> impl Iterator<Item = (&str, &StoredTest)> + Clone {
        self.suites
            .iter()
            .flat_map(|(name, suite)| suite.tests.iter().map(move |test| (name.as_str(), test)))
    }

    /// Only this is evidence in an audit.
    pub(crate) fn is_real(&self) -> bool {
        self.run.machine.origin == Origin::Probe && !self.run.machine.devices.is_empty()
    }

    fn suite(&mut self, name: &str) -> &mut StoredSuite {
        let new = || StoredSuite {
            size: None,
            selected: 0,
            tests: Vec::new(),
        };
        let index = self
            .suites
            .get_index_of(name)
            .unwrap_or_else(|| self.suites.insert_full(name.to_owned(), new()).0);
        &mut self.suites[index]
    }
}

/// Each suite and name that any of the reports has.
pub(crate) fn names(reports: &[Report]) -> BTreeSet<(&str, &str)> {
    reports
        .iter()
        .flat_map(Report::tests)
        .map(|(suite, test)| (suite, &*test.name))
        .collect()
}

/// For each report, one for each card.
pub(crate) fn resolvers<'m>(
    manifest: &'m Manifest,
    reports: &[Report],
) -> Result<Vec<Vec<Resolver<'m>>>> {
    reports
        .iter()
        .map(|report| manifest.on_machine(&report.run.machine, &report.run.labels))
        .collect()
}

/// Files, and every `.jsonl` file under folders. The newest comes first.
pub(crate) fn load(paths: &[PathBuf]) -> Result<Vec<Report>> {
    let mut files = Vec::new();
    for path in paths {
        let before = files.len();
        find(path, 0, &mut files).map_err(|why| Error::in_file(path, why))?;
        if files.len() == before {
            return Err(Error::in_file(path, "this folder holds no report"));
        }
    }
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    let share = files
        .len()
        .div_ceil(std::thread::available_parallelism().map_or(1, usize::from))
        .max(1);
    let read: Vec<Result<Vec<Report>>> = std::thread::scope(|scope| {
        let read_all = |files: &[PathBuf]| {
            files
                .iter()
                .map(|file| read(file).map_err(|why| Error::in_file(file, why)))
                .collect::<Vec<_>>()
        };
        let threads: Vec<_> = files
            .chunks(share)
            .map(|files| scope.spawn(move || read_all(files)))
            .collect();
        threads
            .into_iter()
            .flat_map(|thread| thread.join().expect("reading does not panic"))
            .collect()
    });
    let mut reports = merge_parts(
        read.into_iter()
            .collect::<Result<Vec<_>>>()?
            .into_iter()
            .flatten(),
    );
    // Of two with the same time, the one named later is newer.
    reports.sort_by_key(|report| humantime::parse_rfc3339_weak(&report.run.time).ok());
    reports.reverse();
    Ok(reports)
}

fn find(path: &Path, depth: usize, files: &mut Vec<PathBuf>) -> std::io::Result<()> {
    if !path.is_dir() {
        files.extend(
            (depth == 0
                || path
                    .extension()
                    .is_some_and(|extension| extension == "jsonl"))
            .then(|| path.to_owned()),
        );
    } else if depth < 8 {
        let mut inside = path
            .read_dir()?
            .map(|entry| Ok(entry?.path()))
            .collect::<std::io::Result<Vec<_>>>()?;
        inside.sort();
        inside
            .iter()
            .try_for_each(|path| find(path, depth + 1, files))?;
    }
    Ok(())
}

/// Joins the files that the processes of one nextest run wrote.
fn merge_parts(parts: impl Iterator<Item = Report>) -> Vec<Report> {
    let (mut reports, mut runs, mut places) =
        (Vec::<Report>::new(), HashMap::new(), HashMap::new());
    for mut part in parts {
        let Some(id) = part.run.run_id.clone() else {
            reports.push(part);
            continue;
        };
        let (suites, errors, complete) = (
            std::mem::take(&mut part.suites),
            std::mem::take(&mut part.errors),
            part.complete,
        );
        let index = *runs.entry(id).or_insert(reports.len());
        if index == reports.len() {
            part.path.pop();
            part.run.filters.clear();
            reports.push(part);
        } else if reports[index].run.machine.devices.is_empty() {
            // A process that failed before its probe knows no device.
            reports[index].run.machine = part.run.machine;
        }
        let whole = &mut reports[index];
        whole.errors.extend(errors);
        whole.complete &= complete;
        for (name, suite) in suites {
            let merged = whole.suite(&name);
            merged.size = merged.size.max(suite.size);
            for test in suite.tests {
                // nextest's retries are attempts too.
                let place = *places
                    .entry((index, name.clone(), test.name.clone()))
                    .or_insert(merged.tests.len());
                match merged.tests.get_mut(place) {
                    Some(earlier) => {
                        earlier.attempts = [earlier.attempts(), test.attempts()].concat().into()
                    }
                    None => merged.tests.push(test),
                }
            }
        }
    }
    reports
}

#[derive(Deserialize)]
struct ResultLine<'a> {
    #[serde(borrow)]
    suite: Cow<'a, str>,
    name: Box<str>,
    outcome: Outcome,
    #[serde(rename = "verdict")]
    _verdict: Verdict,
    #[serde(default)]
    message: String,
    #[serde(default)]
    attempts: Vec<Attempt>,
    #[serde(default)]
    cards: Vec<usize>,
}

#[derive(Deserialize)]
struct Head {
    r#type: String,
    version: Option<u64>,
}

#[derive(Deserialize)]
struct StartLine {
    suite: String,
    name: Box<str>,
}

fn parse<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T, String> {
    serde_json::from_slice(line).map_err(|why| why.to_string())
}

/// A file may hold several runs, as after `cat`.
fn read(path: &Path) -> Result<Vec<Report>, String> {
    let file = std::fs::File::open(path).map_err(|why| why.to_string())?;
    if file.metadata().is_ok_and(|facts| facts.len() > MAX_BYTES) {
        return Err(format!("larger than the limit of {}", size(MAX_BYTES)));
    }
    let mut input = BufReader::with_capacity(1 << 16, file.take(MAX_BYTES));
    let (mut reports, mut starts, mut line) = (Vec::<Report>::new(), VecDeque::new(), Vec::new());
    for number in 1.. {
        line.clear();
        match (&mut input)
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)
            .map_err(|why| why.to_string())? as u64
        {
            0 => break,
            MAX_LINE_BYTES => {
                return Err(format!(
                    "line {number} is longer than the limit of {}",
                    size(MAX_LINE_BYTES)
                ));
            }
            _ => {}
        }
        let text = line
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&line)
            .trim_ascii();
        match take(text, path, &mut reports, &mut starts) {
            Ok(()) => {}
            // The run was killed while it wrote this line.
            Err(_)
                if !line.ends_with(b"\n")
                    && !reports.is_empty()
                    && parse::<serde::de::IgnoredAny>(text).is_err() =>
            {
                reports
                    .last_mut()
                    .into_iter()
                    .for_each(|report| report.complete = false);
            }
            Err(why) if reports.is_empty() => {
                return Err(format!(
                    "{why}\nThis is no gpu-expect report; `gpu-expect check` makes one from other results."
                ));
            }
            Err(why) => return Err(format!("line {number}: {why}")),
        }
    }
    name_the_unfinished(
        reports
            .last_mut()
            .ok_or("it is empty, or was cut off at its start")?,
        &mut starts,
    );
    Ok(reports)
}

fn take(
    line: &[u8],
    path: &Path,
    reports: &mut Vec<Report>,
    starts: &mut VecDeque<Vec<u8>>,
) -> Result<(), String> {
    // Nearly every line is one of these two, and we write the type first.
    let kind: Cow<str> = match ["result", "start"].into_iter().find(|kind| {
        line.strip_prefix(b"{\"type\":\"").is_some_and(|rest| {
            rest.starts_with(kind.as_bytes()) && rest.get(kind.len()) == Some(&b'"')
        })
    }) {
        Some(kind) => kind.into(),
        None if line.is_empty() => return Ok(()),
        None => match parse(line)? {
            Head {
                r#type,
                version: Some(later),
            } if r#type == "run" && later > VERSION.into() => {
                return Err(format!(
                    "this report is version {later}; upgrade gpu-expect"
                ));
            }
            head => head.r#type.into(),
        },
    };
    if kind == "run" {
        reports
            .last_mut()
            .into_iter()
            .for_each(|report| name_the_unfinished(report, starts));
        let mut run: RunRecord = parse(line)?;
        if run.simulated {
            run.machine.origin = Origin::Simulator;
        }
        reports.push(Report {
            path: path.to_owned(),
            run,
            suites: IndexMap::new(),
            errors: Vec::new(),
            complete: false,
        });
        return Ok(());
    }
    let report = reports
        .last_mut()
        .ok_or("it does not begin with a `run` record")?;
    match &*kind {
        "start" => {
            let mut kept = if starts.len() < RECENT_STARTS {
                Vec::new()
            } else {
                starts.pop_front().unwrap_or_default()
            };
            line.clone_into(&mut kept);
            starts.push_back(kept);
        }
        "result" => {
            let ResultLine {
                suite,
                name,
                outcome,
                message,
                mut attempts,
                cards,
                ..
            } = parse(line)?;
            let card = cards.first().copied().unwrap_or(0);
            if card >= report.run.machine.devices.len().max(1) {
                return Err(format!(
                    "`{name}` ran on card {card}, which the run does not have"
                ));
            }
            if attempts.iter().all(|attempt| attempt.set_aside) {
                attempts.push(Attempt::new(outcome, message));
            }
            attempts
                .iter_mut()
                .for_each(|attempt| attempt.output = String::new());
            let attempts = if matches!(
                attempts[..],
                [Attempt {
                    outcome: Outcome::Pass,
                    ..
                }]
            ) {
                Box::default()
            } else {
                attempts.into()
            };
            report.suite(&suite).tests.push(StoredTest {
                name,
                card,
                attempts,
            });
        }
        "suite" => {
            // Two targets may share a name.
            let record: SuiteRecord = parse(line)?;
            let is_new = !report.suites.contains_key(&record.suite);
            let suite = report.suite(&record.suite);
            suite.size = if is_new {
                record.size
            } else {
                suite
                    .size
                    .zip(record.size)
                    .map(|(a, b)| a.saturating_add(b))
            };
            suite.selected = suite.selected.saturating_add(record.selected);
        }
        "error" => report.errors.push(parse(line)?),
        "end" => {
            report.complete = report
                .suites
                .values()
                .all(|suite| suite.tests.len() >= suite.selected)
        }
        _ => {}
    }
    Ok(())
}

fn name_the_unfinished(report: &mut Report, starts: &mut VecDeque<Vec<u8>>) {
    let starts = std::mem::take(starts);
    for StartLine { suite, name } in starts
        .iter()
        .filter(|_| !report.complete)
        .filter_map(|line| parse(line).ok())
        .collect::<Vec<_>>()
    {
        let tests = &mut report.suite(&suite).tests;
        if !tests.iter().rev().any(|test| test.name == name) {
            tests.push(StoredTest {
                name,
                card: 0,
                attempts: [Attempt::new(
                    Outcome::Missing,
                    "it was running when the report ends",
                )]
                .into(),
            });
        }
    }
}
