//! Sets children up to load the simulator in place of the driver.

use std::path::PathBuf;

use model::device::{Attribute, Device, Host, Machine, MemoryModel, Origin, Version};
use model::error::{Error, Result};
use model::manifest::Size;
use model::text::{Word, stable_hash};
use native::{install, sim};

use super::folders::Folders;
use super::{probe, visible};
use crate::process::Invocation;

/// Tells a run under a simulated one which host is simulated.
const HOST_VARIABLE: &str = "GPU_EXPECT_SIMULATED_HOST";
/// The most bytes that one simulated process may write, unless the user says otherwise.
const DEFAULT_CAP: u64 = 1 << 30;
/// For a device file that names no CUDA version.
const DEFAULT_CUDA: Version = Version::new(13, 0);

// Numbers of `CUdevice_attribute`.
const COMPUTE_MODE: i32 = 20;
const COMPUTE_CAPABILITY_MAJOR: i32 = 75;
const COMPUTE_CAPABILITY_MINOR: i32 = 76;

pub(super) struct Simulation {
    /// Where the simulator's library is.
    folder: PathBuf,
    /// An encoded [`sim::Config`].
    config: String,
    /// The simulated [`Host`], as JSON.
    host: String,
    /// The user's `CUDA_VISIBLE_DEVICES` names simulated cards.
    pub obeys_choice: bool,
    /// The simulated CUDA runtime.
    runtime: PathBuf,
}

impl Simulation {
    /// Installs the simulator as `machine`. Also gives the machine that its children will see.
    pub(super) fn new(
        mut machine: Machine,
        cap: Option<Size>,
        folders: &Folders,
        like: &Invocation,
    ) -> Result<(Self, Machine)> {
        if machine.devices.is_empty() {
            return Err(Error::Input(
                "that device file lists no device to simulate".into(),
            ));
        }
        machine.origin = Origin::Simulator;
        for (index, device) in machine.devices.iter_mut().enumerate() {
            // No real card has it, and two runs on one simulated machine agree on it.
            let bits = (u128::from(stable_hash(&device.name)) << 32) | index as u128;
            device.uuid = Some(probe::format_uuid("GPU", bits));
        }
        let config = sim::Config {
            cuda: machine.cuda.unwrap_or(DEFAULT_CUDA).number() as i32,
            host_bytes: machine.host_bytes(),
            wsl: machine.is_wsl(),
            cap: cap.map_or(DEFAULT_CAP, |cap| cap.0),
            cards: machine.devices.iter().map(card).collect(),
        };

        let wanted = like.var(visible::VARIABLE).unwrap_or_default();
        let shown = config.visible(&wanted.to_string_lossy());
        // A value that names no simulated card was meant for real ones.
        if !shown.is_empty() {
            let devices = shown.iter().map(|&card| machine.devices[card].clone());
            machine.devices = devices.collect();
        }
        let simulation = Self {
            folder: install::SIMULATOR
                .install(&folders.for_libraries())
                .map_err(Error::Environment)?,
            config: config.encode(),
            obeys_choice: !shown.is_empty(),
            runtime: install::RUNTIME
                .install(&folders.for_libraries())
                .map_err(Error::Environment)?
                .join(install::RUNTIME_FILE),
            host: serde_json::to_string(&machine.host).expect("facts are plain data"),
        };
        Ok((simulation, machine))
    }

    pub(super) fn apply(&self, invocation: &mut Invocation) {
        invocation.surround("LD_LIBRARY_PATH", &self.folder, "");
        invocation.bequeath("LD_LIBRARY_PATH", &self.folder);
        invocation.bequeath("LD_PRELOAD", &self.runtime);
        invocation.set(sim::VARIABLE, &self.config);
        invocation.set(HOST_VARIABLE, &self.host);
    }

    /// The host that an ancestor simulates. The simulator itself knows only the cards.
    pub(super) fn inherited_host() -> Option<Host> {
        serde_json::from_str(&std::env::var(HOST_VARIABLE).ok()?).ok()
    }
}

fn card(device: &Device) -> sim::Card {
    let mut attributes = Vec::new();
    for &attribute in Attribute::ALL {
        let supported = device.attribute(attribute);
        let supported = supported.unwrap_or(implied_by(device.memory_model, attribute));
        attributes.push((attribute.number(), supported.into()));
    }
    let Version { major, minor } = device.compute.unwrap_or(Version::new(0, 0));
    let compute_mode = if device.exclusive_process {
        probe::EXCLUSIVE_PROCESS
    } else {
        0
    };
    attributes.extend([
        (COMPUTE_CAPABILITY_MAJOR, major as i32),
        (COMPUTE_CAPABILITY_MINOR, minor as i32),
        (COMPUTE_MODE, compute_mode),
    ]);
    sim::Card {
        uuid: device.uuid.clone().unwrap_or_default(),
        bytes: device.memory_bytes,
        attributes,
        name: device.name.clone(),
    }
}

/// Whether every device of this model has the attribute. A device file may give
/// a memory model without the attributes that make it.
fn implied_by(model: MemoryModel, attribute: Attribute) -> bool {
    match attribute {
        Attribute::Integrated => model == MemoryModel::Unified,
        Attribute::PageableMemoryAccess | Attribute::HostPageTables => {
            model == MemoryModel::Coherent
        }
        _ => false,
    }
}
