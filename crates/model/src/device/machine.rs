//! A host with its GPUs.

use serde::{Deserialize, Serialize};

use super::facts::{Device, MemoryModel, Version};
use crate::text::words;

words! {
    /// Where a machine's facts came from. Only `probe` is evidence in an audit.
    #[derive(Default)]
    pub enum Origin as "origin" {
        Probe = "probe",
        #[default]
        Profile = "profile",
        Simulator = "simulator",
    }
}

words! {
    pub enum Os as "operating system" {
        Linux = "linux",
        Wsl = "wsl",
        Windows = "windows",
    }
}

/// The computer that the GPUs are in. A device file may lack any of its facts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Host {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub os: Option<Os>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub arch: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory_bytes: Option<u64>,
    /// The size of a page of host memory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page_bytes: Option<u64>,
    /// The version of its NVIDIA driver, such as `580.95.05`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub driver: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Machine {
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
    /// The runner keeps a set of cards in the bits of a `u64`.
    pub const MAX_DEVICES: usize = 64;

    pub fn is_simulated(&self) -> bool {
        self.origin == Origin::Simulator
    }

    pub fn is_wsl(&self) -> bool {
        self.host.os == Some(Os::Wsl)
    }

    /// Whether the driver backs an oversize request on this card with host memory,
    /// in place of refusing it.
    pub fn is_backed_by_host(&self, device: &Device) -> bool {
        device.memory_model == MemoryModel::Unified || self.is_wsl()
    }

    /// Whether that holds for any of its cards.
    pub fn risks_the_host(&self) -> bool {
        self.devices
            .iter()
            .any(|device| self.is_backed_by_host(device))
    }

    /// The host's memory. Where the facts lack it, the largest card's stands in.
    pub fn host_bytes(&self) -> u64 {
        let largest_card = self.devices.iter().map(|device| device.memory_bytes).max();
        self.host.memory_bytes.or(largest_card).unwrap_or(0)
    }
}
