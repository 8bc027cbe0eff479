//! Judges the results that stand, and puts the audit together.

use std::collections::{BTreeMap, BTreeSet};

use model::device::{MemoryModel, Required};
use model::error::Result;
use model::finding::Finding;
use model::manifest::Manifest;
use model::names::SuiteId;
use model::outcome::Outcome;
use model::text::some_of;
use model::verdict::Verdict;

use super::caveats;
use super::evidence::Evidence;
use super::model::{Audit, Problem, ProblemKind, Question, RedTest, RunAudit};
use super::page::MatrixBuilder;
use super::problems::{Problems, RedTests};
use super::trials::Trials;
use crate::runs::{
    Jobs, Judge, Order, ReportId, Stored, SuiteLabels, SuiteStatus, TestStatus, shortfalls,
};

pub fn audit(manifest: &Manifest, order: &Order, question: &Question) -> Result<Audit> {
    check_deadlines(manifest, question)?;
    let jobs = Jobs::new(order);
    let matrix = || MatrixBuilder::new(manifest, order, jobs.columns.clone());
    let mut auditor = Auditor {
        manifest,
        jobs: &jobs,
        judge: Judge::new(manifest, &order.reports)?,
        labels: SuiteLabels::new(order),
        evidence: Evidence::new(manifest, Trials::new(manifest, &order.trials)?),
        problems: Problems::default(),
        warnings: Vec::new(),
        runs: Vec::new(),
        reds: Vec::new(),
        used: BTreeSet::new(),
        real_models: BTreeSet::new(),
        named: Vec::new(),
        left_out: Vec::new(),
        full_suites: BTreeSet::new(),
        gates_that_ran: BTreeSet::new(),
        matrix: question.with_matrix.then(matrix),
    };
    for device in &jobs.devices {
        SuiteStatus::of_device(&jobs, &device.reports, |suites| auditor.device(suites))?;
    }
    auditor.problems.run_errors(&jobs);
    auditor.require_reports(question);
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
    jobs: &'a Jobs<'a>,
    judge: Judge<'a>,
    labels: SuiteLabels<'a>,
    evidence: Evidence<'a>,
    problems: Problems,
    warnings: Vec<String>,
    runs: Vec<RunAudit>,
    reds: Vec<RedTest>,
    /// The reports that have a result which stands.
    used: BTreeSet<ReportId>,
    /// The memory models of the real devices that have executed such a test.
    real_models: BTreeSet<Option<MemoryModel>>,
    /// The results that stand and that some entry matches, which are few.
    named: Vec<Stored<'a>>,
    /// The names that current runs left out, and that some entry matches.
    left_out: Vec<(&'a SuiteId, &'a str)>,
    /// The suites that have run in full on some device.
    full_suites: BTreeSet<SuiteId>,
    /// The keys of `min-passed` whose suite has run on some device.
    gates_that_ran: BTreeSet<&'a str>,
    matrix: Option<MatrixBuilder<'a>>,
}

/// A suite's row for each column, with the newest report that it tells of.
type Rows = BTreeMap<usize, (RunAudit, ReportId)>;

impl<'a> Auditor<'a> {
    /// Judges a device's suites, then applies the gates that span them.
    fn device(&mut self, suites: &[SuiteStatus<'_, 'a>]) -> Result<()> {
        let first = self.runs.len();
        suites.iter().try_for_each(|suite| self.suite(suite))?;
        let Some(device) = self.runs.get(first).map(|run| run.device.clone()) else {
            return Ok(());
        };
        for shortfall in shortfalls(self.manifest, &self.judge, suites) {
            self.problems
                .add(Problem::new(ProblemKind::Red, &device, shortfall));
        }
        for (gate, _) in self.manifest.min_passed() {
            if suites
                .iter()
                .any(|suite| gate.matches_suite(suite.id()) && suite.has_run())
            {
                self.gates_that_ran.insert(gate.as_str());
            } else {
                let gate = &gate.value;
                self.warnings.push(format!(
                    "min-passed names `{gate}`, and {device} has not run it"
                ));
            }
        }
        Ok(())
    }

    fn suite(&mut self, suite: &SuiteStatus<'_, 'a>) -> Result<()> {
        let order = self.jobs.order;
        let (label, mut rows) = (self.labels.of(suite.id()), Rows::new());
        let mut reds = RedTests::default();
        for results in suite.tests() {
            let test = suite.settle(&self.judge, results);
            self.test(&test, suite.id(), &mut rows)?;
            reds.add(self.jobs, &test);
        }
        self.problems.red_tests(self.jobs, &label, reds);

        for id in suite
            .current_reports()
            .filter(|id| order.reports[*id].began())
        {
            let (own_id, stored) = order.reports[id]
                .suites
                .get_key_value(suite.id())
                .expect("it is a report of the suite");
            let names = stored
                .left_out
                .iter()
                .filter(|name| self.manifest.mentions(name));
            self.left_out
                .extend(names.map(|name| (own_id, name.as_str())));
            if suite.is_full(id) {
                self.full_suites.insert(suite.id().clone());
            }
            // A broad suite's results may all be shown under other names.
            if stored.tests.is_empty() || !rows.is_empty() {
                self.row(&mut rows, suite.id(), id).full |= suite.is_full(id);
            }
        }
        for (mut row, newest) in rows.into_values() {
            let (run, device) = (order.run(newest), &row.device);
            if run.skipped {
                self.warnings
                    .push(format!("{label} was skipped on a machine with no device"));
            } else if !row.full
                && order.reports[newest].has_ended()
                && !order.reports[newest].is_piece()
            {
                self.warnings.push(format!(
                    "{label} has no full run on {device}, so orphans are not checked there"
                ));
            }
            (row.time, row.commit) = (run.time.clone(), run.commit.clone());
            self.used.insert(newest);
            self.runs.push(row);
        }
        Ok(())
    }

