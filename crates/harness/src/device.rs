//! A GPU's facts, as a test sees them.

use model::device::{Attribute, MemoryModel};

/// The facts of one GPU.
#[derive(Clone, Debug, PartialEq)]
pub struct Device(pub(crate) model::device::Device);

impl Device {
    /// Such as `NVIDIA GB10`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// How its memory relates to the host's.
    pub fn memory_model(&self) -> MemoryModel {
        self.0.memory_model
    }

    /// All of its memory, used or not.
    pub fn memory_bytes(&self) -> u64 {
        self.0.memory_bytes
    }

    /// Major and minor. `None` only when simulating a device file that lacks it.
    pub fn compute_capability(&self) -> Option<(u32, u32)> {
        self.0.compute.map(|version| (version.major, version.minor))
    }

    /// Whether the device is known to support `attribute`.
    pub fn has(&self, attribute: Attribute) -> bool {
        self.0.attribute(attribute) == Some(true)
    }
}

/// `NVIDIA GB10, unified memory, 121.7 GiB, compute 12.1`.
impl std::fmt::Display for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}
