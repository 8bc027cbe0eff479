//! What the suite's own arguments ask of the whole run.

use std::path::{Path, PathBuf};

use model::outcome::Outcome;
use model::report::read::Report;

use crate::console::{Look, Style};

#[derive(Clone, Debug)]
pub struct Preferences {
    /// What narrowed the run, as it was typed. Empty for a full run.
    pub filters: Vec<String>,
    /// What it selects is the whole suite, though it may leave some tests out.
    pub is_full: bool,
    /// The most tests that may run at once.
    pub threads: Option<usize>,
    /// The tool's own parallelism. It sets `slots` where the manifest sets none.
    pub slots: Option<u32>,
    /// Start no more tests after this many red verdicts.
    pub most_failures: Option<usize>,
    /// Show the tests' output as it comes.
    pub echo: bool,
    pub repeat: Option<Repeat>,
    /// Where the tool would write its JUnit.
    pub junit: Option<PathBuf>,
    /// Where the tool would write a copy of its output.
    pub log: Option<PathBuf>,
    /// A folder, and what writes the tool's own kind of results there.
    pub own_results: Option<(PathBuf, WriteResults)>,
    /// What the tool says before its tests, such as a seed.
    pub header: Vec<String>,
    pub dry_run: bool,
    pub look: Look,
}

type WriteResults = fn(&Report, &Path) -> std::io::Result<()>;

/// Each test runs so many times, or until it has had a certain outcome.
#[derive(Clone, Copy, Debug)]
pub struct Repeat {
    pub times: u32,
    pub until: fn(Outcome) -> bool,
}

impl Repeat {
    pub fn times(times: u32) -> Self {
        Self {
            times,
            until: |_| false,
        }
    }
}

impl Preferences {
    pub fn new(style: Style) -> Self {
        Self {
            filters: Vec::new(),
            is_full: false,
            threads: None,
            slots: None,
            most_failures: None,
            echo: false,
            repeat: None,
            junit: None,
            log: None,
            own_results: None,
            header: Vec::new(),
            dry_run: false,
            look: Look {
                style,
                colour: None,
                show_output: false,
            },
        }
    }
}
