//! What is known of the machine, and how a child is prepared for it.

use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::Duration;

use model::device::{Device, Machine};
use model::error::{Error, Result};
use model::manifest::Resolvers;

use super::folders::{Folders, unusable_lock_dir};
use super::guarding::Guard;
use super::lease::{self, InheritedLease, SharedLease};
use super::simulation::Simulation;
use super::tripwire::Tripwire;
use super::{probe, visible};
use crate::checker::take_checker;
use crate::options::Reaching;
use crate::pool::{Card, CardSet, Pool};
use crate::process::Invocation;

/// A process gets this long to start, however short its tests' limit is.
const LEAST_START_LIMIT: Duration = Duration::from_secs(10);
/// A driver that takes this long to answer is hung.
const DRIVER_LIMIT: Duration = Duration::from_secs(30);

/// Numbers the processes that run at once, from 0.
pub const WORKER: &str = "GPU_EXPECT_WORKER";

pub struct Environment {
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
    pub(super) tripwire: Option<Tripwire>,
    pub(super) probe_limit: Duration,
    pub(super) simulation: Option<Simulation>,
    pub(super) folders: Folders,
    /// A folder whose `libcuda.so` leads past a toolkit stub to the driver.
    pub(super) driver_link: Option<PathBuf>,
    /// Set if the machine's cards are those that an ancestor holds.
    pub(super) inherited_lease: Option<InheritedLease>,
    /// The `CUDA_VISIBLE_DEVICES` under which the machine's cards were found.
    users_choice: Option<OsString>,
    /// The probe saw further cards than `machine` has, so their numbers are not known.
    pub(super) hides_some_cards: bool,
}

