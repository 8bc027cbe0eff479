//! An audit in words: for the terminal, Markdown and GitHub's annotations.

use std::path::Path;

use super::{Audit, EntryAudit, Fault, Finding};
use crate::finding::Level;
use crate::report::github;
use crate::review::Page;
use crate::text::{Word, count, some_of};

impl Finding {
    fn remedy(self) -> &'static str {
        match self {
            Self::Due => "fix or postpone",
            Self::Untracked => "give an issue and a deadline to",
            Self::Fixed => "remove",
            Self::Orphan => "correct or remove",
            Self::Unverified | Self::Confirmed => "run a real device for",
        }
    }
}

impl EntryAudit {
    fn findings(&self) -> String {
        let word = |finding: &Finding| match finding {
            Finding::Orphan if self.tests.len() > 1 => {
                format!("orphan ({})", some_of(&self.orphans, 3))
            }
            other => other.to_string(),
        };
        let rate = self.flaky.filter(|rate| rate.attempts > 0).map(|rate| {
            format!(
                "failed {} of {}",
                rate.failed,
                count(rate.attempts, "attempt")
            )
        });
        self.findings
            .iter()
            .map(word)
            .chain(rate)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl Audit {
    pub(super) fn answer(&self, strict: bool) -> String {
        let with = |finding: Finding| {
            self.entries
                .iter()
                .filter(|entry| entry.findings.contains(&finding))
                .count()
        };
        if self.may_cut {
            let (open, unverified) = (
                count(self.entries.len(), "known divergence"),
                with(Finding::Unverified),
            );
            let evidence = if self.runs.is_empty() {
                "; no report was given"
            } else {
                ""
            };
            return format!(
                "Yes, {} may be cut: {open}, none due, {unverified} unverified{evidence}.",
                self.milestone
            );
        }
        let blocking = Finding::ALL
            .iter()
            .filter(|finding| finding.blocks(strict) && with(**finding) > 0);
        let mut steps: Vec<_> = blocking
            .map(|finding| {
                format!(
                    "{} {}",
                    finding.remedy(),
                    count(with(*finding), &format!("{finding} entry"))
                )
            })
            .collect();
        for fault in Fault::ALL {
            let devices: std::collections::BTreeSet<_> = self
                .problems
                .iter()
                .filter(|problem| problem.kind == *fault)
                .map(|problem| &problem.device)
                .collect();
            let step = match fault {
                Fault::Red => "mend the red run on",
                Fault::Incomplete => "repeat the incomplete run on",
                Fault::AbsentShard => "supply the absent shards from",
                Fault::AbsentDevice => "supply a real device's report for",
            };
            steps.extend((!devices.is_empty()).then(|| format!("{step} {}", some_of(devices, 3))));
        }
        format!("No, do not cut {}: {}.", self.milestone, steps.join("; "))
    }

    pub(crate) fn write(&self, page: &mut Page) {
        for (title, blocks) in [
            ("Entries that block the cut", true),
            ("Entries that do not", false),
        ] {
            let row = |entry: &EntryAudit| {
                let (issue, reason) = (
                    entry.issue.clone().unwrap_or_default(),
                    entry.reason.clone(),
                );
                [
                    entry.line.to_string(),
                    entry.findings(),
                    some_of(&entry.tests, 3),
                    entry.expects.clone(),
                    entry.until.clone(),
                    issue,
                    reason,
                ]
            };
            let rows: Vec<_> = self
                .entries
                .iter()
                .filter(|entry| entry.blocks == blocks)
                .map(row)
                .collect();
            if !rows.is_empty() {
                page.heading(if blocks || self.entries[0].blocks {
                    title
                } else {
                    "Known divergences"
                });
                page.table(
                    [
                        "line", "findings", "tests", "expected", "until", "issue", "reason",
                    ],
                    rows,
                );
            }
        }
        if !self.runs.is_empty() {
            page.heading("Newest runs");
            let row = |run: &super::RunAudit| {
                let [passed, diverged, skipped, red] =
                    [run.passed, run.diverged, run.skipped, run.red].map(|count| count.to_string());
                let (time, extent) = (
                    run.time.chars().take(16).collect(),
                    if run.full { "full" } else { "partial" },
                );
                [
                    run.device.clone(),
                    run.suite.clone(),
                    time,
                    extent.into(),
                    passed,
                    diverged,
                    skipped,
                    red,
                ]
            };
            page.table(
                [
                    "device",
                    "suite",
                    "time (UTC)",
                    "run",
                    "passed",
                    "diverged",
                    "skipped",
                    "red",
                ],
                self.runs.iter().map(row),
            );
        }
        let problems = self.problems.iter().map(|problem| {
            format!(
                "{} on {}: {}",
                problem.kind, problem.device, problem.message
            )
        });
        page.list(
            &problems
                .chain(
                    self.warnings
                        .iter()
                        .map(|warning| format!("warning: {warning}")),
                )
                .collect::<Vec<_>>(),
        );
        page.sentence(&self.answer);
    }

    pub(crate) fn annotate(&self, manifest: &Path) {
        let entries = self
            .entries
            .iter()
            .filter(|entry| entry.blocks)
            .map(|entry| {
                (
                    Some(entry.line),
                    format!("{}: {}", entry.findings(), entry.reason),
                )
            });
        let problems = self
            .problems
            .iter()
            .map(|problem| (None, format!("{}: {}", problem.device, problem.message)));
        for (line, message) in entries.chain(problems).take(github::MOST_ANNOTATIONS) {
            github::annotate(
                Level::Error,
                manifest,
                line,
                &format!("Blocks {}", self.milestone),
                &message,
            );
        }
    }
}
