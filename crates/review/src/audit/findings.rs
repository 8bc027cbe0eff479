//! Judges the results that stand, and puts the audit together.

use std::collections::BTreeSet;

use model::device::{MemoryModel, Required};
use model::error::Result;
use model::finding::Finding;
use model::manifest::Manifest;
use model::names::SuiteId;
use model::outcome::Outcome;
use model::verdict::Verdict;

use super::doubts::Doubts;
use super::evidence::Evidence;
use super::model::{Audit, ProblemKind, Question, RedTest, RunAudit};
use super::page::MatrixBuilder;
use super::problems::Problems;
use crate::runs::{
    self, Coverage, DeviceRuns, Judge, Order, Standing, Stored, SuiteLabels, Suites, TestStanding,
};

pub fn audit(manifest: &Manifest, order: &Order, question: &Question) -> Result<Audit> {
    check_deadlines(manifest, question)?;
    let devices = runs::devices(order);
    let names = || devices.iter().map(|device| device.name.clone()).collect();
    let mut auditor = Auditor {
        manifest,
        order,
        judge: Judge::new(manifest, &order.reports)?,
        labels: SuiteLabels::new(order),
        evidence: Evidence::new(manifest),
        problems: Problems::default(),
        doubts: Doubts::new(manifest, order),
        runs: Vec::new(),
        reds: Vec::new(),
        used: BTreeSet::new(),
        has_executed: false,
        real_models: BTreeSet::new(),
        named: Vec::new(),
        full_suites: BTreeSet::new(),
        matrix: question
            .with_matrix
            .then(|| MatrixBuilder::new(manifest, order, names())),
    };
    for (column, device) in devices.iter().enumerate() {
        auditor.device(device, column)?;
    }
    auditor.problems.unstarted_runs(order, &auditor.labels);
    for required in question.require {
        auditor.require(*required);
    }
    Ok(auditor.finish(question))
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

struct Auditor<'a> {
    manifest: &'a Manifest,
    order: &'a Order,
    judge: Judge<'a>,
    labels: SuiteLabels<'a>,
    evidence: Evidence<'a>,
    problems: Problems,
    doubts: Doubts<'a>,
    runs: Vec<RunAudit>,
    reds: Vec<RedTest>,
    /// In the suite at hand: the reports that have a result which stands.
    used: BTreeSet<usize>,
    /// On the device at hand: some result that stands is of an executed test.
    has_executed: bool,
    /// The memory models of the real devices that have such a result.
    real_models: BTreeSet<Option<MemoryModel>>,
    /// The results that stand and that some entry matches, which are few.
    named: Vec<Stored<'a>>,
    /// The suites that have run in full on some device.
    full_suites: BTreeSet<SuiteId>,
    matrix: Option<MatrixBuilder<'a>>,
}

impl<'a> Auditor<'a> {
    /// Judges a device's suites, then applies the gates that span them.
    fn device(&mut self, device: &DeviceRuns, column: usize) -> Result<()> {
        let suites = Suites::new(self.order, &device.places);
        self.has_executed = false;
        let mut passes = Vec::new();
        for suite in Standing::of_each(self.order, &device.places, &suites) {
            let passed = self.suite(&device.name, column, &suite)?;
            if let Coverage::Full(id) = suite.coverage() {
                self.full_suites.insert(id.clone());
                if !self.order.run(suite.newest()).skipped {
                    passes.push((id, passed));
                }
            }
        }
        for shortfall in self.manifest.shortfalls(&passes) {
            self.problems.add(ProblemKind::Red, &device.name, shortfall);
        }
        if !passes.is_empty() && !self.has_executed {
            let message = "no test was executed";
            self.problems.add(ProblemKind::Red, &device.name, message);
        }
        Ok(())
    }

