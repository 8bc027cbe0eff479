//! Gathers every test's result on every device, for the page.

use std::collections::{BTreeSet, HashSet};

use indexmap::{IndexMap, IndexSet};
use model::device::MemoryModel;
use model::manifest::Manifest;
use model::names::{Named, SuiteId};
use model::outcome::Outcome;
use model::text::{Word, count};
use model::verdict::Verdict;
use serde::Serialize;

use super::texts::{TextId, Texts};
use crate::runs::{Judged, Order, Since, Stored, SuiteLabels, TestLabels};

/// In a test's cells: this device has no result.
const NOT_RUN: &str = "-";

const GUARDED: &str = "Guarded: it asked for more memory than this machine can spare, \
    and the guard refused. So it counts neither as a pass nor as a failure.";
/// As many digits of a commit as people read.
const SHORT_COMMIT: usize = 10;

pub struct Matrix {
    pub(super) devices: Vec<Device>,
    pub(super) suites: Vec<String>,
    pub(super) texts: Texts,
    tests: Vec<Test>,
}

#[derive(Serialize)]
pub(super) struct Device {
    name: String,
    /// Such as "unified memory".
    memory: String,
}

#[derive(Serialize)]
pub(super) struct Test {
    /// A place among the suites.
    suite: usize,
    name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    aliases: Vec<String>,
    /// A [`letter`] for each device.
    cells: String,
    /// For the cells that are not a plain pass.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    details: Vec<Detail>,
}

#[derive(Serialize)]
struct Detail {
    column: usize,
    outcome: Outcome,
    expected: Option<TextId>,
    /// The line of the entry that decided.
    line: Option<usize>,
    message: Option<TextId>,
    output: Option<TextId>,
    /// Its other failures, and what the guard and further runs showed.
    notes: Option<TextId>,
    /// Since when it has been red, as a phrase.
    since: Option<TextId>,
    /// The report's path.
    report: Option<TextId>,
}

pub struct MatrixBuilder<'a> {
    manifest: &'a Manifest,
    suite_labels: SuiteLabels<'a>,
    test_labels: TestLabels<'a>,
    columns: Vec<Column>,
    suites: IndexSet<&'a SuiteId>,
    /// By the suite's place and the test's name.
    tests: IndexMap<(usize, &'a str), Test>,
    texts: Texts,
}

struct Column {
    device: String,
    /// Those of the cards that tests ran on.
    models: BTreeSet<MemoryModel>,
}

impl<'a> MatrixBuilder<'a> {
    pub fn new(manifest: &'a Manifest, order: &'a Order, devices: Vec<String>) -> Self {
        let columns = devices.into_iter().map(|device| Column {
            device,
            models: BTreeSet::new(),
        });
        Self {
            manifest,
            suite_labels: SuiteLabels::new(order),
            test_labels: TestLabels::new(order),
            columns: columns.collect(),
            suites: IndexSet::new(),
            tests: IndexMap::new(),
            texts: Texts::default(),
        }
    }

    /// Fills in a test's cell for the device at `column`.
    pub fn fill(&mut self, column: usize, judged: &Judged<'a>, since: Option<&Since>) {
        self.columns[column].models.extend(judged.stored.model());
        let detail = self.detail(column, judged, since);

        let (suite, name) = self.test_labels.of(&judged.stored);
        let (suite, _) = self.suites.insert_full(suite);
        let test = self.tests.entry((suite, name)).or_insert_with(|| {
            let others = judged
                .stored
                .test
                .spellings()
                .filter(|spelling| *spelling != name);
            Test {
                suite,
                name: name.to_owned(),
                aliases: others.map(String::from).collect(),
                cells: NOT_RUN.repeat(self.columns.len()),
                details: Vec::new(),
            }
        });
        test.cells
            .replace_range(column..=column, letter(judged.verdict));
        test.details.retain(|other| other.column != column);
        test.details.extend(detail);
    }

