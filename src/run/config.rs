//! What was asked for, by the harness or by `gpu-expect run`.

use crate::frameworks::running::Preferences;
use crate::manifest::Manifest;
use crate::names::SuiteId;
use crate::options::Options;
use crate::process::Invocation;

pub(crate) struct RunConfig<'a> {
    pub manifest: &'a Manifest,
    pub options: &'a Options,
    pub preferences: Preferences,
    /// The suites that are known before any listing.
    pub suites: Vec<SuiteId>,
    /// The launcher, folder and environment that the probe shares with the tests.
    pub probe_like: Invocation,
    /// Set when this process is one of a nextest run.
    pub run_id: Option<String>,
    /// libtest is green when a filter selects nothing; `run` is not.
    pub must_select: bool,
    /// Goes before the command that reruns a test, such as variables.
    pub rerun_prefix: String,
}

impl RunConfig<'_> {
    /// Names the report.
    pub(super) fn title(&self) -> String {
        match &self.suites[..] {
            [] => "run".into(),
            [only] => only.name.clone(),
            [first, rest @ ..] => format!("{}-and-{}-more", first.name, rest.len()),
        }
    }
}
