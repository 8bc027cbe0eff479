//! What is known of the machine, and how a child is prepared for it.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::folders::Folders;
use super::guarding::Guard;
use super::simulation::Simulation;
use crate::device::{Device, Machine, probe};
use crate::error::{Error, Result};
use crate::options::Reaching;
use crate::pool::CardSet;
use crate::process::Invocation;

/// A process gets this long to start, however short its tests' limit is.
const LEAST_START_LIMIT: Duration = Duration::from_secs(10);
/// A driver that takes this long to answer is hung.
const DRIVER_LIMIT: Duration = Duration::from_secs(30);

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
    pub(super) probe_limit: Duration,
    pub(super) simulation: Option<Simulation>,
    pub(super) folders: Folders,
}

impl Environment {
    /// An environment that knows nothing of the machine yet.
    ///
    /// `like` is how the tests will be started, and `test_limit` is their time limit.
    pub(crate) fn new(
        reaching: &Reaching,
        project: &Path,
        like: &Invocation,
        test_limit: Duration,
    ) -> Self {
        let has_launcher = !like.launcher.is_empty();
        let given_limit = reaching.start_timeout.map(|limit| limit.0);
        let start_limit = given_limit.unwrap_or(test_limit.max(LEAST_START_LIMIT));
        // A launcher may wait in a queue before it starts the probe.
        let probe_limit = if has_launcher || given_limit.is_some() {
            start_limit
        } else {
            start_limit.min(DRIVER_LIMIT)
        };
        Self {
            machine: Machine::default(),
            token: format!("{:016x}", RandomState::new().hash_one(std::process::id())),
            ranks: (!has_launcher).then_some(1),
            launcher_places: has_launcher,
            skipped: None,
            absent: String::new(),
            warnings: Vec::new(),
            libraries: Vec::new(),
            start_limit,
            guard: None,
            probe_limit,
            simulation: None,
            folders: Folders::new(reaching.lock_dir.clone(), project, has_launcher),
        }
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
        if let Some(visible) = self.visible_devices(cards) {
            prepared.set("CUDA_VISIBLE_DEVICES", visible);
        }
        if let Some(guard) = &self.guard {
            guard.apply(&mut prepared);
        }
        prepared
    }

    /// The `CUDA_VISIBLE_DEVICES` that shows just these cards, unless they are
    /// not ours to choose.
    fn visible_devices(&self, cards: CardSet) -> Option<String> {
        let was_probed = !self.libraries.is_empty();
        let ours_to_choose = self.simulation.is_some() || (was_probed && !self.launcher_places);
        if !ours_to_choose || cards.is_empty() {
            return None;
        }
        let uuid = |card| {
            self.machine
                .devices
                .get(card)
                .and_then(|device: &Device| device.uuid.as_deref())
        };
        let uuids: Vec<&str> = cards.iter().map(uuid).collect::<Option<_>>()?;
        Some(uuids.join(","))
    }

    /// Where the cards' lock files are, unless the cards are not ours to lease.
    pub(crate) fn folder_for_leases(&self) -> Result<Option<PathBuf>> {
        if self.launcher_places || self.machine.devices.is_empty() {
            return Ok(None);
        }
        self.folders.lock_dir().map(Some)
    }

    /// This program as the probe, started as `like` is.
    pub(super) fn own_probe(&self, like: &Invocation) -> Result<Invocation> {
        let program = std::env::current_exe()
            .map_err(|why| Error::Environment(format!("this program cannot find itself: {why}")))?;
        Ok(Invocation {
            program,
            args: vec![probe::ARGUMENT.into(), self.token.as_str().into()],
            ..like.clone()
        })
    }
}
