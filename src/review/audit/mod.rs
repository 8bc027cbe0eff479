//! `audit`: may we cut this release?

mod current;
mod doubts;
mod findings;
mod html;
mod view;

use serde::Serialize;

pub(crate) use findings::audit;

use crate::manifest::Milestone;
use crate::options::Required;
use crate::outcome::Outcome;
use crate::text::words;
use crate::verdict::Verdict;

pub(crate) struct Question<'a> {
    pub milestone: &'a Milestone,
    pub strict: bool,
    pub require: &'a [Required],
    /// Also gather every test's verdict on every device.
    pub with_matrix: bool,
}

words! {
    pub(crate) enum Finding as "finding" {
        Due = "due",
        Untracked = "untracked",
        Fixed = "fixed",
        Orphan = "orphan",
        Unverified = "unverified",
        Confirmed = "confirmed",
    }
}

words! {
    pub(crate) enum Fault as "fault" {
        Red = "red",
        Incomplete = "incomplete",
        AbsentShard = "absent-shard",
        AbsentDevice = "absent-device",
    }
}

/// As `--format json` prints it. See `docs/reports.md`.
#[derive(Serialize)]
pub(crate) struct Audit {
    version: u32,
    milestone: String,
    pub may_cut: bool,
    /// The last line.
    answer: String,
    /// Those that block the cut come first.
    entries: Vec<EntryAudit>,
    problems: Vec<Problem>,
    runs: Vec<RunAudit>,
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    matrix: Option<Matrix>,
}

#[derive(Serialize)]
struct EntryAudit {
    line: usize,
    tests: Vec<String>,
    /// Such as `unified: fail`.
    expects: String,
    reason: String,
    issue: Option<String>,
    /// The issue, if it is a web address.
    link: Option<String>,
    until: String,
    findings: Vec<Finding>,
    blocks: bool,
    /// For a flaky entry: the attempts on real devices that failed, and all of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    flaky: Option<Rate>,
    /// The patterns that match no test.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    orphans: Vec<String>,
}

#[derive(Clone, Copy, Default, Serialize)]
struct Rate {
    failed: usize,
    attempts: usize,
}

/// Something other than an entry that blocks the cut.
#[derive(PartialEq, Serialize)]
struct Problem {
    kind: Fault,
    device: String,
    message: String,
}

/// The newest run of a suite on a device.
#[derive(Serialize)]
struct RunAudit {
    device: String,
    suite: String,
    time: String,
    commit: Option<String>,
    full: bool,
    passed: usize,
    diverged: usize,
    skipped: usize,
    red: usize,
}

#[derive(Serialize)]
struct Matrix {
    devices: Vec<String>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    suite: String,
    name: String,
    /// A letter for each device: the first of `pdsUF` for pass, divergence, skipped, unexpected
    /// pass and unexpected failure, or `-`.
    cells: String,
    /// For the cells that are not a plain pass.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    details: Vec<Detail>,
}

#[derive(Serialize)]
struct Detail {
    column: usize,
    verdict: Verdict,
    outcome: Outcome,
    expected: String,
    line: Option<usize>,
    message: String,
}
