//! An audit in words: for the terminal, Markdown and GitHub's annotations.

use std::collections::BTreeSet;
use std::path::Path;

use model::finding::Level;
use model::github;
use model::text::{Word, count, some_of};
use model::verdict::Verdict;

use super::model::{Audit, EntryAudit, Finding, Problem, ProblemKind, RedTest, RunAudit};
use crate::page::Page;
use crate::runs::{short_commit, to_the_minute};

/// A broken driver turns thousands red at once.
const MOST_REDS_SHOWN: usize = 100;

impl Finding {
    /// What to do about entries with this finding; their number follows.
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

impl ProblemKind {
    /// What to do about such problems; their devices follow.
    fn remedy(self) -> &'static str {
        match self {
            Self::Red => "mend the red run on",
            Self::Incomplete => "repeat the incomplete run on",
            Self::AbsentShard => "supply the absent shards from",
            Self::AbsentDevice => "supply a real device's report for",
        }
    }
}

impl EntryAudit {
    const COLUMNS: [&str; 7] = [
        "line", "findings", "tests", "expected", "until", "issue", "reason",
    ];

    fn row(&self) -> [String; 7] {
        [
            self.line.to_string(),
            self.findings_in_words(),
            some_of(&self.tests, 3),
            self.expects.clone(),
            self.until.clone(),
            self.issue.clone().unwrap_or_default(),
            self.reason.clone(),
        ]
    }

    fn findings_in_words(&self) -> String {
        let word = |finding: &Finding| match finding {
            Finding::Orphan if self.tests.len() > 1 => {
                format!("orphan ({})", some_of(&self.orphans, 3))
            }
            other => other.to_string(),
        };
        let mut words: Vec<String> = self.findings.iter().map(word).collect();
        if let Some(rate) = self.flaky.filter(|rate| rate.attempts > 0) {
            let attempts = count(rate.attempts, "attempt");
            words.push(format!("failed {} of {attempts}", rate.failed));
        }
        words.extend(
            self.last_tried
                .iter()
                .map(|time| format!("last tried {time:.10}")),
        );
        if self.red > 0 {
            words.push(format!("{} red", count(self.red, "result")));
        }
        words.join(", ")
    }
}

impl RunAudit {
    const COLUMNS: [&str; 8] = [
        "device",
        "suite",
        "time (UTC)",
        "run",
        "passed",
        "diverged",
        "skipped",
        "red",
    ];

    fn row(&self) -> [String; 8] {
        [
            self.device.clone(),
            self.label.clone(),
            to_the_minute(&self.time),
            if self.full { "full" } else { "partial" }.into(),
            self.passed.to_string(),
            self.diverged.to_string(),
            self.skipped.to_string(),
            self.red.to_string(),
        ]
    }
}

impl RedTest {
    const COLUMNS: [&str; 8] = [
        "device",
        "suite",
        "test",
        "outcome",
        "red since (UTC)",
        "runs",
        "first bad",
        "last good",
    ];

    fn row(&self) -> [String; 8] {
        let short =
            |commit: &Option<String>| commit.as_deref().map_or("-", short_commit).to_owned();
        [
            self.device.clone(),
            self.label.clone(),
            self.name.clone(),
            match self.verdict {
                Verdict::UnexpectedPass => "unexpected pass".into(),
                _ => self.outcome.to_string(),
            },
            to_the_minute(&self.since.time),
            self.since.runs.to_string(),
            short(&self.since.commit),
            short(&self.since.last_good),
        ]
    }
}

impl Audit {
    /// The last line: yes, or no with what must be done first.
    pub(super) fn answer(&self, strict: bool) -> String {
        let milestone = &self.milestone;
        if self.is_blocked {
            let steps = self.remedies(strict).join("; ");
            return format!("No, do not cut {milestone}: {steps}.");
        }
        let known = count(self.entries.len(), "known divergence");
        let unverified = self.entries_with(Finding::Unverified);
        if !self.may_cut {
            return format!(
                "No report was given, so only the manifest was judged: {known}, none due at {milestone}."
            );
        }
        format!("Yes, {milestone} may be cut: {known}, none due, {unverified} unverified.")
    }

    fn entries_with(&self, finding: Finding) -> usize {
        let has_it = |entry: &&EntryAudit| entry.findings.contains(&finding);
        self.entries.iter().filter(has_it).count()
    }

    fn remedies(&self, strict: bool) -> Vec<String> {
        let mut steps = Vec::new();
        for finding in Finding::ALL.iter().filter(|found| found.blocks(strict)) {
            let number = self.entries_with(*finding);
            if number > 0 {
                let entries = count(number, &format!("{finding} entry"));
                steps.push(format!("{} {entries}", finding.remedy()));
            }
        }
        for kind in ProblemKind::ALL {
            let problems = self.problems.iter().filter(|found| found.kind == *kind);
            let devices: BTreeSet<_> = problems.map(|problem| &problem.device).collect();
            if !devices.is_empty() {
                steps.push(format!("{} {}", kind.remedy(), some_of(devices, 3)));
            }
        }
        steps
    }

    pub fn write(&self, page: &mut Page) {
        self.write_entries(page);
        if !self.runs.is_empty() {
            page.heading("Newest runs");
            page.table(RunAudit::COLUMNS, self.runs.iter().map(RunAudit::row));
        }
        self.write_reds(page);
        let problem = |one: &Problem| {
            let remedy = one.remedy.iter().map(|remedy| format!("; {remedy}"));
            format!(
                "{} on {}: {}{}",
                one.kind,
                one.device,
                one.message,
                String::from_iter(remedy)
            )
        };
        let mut items: Vec<String> = self.problems.iter().map(problem).collect();
        items.extend(self.warnings.iter().map(|text| format!("warning: {text}")));
        page.list(&items);
        page.sentence(&self.answer);
    }

    fn write_reds(&self, page: &mut Page) {
        if self.reds.is_empty() {
            return;
        }
        page.heading("Red tests");
        let shown = self.reds.iter().take(MOST_REDS_SHOWN);
        page.table(RedTest::COLUMNS, shown.map(RedTest::row));
        if self.reds.len() > MOST_REDS_SHOWN {
            let more = self.reds.len() - MOST_REDS_SHOWN;
            page.sentence(&format!(
                "And {more} more; --format json or html has them all."
            ));
        }
    }

    fn write_entries(&self, page: &mut Page) {
        let (blocking, others): (Vec<_>, Vec<_>) =
            self.entries.iter().partition(|entry| entry.blocks);
        let others_title = match blocking.is_empty() {
            true => "Known divergences",
            false => "Entries that do not",
        };
        let groups = [
            ("Entries that block the cut", blocking),
            (others_title, others),
        ];
        for (title, entries) in groups {
            if !entries.is_empty() {
                page.heading(title);
                let rows = entries.into_iter().map(EntryAudit::row);
                page.table(EntryAudit::COLUMNS, rows);
            }
        }
    }

    /// Under GitHub Actions, marks what blocks the cut.
    pub fn annotate(&self, manifest: &Path) {
        let blocking = self.entries.iter().filter(|entry| entry.blocks);
        let entries = blocking.map(|entry| {
            let message = format!("{}: {}", entry.findings_in_words(), entry.reason);
            (Some(entry.line), message)
        });
        let problems = self
            .problems
            .iter()
            .map(|problem| (None, format!("{}: {}", problem.device, problem.message)));
        let title = format!("Blocks {}", self.milestone);
        for (line, message) in entries.chain(problems).take(github::MOST_ANNOTATIONS) {
            github::annotate(Level::Error, manifest, line, &title, &message);
        }
    }
}
