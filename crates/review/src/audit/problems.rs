//! What blocks the cut, other than an entry.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use model::text::{count, some_of};

use super::model::{Problem, ProblemKind};
use crate::runs::{JobId, Jobs, ReportId, RunError, RunErrorKind, TestStatus, run_errors};

/// Each is told once, in the order in which they were found.
#[derive(Default)]
pub(super) struct Problems(IndexSet<Problem>);

/// A suite's red tests, by their job.
#[derive(Default)]
pub(super) struct RedTests(IndexMap<JobId, (Vec<String>, BTreeSet<ReportId>)>);

impl RedTests {
    pub(super) fn add(&mut self, jobs: &Jobs, test: &TestStatus) {
        for red in test.results().filter(|one| one.verdict.is_red()) {
            let (names, _) = self.0.entry(jobs.job(red.stored.id)).or_default();
            let (name, outcome) = (&red.stored.test.name, red.decisive.outcome);
            // Such a run may have been green, before the entry was added.
            let is_withheld = red.expected.iter().any(|expected| expected.withholds());
            let remark = if is_withheld {
                ", though it must not start"
            } else {
                ""
            };
            names.push(format!("{name} ({outcome}{remark})"));
        }
        for id in test.reds.iter().map(|at| test.history[*at].stored.id) {
            self.0.entry(jobs.job(id)).or_default().1.insert(id);
        }
    }
}

impl Problem {
    pub(super) fn new(kind: ProblemKind, device: &str, message: impl Into<String>) -> Self {
        Self {
            kind,
            device: device.to_owned(),
            message: message.into(),
            job: None,
            reports: Vec::new(),
            remedy: None,
            output: String::new(),
            suites: Vec::new(),
            lists_red_tests: false,
        }
    }

    /// One that these reports of one job have, the newest first.
    fn of_job(kind: ProblemKind, jobs: &Jobs, ids: &[ReportId], message: String) -> Self {
        let job = jobs.describe(ids[0]);
        let paths = ids.iter().map(|id| &jobs.order.reports[*id].path);
        let reports: Vec<String> = paths.map(|path| path.display().to_string()).collect();
        let needs_commit = kind == ProblemKind::Red && jobs.order.has_commit(ids[0]);
        let when = if needs_commit {
            " at a later commit"
        } else {
            ""
        };
        let remedy = format!(
            "run {job} again{when}, or leave out {}",
            some_of(&reports, 5)
        );
        Self {
            job: Some(job),
            reports,
            remedy: Some(remedy),
            ..Self::new(kind, &jobs.place_of(ids[0]), message)
        }
    }
}

impl Problems {
    pub(super) fn add(&mut self, problem: Problem) {
        self.0.insert(problem);
    }

    pub(super) fn red_tests(&mut self, jobs: &Jobs, suite: &str, reds: RedTests) {
        for (names, reports) in reds.0.into_values() {
            let (number, some) = (count(names.len(), "red test"), some_of(names, 5));
            let message = format!("{suite} has {number}: {some}");
            self.add(Problem {
                lists_red_tests: true,
                ..Problem::of_job(ProblemKind::Red, jobs, &Vec::from_iter(reports), message)
            });
        }
    }

    /// The errors, and the runs that did not end, which nothing has cleared.
    pub(super) fn run_errors(&mut self, jobs: &Jobs) {
        for RunError { report: id, kind } in run_errors(jobs) {
            let report = &jobs.order.reports[id];
            let path = report.path.display();
            let error = match kind {
                RunErrorKind::Error(error) => Some(error),
                RunErrorKind::Unfinished(reason) => reason,
                RunErrorKind::Idle | RunErrorKind::Gap(_) => None,
            };
            let said = error.and_then(|error| error.message.lines().next());
            let said = said.map(|line| line.trim_end_matches('.'));
            let (kind, message) = match (kind, said) {
                (RunErrorKind::Gap(gap), _) => (ProblemKind::AbsentShard, gap),
                (RunErrorKind::Idle, _) => {
                    (ProblemKind::Red, format!("{path}: no test was executed"))
                }
                (RunErrorKind::Error(_), _) => (
                    ProblemKind::Red,
                    format!("{path}: {}", said.unwrap_or_default()),
                ),
                (RunErrorKind::Unfinished(_), _) => {
                    let why = said.unwrap_or("its run was cut off");
                    (
                        ProblemKind::Incomplete,
                        format!("{path} is incomplete: {why}"),
                    )
                }
            };
            let named = error.filter(|error| !error.suite.is_empty());
            let suites = match named {
                Some(error) => vec![error.suite_id()],
                None => report.suites.keys().cloned().collect(),
            };
            let rest = error.and_then(|error| error.message.split_once('\n'));
            let output = [
                rest.map_or("", |(_, rest)| rest),
                error.map_or("", |error| &error.output),
            ];
            self.add(Problem {
                output: output.join("\n").trim().to_owned(),
                suites,
                ..Problem::of_job(kind, jobs, &[id], message)
            });
        }
    }

    pub(super) fn into_list(self) -> Vec<Problem> {
        self.0.into_iter().collect()
    }
}
