//! Starts the probe as the tests will be started, and reads its answer.

use super::Environment;
use crate::device::probe::{self, Answer};
use crate::error::{Error, Result};
use crate::process::{Invocation, run_to_end};

impl Environment {
    pub(crate) fn probe(&mut self, like: &Invocation) -> Result<()> {
        let invocation = self.prepare(&self.own_probe(like)?, self.all_cards());
        let finished = run_to_end(&invocation, &self.token, self.probe_limit, &mut |_| {});
        self.libraries = finished
            .frames(probe::LOADED)
            .take(1)
            .flat_map(str::lines)
            .map(String::from)
            .collect();
        let answers: Vec<Answer> = finished
            .frames(probe::ANSWER)
            .filter_map(|text| serde_json::from_str(text).ok())
            .collect();

        if let Some(fault) = answers.iter().find_map(|answer| answer.fault.as_ref()) {
            let loaded: String = self
                .libraries
                .iter()
                .map(|path| format!("\nloaded: {path}"))
                .collect();
            return Err(Error::Environment(format!("{fault}{loaded}")));
        }
        let Some(first) = answers.first().filter(|_| finished.succeeded()) else {
            let advice = match (self.libraries.is_empty(), like.launcher.is_empty()) {
                (true, false) => {
                    "If this launcher cannot start other programs, give the facts with --device FILE."
                }
                _ => "Try `nvidia-smi` and `dmesg`; a slow machine may need --start-timeout.",
            };
            let what = if self.libraries.is_empty() {
                "the probe failed before it reached the driver."
            } else {
                "the probe hung or died inside the CUDA driver."
            };
            let diagnosis = self.diagnose(
                what,
                &invocation,
                &finished.how(),
                &finished.output,
                &invocation,
            );
            return Err(Error::Environment(format!("{diagnosis}\n{advice}")));
        };
        let models = |answer: &Answer| {
            answer
                .machine
                .devices
                .iter()
                .map(|device| device.memory_model())
                .collect::<std::collections::BTreeSet<_>>()
        };
        if let Some(other) = answers.iter().find(|other| models(other) != models(first)) {
            let (a, b) = (first.machine.title(), other.machine.title());
            return Err(Error::Environment(format!(
                "the launcher's ranks see different memory models ({a}; {b}), so no expectation fits them all"
            )));
        }
        self.ranks = Some(answers.len());
        // A scheduler on this very machine still hands out its own cards.
        let reassigned = first.visible.as_deref().map(std::ffi::OsStr::new)
            != invocation.var("CUDA_VISIBLE_DEVICES").as_deref();
        self.launcher_places =
            answers.len() > 1 || first.machine.host.name != probe::host().name || reassigned;
        (self.machine, self.absent) = (first.machine.clone(), first.absent.clone());
        self.warnings.extend(first.taken_out.iter().cloned());
        Ok(())
    }
}
