//! What the plugin and we say to each other. Both come from one build, so this
//! may change freely. Each frame's text is JSON.

use std::path::PathBuf;

use model::outcome::Outcome;
use model::termination::Termination;
use serde::{Deserialize, Serialize};

/// Holds the [`Settings`].
pub(super) const VARIABLE: &str = "GPU_EXPECT_PYTEST";

/// Frame: the node id of a module that is about to be imported.
pub(super) const IMPORTING: &str = "importing";
/// Frame: that import is over, however it went.
pub(super) const IMPORTED: &str = "imported";
/// Frame: what was [`Collected`].
pub(super) const LISTING: &str = "listing";
/// Frame: a node id that was asked for, and not collected.
pub(super) const UNKNOWN: &str = "unknown";
/// Frame: a test's node id.
pub(super) const START: &str = "start";
/// Frame: an [`End`].
pub(super) const END: &str = "end";
/// Frame: the message of a failure that belongs to no test.
pub(super) const ERROR: &str = "error";
/// Frame: a remark on the running test, or else on the run.
pub(super) const NOTE: &str = "note";
/// Frame: a file in which the worker captures output.
pub(super) const CAPTURES: &str = "captures";
/// Frame: it has run all that it was given.
pub(super) const FINISHED: &str = "finished";
/// Frame: the worker can run no more tests, and is about to exit.
pub(super) const SPENT: &str = "spent";
/// Frame: the [`WorkerExit`] of a forked worker that has a successor.
pub(super) const REPLACED: &str = "replaced";

/// What one pytest process is told.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Settings {
    pub token: String,
    /// It lists the tests, before any other process has run.
    pub is_first: bool,
    pub is_launched: bool,
    pub may_fork: bool,
    /// The user's own `PYTHONPATH`.
    pub python_path: Option<String>,
    /// Node ids of the modules whose import has killed a process.
    pub fatal_modules: Vec<String>,
    pub has_our_seed: bool,
    /// A folder that lasts as long as the run.
    pub scratch: PathBuf,
    /// Collect only these files.
    pub files: Option<Vec<PathBuf>>,
    /// Collect without the user's selection, and run nothing.
    pub lists_left_out: bool,
    /// The only batch, where none come on standard input.
    pub tests: Option<Vec<String>>,
    /// Run only this test, for a person at the terminal.
    pub debugged: Option<String>,
}

/// One line of standard input.
#[derive(Serialize)]
pub(super) struct Request<'a> {
    pub tests: &'a [&'a str],
    /// Fixtures of wide scope are to end with the last of them.
    pub is_last: bool,
}

#[derive(Debug, Deserialize)]
pub(super) struct Collected {
    /// pytest's `rootdir`, from which node ids start.
    pub root: PathBuf,
    pub files: Vec<PathBuf>,
    pub tests: Vec<Item>,
    pub uncollected: Vec<Uncollected>,
    /// The arguments that name files and tests.
    pub paths: Vec<String>,
    /// What makes it less than the whole suite.
    pub filters: Vec<String>,
    pub header: Vec<String>,
    /// `--pyargs`.
    pub names_packages: bool,
    pub preferences: Wishes,
    /// It has kept to [`Settings::files`].
    pub is_partial: bool,
    /// Our standard input reaches it.
    pub has_input: bool,
}

impl Collected {
    /// The names of all that the run is to judge.
    pub(super) fn selected(&self) -> impl Iterator<Item = &str> {
        let tests = self.tests.iter().filter(|test| test.selected);
        let uncollected = self.uncollected.iter().map(|module| module.name.as_str());
        tests.map(|test| test.name.as_str()).chain(uncollected)
    }
}

#[derive(Debug, Deserialize)]
pub(super) struct Item {
    pub name: String,
    /// Its place in [`Collected::files`].
    pub file: usize,
    pub selected: bool,
    /// Tests with the same number run in one worker.
    pub group: Option<u32>,
    /// pytest-timeout's limit, in seconds.
    pub time_limit: Option<f64>,
}

/// A module or a class that failed or skipped itself while it was collected.
#[derive(Debug, Deserialize)]
pub(super) struct Uncollected {
    pub name: String,
    pub file: PathBuf,
    pub outcome: Outcome,
    pub message: String,
    pub output: String,
}

/// What pytest's options ask of the whole run.
#[derive(Debug, Deserialize)]
pub(super) struct Wishes {
    pub workers: Option<u32>,
    pub junit: Option<PathBuf>,
    pub most_failures: Option<usize>,
    pub echo: bool,
    pub dry_run: bool,
}

#[derive(Deserialize)]
pub(super) struct End {
    pub name: String,
    pub outcome: Outcome,
    pub message: String,
    /// The messages of its other failures.
    pub further_failures: Vec<String>,
    pub seconds: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum WorkerExit {
    Status(i32),
    Signal(i32),
}

impl From<WorkerExit> for Termination {
    fn from(termination: WorkerExit) -> Self {
        match termination {
            WorkerExit::Status(status) => Self::Status(status),
            WorkerExit::Signal(signal) => Self::Signal(signal),
        }
    }
}
