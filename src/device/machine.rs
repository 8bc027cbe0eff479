//! A host with its GPUs, and the device file that stores one.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::facts::{Device, MemoryModel, Version};
use super::profiles;
use crate::error::{Error, Result};
use crate::text::{self, words};

const FILE_VERSION: u64 = 1;
const MAX_FILE_BYTES: u64 = 1 << 20;

words! {
    /// Where a machine's facts came from. Only `probe` is evidence in an audit.
    #[derive(Default)]
    pub(crate) enum Origin as "origin" {
        Probe = "probe",
        #[default]
        Profile = "profile",
        Simulator = "simulator",
    }
}

words! {
    pub(crate) enum Os as "operating system" {
        Linux = "linux",
        Wsl = "wsl",
        Windows = "windows",
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Host {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub os: Option<Os>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_bytes: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Machine {
    #[serde(default)]
    pub origin: Origin,
    #[serde(default)]
    pub host: Host,
    /// The CUDA version that the driver reports.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cuda: Option<Version>,
    pub devices: Vec<Device>,
}

impl Machine {
    /// As many as a set of cards has bits.
    pub(crate) const MAX_DEVICES: usize = 64;

    /// Reads a `DEVICE` argument: a profile's name or a device file's path, or several joined by commas.
    pub(crate) fn load(device: &str) -> Result<Self> {
        Self::load_from(device, Path::new(""))
    }

    pub(crate) fn load_from(device: &str, folder: &Path) -> Result<Self> {
        let one = |name: &str| match profiles::find(name.trim()) {
            Some(machine) => Ok(machine),
            None if name.contains(['/', '\\', '.']) || folder.join(name).is_file() => {
                Self::read(&folder.join(name.trim()))
            }
            None => Err(Error::Input(format!(
                "{}\nGive a device file, or one of: {}.",
                text::unknown("device", name, profiles::names()),
                profiles::names().collect::<Vec<_>>().join(", ")
            ))),
        };
        let (first, rest) = device
            .split_once(',')
            .filter(|_| !folder.join(device).is_file())
            .unwrap_or((device, ""));
        let mut machine = one(first)?;
        for name in rest.split(',').filter(|name| !name.trim().is_empty()) {
            machine.devices.extend(one(name)?.devices);
            // No probe has seen these cards together.
            machine.origin = Origin::Profile;
        }
        if machine.devices.len() > Self::MAX_DEVICES {
            return Err(Error::Input(format!(
                "a machine may have at most {} devices",
                Self::MAX_DEVICES
            )));
        }
        Ok(machine)
    }

    fn read(path: &Path) -> Result<Self> {
        let bad = |why: &dyn std::fmt::Display| {
            Error::in_file(
                path,
                format!("not a device file from `gpu-expect probe --json`: {why}"),
            )
        };
        let saved = crate::input::read_file(path, MAX_FILE_BYTES)?;
        let text = saved.trim_start_matches('\u{feff}');
        let file: serde_json::Value = serde_json::from_str(text).map_err(|why| bad(&why))?;
        match file["version"].as_u64() {
            Some(FILE_VERSION) => {}
            Some(later @ FILE_VERSION..) => {
                return Err(Error::in_file(
                    path,
                    format!("this device file is version {later}; upgrade gpu-expect"),
                ));
            }
            _ => return Err(bad(&"it has no `\"version\": 1`")),
        }
        let machine: Self = serde_json::from_str(text).map_err(|why| bad(&why))?;
        for device in &machine.devices {
            let meant = MemoryModel::classify(|attribute| device.attribute(attribute));
            if let Some(meant) = meant.filter(|meant| *meant != device.memory_model) {
                return Err(bad(&format!(
                    "{} is called {}, but its attributes mean {meant}",
                    device.name, device.memory_model
                )));
            }
        }
        Ok(machine)
    }

    pub(crate) fn to_device_file(&self) -> String {
        #[derive(Serialize)]
        struct File<'a> {
            version: u64,
            #[serde(flatten)]
            machine: &'a Machine,
        }
        serde_json::to_string_pretty(&File {
            version: FILE_VERSION,
            machine: self,
        })
        .expect("facts are plain data")
            + "\n"
    }

    pub(crate) fn is_simulated(&self) -> bool {
        self.origin == Origin::Simulator
    }

    /// Whether the driver backs an oversize device request with host memory, in place of refusing it.
    pub(crate) fn risks_the_host(&self) -> bool {
        let unified = |device: &Device| device.memory_model == MemoryModel::Unified;
        self.devices
            .iter()
            .any(|device| unified(device) || self.host.os == Some(Os::Wsl))
    }

    /// `NVIDIA GB10`, `2 x NVIDIA H100`.
    pub(crate) fn title(&self) -> String {
        let groups =
            self.devices
                .chunk_by(|a, b| a.name == b.name)
                .map(|cards| match cards.len() {
                    1 => cards[0].name.clone(),
                    many => format!("{many} x {}", cards[0].name),
                });
        let wsl = if self.host.os == Some(Os::Wsl) {
            " under WSL"
        } else {
            ""
        };
        if self.devices.is_empty() {
            "no device".into()
        } else {
            groups.collect::<Vec<_>>().join(" + ") + wsl
        }
    }

    /// The host's memory. Where the facts lack it, the largest card's stands in.
    pub(crate) fn host_bytes(&self) -> u64 {
        self.host
            .memory_bytes
            .or(self.devices.iter().map(Device::memory_bytes).max())
            .unwrap_or(0)
    }

    /// The lines that open a run's output.
    pub(crate) fn header(&self) -> Vec<String> {
        let wsl = if self.host.os == Some(Os::Wsl) {
            ", under WSL"
        } else {
            ""
        };
        let mark = match self.origin {
            Origin::Probe => "",
            Origin::Profile => " (a profile, not probed)",
            Origin::Simulator => " (SIMULATED)",
        };
        let line = |cards: &[Device]| match cards {
            [one] => format!("device: {one}{wsl}{mark}"),
            _ => format!("device: {} x {}{wsl}{mark}", cards.len(), cards[0]),
        };
        let lines: Vec<_> = self
            .devices
            .chunk_by(|a, b| a.to_string() == b.to_string())
            .map(line)
            .collect();
        if lines.is_empty() {
            vec!["device: none".into()]
        } else {
            lines
        }
    }

    /// Every fact, for a person.
    pub(crate) fn describe(&self) -> String {
        let host = [
            self.host.os.map(|os| os.to_string()),
            self.host.arch.clone(),
            self.host.memory_bytes.map(text::size),
        ];
        let mut text = format!(
            "host: {}\n",
            host.into_iter().flatten().collect::<Vec<_>>().join(", ")
        );
        text.extend(self.cuda.map(|cuda| format!("driver: CUDA {cuda}\n")));
        for (index, device) in self.devices.iter().enumerate() {
            text += &format!(
                "\ndevice {index}: {device}{}\n",
                if self.is_simulated() {
                    " (SIMULATED)"
                } else {
                    ""
                }
            );
            text += &format!(
                "  {} because {}\n",
                device.memory_model,
                device.memory_model.rule()
            );
            let attributes = device
                .attributes
                .iter()
                .map(|(name, has)| (name.as_str(), if *has { "yes" } else { "no" }.to_owned()));
            let uuid = device.uuid.clone().map(|uuid| ("uuid", uuid));
            for (fact, value) in uuid
                .into_iter()
                .chain([("memory_bytes", device.memory_bytes.to_string())])
                .chain(attributes)
            {
                let mark = if device.assumed.iter().any(|assumed| assumed == fact) {
                    " (assumed)"
                } else {
                    ""
                };
                text += &format!("  {fact:26} {value}{mark}\n");
            }
        }
        text
    }

    /// Why this machine does not meet `--require`, where `None` stands for `any`.
    pub(crate) fn unlike(&self, required: Option<MemoryModel>) -> Option<String> {
        let wanted = required.map_or("a real device".into(), |model| {
            format!("a real device with {model} memory")
        });
        let other = self
            .devices
            .iter()
            .find(|device| required.is_some_and(|model| model != device.memory_model));
        let found = match other {
            _ if self.devices.is_empty() => "there is no device".into(),
            _ if self.is_simulated() => format!("{} is simulated", self.title()),
            _ if self.origin == Origin::Profile => {
                format!(
                    "{} is a profile; give a file from `gpu-expect probe --json`",
                    self.title()
                )
            }
            Some(device) => format!("{} has {} memory", device.name, device.memory_model),
            None => return None,
        };
        Some(format!("--require demands {wanted}, but {found}"))
    }
}
