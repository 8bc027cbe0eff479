//! What an audit is asked, and what it answers.

use std::path::PathBuf;

use model::device::Required;
use model::manifest::Milestone;
use model::names::SuiteId;
use model::outcome::Outcome;
use model::text::words;
use model::verdict::Verdict;
use serde::Serialize;

use super::page::Matrix;
use crate::runs::{Judged, Since};

pub struct Question<'a> {
    pub milestone: &'a Milestone,
    pub strict: bool,
    /// Reports of the simulator alone are enough.
    pub allow_simulated: bool,
    /// Files among the reports that look like reports, and were not read.
    pub unread: &'a [PathBuf],
    pub require: &'a [Required],
    /// Also gather every test's verdict on every device.
    pub with_matrix: bool,
}

words! {
    /// What an audit says of an entry.
    pub enum Finding as "finding" {
        Due = "due",
        Untracked = "untracked",
        Fixed = "fixed",
        Orphan = "orphan",
        Unverified = "unverified",
        Confirmed = "confirmed",
    }
}

impl Finding {
    pub(super) fn blocks(self, strict: bool) -> bool {
        match self {
            Self::Due | Self::Untracked | Self::Fixed | Self::Orphan => true,
            Self::Unverified => strict,
            Self::Confirmed => false,
        }
    }
}

words! {
    pub enum ProblemKind as "problem" {
        Red = "red",
        Incomplete = "incomplete",
        AbsentShard = "absent-shard",
        AbsentDevice = "absent-device",
    }
}

/// As `--format json` prints it. See `docs/reports.md`.
#[derive(Serialize)]
pub struct Audit {
    pub(super) version: u32,
    pub(super) milestone: String,
    /// False also if nothing blocks, but only the manifest was judged.
    pub(super) may_cut: bool,
    #[serde(skip)]
    pub is_blocked: bool,
    /// The last line.
    pub(super) answer: String,
    /// Those that block the cut come first.
    pub(super) entries: Vec<EntryAudit>,
    pub(super) problems: Vec<Problem>,
    pub(super) reds: Vec<RedTest>,
    pub(super) runs: Vec<RunAudit>,
    pub(super) warnings: Vec<String>,
    /// The first so many warnings are about the evidence itself.
    #[serde(skip)]
    pub(super) caveats: usize,
    /// For the page.
    #[serde(skip)]
    pub(super) matrix: Option<Matrix>,
}

#[derive(Serialize)]
pub(super) struct EntryAudit {
    /// Its place in the manifest's entries.
    #[serde(skip)]
    pub(super) place: usize,
    pub(super) line: usize,
    pub(super) tests: Vec<String>,
    /// Such as `unified: fail`.
    pub(super) expects: String,
    pub(super) reason: String,
    pub(super) issue: Option<String>,
    /// The issue, if it is a web address.
    pub(super) link: Option<String>,
    pub(super) until: String,
    pub(super) findings: Vec<Finding>,
    pub(super) blocks: bool,
    /// For a flaky entry: the attempts on real devices that failed, and all of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) flaky: Option<Rate>,
    /// For a skip: when `--try-withheld` last ran its tests on a real device.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) last_tried: Option<String>,
    /// How many of its tests are red, as with another message.
    #[serde(skip_serializing_if = "model::outcome::is_default")]
    pub(super) red: usize,
    /// The patterns that match no test.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) orphans: Vec<String>,
}

#[derive(Clone, Copy, Default, Serialize)]
pub(super) struct Rate {
    pub(super) failed: usize,
    pub(super) attempts: usize,
}

/// Something other than an entry that blocks the cut.
#[derive(PartialEq, Eq, Hash, Serialize)]
pub(super) struct Problem {
    pub(super) kind: ProblemKind,
    pub(super) device: String,
    pub(super) message: String,
    /// The job to run again, and the reports to leave out instead.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) job: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) reports: Vec<String>,
    /// Those two, as a phrase.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) remedy: Option<String>,
    #[serde(skip)]
    pub(super) output: String,
    /// The suites that it concerns. If there is none, it concerns all of its device.
    #[serde(skip)]
    pub(super) suites: Vec<SuiteId>,
    /// It only sums up some of `Audit::reds`.
    #[serde(skip)]
    pub(super) lists_red_tests: bool,
}

/// A test that is red on a device.
#[derive(Serialize)]
pub(super) struct RedTest {
    pub(super) device: String,
    pub(super) suite: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) package: Option<String>,
    /// The suite in words: with its package where that is needed.
    #[serde(skip)]
    pub(super) label: String,
    pub(super) name: String,
    pub(super) outcome: Outcome,
    pub(super) verdict: Verdict,
    pub(super) since: RedSince,
    pub(super) report: String,
}

impl RedTest {
    pub(super) fn new(run: &RunAudit, red: &Judged, since: &Since) -> Self {
        Self {
            device: run.device.clone(),
            suite: run.suite.clone(),
            package: run.package.clone(),
            label: run.label.clone(),
            name: red.stored.test.name.to_string(),
            outcome: red.decisive.outcome,
            verdict: red.verdict,
            since: since.into(),
            report: red.stored.report.path.display().to_string(),
        }
    }
}

/// Since when a test has been red in every run.
#[derive(Clone, Serialize)]
pub(super) struct RedSince {
    /// The time and commit of the first of those runs.
    pub(super) time: String,
    pub(super) commit: Option<String>,
    pub(super) runs: usize,
    /// The commit of the run before them.
    pub(super) last_good: Option<String>,
}

impl From<&Since<'_>> for RedSince {
    fn from(since: &Since) -> Self {
        let first = &since.first_red.report.run;
        let last_good = since.last_good.map(|stored| &stored.report.run);
        Self {
            time: first.time.clone(),
            commit: first.commit.clone(),
            runs: since.runs,
            last_good: last_good.and_then(|run| run.commit.clone()),
        }
    }
}

/// The newest run of a suite on a device.
#[derive(Default, Serialize)]
pub(super) struct RunAudit {
    pub(super) device: String,
    pub(super) suite: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) package: Option<String>,
    /// The suite in words: with its package where that is needed.
    #[serde(skip)]
    pub(super) label: String,
    pub(super) time: String,
    pub(super) commit: Option<String>,
    pub(super) full: bool,
    pub(super) passed: usize,
    pub(super) diverged: usize,
    pub(super) skipped: usize,
    pub(super) red: usize,
}

impl RunAudit {
    /// With nothing counted yet.
    pub(super) fn new(device: &str, suite: &SuiteId, label: &str) -> Self {
        Self {
            device: device.to_owned(),
            suite: suite.name.clone(),
            package: suite.package.clone(),
            label: label.to_owned(),
            ..Self::default()
        }
    }
}