    /// Judges one suite on one device, and gives its number of passes.
    fn suite(&mut self, device: &str, column: usize, suite: &Standing<'_, 'a>) -> Result<usize> {
        let label = self.labels.of(suite.id());
        let mut summary = RunAudit::new(device, suite.id(), &label);
        let first_red = self.reds.len();
        let mut passed = 0;
        for results in suite.tests() {
            let test = suite.settle(&self.judge, results);
            self.test(&test, column, &mut summary)?;
            self.doubts.test(&test);
            let passes = test.results().filter(|one| one.verdict == Verdict::Pass);
            passed += passes
                .filter(|one| suite.counts_as_passed(&test, &one.stored))
                .count();
        }
        let used = std::mem::take(&mut self.used);

        let problems = &mut self.problems;
        problems.red_tests(device, &label, &self.reds[first_red..]);
        for report in suite.troubled_reports(&used) {
            problems.of_report(device, report, suite.errors_in(report));
        }
        let gaps = suite.gaps(&used, &label);
        for gap in &gaps {
            problems.add(ProblemKind::AbsentShard, device, gap);
        }

        let coverage = suite.coverage();
        // Its results are all shown under other names, or it is gone.
        if used.is_empty() && (suite.is_broad() || coverage == Coverage::Replaced) {
            self.doubts.end_suite(device, &label, None);
            return Ok(passed);
        }
        let newest = used
            .first()
            .map_or(suite.newest(), |used| suite.newest().min(*used));
        summary.time = self.order.run(newest).time.clone();
        summary.commit = self.order.run(newest).commit.clone();
        summary.full = matches!(coverage, Coverage::Full(_));
        self.runs.push(summary);
        self.doubts.note_reports(used.into_iter().chain([newest]));
        let lacks_full_run = coverage == Coverage::Partial && gaps.is_empty();
        self.doubts.end_suite(device, &label, Some(suite.id()));
        self.doubts
            .partial_run(device, suite, &label, lacks_full_run);
        Ok(passed)
    }

    fn test(&mut self, test: &TestStanding<'a>, column: usize, run: &mut RunAudit) -> Result<()> {
        for judged in &test.history {
            self.evidence.count_flakes(judged);
        }
        let since = test.since();
        for judged in test.results() {
            if let Err(conflict) = &judged.expected {
                return Err(self.manifest.error([*conflict.clone()]));
            }
            self.note_standing(&judged.stored);
            self.named.extend(judged.is_named.then_some(judged.stored));
            self.evidence.weigh(judged);
            match judged.verdict {
                Verdict::Pass => run.passed += 1,
                Verdict::ExpectedDivergence => run.diverged += 1,
                Verdict::Skipped => run.skipped += 1,
                Verdict::UnexpectedPass | Verdict::UnexpectedFailure => run.red += 1,
            }
            if let Some(since) = since.as_ref().filter(|_| judged.verdict.is_red()) {
                self.reds.push(RedTest::new(run, judged, since));
            }
        }
        if let (Some(matrix), Some(worst)) = (&mut self.matrix, test.results().next()) {
            matrix.fill(column, worst, since.as_ref());
        }
        Ok(())
    }

    fn note_standing(&mut self, stored: &Stored) {
        self.used.insert(stored.place);
        if stored.test.outcomes().any(Outcome::was_executed) {
            self.has_executed = true;
            if stored.report.is_real() {
                self.real_models.insert(stored.model());
            }
        }
    }

    /// Blocks the cut unless a test was executed on such a device.
    fn require(&mut self, required: Required) {
        let meets = |model: &Option<MemoryModel>| required.0.is_none() || *model == required.0;
        if !self.real_models.iter().any(meets) {
            let device = match required.0 {
                Some(model) => format!("{model} memory"),
                None => "any device".into(),
            };
            let message = "--require demands a run on a real device, and no report has one";
            self.problems
                .add(ProblemKind::AbsentDevice, &device, message);
        }
    }

    /// For each entry, its patterns that match no test in the full runs of its suites.
    fn orphans(&self) -> Vec<Vec<String>> {
        let full = Vec::from_iter(&self.full_suites);
        let tests = self.named.iter().map(|one| (one.suite, one.test));
        let mut orphans = vec![Vec::new(); self.manifest.entries.len()];
        for found in self.manifest.unmatched(&full, tests) {
            orphans[found.index].push(found.pattern.to_string());
        }
        orphans
    }

    fn finish(mut self, question: &Question) -> Audit {
        let entries = self.evidence.entries(self.orphans(), question);
        let mut warnings = Vec::new();
        for doubt in self.doubts.finish() {
            match doubt.blocks.filter(|_| question.strict) {
                Some(device) => self
                    .problems
                    .add(ProblemKind::Incomplete, &device, doubt.message),
                None => warnings.push(doubt.message),
            }
        }
        let problems = self.problems.into_list();
        let mut audit = Audit {
            version: 1,
            milestone: question.milestone.to_string(),
            may_cut: problems.is_empty() && !entries.iter().any(|entry| entry.blocks),
            answer: String::new(),
            entries,
            problems,
            reds: self.reds,
            runs: self.runs,
            warnings,
            matrix: self.matrix.map(MatrixBuilder::finish),
        };
        audit.answer = audit.answer(question.strict);
        audit
    }
}
