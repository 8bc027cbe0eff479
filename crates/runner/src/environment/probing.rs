//! Starts the probe as the tests will be started, and reads its answer.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use model::debug;
use model::device::{Machine, MemoryModel};
use model::error::{Error, Result};

use super::probe::{self, Answer};
use super::simulation::Simulation;
use super::state::Environment;
use super::{driver_link, visible};
use crate::options::Reaching;
use crate::process::{Finished, Invocation, run_to_end};

impl Environment {
    /// Asks the driver that `like` would find for the machine's facts.
    pub fn probe(&mut self, like: &Invocation) -> Result<()> {
        let invocation = self.prepare(&self.probe_invocation(like)?, self.all_cards());
        let finished = run_to_end(&invocation, &self.token, self.probe_limit);
        let loaded = finished.frames(probe::LOADED).next().unwrap_or_default();
        self.libraries = loaded.lines().map(String::from).collect();

        // Each of a launcher's ranks answers.
        let answers: Vec<Answer> = finished
            .frames(probe::ANSWER)
            .filter_map(|text| serde_json::from_str(text).ok())
            .collect();
        debug!("probe: {}; loaded {:?}", finished.how(), self.libraries);
        for answer in finished.frames(probe::ANSWER) {
            debug!("probe: {answer}");
        }
        let hidden_driver = answers
            .iter()
            .find_map(|answer| answer.driver_behind_stub.as_deref());
        if hidden_driver.is_some_and(|driver| self.lead_past_stub(driver)) {
            return self.probe(like);
        }
        if let Some(mut fault) = answers.iter().find_map(|answer| answer.fault.clone()) {
            for path in &self.libraries {
                fault += &format!("\nloaded: {path}");
            }
            return Err(Error::Environment(fault));
        }
        let Some(first) = answers.first().filter(|_| finished.succeeded()) else {
            return Err(self.probe_failed(&invocation, &finished));
        };
        check_ranks_agree(first, &answers)?;

        let is_elsewhere = first.machine.host.name != probe::host().name;
        // A scheduler on this very machine still hands out its own cards.
        let reassigns_cards =
            first.visible.clone().map(OsString::from) != invocation.var(visible::VARIABLE);
        self.launcher_places = answers.len() > 1 || is_elsewhere || reassigns_cards;
        self.ranks = Some(answers.len());
        self.machine = first.machine.clone();
        self.absent = first.absent.clone();
        self.warnings.extend_from_slice(&first.taken_out);
        self.hides_some_cards |= !first.taken_out.is_empty();
        if self.machine.is_simulated()
            && let Some(host) = Simulation::inherited_host()
        {
            self.machine.host = host;
        }
        Ok(())
    }

    /// Makes children find `driver` as `libcuda.so`. False if that cannot be
    /// done, or was done and has not helped.
    fn lead_past_stub(&mut self, driver: &Path) -> bool {
        if self.driver_link.is_some() {
            return false;
        }
        self.driver_link = driver_link::install(driver, &self.folders.for_libraries());
        self.warnings.push(format!(
            "libcuda.so is the CUDA toolkit's stub, so tests are led to {} in its place. \
             Take the `stubs` folder off LD_LIBRARY_PATH.",
            driver.display()
        ));
        self.driver_link.is_some()
    }

    fn probe_failed(&self, probe: &Invocation, finished: &Finished) -> Error {
        let reached_driver = !self.libraries.is_empty();
        let what = if reached_driver {
            "the probe hung or died inside the CUDA driver."
        } else {
            "the probe failed before it reached the driver."
        };
        let advice = if reached_driver || probe.launcher.is_empty() {
            "Try `nvidia-smi` and `dmesg`; a slow machine may need --start-timeout."
        } else {
            "If this launcher cannot start other programs, give the facts with --device FILE."
        };
        let diagnosis = self.diagnose_helper(what, probe, finished);
        Error::Environment(format!("{diagnosis}\n{advice}"))
    }

    /// Makes children load the simulator, as `model`, from here on.
    ///
    /// With `verify`, the probe must show that they do.
    pub fn simulate(
        &mut self,
        model: Machine,
        reaching: &Reaching,
        like: &Invocation,
        verify: bool,
    ) -> Result<()> {
        let (simulation, machine) =
            Simulation::new(model, reaching.simulate_cap, &self.folders, like)?;
        self.simulation = Some(simulation);
        self.machine = machine.clone();
        if !verify {
            return Ok(());
        }
        self.probe(like)?;
        if !self.machine.is_simulated() || self.machine.devices.is_empty() {
            let message = "the probe did not find the simulator.\n\
                 A launcher must pass on LD_LIBRARY_PATH, CUDA_VISIBLE_DEVICES \
                 and the GPU_EXPECT_* variables.";
            return Err(Error::Environment(message.into()));
        }
        // The probe saw this host, and zero for each fact that the device file lacks.
        self.machine = machine;
        Ok(())
    }
}

fn check_ranks_agree(first: &Answer, all: &[Answer]) -> Result<()> {
    let models = |answer: &Answer| -> BTreeSet<MemoryModel> {
        answer
            .machine
            .devices
            .iter()
            .map(|device| device.memory_model)
            .collect()
    };
    match all.iter().find(|other| models(other) != models(first)) {
        None => Ok(()),
        Some(other) => Err(Error::Environment(format!(
            "the launcher's ranks see different memory models ({}; {}), \
             so no expectation fits them all",
            first.machine.title(),
            other.machine.title()
        ))),
    }
}
