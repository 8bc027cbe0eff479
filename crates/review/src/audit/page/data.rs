//! All that the page's scripts are told. `web/data.js` has the same types.
//!
//! It is private to the page, and unlike `--format json`, free to change.

use std::borrow::Cow;
use std::collections::HashSet;

use model::manifest::{Entry, Manifest, OutcomeKey, today};
use model::names::SuiteId;
use model::outcome::Outcome;
use serde::Serialize;

use super::matrix::{Device, Test};
use super::repository::Repository;
use crate::audit::model::{Audit, EntryAudit, Problem, RunAudit};

#[derive(Serialize)]
pub(super) struct PageData<'a> {
    project: String,
    commit: Option<Commit<'a>>,
    /// The manifest's file name.
    manifest: Cow<'a, str>,
    /// When the page was made, and by what.
    made: String,
    milestone: &'a str,
    strict: bool,
    may_cut: bool,
    is_blocked: bool,
    /// What weakens a yes.
    caveats: &'a [String],
    entries: Vec<PageEntry<'a>>,
    /// All but the red tests, which the page takes from `tests`.
    problems: Vec<PageProblem<'a>>,
    warnings: &'a [String],
    runs: Vec<PageRun<'a>>,
    devices: &'a [Device],
    suites: &'a [String],
    /// The gravest first.
    tests: Vec<&'a Test>,
    texts: Vec<Cow<'a, str>>,
}

/// The commit of the last run.
#[derive(Serialize)]
struct Commit<'a> {
    id: &'a str,
    date: Option<String>,
    link: Option<String>,
    /// How many other commits the newest runs are of.
    others: usize,
}

#[derive(Serialize)]
struct PageEntry<'a> {
    #[serde(flatten)]
    audited: &'a EntryAudit,
    /// What is expected and where, as a phrase.
    expectation: String,
    issue_link: Option<String>,
}

#[derive(Serialize)]
struct PageRun<'a> {
    #[serde(flatten)]
    audited: &'a RunAudit,
    /// The suite, with its package where that is needed.
    label: &'a str,
    /// It has an error, lacks a piece or is short of `min-passed`.
    is_troubled: bool,
}

impl<'a> PageRun<'a> {
    fn new(audited: &'a RunAudit, problems: &[Problem]) -> Self {
        let suite = SuiteId::in_package(&audited.suite, audited.package.as_deref());
        let concerns_it = |problem: &Problem| {
            let is_of_its_suite = problem.suites.is_empty() || problem.suites.contains(&suite);
            !problem.lists_red_tests && problem.device == audited.device && is_of_its_suite
        };
        Self {
            audited,
            label: &audited.label,
            is_troubled: problems.iter().any(concerns_it),
        }
    }
}

#[derive(Serialize)]
struct PageProblem<'a> {
    #[serde(flatten)]
    audited: &'a Problem,
    output: String,
}

impl<'a> PageProblem<'a> {
    fn new(audited: &'a Problem) -> Self {
        let output = model::text::without_colour(&audited.output).into();
        Self { audited, output }
    }
}

impl<'a> PageData<'a> {
    pub(super) fn new(audit: &'a Audit, manifest: &'a Manifest, strict: bool) -> Self {
        let matrix = audit.matrix.as_ref().expect("a page's audit has a matrix");
        let repository = Repository::of(manifest);
        let file_name = manifest.source.path.file_name().unwrap_or_default();
        let version = env!("CARGO_PKG_VERSION");
        let blocking = audit.entries.iter().filter(|entry| entry.blocks);
        let blocking_lines: HashSet<usize> = blocking.map(|entry| entry.line).collect();
        let problems = audit.problems.iter();
        Self {
            project: repository.name(),
            commit: Commit::of(&audit.runs, &repository),
            manifest: file_name.to_string_lossy(),
            made: format!("Made on {} by gpu-expect {version}.", today()),
            milestone: &audit.milestone,
            strict,
            may_cut: audit.may_cut,
            is_blocked: audit.is_blocked,
            caveats: &audit.warnings[..audit.caveats],
            entries: entries(audit, manifest, &repository),
            problems: problems
                .filter(|one| !one.lists_red_tests)
                .map(PageProblem::new)
                .collect(),
            warnings: &audit.warnings,
            runs: audit
                .runs
                .iter()
                .map(|run| PageRun::new(run, &audit.problems))
                .collect(),
            devices: &matrix.devices,
            suites: &matrix.suites,
            tests: matrix.gravest_first(&blocking_lines),
            texts: matrix.texts.within_budget(),
        }
    }
}

impl<'a> Commit<'a> {
    fn of(runs: &'a [RunAudit], repository: &Repository) -> Option<Self> {
        let with_commit = || runs.iter().filter(|run| run.commit.is_some());
        let id = with_commit().max_by_key(|run| &run.time)?.commit.as_ref()?;
        let all: HashSet<_> = with_commit().map(|run| &run.commit).collect();
        Some(Self {
            id,
            date: repository.commit_date(id),
            link: repository.commit_link(id),
            others: all.len() - 1,
        })
    }
}

fn entries<'a>(
    audit: &'a Audit,
    manifest: &Manifest,
    repository: &Repository,
) -> Vec<PageEntry<'a>> {
    let page_entry = |audited: &'a EntryAudit| PageEntry {
        audited,
        expectation: expectation(manifest, &manifest.entries[audited.place]),
        issue_link: (audited.issue.as_ref()).and_then(|issue| repository.issue_link(issue)),
    };
    audit.entries.iter().map(page_entry).collect()
}

/// "Expected to fail on unified memory, in the suite gpu".
fn expectation(manifest: &Manifest, entry: &Entry) -> String {
    let has_others = entry.outcomes().count() > 1;
    let mut parts = Vec::new();
    for (key, outcomes) in entry.outcomes() {
        let verbs: Vec<_> = outcomes.iter().map(verb).collect();
        let place = match key {
            OutcomeKey::Model(model) => format!("on {model} memory"),
            OutcomeKey::All if has_others => "elsewhere".into(),
            OutcomeKey::All => "on any device".into(),
        };
        parts.push(format!("to {} {place}", verbs.join(" or ")));
    }
    if let Some(suite) = &entry.suite {
        parts.push(format!("in the suite {}", suite.value));
    }
    if let Some(when) = entry.conditions() {
        let keys = when.clauses.iter().map(|clause| {
            let value = &manifest.source.text[clause.span.clone()];
            format!("{} = {value}", clause.key.name)
        });
        parts.push(format!("where {}", Vec::from_iter(keys).join(" and ")));
    }
    format!("Expected {}", parts.join(", "))
}

fn verb(outcome: Outcome) -> String {
    match outcome {
        Outcome::Skip => "be withheld".into(),
        Outcome::Timeout => "time out".into(),
        other => other.to_string(),
    }
}
