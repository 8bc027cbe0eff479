//! Device files, and the `DEVICE` arguments that name them or a profile.

use std::fmt::Display;
use std::path::Path;

use serde::Serialize;

use super::facts::MemoryModel;
use super::machine::{Machine, Origin};
use super::profiles;
use crate::error::{Error, Result};
use crate::text;

const FILE_VERSION: u64 = 1;
const MAX_FILE_BYTES: u64 = 1 << 20;

impl Machine {
    /// Reads a `DEVICE` argument: a profile's name or a device file's path, or
    /// several joined by commas.
    pub fn load(device: &str) -> Result<Self> {
        Self::load_from(device, Path::new(""))
    }

    /// As [`Self::load`], with paths relative to `folder`.
    pub fn load_from(device: &str, folder: &Path) -> Result<Self> {
        // A file's own name may hold a comma.
        if folder.join(device).is_file() {
            return checked_size(load_one(device, folder)?);
        }
        let (first, rest) = device.split_once(',').unwrap_or((device, ""));
        let mut machine = load_one(first, folder)?;
        for name in rest.split(',').filter(|name| !name.trim().is_empty()) {
            machine.devices.extend(load_one(name, folder)?.devices);
            // No probe has seen these cards together.
            machine.origin = Origin::Profile;
        }
        checked_size(machine)
    }

    pub fn to_device_file(&self) -> String {
        #[derive(Serialize)]
        struct File<'a> {
            version: u64,
            #[serde(flatten)]
            machine: &'a Machine,
        }
        let file = File {
            version: FILE_VERSION,
            machine: self,
        };
        serde_json::to_string_pretty(&file).expect("facts are plain data") + "\n"
    }
}

fn checked_size(machine: Machine) -> Result<Machine> {
    if machine.devices.len() > Machine::MAX_DEVICES {
        return Err(Error::Input(format!(
            "a machine may have at most {} devices",
            Machine::MAX_DEVICES
        )));
    }
    Ok(machine)
}

fn load_one(name: &str, folder: &Path) -> Result<Machine> {
    if let Some(machine) = profiles::find(name.trim()) {
        return Ok(machine);
    }
    if name.contains(['/', '\\', '.']) || folder.join(name).is_file() {
        return read(&folder.join(name.trim()));
    }
    Err(Error::Input(format!(
        "{}\nGive a device file, or one of: {}.",
        text::unknown("device", name, profiles::names()),
        profiles::names().collect::<Vec<_>>().join(", ")
    )))
}

fn read(path: &Path) -> Result<Machine> {
    let malformed = |why: &dyn Display| {
        let message = format!("not a device file from `gpu-expect probe --json`: {why}");
        Error::in_file(path, message)
    };
    let text = &crate::input::read_file(path, MAX_FILE_BYTES)?;

    // The version comes first, since a later one may have any shape.
    let file: serde_json::Value = serde_json::from_str(text).map_err(|why| malformed(&why))?;
    match file["version"].as_u64() {
        Some(FILE_VERSION) => {}
        Some(later @ FILE_VERSION..) => {
            let message = format!("this device file is version {later}; upgrade gpu-expect");
            return Err(Error::in_file(path, message));
        }
        _ => return Err(malformed(&"it has no `\"version\": 1`")),
    }

    let machine: Machine = serde_json::from_str(text).map_err(|why| malformed(&why))?;
    for device in &machine.devices {
        if let Some(meant) = MemoryModel::classify(|attribute| device.attribute(attribute))
            && meant != device.memory_model
        {
            return Err(malformed(&format!(
                "{} is called {}, but its attributes mean {meant}",
                device.name, device.memory_model
            )));
        }
    }
    Ok(machine)
}
