//! Built-in devices.

use std::collections::BTreeMap;

use Sourced::{Assumed, Seen};

use super::facts::{Attribute, Device, MemoryModel, Version};
use super::machine::{Host, Machine, Origin, Os};
use crate::text::Word;

const KIB: u64 = 1 << 10;
const GIB: u64 = 1 << 30;

/// A value, and how we know it.
#[derive(Clone, Copy)]
enum Sourced<T> {
    /// A public attribute dump shows it.
    Seen(T),
    /// It is only documented, or follows from similar devices.
    Assumed(T),
}

struct Profile {
    /// What users type.
    key: &'static str,
    /// What the driver calls it.
    name: &'static str,
    compute: Version,
    memory_bytes: Sourced<u64>,
    attributes: Attributes,
    os: Os,
    arch: &'static str,
    /// `None` where the device's memory is the host's. Always assumed.
    host_bytes: Option<u64>,
    /// Always assumed: it is a choice of the installed kernel.
    page_bytes: u64,
    /// Always assumed.
    cuda: Version,
}

/// One field for each [`Attribute`].
struct Attributes {
    integrated: Sourced<bool>,
    managed_memory: Sourced<bool>,
    concurrent_managed_access: Sourced<bool>,
    pageable_memory_access: Sourced<bool>,
    host_page_tables: Sourced<bool>,
    direct_managed_access: Sourced<bool>,
    host_native_atomics: Sourced<bool>,
    memory_pools: Sourced<bool>,
    read_only_host_register: Sourced<bool>,
}

/// What a PCIe card under Linux is documented to have, without HMM.
const DISCRETE_CARD: Attributes = Attributes {
    integrated: Assumed(false),
    managed_memory: Assumed(true),
    concurrent_managed_access: Assumed(true),
    pageable_memory_access: Assumed(false),
    host_page_tables: Assumed(false),
    direct_managed_access: Assumed(false),
    host_native_atomics: Assumed(false),
    memory_pools: Assumed(true),
    read_only_host_register: Assumed(true),
};

const PROFILES: &[Profile] = &[
    Profile {
        key: "gb10",
        name: "NVIDIA GB10",
        compute: Version::new(12, 1),
        memory_bytes: Seen(130_661_208_064),
        attributes: Attributes {
            integrated: Seen(true),
            managed_memory: Seen(true),
            concurrent_managed_access: Seen(true),
            pageable_memory_access: Seen(true),
            host_page_tables: Seen(true),
            direct_managed_access: Seen(false),
            host_native_atomics: Seen(true),
            memory_pools: Assumed(true),
            read_only_host_register: Seen(false),
        },
        os: Os::Linux,
        arch: "aarch64",
        host_bytes: None,
        page_bytes: 4 * KIB,
        cuda: Version::new(13, 0),
    },
    Profile {
        key: "thor",
        name: "NVIDIA Thor",
        compute: Version::new(11, 0),
        memory_bytes: Seen(131_881_680_896),
        attributes: Attributes {
            integrated: Seen(true),
            managed_memory: Seen(true),
            concurrent_managed_access: Seen(true),
            pageable_memory_access: Seen(true),
            host_page_tables: Seen(true),
            direct_managed_access: Seen(false),
            host_native_atomics: Seen(true),
            memory_pools: Assumed(true),
            read_only_host_register: Assumed(false),
        },
        os: Os::Linux,
        arch: "aarch64",
        host_bytes: None,
        page_bytes: 4 * KIB,
        cuda: Version::new(13, 0),
    },
    Profile {
        key: "orin",
        name: "Orin",
        compute: Version::new(8, 7),
        memory_bytes: Seen(16_136_011_776),
        attributes: Attributes {
            integrated: Seen(true),
            managed_memory: Seen(true),
            concurrent_managed_access: Seen(false),
            pageable_memory_access: Seen(false),
            host_page_tables: Seen(false),
            direct_managed_access: Seen(false),
            host_native_atomics: Seen(true),
            memory_pools: Assumed(true),
            read_only_host_register: Assumed(false),
        },
        os: Os::Linux,
        arch: "aarch64",
        host_bytes: None,
        page_bytes: 4 * KIB,
        cuda: Version::new(12, 6),
    },
    Profile {
        key: "gh200",
        name: "NVIDIA GH200 480GB",
        compute: Version::new(9, 0),
        memory_bytes: Seen(102_005_473_280),
        attributes: Attributes {
            integrated: Seen(false),
            managed_memory: Seen(true),
            concurrent_managed_access: Assumed(true),
            pageable_memory_access: Assumed(true),
            host_page_tables: Assumed(true),
            direct_managed_access: Assumed(true),
            host_native_atomics: Assumed(true),
            memory_pools: Assumed(true),
            read_only_host_register: Assumed(true),
        },
        os: Os::Linux,
        arch: "aarch64",
        host_bytes: Some(480 * GIB),
        page_bytes: 64 * KIB,
        cuda: Version::new(13, 0),
    },
    Profile {
        key: "h100",
        name: "NVIDIA H100 80GB HBM3",
        compute: Version::new(9, 0),
        memory_bytes: Seen(85_017_755_648),
        attributes: DISCRETE_CARD,
        os: Os::Linux,
        arch: "x86_64",
        host_bytes: Some(256 * GIB),
        page_bytes: 4 * KIB,
        cuda: Version::new(13, 0),
    },
    Profile {
        key: "h200",
        name: "NVIDIA H200",
        compute: Version::new(9, 0),
        memory_bytes: Seen(143_156 << 20),
        attributes: DISCRETE_CARD,
        os: Os::Linux,
        arch: "x86_64",
        host_bytes: Some(256 * GIB),
        page_bytes: 4 * KIB,
        cuda: Version::new(13, 0),
    },
    Profile {
        key: "rtx4090",
        name: "NVIDIA GeForce RTX 4090",
        compute: Version::new(8, 9),
        memory_bytes: Seen(25_250_627_584),
        attributes: Attributes {
            integrated: Seen(false),
            ..DISCRETE_CARD
        },
        os: Os::Linux,
        arch: "x86_64",
        host_bytes: Some(64 * GIB),
        page_bytes: 4 * KIB,
        cuda: Version::new(13, 0),
    },
    Profile {
        key: "rtx-hmm",
        name: "NVIDIA GeForce RTX 3060",
        compute: Version::new(8, 6),
        memory_bytes: Assumed(12 * GIB),
        attributes: Attributes {
            concurrent_managed_access: Seen(true),
            pageable_memory_access: Seen(true),
            host_page_tables: Seen(false),
            host_native_atomics: Seen(false),
            ..DISCRETE_CARD
        },
        os: Os::Linux,
        arch: "x86_64",
        host_bytes: Some(32 * GIB),
        page_bytes: 4 * KIB,
        cuda: Version::new(13, 0),
    },
    Profile {
        key: "rtx-wsl",
        name: "NVIDIA GeForce RTX 4090",
        compute: Version::new(8, 9),
        memory_bytes: Seen(24_146_083_840),
        attributes: Attributes {
            integrated: Seen(false),
            concurrent_managed_access: Seen(false),
            ..DISCRETE_CARD
        },
        os: Os::Wsl,
        arch: "x86_64",
        host_bytes: Some(32 * GIB),
        page_bytes: 4 * KIB,
        cuda: Version::new(13, 0),
    },
];

