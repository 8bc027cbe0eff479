//! Asks programs for their tests, once it is known how to start them.

use super::program::ListedProgram;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::manifest::Manifest;
use crate::process::{Finished, Invocation, run_to_end};

/// Everything that a command stands for.
#[derive(Default)]
pub(crate) struct Listing {
    pub programs: Vec<ListedProgram>,
}

impl Listing {
    pub(crate) fn of(programs: Vec<ListedProgram>) -> Self {
        Self { programs }
    }
}

/// What a framework may use while it lists.
#[derive(Clone, Copy)]
pub(crate) struct Lister<'a> {
    pub environment: &'a Environment,
    pub manifest: &'a Manifest,
}

impl Lister<'_> {
    /// Runs a listing, and gives its lines to `parse`, which must understand them.
    ///
    /// It is tried without the launcher first, which saves a wait in a queue.
    pub(crate) fn run<T>(
        &self,
        invocation: &Invocation,
        parse: impl Fn(&[String]) -> Option<T>,
    ) -> Result<T> {
        let environment = self.environment;
        let attempt = |invocation: &Invocation| -> Result<T, Finished> {
            let mut lines = Vec::new();
            let (token, limit) = (&environment.token, environment.start_limit);
            let finished = run_to_end(invocation, token, limit, &mut |line| {
                lines.push(line.to_owned());
            });
            let parsed = finished.succeeded().then(|| parse(&lines));
            parsed.flatten().ok_or(finished)
        };
        let launched = environment.prepare(invocation, environment.all_cards());
        let mut listed = attempt(&launched.without_launcher());
        if listed.is_err() && !launched.launcher.is_empty() {
            listed = attempt(&launched);
        }
        listed.map_err(|failed| {
            let what = format!("{} did not list its tests.", invocation.program.display());
            let (how, output) = (failed.how(), &failed.output);
            Error::Environment(environment.diagnose(&what, &launched, &how, output, &launched))
        })
    }
}
