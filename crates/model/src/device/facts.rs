//! The facts of one GPU.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::text::{self, Word, words};

words! {
    /// How a GPU's memory relates to the host's.
    #[non_exhaustive]
    pub enum MemoryModel as "memory model" {
        /// The card has memory of its own: H100, RTX.
        Discrete = "discrete",
        /// GPU and CPU share one pool of memory: GB10, Jetson.
        Unified = "unified",
        /// Two pools behind one set of page tables: GH200.
        Coherent = "coherent",
    }
}

words! {
    /// Something that a device supports or not, as `cuDeviceGetAttribute` reports it.
    #[non_exhaustive]
    pub enum Attribute as "attribute" {
        /// The device shares the host's memory.
        Integrated = "integrated",
        /// `cuMemAllocManaged` works.
        ManagedMemory = "managed_memory",
        /// The host may touch managed memory while a kernel runs.
        ConcurrentManagedAccess = "concurrent_managed_access",
        /// Kernels may touch memory from `malloc`.
        PageableMemoryAccess = "pageable_memory_access",
        /// The device walks the host's page tables.
        HostPageTables = "host_page_tables",
        /// The host reaches managed memory on the device without moving it.
        DirectManagedAccess = "direct_managed_access",
        /// The link to the host carries atomic operations.
        HostNativeAtomics = "host_native_atomics",
        /// Stream-ordered allocation works.
        MemoryPools = "memory_pools",
        /// Host memory can be registered as read-only.
        ReadOnlyHostRegister = "read_only_host_register",
    }
}

impl Attribute {
    /// Its `CUdevice_attribute`.
    #[doc(hidden)]
    pub fn number(self) -> i32 {
        match self {
            Self::Integrated => 18,
            Self::ManagedMemory => 83,
            Self::HostNativeAtomics => 86,
            Self::PageableMemoryAccess => 88,
            Self::ConcurrentManagedAccess => 89,
            Self::HostPageTables => 100,
            Self::DirectManagedAccess => 101,
            Self::ReadOnlyHostRegister => 113,
            Self::MemoryPools => 115,
        }
    }
}

impl MemoryModel {
    /// The model that these attributes mean. Names and compute capability classify nothing.
    #[doc(hidden)]
    pub fn classify(has: impl Fn(Attribute) -> Option<bool>) -> Option<Self> {
        Some(if has(Attribute::Integrated)? {
            Self::Unified
        } else if has(Attribute::PageableMemoryAccess)? && has(Attribute::HostPageTables)? {
            Self::Coherent
        } else {
            Self::Discrete
        })
    }

    /// Why a device has this model.
    pub(super) fn rule(self) -> &'static str {
        match self {
            Self::Unified => "it is integrated: GPU and CPU share one pool of memory",
            Self::Coherent => {
                "it is not integrated, and reaches pageable memory through the host's page tables"
            }
            Self::Discrete => {
                "it is not integrated, and does not reach pageable memory \
                 through the host's page tables"
            }
        }
    }
}

/// The facts of one GPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub memory_model: MemoryModel,
    pub memory_bytes: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compute: Option<Version>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub uuid: Option<String>,
    /// By name, so that a later release's attributes are read too.
    #[serde(default)]
    pub attributes: BTreeMap<String, bool>,
    /// Only one process at a time gets a context: the card is in
    /// exclusive-process compute mode, and MPS does not share it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exclusive_process: bool,
    /// MPS shares it, so a fault of one process reaches the others.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mps: bool,
    /// For a profile: the facts that no public report shows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumed: Vec<String>,
}

impl Device {
    /// Whether it is one instance of a card that MIG has split. The driver puts that in its name.
    pub fn is_mig(&self) -> bool {
        self.name.contains(" MIG ")
    }

    /// `None` if the facts do not say.
    pub fn attribute(&self, attribute: Attribute) -> Option<bool> {
        self.attributes.get(attribute.word()).copied()
    }
}

/// `NVIDIA GB10, unified memory, 121.7 GiB, compute 12.1`.
impl std::fmt::Display for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{}, {} memory, {}",
            text::one_line(&self.name),
            self.memory_model,
            text::size(self.memory_bytes)
        )?;
        if let Some(compute) = self.compute {
            write!(f, ", compute {compute}")?;
        }
        Ok(())
    }
}

/// A compute capability or a CUDA version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Hash)]
#[serde(into = "String", try_from = "String")]
pub struct Version {
    pub major: u32,
    pub minor: u32,
}

impl Version {
    pub(crate) const MAX_MINOR: u32 = 99;

    pub const fn new(major: u32, minor: u32) -> Self {
        Self { major, minor }
    }

    /// From the number that `cuDriverGetVersion` gives.
    pub fn from_number(number: u32) -> Self {
        Self {
            major: number / 1000,
            minor: number % 1000 / 10,
        }
    }

    pub fn number(self) -> u64 {
        u64::from(self.major) * 1000 + u64::from(self.minor) * 10
    }
}

impl std::str::FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
        match (major.parse(), minor.parse()) {
            (Ok(major), Ok(minor)) if minor <= Self::MAX_MINOR => Ok(Self { major, minor }),
            _ => Err(format!("`{text}` is not a version such as 12 or 12.4")),
        }
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Version> for String {
    fn from(version: Version) -> Self {
        version.to_string()
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// The memory model that `--require` demands. `None` stands for any.
#[derive(Clone, Copy, Debug)]
pub struct Required(pub Option<MemoryModel>);

impl Required {
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("any") {
            return Ok(Self(None));
        }
        MemoryModel::from_word(text).map(|model| Self(Some(model)))
    }
}
