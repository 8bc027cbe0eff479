//! Judges the stored outcomes afresh, and gives each entry its findings.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexMap;

use super::current::{Current, current, device_of};
use super::doubts::{Doubt, doubts};
use super::{
    Audit, Detail, EntryAudit, Fault, Finding, Matrix, Problem, Question, Rate, Row, RunAudit,
};
use crate::error::Result;
use crate::manifest::{self, Entry, Expectation, Manifest, Outcomes, Resolver, today};
use crate::outcome::Outcome;
use crate::report::markdown::is_web_address;
use crate::report::read::{self, Report, StoredTest};
use crate::text::{clip, count, some_of};
use crate::verdict::{self, Verdict};

/// What real devices showed of one entry.
#[derive(Clone, Default)]
struct Evidence {
    covered: bool,
    as_it_says: bool,
    /// Of its tests that ran where it expects only failures.
    passed: usize,
    failed: usize,
    flaky: Rate,
}

struct Auditor<'a> {
    manifest: &'a Manifest,
    reports: &'a [Report],
    /// For each report, one for each card.
    resolvers: Vec<Vec<Resolver<'a>>>,
    evidence: Vec<Evidence>,
    problems: Vec<Problem>,
    rows: Option<IndexMap<(&'a str, &'a str), Row>>,
}

pub(crate) fn audit(manifest: &Manifest, reports: &[Report], question: &Question) -> Result<Audit> {
    let mut deadlines = manifest
        .entries
        .iter()
        .filter_map(|entry| entry.until.as_ref());
    if let Some(until) = deadlines.find(|until| until.is_a_year_beside(question.milestone)) {
        let message = format!(
            "`{}` cannot be compared with the milestone {}",
            until.value, question.milestone
        );
        let finding =
            crate::finding::Finding::error(&until.span, message).help("write a date as 2027-03-01");
        return Err(manifest.error([finding]));
    }
    let mut auditor = Auditor {
        manifest,
        reports,
        resolvers: read::resolvers(manifest, reports)?,
        evidence: vec![Evidence::default(); manifest.entries.len()],
        problems: Vec::new(),
        rows: question.with_matrix.then(IndexMap::new),
    };
    let current = current(reports);
    let devices: Vec<String> = current
        .keys()
        .map(|(device, _)| device.clone())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    let (mut runs, mut warnings) = (Vec::new(), Vec::new());
    for (column, device) in devices.iter().enumerate() {
        let own: Vec<_> = current
            .iter()
            .filter(|((own, _), _)| own == device)
            .map(|((_, suite), run)| (*suite, run))
            .collect();
        let first = runs.len();
        for (suite, run) in &own {
            runs.push(auditor.judge_run(device, (column, devices.len()), suite, run)?);
        }
        let tested = own
            .iter()
            .zip(&runs[first..])
            .filter(|((_, run), _)| run.full && !reports[run.reports[0]].run.skipped);
        let passes: Vec<_> = tested
            .clone()
            .map(|((suite, _), judged)| (*suite, judged.passed))
            .collect();
        manifest
            .shortfalls(&passes)
            .into_iter()
            .for_each(|message| auditor.problem(Fault::Red, device, message));
        if !passes.is_empty() && !own.iter().any(|(_, run)| executed(run)) {
            auditor.problem(Fault::Red, device, "no test was executed".into());
        }
    }
    auditor.unstarted_runs();
    auditor.count_flakes();
    for required in question.require {
        let meets = |(index, test): &(usize, &StoredTest)| {
            let report = &reports[*index];
            report.is_real()
                && test.outcomes().any(Outcome::was_executed)
                && required.0.is_none_or(|model| {
                    report.run.machine.devices[test.card].memory_model() == model
                })
        };
        if !current.values().flat_map(|run| &run.tests).any(meets) {
            let device = required
                .0
                .map_or("any device".into(), |model| format!("{model} memory"));
            auditor.problem(
                Fault::AbsentDevice,
                &device,
                "--require demands a run on a real device, and no report has one".into(),
            );
        }
    }

    for Doubt { message, blocks } in doubts(manifest, reports, &auditor.resolvers, &current) {
        match blocks.filter(|_| question.strict) {
            Some(device) => auditor.problem(Fault::Incomplete, &device, message),
            None => warnings.push(message),
        }
    }
    let full: Vec<&str> = current
        .iter()
        .filter(|(_, run)| run.full)
        .map(|((_, suite), _)| *suite)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect();
    let names = current
        .iter()
        .flat_map(|((_, suite), run)| run.tests.iter().map(move |(_, test)| (*suite, &*test.name)));
    let mut orphans: HashMap<usize, Vec<String>> = HashMap::new();
    for found in manifest.unmatched(&full, names.collect::<std::collections::HashSet<_>>()) {
        orphans
            .entry(found.index)
            .or_default()
            .push(found.pattern.to_string());
    }

    let mut entries: Vec<_> = (0..manifest.entries.len())
        .map(|index| auditor.entry(index, orphans.remove(&index).unwrap_or_default(), question))
        .collect();
    entries.sort_by_key(|entry| !entry.blocks);
    let Auditor { problems, rows, .. } = auditor;
    let may_cut = problems.is_empty() && !entries.iter().any(|entry| entry.blocks);
    let matrix = rows.map(|rows| Matrix {
        devices,
        rows: rows.into_values().collect(),
    });
    let mut audit = Audit {
        version: 1,
        milestone: question.milestone.to_string(),
        may_cut,
        answer: String::new(),
        entries,
        problems,
        runs,
        warnings,
        matrix,
    };
    audit.answer = audit.answer(question.strict);
    Ok(audit)
}