impl Environment {
    /// An environment that knows nothing of the machine yet.
    ///
    /// `like` is how the tests will be started, and `test_limit` is their time limit.
    pub fn new(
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
            tripwire: None,
            probe_limit,
            simulation: None,
            folders: Folders::new(reaching.lock_dir.clone(), project, has_launcher),
            driver_link: None,
            inherited_lease: None,
            hides_some_cards: false,
            users_choice: like.var(visible::VARIABLE),
        }
    }

    /// Whether a fault of one process may reach the others.
    pub fn is_under_mps(&self) -> bool {
        self.machine.devices.iter().any(|device| device.mps)
    }

    pub fn all_cards(&self) -> CardSet {
        CardSet::first(self.machine.devices.len())
    }

    /// The invocation, with the environment in which it sees only `cards`, and is guarded.
    ///
    /// That goes on top of its own environment, whose `CUDA_VISIBLE_DEVICES`
    /// chooses among `cards`.
    pub fn prepare(&self, invocation: &Invocation, cards: CardSet) -> Invocation {
        let mut prepared = invocation.clone();
        prepared.set(WORKER, "0");
        take_checker(&mut prepared);
        if let Some(folder) = &self.driver_link {
            prepared.surround("LD_LIBRARY_PATH", folder, "");
        }
        if let Some(simulation) = &self.simulation {
            simulation.apply(&mut prepared);
        }
        if let Some(leased) = self.uuids_to_assign(cards) {
            let shown = match self.tests_choice(invocation) {
                Some(choice) => visible::choose(&choice, &leased),
                None => leased.clone(),
            };
            self.show_only(&shown, &mut prepared);
            if !self.launcher_places {
                lease::hand_down(&mut prepared, &leased);
            }
        }
        if let Some(tripwire) = &self.tripwire {
            tripwire.apply(&mut prepared);
        }
        if let Some(guard) = &self.guard {
            guard.apply(&mut prepared);
        }
        prepared
    }

    /// Leaves `CUDA_VISIBLE_DEVICES` alone unless a card must be hidden. Suites read it as
    /// numbers, so it then holds those, or the user's own words.
    fn show_only(&self, uuids: &[&str], invocation: &mut Invocation) {
        let all = self.uuids_to_assign(self.all_cards()).unwrap_or_default();
        let users = self
            .users_choice
            .as_ref()
            .map(|choice| choice.to_string_lossy());
        let users = users.filter(|_| self.simulation.as_ref().is_none_or(|its| its.obeys_choice));
        let words: Vec<&str> = users
            .iter()
            .flat_map(|choice| choice.split(','))
            .map(str::trim)
            .collect();
        let word_for = |uuid: &&str| match all.iter().position(|other| other == uuid) {
            Some(index) if !self.hides_some_cards => words
                .get(index)
                .map_or(index.to_string(), |word| (*word).into()),
            _ => (*uuid).to_owned(),
        };
        let is_as_found =
            invocation.var(visible::VARIABLE).as_deref() == users.as_deref().map(OsStr::new);
        if uuids != all || !is_as_found || self.hides_some_cards {
            invocation.set(
                visible::VARIABLE,
                Vec::from_iter(uuids.iter().map(word_for)).join(","),
            );
        }
    }

    /// From now on, each child is told of the skips that apply.
    pub fn withhold(&mut self, resolvers: &Resolvers) -> Result<()> {
        let skips = Vec::from_iter(resolvers.skips().map(|(_, entry)| entry));
        self.tripwire =
            Tripwire::install(resolvers[0].manifest, &skips, &self.folders_for_libraries())?;
        Ok(())
    }

    /// The UUIDs of these cards, unless they are not ours to choose.
    fn uuids_to_assign(&self, cards: CardSet) -> Option<Vec<&str>> {
        let was_probed = !self.libraries.is_empty();
        let ours_to_choose = self.simulation.is_some() || (was_probed && !self.launcher_places);
        if !ours_to_choose || cards.is_empty() {
            return None;
        }
        let devices = &self.machine.devices;
        cards
            .iter()
            .map(|card| devices.get(card)?.uuid.as_deref())
            .collect()
    }

    /// The `CUDA_VISIBLE_DEVICES` that a test sets for itself. The user's has
    /// already chosen the machine's cards, and must not choose again.
    fn tests_choice(&self, invocation: &Invocation) -> Option<String> {
        let choice = invocation.var(visible::VARIABLE)?;
        let is_users = self.users_choice.as_ref() == Some(&choice);
        (!is_users).then(|| choice.to_string_lossy().into_owned())
    }

    /// How many cards a test must lease for its own `CUDA_VISIBLE_DEVICES` to
    /// find all that it names on this machine. 0 if it sets none.
    pub fn cards_for_own_choice(&self, invocation: &Invocation) -> u32 {
        let Some(choice) = self.tests_choice(invocation) else {
            return 0;
        };
        let all = self.uuids_to_assign(self.all_cards()).unwrap_or_default();
        let chosen = visible::choose(&choice, &all);
        let last = all.iter().rposition(|uuid| chosen.contains(uuid));
        last.map_or(0, |last| last as u32 + 1)
    }

    /// Whether a process can get a context on this card while another has one.
    pub fn allows_second_process(&self, card: usize) -> bool {
        let device = self.machine.devices.get(card);
        device.is_none_or(|device| !device.exclusive_process)
    }

    /// Whether that holds for each of these cards.
    pub fn allows_second_process_on(&self, cards: CardSet) -> bool {
        cards.iter().all(|card| self.allows_second_process(card))
    }

    /// A pool of the machine's `cards`, and a warning for each whose slots
    /// cannot be used side by side.
    pub fn pool_of(&self, cards: Vec<Card>) -> (Pool, Vec<String>) {
        let unshared: CardSet = (0..cards.len())
            .filter(|&card| !self.allows_second_process(card))
            .collect();
        let mut warnings = Vec::new();
        for card in unshared.iter().filter(|&card| cards[card].slots > 1) {
            warnings.push(format!(
                "GPU {card} is in exclusive-process compute mode, so it runs one test at a \
                 time and not {}. Start MPS, or set its mode with `nvidia-smi -c DEFAULT`.",
                cards[card].slots
            ));
        }
        (Pool::new(cards).never_sharing(unshared), warnings)
    }

    /// The folders that may hold what children load, best first.
    pub fn folders_for_libraries(&self) -> Vec<PathBuf> {
        self.folders.for_libraries()
    }

    /// Where the cards' lock files are, unless the cards are not ours to lease.
    pub fn folder_for_leases(&self) -> Result<Option<PathBuf>> {
        if self.launcher_places || self.machine.devices.is_empty() {
            return Ok(None);
        }
        match &self.inherited_lease {
            Some(lease) => Ok(lease.lock_dir.clone()),
            None => self.folders.lock_dir().map(Some),
        }
    }

    /// Makes the runs that a prepared command starts take turns on its cards.
    /// A test runner may start many at once.
    pub fn share_lease(&self, prepared: &mut Invocation) -> Result<Option<SharedLease>> {
        let Some(locks) = self.folder_for_leases()? else {
            return Ok(None);
        };
        let folder = locks.join(format!("exec-{}", self.token));
        let shared = SharedLease::new(prepared, folder);
        shared
            .map(Some)
            .map_err(|why| unusable_lock_dir(&locks, why))
    }

    /// Narrows the machine to the cards that an ancestor holds, if it has any of them.
    pub(super) fn inherit_lease(&mut self) {
        let Some(lease) = InheritedLease::of_this_process() else {
            return;
        };
        let is_leased = |device: &Device| {
            let uuid = device.uuid.as_ref();
            uuid.is_some_and(|uuid| lease.uuids.contains(uuid))
        };
        if !self.launcher_places && self.machine.devices.iter().any(is_leased) {
            self.hides_some_cards |= !self.machine.devices.iter().all(is_leased);
            self.machine.devices.retain(is_leased);
            self.inherited_lease = Some(lease);
        }
    }

    /// This program as the probe, started as `like` is.
    pub(super) fn probe_invocation(&self, like: &Invocation) -> Result<Invocation> {
        let program = std::env::current_exe()
            .map_err(|why| Error::Environment(format!("this program cannot find itself: {why}")))?;
        Ok(Invocation {
            program,
            args: vec![probe::ARGUMENT.into(), self.token.as_str().into()],
            ..like.clone()
        })
    }
}