    /// What there is to say of a result, unless it is a plain pass.
    fn detail(&mut self, column: usize, judged: &Judged, since: Option<&Since>) -> Option<Detail> {
        let expected = judged.expected.as_ref().ok()?;
        let has_notes = judged
            .stored
            .test
            .measures()
            .is_some_and(|measures| !measures.notes.is_empty());
        if judged.verdict == Verdict::Pass && expected.entry().is_none() && !has_notes {
            return None;
        }
        let (attempt, texts) = (judged.decisive, &mut self.texts);
        let repeats_message = attempt.message.contains(attempt.output.trim());
        Some(Detail {
            column,
            outcome: attempt.outcome,
            expected: texts.add(&expected.to_string()),
            line: expected.entry().map(|entry| self.manifest.line(entry)),
            message: texts.add(&attempt.message),
            output: texts.add(if repeats_message { "" } else { &attempt.output }),
            notes: texts.add(&notes(judged)),
            since: since.and_then(|since| texts.add(&since_in_words(since))),
            report: texts.add(&judged.stored.report.path.to_string_lossy()),
        })
    }

    pub fn finish(self) -> Matrix {
        let suites = self.suites.iter().map(|id| self.suite_labels.of(id));
        Matrix {
            devices: self.columns.into_iter().map(Column::into_device).collect(),
            suites: suites.collect(),
            texts: self.texts,
            tests: self.tests.into_values().collect(),
        }
    }
}

impl Column {
    fn into_device(self) -> Device {
        let words: Vec<_> = self.models.iter().map(|model| model.word()).collect();
        let memory = match words[..] {
            [] => String::new(),
            _ => format!("{} memory", words.join(" and ")),
        };
        Device {
            name: self.device,
            memory,
        }
    }
}

/// All that the console says of a result besides its deciding failure, a paragraph for each.
fn notes(judged: &Judged) -> String {
    let test = judged.stored.test;
    let mut notes = IndexSet::new();
    if judged.decisive.outcome == Outcome::Guarded {
        notes.insert(GUARDED.to_owned());
    }
    for attempt in test.attempts() {
        if attempt.outcome.is_failure()
            && !attempt.set_aside
            && attempt.message != judged.decisive.message
        {
            notes.insert(format!("Also {}: {}", attempt.outcome, attempt.message));
        }
    }
    if let Some(measures) = test.measures() {
        notes.extend(
            measures
                .refusals
                .iter()
                .map(|refusal| format!("The guard refused: {refusal}")),
        );
        if !measures.caused_by.is_empty() {
            notes.insert(format!("Caused by: {}", measures.caused_by.join(", ")));
        }
        notes.extend(measures.notes.iter().cloned());
    }
    Vec::from_iter(notes).join("\n\n")
}

/// "red since 2027-03-02 at 0a1b2c3d4e (2 runs); last good at 9f8e7d6c5b".
fn since_in_words(since: &Since) -> String {
    let at_commit = |stored: &Stored| {
        let commit = stored.report.run.commit.as_ref()?;
        Some(format!(" at {commit:.SHORT_COMMIT$}"))
    };
    let time = &since.first_red.report.run.time;
    let (day, _) = time.split_once('T').unwrap_or((time, ""));
    let first_commit = at_commit(&since.first_red).unwrap_or_default();
    let before = match &since.last_good {
        None => "; no earlier report has it".into(),
        Some(good) => at_commit(good).map_or(String::new(), |at| format!("; last good{at}")),
    };
    let runs = count(since.runs, "run");
    format!("red since {day}{first_commit} ({runs}){before}")
}

impl Matrix {
    /// The tests: those that are red, then those of the entries at these lines,
    /// then those that diverge, and then the rest.
    pub(super) fn gravest_first(&self, blocking_lines: &HashSet<usize>) -> Vec<&Test> {
        let mut tests = Vec::from_iter(&self.tests);
        tests.sort_by_cached_key(|test| {
            let has = |verdict| test.cells.contains(letter(verdict));
            let mut lines = test.details.iter().filter_map(|detail| detail.line);
            std::cmp::Reverse([
                has(Verdict::UnexpectedFailure),
                has(Verdict::UnexpectedPass),
                lines.any(|line| blocking_lines.contains(&line)),
                has(Verdict::ExpectedDivergence),
            ])
        });
        tests
    }
}

/// A verdict in one byte, since there may be a million.
fn letter(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "p",
        Verdict::ExpectedDivergence => "d",
        Verdict::Skipped => "s",
        Verdict::UnexpectedPass => "U",
        Verdict::UnexpectedFailure => "F",
    }
}
