//! Where tests will run: the machine's facts, and how to prepare a child for it.

mod diagnose;
mod folders;
mod guarding;
mod probing;
mod simulation;

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::Duration;

use folders::Folders;
use guarding::Guard;
pub(crate) use guarding::{is_script, unguarded};
use simulation::Simulation;

use crate::device::{Machine, probe};
use crate::error::{Error, Result};
use crate::manifest::{Manifest, MemoryLimit, NoDevice, TimeLimit};
use crate::options::{Options, Reaching};
use crate::pool::CardSet;
use crate::process::{Invocation, run_to_end};

pub(crate) struct Environment {
    pub machine: Machine,
    /// Begins the frames of this run's children.
    pub token: String,
    /// How many copies of a program the launcher starts, if that is known.
    pub ranks: Option<usize>,
    /// The launcher chooses the machine or the cards, so we must not.
    pub launcher_places: bool,
    /// Why every test is skipped, under `no-device = "skip"`.
    pub skipped: Option<String>,
    /// Why there is no device, if there is none.
    pub absent: String,
    pub warnings: Vec<String>,
    /// The CUDA libraries that the probe loaded.
    pub libraries: Vec<String>,
    /// The time that a process has before its first test, between tests, and after its last.
    pub start_limit: Duration,
    pub guard: Option<Guard>,
    probe_limit: Duration,
    simulation: Option<Simulation>,
    folders: Folders,
}

impl Environment {
    /// Knows nothing of the machine yet. `test_limit` is the tests' time limit.
    pub(crate) fn new(
        reaching: &Reaching,
        project: &Path,
        like: &Invocation,
        test_limit: Duration,
    ) -> Self {
        let (named, launched) = (
            reaching.start_timeout.map(|limit| limit.0),
            !like.launcher.is_empty(),
        );
        let start_limit = named.unwrap_or(test_limit.max(Duration::from_secs(10)));
        Self {
            machine: Machine::default(),
            token: format!("{:016x}", RandomState::new().hash_one(std::process::id())),
            ranks: (!launched).then_some(1),
            launcher_places: launched,
            skipped: None,
            absent: String::new(),
            warnings: Vec::new(),
            libraries: Vec::new(),
            start_limit,
            guard: None,
            // A launcher may wait in a queue, but a driver that takes this long is hung.
            probe_limit: if launched || named.is_some() {
                start_limit
            } else {
                start_limit.min(Duration::from_secs(30))
            },
            simulation: None,
            folders: Folders::new(reaching.lock_dir.clone(), project, launched),
        }
    }

    /// Learns the machine as `like` would find it, and checks that it can run tests at all.
    pub(crate) fn survey(
        manifest: Option<&Manifest>,
        options: &Options,
        like: &Invocation,
    ) -> Result<Self> {
        let limit = options
            .timeout
            .map(|limit| limit.0)
            .or(manifest.map(Manifest::timeout))
            .unwrap_or(TimeLimit::DEFAULT);
        let project = manifest.map_or(Path::new("."), Manifest::folder);
        let (reaching, mut environment) = (
            &options.reaching,
            Self::new(&options.reaching, project, like, limit),
        );
        match (&reaching.simulate, &options.device) {
            (Some(device), _) => environment.simulate(
                Machine::load(device)?,
                reaching,
                like,
                options.device.is_none(),
            )?,
            (None, Some(device)) => environment.machine = Machine::load(device)?,
            (None, None) => environment.probe(like)?,
        }
        if let Some(unlike) = options
            .judging
            .require
            .and_then(|required| environment.machine.unlike(required.0))
        {
            let why = if environment.absent.is_empty() {
                String::new()
            } else {
                format!(": {}", environment.absent)
            };
            return Err(Error::Environment(unlike + &why));
        }
        if environment.machine.devices.is_empty() {
            let absent = if environment.absent.is_empty() {
                "the device file lists no device".into()
            } else {
                environment.absent.clone()
            };
            match (
                &options.no_device,
                manifest.map(Manifest::no_device).unwrap_or_default(),
            ) {
                (Some(NoDevice::Simulate(device)), _) => {
                    environment.simulate(Machine::load(device)?, reaching, like, true)?
                }
                (None, NoDevice::Simulate(device)) => environment.simulate(
                    Machine::load_from(&device, project)?,
                    reaching,
                    like,
                    true,
                )?,
                (Some(NoDevice::Skip), _) | (None, NoDevice::Skip) => {
                    environment.skipped = Some(format!("no device: {absent}"))
                }
                (Some(NoDevice::Run), _) | (None, NoDevice::Run) => {}
                (Some(NoDevice::Fail), _) | (None, NoDevice::Fail) => {
                    return Err(Error::Environment(format!(
                        "no device: {absent}.\nTo go on without one, set GPU_EXPECT_SIMULATE=gb10 (or --simulate), \
                         or `no-device` in [run] to \"simulate:gb10\", \"skip\" or \"run\"."
                    )));
                }
            }
        }
        let memory_limit = options
            .memory_limit
            .or(manifest.map(Manifest::memory_limit))
            .unwrap_or(MemoryLimit::DEFAULT);
        environment.guard = Guard::new(&environment, memory_limit)?;
        if let Some([program, args @ ..]) = options.canary.as_ref().map(|words| &words.0[..])
            && !program.eq_ignore_ascii_case("off")
            && environment.skipped.is_none()
        {
            let canary = Invocation {
                program: program.into(),
                args: Vec::new(),
                ..like.clone()
            }
            .with_args(args);
            let canary = environment.prepare(&canary, environment.all_cards());
            let finished = run_to_end(
                &canary,
                &environment.token,
                environment.start_limit,
                &mut |_| {},
            );
            if !finished.succeeded() {
                return Err(Error::Environment(environment.diagnose(
                    "the canary failed.",
                    &canary,
                    &finished.how(),
                    &finished.output,
                    &canary,
                )));
            }
        }
        Ok(environment)
    }