pub fn names() -> impl Iterator<Item = &'static str> {
    PROFILES.iter().map(|profile| profile.key)
}

/// The machine of the profile with this name, in any letter case.
pub fn find(key: &str) -> Option<Machine> {
    PROFILES
        .iter()
        .find(|profile| profile.key.eq_ignore_ascii_case(key))
        .map(Profile::machine)
}

impl<T> Sourced<T> {
    fn value(self) -> T {
        let (Seen(value) | Assumed(value)) = self;
        value
    }
}

impl Attributes {
    fn get(&self, attribute: Attribute) -> Sourced<bool> {
        match attribute {
            Attribute::Integrated => self.integrated,
            Attribute::ManagedMemory => self.managed_memory,
            Attribute::ConcurrentManagedAccess => self.concurrent_managed_access,
            Attribute::PageableMemoryAccess => self.pageable_memory_access,
            Attribute::HostPageTables => self.host_page_tables,
            Attribute::DirectManagedAccess => self.direct_managed_access,
            Attribute::HostNativeAtomics => self.host_native_atomics,
            Attribute::MemoryPools => self.memory_pools,
            Attribute::ReadOnlyHostRegister => self.read_only_host_register,
        }
    }
}

impl Profile {
    fn machine(&self) -> Machine {
        let host = Host {
            name: None,
            os: Some(self.os),
            arch: Some(self.arch.into()),
            memory_bytes: Some(self.host_bytes.unwrap_or(self.memory_bytes.value())),
            page_bytes: Some(self.page_bytes),
            // The first release of the branch that has this CUDA version.
            driver: Some(
                match self.cuda.major {
                    13.. => "580.65.06",
                    _ => "560.28.03",
                }
                .into(),
            ),
        };
        Machine {
            origin: Origin::Profile,
            host,
            cuda: Some(self.cuda),
            devices: vec![self.device()],
        }
    }

    fn device(&self) -> Device {
        let mut attributes = BTreeMap::new();
        let mut assumed = Vec::new();
        for &attribute in Attribute::ALL {
            let fact = self.attributes.get(attribute);
            attributes.insert(attribute.word().to_owned(), fact.value());
            if let Assumed(_) = fact {
                assumed.push(attribute.word());
            }
        }
        if let Assumed(_) = self.memory_bytes {
            assumed.push("memory_bytes");
        }
        assumed.extend([
            "cuda",
            "host.driver",
            "host.memory_bytes",
            "host.page_bytes",
        ]);

        let has = |attribute| Some(self.attributes.get(attribute).value());
        Device {
            name: self.name.into(),
            memory_model: MemoryModel::classify(has).expect("a profile has every attribute"),
            memory_bytes: self.memory_bytes.value(),
            compute: Some(self.compute),
            uuid: None,
            attributes,
            exclusive_process: false,
            mps: false,
            assumed: assumed.into_iter().map(String::from).collect(),
        }
    }
}
