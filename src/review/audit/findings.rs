//! Judges the newest runs afresh, and puts the audit together.

use std::collections::BTreeSet;

use super::current::{Current, Newest, current};
use super::doubts::{Doubt, doubts};
use super::evidence::Evidence;
use super::matrix::MatrixBuilder;
use super::model::{Audit, ProblemKind, Question, RunAudit};
use super::problems::Problems;
use crate::error::Result;
use crate::finding::Finding;
use crate::manifest::{Entry, Manifest};
use crate::names::SuiteId;
use crate::options::Required;
use crate::outcome::Outcome;
use crate::report::read::Report;
use crate::review::judge::{Judge, Judged, Stored, all_results};
use crate::verdict::Verdict;

pub(crate) fn audit(manifest: &Manifest, reports: &[Report], question: &Question) -> Result<Audit> {
    check_deadlines(manifest, question)?;
    let newest = current(reports);
    let devices = || newest.keys().cloned().collect();
    let mut auditor = Auditor {
        manifest,
        reports,
        judge: Judge::new(manifest, reports)?,
        evidence: Evidence::new(manifest),
        problems: Problems::default(),
        runs: Vec::new(),
        matrix: question
            .with_matrix
            .then(|| MatrixBuilder::new(manifest, devices())),
    };
    for (column, (device, suites)) in newest.iter().enumerate() {
        auditor.device(device, column, suites.iter())?;
    }
    auditor.problems.unstarted_runs(reports);
    auditor.count_flakes();
    for required in question.require {
        auditor.require(*required, &newest);
    }
    let mut warnings = Vec::new();
    for Doubt { message, blocks } in doubts(manifest, reports, &auditor.judge, &newest) {
        match blocks.filter(|_| question.strict) {
            Some(device) => auditor
                .problems
                .add(ProblemKind::Incomplete, &device, message),
            None => warnings.push(message),
        }
    }

    let orphans = orphans(manifest, &newest);
    let entries = auditor.evidence.entries(orphans, question);
    let problems = auditor.problems.into_list();
    let mut audit = Audit {
        version: 1,
        milestone: question.milestone.to_string(),
        may_cut: problems.is_empty() && !entries.iter().any(|entry| entry.blocks),
        answer: String::new(),
        entries,
        problems,
        runs: auditor.runs,
        warnings,
        matrix: auditor.matrix.map(MatrixBuilder::finish),
    };
    audit.answer = audit.answer(question.strict);
    Ok(audit)
}

/// Refuses an `until` such as 2027.03, which would never be due at 0.68.
fn check_deadlines(manifest: &Manifest, question: &Question) -> Result<()> {
    let milestone = question.milestone;
    let mut deadlines = manifest.entries.iter().flat_map(|entry| &entry.until);
    let Some(until) = deadlines.find(|until| until.is_a_year_beside(milestone)) else {
        return Ok(());
    };
    let deadline = &until.value;
    let message = format!("`{deadline}` cannot be compared with the milestone {milestone}");
    let finding = Finding::error(&until.span, message).help("write a date as 2027-03-01");
    Err(manifest.error([finding]))
}

/// For each entry, its patterns that match no test in the full runs of its suites.
fn orphans(manifest: &Manifest, newest: &Newest) -> Vec<Vec<String>> {
    let runs = || newest.values().flatten();
    let full: BTreeSet<&SuiteId> = runs()
        .filter_map(|(suite, run)| run.full.then_some(*suite))
        .collect();
    let tests = runs()
        .flat_map(|(_, run)| &run.tests)
        .map(|stored| (stored.suite, stored.test));
    let mut orphans = vec![Vec::new(); manifest.entries.len()];
    for found in manifest.unmatched(&Vec::from_iter(full), tests) {
        orphans[found.index].push(found.pattern.to_string());
    }
    orphans
}

fn was_executed(stored: &Stored) -> bool {
    stored.test.outcomes().any(Outcome::was_executed)
}

struct Auditor<'a> {
    manifest: &'a Manifest,
    reports: &'a [Report],
    judge: Judge<'a>,
    evidence: Evidence<'a>,
    problems: Problems,
    runs: Vec<RunAudit>,
    matrix: Option<MatrixBuilder<'a>>,
}

impl<'a> Auditor<'a> {
    /// Judges a device's suites, then applies the gates that span them.
    fn device(
        &mut self,
        device: &str,
        column: usize,
        suites: impl Iterator<Item = (&'a &'a SuiteId, &'a Current<'a>)>,
    ) -> Result<()> {
        let mut passes = Vec::new();
        let mut any_executed = false;
        for (suite, run) in suites {
            let summary = self.suite(device, column, suite, run)?;
            if run.full && !self.reports[run.reports[0]].run.skipped {
                passes.push((*suite, summary.passed));
            }
            any_executed |= run.tests.iter().any(was_executed);
            self.runs.push(summary);
        }
        for shortfall in self.manifest.shortfalls(&passes) {
            self.problems.add(ProblemKind::Red, device, shortfall);
        }
        if !passes.is_empty() && !any_executed {
            let message = "no test was executed";
            self.problems.add(ProblemKind::Red, device, message);
        }
        Ok(())
    }

    fn suite(
        &mut self,
        device: &str,
        column: usize,
        suite: &SuiteId,
        run: &Current<'a>,
    ) -> Result<RunAudit> {
        let results: Vec<Judged> = run.tests.iter().map(|one| self.judge.judge(*one)).collect();
        for judged in &results {
            if let Err(conflict) = &judged.expected {
                return Err(self.manifest.error([*conflict.clone()]));
            }
            self.evidence.weigh(judged);
            if let Some(matrix) = &mut self.matrix {
                matrix.fill(column, judged);
            }
        }

        let reds: Vec<&Judged> = results.iter().filter(|one| one.verdict.is_red()).collect();
        self.problems.red_tests(device, &suite.name, &reds);
        for place in &run.reports {
            self.problems
                .of_report(device, suite, &self.reports[*place]);
        }
        for gap in &run.gaps {
            self.problems.add(ProblemKind::AbsentShard, device, gap);
        }

        let newest = &self.reports[run.reports[0]].run;
        let with = |verdict| results.iter().filter(|one| one.verdict == verdict).count();
        Ok(RunAudit {
            device: device.to_owned(),
            suite: suite.name.clone(),
            time: newest.time.clone(),
            commit: newest.commit.clone(),
            full: run.full,
            passed: with(Verdict::Pass),
            diverged: with(Verdict::ExpectedDivergence),
            skipped: with(Verdict::Skipped),
            red: reds.len(),
        })
    }

    fn count_flakes(&mut self) {
        if self.manifest.entries.iter().any(Entry::is_flaky) {
            for stored in all_results(self.reports) {
                self.evidence.count_flakes(&self.judge.judge(stored));
            }
        }
    }

    /// Blocks the cut unless a test was executed on such a device.
    fn require(&mut self, required: Required, newest: &Newest) {
        let meets = |stored: &Stored| {
            let has_model = required.0.is_none() || stored.model() == required.0;
            has_model && stored.report.is_real() && was_executed(stored)
        };
        let mut results = newest.values().flatten().flat_map(|(_, run)| &run.tests);
        if !results.any(meets) {
            let device = match required.0 {
                Some(model) => format!("{model} memory"),
                None => "any device".into(),
            };
            let message = "--require demands a run on a real device, and no report has one";
            self.problems
                .add(ProblemKind::AbsentDevice, &device, message);
        }
    }
}