    /// From here on, children load the simulator.
    pub(crate) fn simulate(
        &mut self,
        model: Machine,
        reaching: &Reaching,
        like: &Invocation,
        probed: bool,
    ) -> Result<()> {
        let (simulation, machine) =
            Simulation::new(model, reaching.simulate_cap, &self.folders, like)?;
        (self.simulation, self.machine) = (Some(simulation), machine.clone());
        if probed {
            self.probe(like)?;
            if !self.machine.is_simulated() || self.machine.devices.is_empty() {
                let advice = "A launcher must pass on LD_LIBRARY_PATH, CUDA_VISIBLE_DEVICES and the GPU_EXPECT_* variables.";
                return Err(Error::Environment(format!(
                    "the probe did not find the simulator.\n{advice}"
                )));
            }
            // The probe saw this host, and zero for each fact that the device file lacks.
            self.machine = machine;
        }
        Ok(())
    }

    pub(crate) fn all_cards(&self) -> CardSet {
        CardSet::first(self.machine.devices.len())
    }

    /// The invocation, with the environment in which it sees only `cards`, and is guarded.
    pub(crate) fn prepare(&self, invocation: &Invocation, cards: CardSet) -> Invocation {
        let mut prepared = invocation.clone();
        if let Some(simulation) = &self.simulation {
            simulation.apply(&mut prepared);
        }
        let uuids: Option<Vec<&str>> = cards
            .iter()
            .map(|card| self.machine.devices.get(card)?.uuid.as_deref())
            .collect();
        let ours_to_choose =
            self.simulation.is_some() || (!self.launcher_places && self.was_probed());
        if let Some(uuids) = uuids.filter(|uuids| ours_to_choose && !uuids.is_empty()) {
            prepared.set("CUDA_VISIBLE_DEVICES", uuids.join(","));
        }
        if let Some(guard) = &self.guard {
            guard.apply(&mut prepared);
        }
        prepared
    }

    fn was_probed(&self) -> bool {
        !self.libraries.is_empty()
    }

    /// Where the cards' lock files are, unless the cards are not ours to lease.
    pub(crate) fn folder_for_leases(&self) -> Result<Option<PathBuf>> {
        (!self.launcher_places && !self.machine.devices.is_empty())
            .then(|| self.folders.lock_dir())
            .transpose()
    }

    /// This program as the probe, started as `like` is.
    fn own_probe(&self, like: &Invocation) -> Result<Invocation> {
        let program = std::env::current_exe()
            .map_err(|why| Error::Environment(format!("this program cannot find itself: {why}")))?;
        Ok(Invocation {
            program,
            args: Vec::new(),
            ..like.clone()
        }
        .with_args([probe::ARGUMENT, &self.token]))
    }
}
