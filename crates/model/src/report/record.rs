//! The lines of a report. `docs/reports.md` is their reference: what is written here must open in
//! every later release.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::checker::Checker;
use crate::device::Machine;
use crate::git;
use crate::manifest::{Expectation, Manifest};
use crate::names::{SuiteId, TestId};
use crate::outcome::{Attempt, Outcome, is_default};
use crate::report::Shard;
use crate::verdict::{self, Verdict};

pub(super) const VERSION: u32 = 1;

/// One line.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Record<'a> {
    Run(&'a RunRecord),
    Suite(&'a SuiteRecord),
    Start(&'a StartRecord),
    Result(&'a TestRecord),
    Error(&'a ErrorRecord),
    End(&'a EndRecord),
}

impl Record<'_> {
    /// Its text, with the newline.
    pub fn to_line(&self) -> Vec<u8> {
        let mut line = serde_json::to_vec(self).expect("records are plain data");
        line.push(b'\n');
        line
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunRecord {
    pub version: u32,
    pub simulated: bool,
    #[serde(flatten)]
    pub machine: Machine,
    #[serde(skip_serializing_if = "is_default")]
    pub commit: Option<String>,
    /// RFC 3339, in UTC.
    pub time: String,
    pub labels: Vec<String>,
    pub filters: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub shard: Option<Shard>,
    /// Set when this file is one process's part of a nextest run.
    #[serde(skip_serializing_if = "is_default")]
    pub run_id: Option<String>,
    /// `no-device = "skip"` applied.
    #[serde(skip_serializing_if = "is_default")]
    pub skipped: bool,
    /// What followed `--` in `run`.
    #[serde(skip_serializing_if = "is_default")]
    pub command: Vec<String>,
    /// The same for runs of the same suites. It keeps others from overwriting the file.
    #[serde(skip_serializing_if = "is_default")]
    pub suites_hash: Option<String>,
    /// It was made by `--rerun` or `--only`, so it has only some of its job's tests.
    #[serde(skip_serializing_if = "is_default")]
    pub rerun: bool,
    /// It was made by `--try-withheld`, so none of its results is a red in an audit.
    #[serde(skip_serializing_if = "is_default")]
    pub trial: bool,
    /// Where it was started, from the root of the repository.
    #[serde(skip_serializing_if = "is_default")]
    pub folder: Option<String>,
    /// `--launcher`.
    #[serde(skip_serializing_if = "is_default")]
    pub launcher: Vec<String>,
    /// What looked for faults in the tests, such as `racecheck`.
    #[serde(skip_serializing_if = "is_default")]
    pub checker: Checker,
    /// Tracked files had edits that were not committed.
    #[serde(skip_serializing_if = "is_default")]
    pub dirty: bool,
    /// What it selected is the whole suite, though it left some tests out.
    #[serde(skip_serializing_if = "is_default")]
    pub full: bool,
    /// A hash of the timings that cut its shards.
    #[serde(skip_serializing_if = "is_default")]
    pub timings: Option<String>,
}

impl RunRecord {
    /// `project` is the manifest's folder.
    pub fn new(machine: Machine, labels: &[String], project: &Path) -> Self {
        Self {
            version: VERSION,
            simulated: machine.is_simulated(),
            machine,
            commit: git::head(project),
            folder: Some(git::working_folder(project)),
            time: humantime::format_rfc3339_micros(SystemTime::now()).to_string(),
            labels: labels.to_vec(),
            ..Self::default()
        }
    }

    /// The value for `suites_hash`.
    pub fn hash_of(suites: &[SuiteRecord]) -> Option<String> {
        let ids: BTreeSet<_> = suites
            .iter()
            .map(|suite| (&suite.id.name, &suite.id.package))
            .collect();
        let text = serde_json::to_string(&ids).expect("names are plain data");
        (!ids.is_empty()).then(|| format!("{:016x}", crate::text::stable_hash(&text)))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SuiteRecord {
    #[serde(flatten)]
    pub id: SuiteId,
    /// All of its tests, selected or not. `None` if the source does not say.
    pub size: Option<usize>,
    #[serde(default)]
    pub selected: usize,
    /// Each spelling of the tests that a filter left out. They still exist.
    #[serde(default, skip_serializing_if = "is_default")]
    pub left_out: Vec<String>,
}

impl SuiteRecord {
    pub fn new(suite: &SuiteId, size: Option<usize>, selected: usize) -> Self {
        Self {
            id: suite.clone(),
            size,
            selected,
            left_out: Vec::new(),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct StartRecord {
    pub suite: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub package: Option<String>,
    pub name: String,
}

#[derive(Default, Serialize, Deserialize)]
pub struct EndRecord {
    pub exit: u8,
    /// Its command was refused, and it has replaced no report. An audit leaves it out.
    #[serde(default, skip_serializing_if = "is_default")]
    pub refused: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestRecord {
    pub suite: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub package: Option<String>,
    pub name: String,
    /// The test's other spellings.
    #[serde(default, skip_serializing_if = "is_default")]
    pub aliases: Vec<String>,
    /// See [`crate::names::TestName::held_by`]. A pass goes without.
    #[serde(default, skip_serializing_if = "is_default")]
    pub held_by: Vec<String>,
    pub outcome: Outcome,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "is_default")]
    pub message: String,
    /// The line of the entry that decided.
    #[serde(default, skip_serializing_if = "is_default")]
    pub line: Option<usize>,
    #[serde(default)]
    pub attempts: Vec<Attempt>,
    /// No listing showed it, so its suite's `size` and `selected` do not count it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unlisted: bool,
    #[serde(flatten)]
    pub measures: Measures,
}

/// What was measured of a test, besides its outcomes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Measures {
    /// The checker that the test's own command has, as a CTest test's may.
    #[serde(default, skip_serializing_if = "is_default")]
    pub checker: Checker,
    /// The cards that it ran on, as indexes of the run's `devices`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cards: Vec<usize>,
    /// Microseconds since 1970.
    #[serde(default, skip_serializing_if = "is_default")]
    pub started_us: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub duration_us: Option<u64>,
    /// Absent when the guard was not attached, as is the peak.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allocations: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub peak_bytes: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub refusals: Vec<String>,
    /// How much more was live after it than before.
    #[serde(default, skip_serializing_if = "is_default")]
    pub leaked_bytes: Option<u64>,
    /// The earlier tests that made it fail.
    #[serde(default, skip_serializing_if = "is_default")]
    pub caused_by: Vec<String>,
    /// Under `--repeat`: the share of its attempts that failed, from 0 to 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub failure_rate: Option<f64>,
    /// What further runs, or the guard, showed about it. For people.
    #[serde(default, skip_serializing_if = "is_default")]
    pub notes: Vec<String>,
}

impl Measures {
    /// The card that judges the test.
    pub fn card(&self) -> usize {
        self.cards.first().copied().unwrap_or(0)
    }
}

impl TestRecord {
    /// There is at least one attempt.
    pub fn judged(
        manifest: &Manifest,
        TestId { suite, test }: TestId,
        expected: &Expectation,
        attempts: Vec<Attempt>,
        measures: Measures,
    ) -> Self {
        let (verdict, decisive) = verdict::judge(expected, &attempts);

        Self {
            suite: suite.name.clone(),
            package: suite.package.clone(),
            name: test.name.clone(),
            aliases: test.aliases.clone(),
            held_by: if verdict == Verdict::Pass {
                Vec::new()
            } else {
                test.held_by.clone()
            },
            outcome: attempts[decisive].outcome,
            verdict,
            message: attempts[decisive].message.clone(),
            line: expected.entry().map(|entry| manifest.line(entry)),
            attempts,
            unlisted: false,
            measures,
        }
    }

    /// A result with one attempt, which no manifest has seen.
    pub(super) fn unjudged(name: &str, outcome: Outcome, message: &str) -> Self {
        Self {
            suite: String::new(),
            package: None,
            name: name.to_owned(),
            aliases: Vec::new(),
            held_by: Vec::new(),
            outcome,
            verdict: Verdict::UnexpectedFailure,
            message: message.to_owned(),
            line: None,
            attempts: vec![Attempt::new(outcome, message)],
            unlisted: false,
            measures: Measures::default(),
        }
    }

    /// Whether it failed, and only through its subtests.
    pub fn is_inherited(&self) -> bool {
        let failures = self
            .attempts
            .iter()
            .filter(|attempt| attempt.outcome.is_failure());
        let mut judged = failures.filter(|attempt| !attempt.set_aside);
        self.outcome.is_failure() && judged.all(|attempt| attempt.inherited)
    }

    /// Why its divergence is expected.
    pub fn reason<'a>(&'a self, expected: &'a Expectation) -> &'a str {
        // With no entry of its own, it is expected through its subtests.
        expected
            .entry()
            .map_or(&self.message, |entry| &entry.reason.0)
    }

    /// What the attempt that decided printed.
    pub fn output(&self) -> &str {
        let decided = |attempt: &&Attempt| {
            !attempt.set_aside && attempt.outcome == self.outcome && attempt.message == self.message
        };
        self.attempts
            .iter()
            .find(decided)
            .map_or("", |attempt| &attempt.output)
    }
}

/// A red with no test to blame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ErrorRecord {
    #[serde(default, skip_serializing_if = "is_default")]
    pub suite: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub package: Option<String>,
    pub message: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub output: String,
    /// It follows from `[run]`, so an audit works it out afresh from today's manifest.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gate: bool,
}

impl ErrorRecord {
    pub fn new(suite: &str, message: impl Into<String>, output: impl Into<String>) -> Self {
        Self {
            suite: suite.to_owned(),
            message: message.into(),
            output: output.into(),
            package: None,
            gate: false,
        }
    }

    /// Its name is empty for an error of the whole run.
    pub fn suite_id(&self) -> SuiteId {
        SuiteId::in_package(&self.suite, self.package.as_deref())
    }

    pub fn of(suite: &SuiteId, message: impl Into<String>, output: impl Into<String>) -> Self {
        Self {
            package: suite.package.clone(),
            ..Self::new(&suite.name, message, output)
        }
    }
}
