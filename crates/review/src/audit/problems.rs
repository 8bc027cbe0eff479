//! What blocks the cut, other than an entry.

use indexmap::IndexSet;
use model::report::ErrorRecord;
use model::report::read::Report;
use model::text::{count, some_of};

use super::model::{Problem, ProblemKind, RedTest};
use crate::runs::{Order, SuiteLabels, device_name, unstarted};

/// Each is told once, in the order in which they were found.
#[derive(Default)]
pub(super) struct Problems(IndexSet<Problem>);

impl Problems {
    pub(super) fn add(&mut self, kind: ProblemKind, device: &str, message: impl Into<String>) {
        self.0.insert(Problem {
            kind,
            device: device.to_owned(),
            message: message.into(),
            lists_red_tests: false,
        });
    }

    pub(super) fn red_tests(&mut self, device: &str, suite: &str, reds: &[RedTest]) {
        let described = reds
            .iter()
            .map(|red| format!("{} ({})", red.name, red.outcome));
        if !reds.is_empty() {
            let (number, some) = (count(reds.len(), "red test"), some_of(described, 5));
            self.0.insert(Problem {
                kind: ProblemKind::Red,
                device: device.to_owned(),
                message: format!("{suite} has {number}: {some}"),
                lists_red_tests: true,
            });
        }
    }

    /// These errors of a report, and its being cut off.
    pub(super) fn of_report<'r>(
        &mut self,
        device: &str,
        report: &Report,
        errors: impl Iterator<Item = &'r ErrorRecord>,
    ) {
        let path = report.path.display();
        for error in errors {
            let message = format!("{path}: {}", first_line(&error.message));
            self.add(ProblemKind::Red, device, message);
        }
        if !report.complete {
            let message = format!("{path} is incomplete: its run was cut off");
            self.add(ProblemKind::Incomplete, device, message);
        }
    }

    /// The runs that could not begin, and whose work no later run has done.
    pub(super) fn unstarted_runs(&mut self, order: &Order, labels: &SuiteLabels) {
        for unstarted in unstarted(order) {
            let report = unstarted.report;
            let why = match report.errors.first() {
                Some(error) => first_line(&error.message),
                None => "it is cut off before any test",
            };
            let suites = unstarted.suites.iter().map(|id| labels.of(id));
            let undone = if !unstarted.suites.is_empty() {
                format!(" ({} has not run since)", some_of(suites, 5))
            } else if !report.run.command.is_empty() {
                let command = shell_words::join(&report.run.command);
                format!(" (`{command}` has not run since; if it was a mistake, delete the report)")
            } else {
                String::new()
            };
            let host = report.run.machine.host.name.clone();
            let device = host.unwrap_or_else(|| device_name(report));
            let message = format!("{}: {why}{undone}", report.path.display());
            self.add(ProblemKind::Incomplete, &device, message);
        }
    }

    pub(super) fn into_list(self) -> Vec<Problem> {
        self.0.into_iter().collect()
    }
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}
