//! What blocks the cut, other than an entry.

use indexmap::IndexSet;

use super::current::device_of;
use super::model::{Problem, ProblemKind};
use crate::names::SuiteId;
use crate::report::read::Report;
use crate::review::judge::Judged;
use crate::text::{count, some_of};

/// Each is told once, in the order in which they were found.
#[derive(Default)]
pub(super) struct Problems(IndexSet<Problem>);

impl Problems {
    pub(super) fn add(&mut self, kind: ProblemKind, device: &str, message: impl Into<String>) {
        self.0.insert(Problem {
            kind,
            device: device.to_owned(),
            message: message.into(),
        });
    }

    pub(super) fn red_tests(&mut self, device: &str, suite: &str, reds: &[&Judged]) {
        let described = reds
            .iter()
            .map(|red| format!("{} ({})", red.stored.test.name, red.decisive.outcome));
        if !reds.is_empty() {
            let (number, some) = (count(reds.len(), "red test"), some_of(described, 5));
            let message = format!("{suite} has {number}: {some}");
            self.add(ProblemKind::Red, device, message);
        }
    }

    /// The errors that `report` holds for a suite, and its being cut off.
    pub(super) fn of_report(&mut self, device: &str, suite: &SuiteId, report: &Report) {
        let path = report.path.display();
        for error in report.errors.iter().filter(|error| !error.gate) {
            let names_a_suite = report.suites.keys().any(|id| id.name == error.suite);
            if error.suite == suite.name || !names_a_suite {
                let message = format!("{path}: {}", first_line(&error.message));
                self.add(ProblemKind::Red, device, message);
            }
        }
        if !report.complete {
            let message = format!("{path} is incomplete: its run was cut off");
            self.add(ProblemKind::Incomplete, device, message);
        }
    }

    /// The runs that broke before they knew their suites, and that no later run
    /// on their host has replaced.
    pub(super) fn unstarted_runs(&mut self, reports: &[Report]) {
        for (place, report) in reports.iter().enumerate() {
            if !report.suites.is_empty() {
                continue;
            }
            let host = &report.run.machine.host.name;
            let on_host = |other: &&Report| other.run.machine.host.name == *host;
            let has_device = reports.iter().filter(on_host).any(Report::is_real);
            // On a host with a real device, a simulated or skipped run replaces nothing.
            let replaces = |later: &Report| {
                later.suites.is_empty() || later.is_real() || !(has_device || later.run.skipped)
            };
            if reports[..place].iter().filter(on_host).any(replaces) {
                continue;
            }
            let why = match report.errors.first() {
                Some(error) => first_line(&error.message),
                None => "it is cut off before any test",
            };
            let device = host.clone().unwrap_or_else(|| device_of(report));
            let message = format!("{}: {why}", report.path.display());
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