    fn row<'t>(&self, rows: &'t mut Rows, suite: &SuiteId, id: ReportId) -> &'t mut RunAudit {
        let column = self.jobs.column(id).expect("a run with results has begun");
        let (row, newest) = rows.entry(column).or_insert_with(|| {
            let device = &self.jobs.columns[column];
            (RunAudit::new(device, suite, &self.labels.of(suite)), id)
        });
        *newest = id.min(*newest);
        row
    }

    fn test(&mut self, test: &TestStatus<'a>, suite: &SuiteId, rows: &mut Rows) -> Result<()> {
        for judged in &test.history {
            self.evidence.count_flakes(judged);
        }
        for judged in test.peers(self.jobs).filter(|one| one.is_named) {
            if let Err(conflict) = &judged.expected {
                return Err(self.manifest.error([*conflict.clone()]));
            }
            self.named.push(judged.stored);
            self.evidence.weigh(judged);
        }
        // The worst comes last, and so is the one that the page shows.
        for judged in test.results().rev() {
            let stored = &judged.stored;
            self.used.insert(stored.id);
            if stored.report.is_real() && stored.test.outcomes().any(Outcome::was_executed) {
                self.real_models.insert(stored.model());
            }
            let row = self.row(rows, suite, stored.id);
            row.full |= self.jobs.ran_in_full(stored.id, stored.suite);
            match judged.verdict {
                Verdict::Pass => row.passed += 1,
                Verdict::ExpectedDivergence => row.diverged += 1,
                Verdict::Skipped => row.skipped += 1,
                Verdict::UnexpectedPass | Verdict::UnexpectedFailure => row.red += 1,
            }
            let since = judged
                .verdict
                .is_red()
                .then(|| test.since(self.jobs, judged));
            self.reds
                .extend(since.iter().map(|since| RedTest::new(row, judged, since)));
            if let Some((matrix, column)) = self.matrix.as_mut().zip(self.jobs.column(stored.id)) {
                matrix.fill(column, judged, since.as_ref());
            }
        }
        Ok(())
    }

    /// Blocks the cut if reports were given, and none of them is evidence.
    fn require_reports(&mut self, question: &Question) {
        let order = self.jobs.order;
        let counted = order
            .all()
            .filter(|(id, report)| !order.is_lacking(*id) && report.began());
        let runs = Vec::from_iter(counted.map(|(_, report)| &report.run));
        let message = if !order.was_given_any() {
            return;
        } else if runs.is_empty() {
            "no report holds a run of the checked-out commit or of one before it"
        } else if runs.iter().all(|run| run.skipped) {
            "no report is from a device: each run found none, and executed no test"
        } else if runs.iter().all(|run| run.simulated || run.skipped) && !question.allow_simulated {
            "no report is from a device, and the simulator confirms nothing; \
             --allow-simulated accepts that"
        } else {
            return;
        };
        self.problems.add(Problem::new(
            ProblemKind::AbsentDevice,
            "any device",
            message,
        ));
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
                .add(Problem::new(ProblemKind::AbsentDevice, &device, message));
        }
    }

    /// For each entry, its patterns that match no test in the full runs of its suites.
    fn orphans(&self) -> Vec<Vec<String>> {
        let (manifest, full) = (self.manifest, Vec::from_iter(&self.full_suites));
        let ran = self
            .named
            .iter()
            .flat_map(|one| manifest.matching_in(one.suite, one.test));
        let left_out = self.left_out.iter();
        let left_out = left_out.flat_map(|(suite, name)| manifest.matching_in(suite, name));
        let mut orphans = vec![Vec::new(); manifest.entries.len()];
        for found in manifest.unmatched_beside(&full, ran.chain(left_out)) {
            orphans[found.index].push(found.pattern.to_string());
        }
        orphans
    }

    fn finish(mut self, question: &Question) -> Audit {
        let order = self.jobs.order;
        let entries = self.evidence.entries(self.orphans(), question);
        let mut warnings = caveats::of_evidence(order, &self.used);
        let caveats = warnings.len();
        warnings.extend(order.warnings());
        if !question.unread.is_empty() {
            let files = some_of(
                question.unread.iter().map(|path| path.to_string_lossy()),
                10,
            );
            warnings.push(format!("not read, since only `*.jsonl` files are: {files}"));
        }
        warnings.append(&mut self.warnings);
        for (gate, _) in self
            .manifest
            .min_passed()
            .filter(|_| question.strict && !self.runs.is_empty())
        {
            if !self.gates_that_ran.contains(gate.as_str()) {
                let message = format!(
                    "min-passed names `{}`, and no report holds a run of it",
                    gate.value
                );
                self.problems
                    .add(Problem::new(ProblemKind::Incomplete, "any device", message));
            }
        }
        let problems = self.problems.into_list();
        let is_blocked = !problems.is_empty() || entries.iter().any(|entry| entry.blocks);
        self.runs.sort_by(|a, b| a.device.cmp(&b.device));
        let mut audit = Audit {
            version: 1,
            milestone: question.milestone.to_string(),
            may_cut: !is_blocked && !self.runs.is_empty(),
            is_blocked,
            answer: String::new(),
            entries,
            problems,
            reds: self.reds,
            runs: self.runs,
            warnings,
            caveats,
            matrix: self.matrix.map(MatrixBuilder::finish),
        };
        audit.answer = audit.answer(question.strict);
        audit
    }
}
