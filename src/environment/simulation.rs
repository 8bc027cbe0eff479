//! Sets children up to load the simulator in place of the driver.

use std::path::PathBuf;

use super::folders::Folders;
use crate::device::{Attribute, Device, Machine, MemoryModel, Origin, Os, probe};
use crate::error::{Error, Result};
use crate::manifest::Size;
use crate::native::{install, sim};
use crate::process::Invocation;
use crate::text::{Word, stable_hash};

const DEFAULT_CAP: u64 = 1 << 30;

/// `CUdevice_attribute`s that are the same on every supported card: threads in a block, shared
/// memory in a block, warp size, mapping of host memory, compute mode, unified addressing, and
/// registration of host memory.
const COMMON: [(i32, i32); 7] = [
    (1, 1024),
    (8, 48 << 10),
    (10, 32),
    (19, 1),
    (20, 0),
    (41, 1),
    (99, 1),
];
const COMPUTE_MAJOR: i32 = 75;
const COMPUTE_MINOR: i32 = 76;

pub(super) struct Simulation {
    folder: PathBuf,
    config: String,
}

impl Simulation {
    /// Also gives the machine that its children will see.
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
            let bits = u128::from(stable_hash(&device.name)) << 32 | index as u128;
            device.uuid = Some(probe::format_uuid("GPU", bits));
        }
        let config = sim::Config {
            cuda: machine
                .cuda
                .map_or(13_000, |version| version.number() as i32),
            host_bytes: machine.host_bytes(),
            wsl: machine.host.os == Some(Os::Wsl),
            cap: cap.map_or(DEFAULT_CAP, |cap| cap.0),
            cards: machine.devices.iter().map(card).collect(),
        };
        // A value that names no simulated card was meant for real ones.
        let visible = like
            .var("CUDA_VISIBLE_DEVICES")
            .map(|value| config.visible(&value.to_string_lossy()))
            .unwrap_or_default();
        if !visible.is_empty() {
            machine.devices = visible
                .iter()
                .map(|card| machine.devices[*card].clone())
                .collect();
        }
        Ok((
            Self {
                folder: install::SIMULATOR.install(&folders.for_libraries())?,
                config: config.encode(),
            },
            machine,
        ))
    }

    pub(super) fn apply(&self, invocation: &mut Invocation) {
        invocation.surround("LD_LIBRARY_PATH", &self.folder, "");
        invocation.set(sim::VARIABLE, &self.config);
    }
}

fn card(device: &Device) -> sim::Card {
    // A device file may give a memory model without the attributes that make it.
    let implied = |attribute| match attribute {
        Attribute::Integrated => device.memory_model == MemoryModel::Unified,
        Attribute::PageableMemoryAccess | Attribute::HostPageTables => {
            device.memory_model == MemoryModel::Coherent
        }
        _ => false,
    };
    let value = |attribute: &Attribute| {
        (
            attribute.number(),
            device
                .attribute(*attribute)
                .unwrap_or(implied(*attribute))
                .into(),
        )
    };
    let (major, minor) = device.compute_capability().unwrap_or_default();
    let compute = [(COMPUTE_MAJOR, major as i32), (COMPUTE_MINOR, minor as i32)];
    sim::Card {
        uuid: device.uuid.clone().unwrap_or_default(),
        bytes: device.memory_bytes,
        attributes: Attribute::ALL
            .iter()
            .map(value)
            .chain(compute)
            .chain(COMMON)
            .collect(),
        name: device.name.clone(),
    }
}