fn executed(run: &Current) -> bool {
    run.tests
        .iter()
        .any(|(_, test)| test.outcomes().any(Outcome::was_executed))
}

impl<'a> Auditor<'a> {
    fn problem(&mut self, kind: Fault, device: &str, message: String) {
        let problem = Problem {
            kind,
            device: device.to_owned(),
            message,
        };
        if !self
            .problems
            .iter()
            .rev()
            .take(100)
            .any(|known| *known == problem)
        {
            self.problems.push(problem);
        }
    }

    fn judge_run(
        &mut self,
        device: &str,
        place: (usize, usize),
        suite: &'a str,
        run: &Current<'a>,
    ) -> Result<RunAudit> {
        let mut counts = BTreeMap::<Verdict, usize>::new();
        let mut reds = Vec::new();
        for (index, test) in &run.tests {
            let expected = self.resolvers[*index][test.card]
                .expectation(suite, &test.name)
                .map_err(|why| self.manifest.error([why]))?;
            let (verdict, decisive) = verdict::judge(&expected, test.attempts());
            *counts.entry(verdict).or_default() += 1;
            if verdict.is_red() {
                reds.push(format!(
                    "{} ({})",
                    test.name,
                    test.attempts()[decisive].outcome
                ));
            }
            if self.reports[*index].is_real() {
                self.weigh(&expected, test, verdict);
            }
            self.fill_cell((suite, test), place, &expected, (verdict, decisive));
        }
        if !reds.is_empty() {
            self.problem(
                Fault::Red,
                device,
                format!(
                    "{suite} has {}: {}",
                    count(reds.len(), "red test"),
                    some_of(&reds, 5)
                ),
            );
        }
        for report in run.reports.iter().map(|index| &self.reports[*index]) {
            for error in report.errors.iter().filter(|error| {
                !error.gate && (error.suite == suite || !report.suites.contains_key(&error.suite))
            }) {
                self.problem(
                    Fault::Red,
                    device,
                    format!(
                        "{}: {}",
                        report.path.display(),
                        error.message.lines().next().unwrap_or_default()
                    ),
                );
            }
            if !report.complete {
                self.problem(
                    Fault::Incomplete,
                    device,
                    format!(
                        "{} is incomplete: its run was cut off",
                        report.path.display()
                    ),
                );
            }
        }
        run.gaps
            .iter()
            .for_each(|gap| self.problem(Fault::AbsentShard, device, gap.clone()));
        let (newest, of) = (&self.reports[run.reports[0]].run, |verdict| {
            counts.get(&verdict).copied().unwrap_or(0)
        });
        Ok(RunAudit {
            device: device.to_owned(),
            suite: suite.to_owned(),
            time: newest.time.clone(),
            commit: newest.commit.clone(),
            full: run.full,
            passed: of(Verdict::Pass),
            diverged: of(Verdict::ExpectedDivergence),
            skipped: of(Verdict::Skipped),
            red: reds.len(),
        })
    }

    fn weigh(&mut self, expected: &Expectation, test: &StoredTest, verdict: Verdict) {
        for decider in expected
            .deciders
            .iter()
            .filter(|_| verdict != Verdict::Skipped)
        {
            let evidence = &mut self.evidence[decider.index];
            let only_passes = decider
                .entry
                .outcomes()
                .all(|(_, outcomes)| outcomes == Outcomes::PASS);
            evidence.covered |= only_passes || expected.outcomes != Outcomes::PASS;
            evidence.as_it_says |=
                verdict == Verdict::ExpectedDivergence || (only_passes && verdict == Verdict::Pass);
            if !expected.outcomes.has(Outcome::Pass) && !expected.withholds() {
                *if test.outcomes().all(|outcome| outcome == Outcome::Pass) {
                    &mut evidence.passed
                } else {
                    &mut evidence.failed
                } += 1;
            }
        }
    }

