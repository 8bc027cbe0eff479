//! Gathers every test's verdict on every device, for the page.

use indexmap::IndexMap;

use super::model::{Detail, Matrix, RedSince, Row};
use crate::manifest::Manifest;
use crate::names::SuiteId;
use crate::review::runs::{Judged, Order, SuiteLabels, TestLabels};
use crate::text::clip;
use crate::verdict::Verdict;

const MAX_MESSAGE_CHARS: usize = 4000;

pub(super) struct MatrixBuilder<'a> {
    manifest: &'a Manifest,
    suite_labels: SuiteLabels<'a>,
    test_labels: TestLabels<'a>,
    devices: Vec<String>,
    rows: IndexMap<(&'a SuiteId, &'a str), Row>,
}

impl<'a> MatrixBuilder<'a> {
    pub(super) fn new(manifest: &'a Manifest, order: &'a Order, devices: Vec<String>) -> Self {
        Self {
            manifest,
            suite_labels: SuiteLabels::new(order),
            test_labels: TestLabels::new(order),
            devices,
            rows: IndexMap::new(),
        }
    }

    /// Fills in a test's cell for the device at `column`.
    pub(super) fn fill(&mut self, column: usize, judged: &Judged<'a>, since: Option<RedSince>) {
        let (suite, name) = self.test_labels.of(&judged.stored);
        let row = self.rows.entry((suite, name)).or_insert_with(|| Row {
            suite: self.suite_labels.of(suite),
            name: name.to_owned(),
            cells: "-".repeat(self.devices.len()),
            details: Vec::new(),
        });
        row.cells
            .replace_range(column..=column, letter(judged.verdict));

        let Ok(expected) = &judged.expected else {
            return;
        };
        if judged.verdict != Verdict::Pass || expected.entry().is_some() {
            row.details.push(Detail {
                column,
                verdict: judged.verdict,
                outcome: judged.decisive.outcome,
                expected: expected.to_string(),
                line: expected.entry().map(|entry| self.manifest.line(entry)),
                message: clip(&judged.decisive.message, MAX_MESSAGE_CHARS).into_owned(),
                since,
            });
        }
    }

    pub(super) fn finish(self) -> Matrix {
        Matrix {
            devices: self.devices,
            rows: self.rows.into_values().collect(),
        }
    }
}

fn letter(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Pass => "p",
        Verdict::ExpectedDivergence => "d",
        Verdict::Skipped => "s",
        Verdict::UnexpectedPass => "U",
        Verdict::UnexpectedFailure => "F",
    }
}
