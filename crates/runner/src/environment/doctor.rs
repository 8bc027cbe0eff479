//! What `doctor` adds to a survey.

use model::error::Result;
use model::text::{count, size};

use super::guard_check::unguarded;
use super::state::Environment;
use crate::process::Invocation;

impl Environment {
    /// Makes the checks that a run would make next, and gives a line for each.
    pub fn examine(&self, like: &Invocation) -> Result<Vec<String>> {
        let mut lines = self.machine.header();
        for path in &self.libraries {
            lines.push(format!("library: {path}"));
        }
        if !like.launcher.is_empty() {
            lines.push(format!("launcher: {}", self.launcher_state()));
        }
        if let Some(folder) = self.folder_for_leases()? {
            lines.push(format!("locks: {}", folder.display()));
        }
        lines.push(format!("guard: {}", self.guard_state(like)?));
        for warning in self.skipped.iter().chain(&self.warnings) {
            lines.push(format!("warning: {warning}"));
        }
        Ok(lines)
    }

    fn launcher_state(&self) -> String {
        let ranks = match self.ranks {
            Some(ranks) => count(ranks, "rank"),
            None => "an unknown number of ranks".into(),
        };
        let chooser = if self.launcher_places {
            "the launcher"
        } else {
            "gpu-expect"
        };
        format!("{ranks}; cards are chosen by {chooser}")
    }

    fn guard_state(&self, like: &Invocation) -> Result<String> {
        let Some(guard) = &self.guard else {
            return Ok("off".into());
        };
        match self.check_launcher(guard, like) {
            Ok(()) => Ok(format!("a budget of {}", size(guard.budget()))),
            Err(why) if self.needs_guard(false) => Err(unguarded("the probe", &why)),
            Err(_) => Ok("it does not attach, so `max-allocs` and watches cannot work".into()),
        }
    }
}
