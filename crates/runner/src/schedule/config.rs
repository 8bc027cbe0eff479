//! What was asked for, by the harness or by `gpu-expect run`.

use model::checker::Checker;
use model::manifest::{Manifest, Pattern};
use model::names::SuiteId;

use crate::framework::Preferences;
use crate::options::Options;
use crate::process::Invocation;

/// The debugger for which one test runs in the foreground.
#[derive(Clone)]
pub enum Debugger {
    /// We start it: these words go before the test's command.
    Command(Vec<String>),
    /// It traces this process, which must become the test's.
    Attached,
}

#[derive(Clone)]
pub struct RunConfig<'a> {
    pub manifest: &'a Manifest,
    pub options: &'a Options,
    pub preferences: Preferences,
    /// The suites that are known before any listing.
    pub suites: Vec<SuiteId>,
    /// `--suite`.
    pub suite_name: Option<String>,
    /// What followed `--`. The harness has none.
    pub command: Vec<String>,
    /// The launcher, folder and environment that the probe shares with the tests.
    pub probe_like: Invocation,
    /// Set when this process is one of a nextest run.
    pub run_id: Option<String>,
    /// libtest is green when a filter selects nothing; `run` is not.
    pub must_select: bool,
    /// Goes before the command that reruns a test, such as variables.
    pub rerun_prefix: String,
    pub debugger: Option<Debugger>,
    /// `--only`.
    pub only: Vec<String>,
    /// `--try-withheld`.
    pub trial: Option<Pattern>,
}

impl RunConfig<'_> {
    pub(super) fn checker(&self) -> Checker {
        Checker::of(&self.options.reaching.launcher_words())
    }

    /// What narrowed the run. Empty for a full run.
    pub(super) fn filters(&self) -> Vec<String> {
        let mut filters = self.preferences.filters.clone();
        filters.extend(
            self.options
                .repeating
                .rerun
                .as_ref()
                .map(|_| "--rerun".into()),
        );
        filters.extend(self.only.iter().map(|test| format!("--only={test}")));
        filters.extend(
            self.trial
                .iter()
                .map(|tests| format!("--try-withheld {tests}")),
        );
        filters
    }

    /// Gives `--suite` to a run's only suite as its name, or to each of several as
    /// another spelling. No spelling is lost.
    pub fn apply_suite_name<'s>(&self, suites: impl Iterator<Item = &'s mut SuiteId>) {
        let Some(name) = &self.suite_name else { return };
        let suites: Vec<&mut SuiteId> = suites.collect();
        let is_one_suite = suites.windows(2).all(|pair| pair[0] == pair[1]);
        for suite in suites {
            let alias = match is_one_suite {
                true => std::mem::replace(&mut suite.name, name.clone()),
                false => name.clone(),
            };
            suite.add_alias(alias);
        }
    }

    /// Names the report.
    pub(super) fn title(&self) -> String {
        match &self.suites[..] {
            [] => "run".into(),
            [only] => only.name.clone(),
            [first, rest @ ..] => format!("{}-and-{}-more", first.name, rest.len()),
        }
    }
}
