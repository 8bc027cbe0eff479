//! What the suite's own arguments ask of the whole run.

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
    pub dry_run: bool,
    pub look: Look,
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
            dry_run: false,
            look: Look {
                style,
                colour: None,
                show_output: false,
            },
        }
    }
}
