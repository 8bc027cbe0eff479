//! Built-in devices. Their facts come from public attribute dumps, except those marked as assumed.

use super::facts::{Attribute, Device, MemoryModel, Version};
use super::machine::{Host, Machine, Origin, Os};
use crate::text::Word;

const GIB: u64 = 1 << 30;

struct Profile {
    key: &'static str,
    name: &'static str,
    compute: (u32, u32),
    bytes: u64,
    /// One letter for each of `Attribute::ALL`: `Y` or `N` if seen, `y` or `n` if assumed.
    attributes: &'static str,
    arch: &'static str,
    /// `None` where the device's memory is the host's.
    host_bytes: Option<u64>,
    cuda: (u32, u32),
}

// Attributes: integrated, managed, concurrent managed, pageable, host page tables, direct managed,
// host atomics, pools, read-only registration.
#[rustfmt::skip]
const PROFILES: &[Profile] = &[
    Profile { key: "gb10", name: "NVIDIA GB10", compute: (12, 1), bytes: 130_661_208_064, attributes: "YYYYYNYyN", arch: "aarch64", host_bytes: None, cuda: (13, 0) },
    Profile { key: "thor", name: "NVIDIA Thor", compute: (11, 0), bytes: 131_881_680_896, attributes: "YYYYYNYyn", arch: "aarch64", host_bytes: None, cuda: (13, 0) },
    Profile { key: "orin", name: "Orin", compute: (8, 7), bytes: 16_136_011_776, attributes: "YYNNNNYyn", arch: "aarch64", host_bytes: None, cuda: (12, 6) },
    Profile { key: "gh200", name: "NVIDIA GH200 480GB", compute: (9, 0), bytes: 102_005_473_280, attributes: "NYyyyyyyy", arch: "aarch64", host_bytes: Some(480 * GIB), cuda: (13, 0) },
    Profile { key: "h100", name: "NVIDIA H100 80GB HBM3", compute: (9, 0), bytes: 85_017_755_648, attributes: "nyynnnnyy", arch: "x86_64", host_bytes: Some(256 * GIB), cuda: (13, 0) },
    Profile { key: "h200", name: "NVIDIA H200", compute: (9, 0), bytes: 143_156 << 20, attributes: "nyynnnnyy", arch: "x86_64", host_bytes: Some(256 * GIB), cuda: (13, 0) },
    Profile { key: "rtx4090", name: "NVIDIA GeForce RTX 4090", compute: (8, 9), bytes: 25_250_627_584, attributes: "Nyynnnnyy", arch: "x86_64", host_bytes: Some(64 * GIB), cuda: (13, 0) },
    Profile { key: "rtx-hmm", name: "NVIDIA GeForce RTX 3060", compute: (8, 6), bytes: 12 * GIB, attributes: "nyYYNnNyy", arch: "x86_64", host_bytes: Some(32 * GIB), cuda: (13, 0) },
    Profile { key: "rtx-wsl", name: "NVIDIA GeForce RTX 4090", compute: (8, 9), bytes: 24_146_083_840, attributes: "NyNnnnnyy", arch: "x86_64", host_bytes: Some(32 * GIB), cuda: (13, 0) },
];

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    PROFILES.iter().map(|profile| profile.key)
}

pub(crate) fn find(key: &str) -> Option<Machine> {
    let profile = PROFILES
        .iter()
        .find(|profile| profile.key.eq_ignore_ascii_case(key))?;
    let letters = || {
        Attribute::ALL
            .iter()
            .map(|attribute| attribute.word().to_owned())
            .zip(profile.attributes.chars())
    };
    let version = |(major, minor)| Version { major, minor };
    let mut assumed: Vec<String> = letters()
        .filter(|(_, letter)| letter.is_lowercase())
        .map(|(name, _)| name)
        .collect();
    assumed.extend((profile.key == "rtx-hmm").then(|| "memory_bytes".into()));
    assumed.extend(["cuda".into(), "host.memory_bytes".into()]);
    let mut device = Device {
        name: profile.name.into(),
        memory_model: MemoryModel::Discrete,
        memory_bytes: profile.bytes,
        compute: Some(version(profile.compute)),
        uuid: None,
        attributes: letters()
            .map(|(name, letter)| (name, letter.eq_ignore_ascii_case(&'y')))
            .collect(),
        assumed,
    };
    device.memory_model = MemoryModel::classify(|attribute| device.attribute(attribute))?;
    let host = Host {
        name: None,
        os: Some(if profile.key == "rtx-wsl" {
            Os::Wsl
        } else {
            Os::Linux
        }),
        arch: Some(profile.arch.into()),
        memory_bytes: Some(profile.host_bytes.unwrap_or(profile.bytes)),
    };
    Some(Machine {
        origin: Origin::Profile,
        host,
        cuda: Some(version(profile.cuda)),
        devices: vec![device],
    })
}