    /// Over every night, not only the newest.
    fn count_flakes(&mut self) {
        if !self.manifest.entries.iter().any(Entry::is_flaky) {
            return;
        }
        for (report, resolvers) in self
            .reports
            .iter()
            .zip(&self.resolvers)
            .filter(|(report, _)| report.is_real())
        {
            for (suite, test) in report.tests() {
                let Ok(expected) = resolvers[test.card].expectation(suite, &test.name) else {
                    continue;
                };
                for decider in expected
                    .deciders
                    .iter()
                    .filter(|_| expected.outcomes.is_flaky())
                {
                    let evidence = &mut self.evidence[decider.index];
                    for ranks in test
                        .attempts()
                        .chunk_by(|_, next| next.rank > 0)
                        .filter(|ranks| {
                            !ranks[0].set_aside && ranks[0].outcome.is_pass_or_failure()
                        })
                    {
                        evidence.flaky.attempts += 1;
                        evidence.flaky.failed +=
                            usize::from(ranks.iter().any(|rank| rank.outcome.is_failure()));
                    }
                    evidence.as_it_says |= evidence.flaky.failed > 0;
                }
            }
        }
    }

    /// A run that broke before it knew its suites, and that no later run on its host has replaced.
    /// On a host with a real device, a simulated or skipped run replaces nothing.
    fn unstarted_runs(&mut self) {
        for (index, report) in self
            .reports
            .iter()
            .enumerate()
            .filter(|(_, report)| report.suites.is_empty())
        {
            let host = &report.run.machine.host.name;
            let on_host = |other: &&Report| other.run.machine.host.name == *host;
            let has_device = self.reports.iter().filter(on_host).any(Report::is_real);
            let replaces = |later: &Report| {
                later.suites.is_empty() || later.is_real() || !(has_device || later.run.skipped)
            };
            if !self.reports[..index].iter().filter(on_host).any(replaces) {
                let why = report
                    .errors
                    .first()
                    .and_then(|error| error.message.lines().next())
                    .unwrap_or("it is cut off before any test");
                self.problem(
                    Fault::Incomplete,
                    &host.clone().unwrap_or_else(|| device_of(report)),
                    format!("{}: {why}", report.path.display()),
                );
            }
        }
    }

    fn fill_cell(
        &mut self,
        (suite, test): (&'a str, &'a StoredTest),
        (column, columns): (usize, usize),
        expected: &Expectation,
        (verdict, decisive): (Verdict, usize),
    ) {
        let Some(rows) = &mut self.rows else { return };
        let new = || Row {
            suite: suite.to_owned(),
            name: test.name.to_string(),
            cells: "-".repeat(columns),
            details: Vec::new(),
        };
        let row = rows.entry((suite, &test.name)).or_insert_with(new);
        let letter = match verdict {
            Verdict::Pass => "p",
            Verdict::ExpectedDivergence => "d",
            Verdict::Skipped => "s",
            Verdict::UnexpectedPass => "U",
            Verdict::UnexpectedFailure => "F",
        };
        row.cells.replace_range(column..=column, letter);
        if verdict != Verdict::Pass || expected.entry().is_some() {
            let (attempt, line) = (
                &test.attempts()[decisive],
                expected.entry().map(|entry| self.manifest.line(entry)),
            );
            let message = clip(&attempt.message, 4000).into_owned();
            row.details.push(Detail {
                column,
                verdict,
                outcome: attempt.outcome,
                expected: expected.to_string(),
                line,
                message,
            });
        }
    }

    fn entry(&self, index: usize, orphans: Vec<String>, question: &Question) -> EntryAudit {
        static TODAY: std::sync::LazyLock<toml::value::Date> = std::sync::LazyLock::new(today);
        let (entry, evidence) = (&self.manifest.entries[index], &self.evidence[index]);
        let is_flaky = entry.is_flaky();
        let findings = [
            (
                Finding::Due,
                entry
                    .until
                    .as_ref()
                    .is_some_and(|until| until.is_due(Some(question.milestone), *TODAY)),
            ),
            (Finding::Untracked, !entry.is_tracked()),
            (
                Finding::Fixed,
                evidence.passed > 0 && evidence.failed == 0 && !is_flaky,
            ),
            (Finding::Orphan, !orphans.is_empty()),
            (
                Finding::Unverified,
                !evidence.covered && orphans.len() < entry.test.0.len(),
            ),
            (Finding::Confirmed, evidence.as_it_says),
        ];
        let findings: Vec<Finding> = findings
            .into_iter()
            .filter(|(_, holds)| *holds)
            .map(|(finding, _)| finding)
            .collect();
        let issue = entry.issue.as_deref().cloned();
        EntryAudit {
            line: self.manifest.line(entry),
            tests: entry.test.values().map(ToString::to_string).collect(),
            expects: entry
                .outcomes()
                .map(|(key, outcomes)| format!("{key}: {outcomes}"))
                .collect::<Vec<_>>()
                .join(", "),
            reason: entry.reason.0.clone(),
            link: issue.clone().filter(|issue| is_web_address(issue)),
            issue,
            until: entry.deadline(),
            blocks: findings
                .iter()
                .any(|finding| finding.blocks(question.strict)),
            findings,
            flaky: is_flaky.then_some(evidence.flaky),
            orphans,
        }
    }
}

impl Finding {
    pub(super) fn blocks(self, strict: bool) -> bool {
        self < Self::Unverified || (strict && self == Self::Unverified)
    }
}
