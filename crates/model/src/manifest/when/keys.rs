//! The keys of `when`. Each is declared once, here: the reader, the schema,
//! `diff`, `update` and the audit's devices all follow from [`KEYS`].

use serde_json::Value;

use super::condition::{Asks, Condition, Fact};
use crate::checker::Checker;
use crate::device::{Attribute, Device, Machine, MemoryModel, Os, Version};
use crate::finding::Finding;
use crate::manifest::pattern::Pattern;
use crate::manifest::range::{DriverVersion, Measure, PageSize, Range};
use crate::manifest::units::Size;
use crate::manifest::value::{OneOrMore, Toml};
use crate::text::{Word, words};

/// In the order in which `update` tries them, to tell one run from another.
pub static KEYS: &[Key] = &[
    Key::new::<OneOrMore<Pattern>>("name", |on| on.card(|card| Some(Fact::Name(&card.name))), "A pattern for the device's name, or a list of them."),
    Key::new::<OneOrMore<Os>>("os", |on| Some(Fact::Name(on.machine.host.os?.word())), "The operating system, or a list of them."),
    Key::new::<OneOrMore<Arch>>("arch", |on| on.machine.host.arch.as_deref().map(Fact::Name), "The host's architecture, or a list of them."),
    Key::new::<String>("label", |on| Some(Fact::Labels(on.labels)), "A word from the top-level `labels`, switched on for a run by --label.").varying(),
    Key::new::<OneOrMore<Checker>>("checker", |on| Some(Fact::Name(on.checker.word())), "The checker that the test runs under, or a list of them.").varying(),
    Key::new::<Range<Version>>("cuda", |on| on.card(|_| on.machine.cuda.map(Fact::Version)), "The CUDA version that the driver reports, such as \">= 12.4, < 13\". \"= 12\" covers 12.x.").varying(),
    Key::new::<Range<DriverVersion>>("driver", |on| on.card(|_| on.machine.host.driver.as_deref().filter(|text| DriverVersion::values(text).is_ok()).map(Fact::Driver)), "The driver's version, such as \">= 580.65\". \"= 580\" covers 580.x.").varying(),
    Key::new::<Range<u32>>("gpus", |on| Some(Fact::Count(on.machine.devices.len())), "The number of GPUs that the run can see, such as \"= 2\"."),
    Key::new::<bool>("simulated", |on| Some(Fact::Flag(on.machine.is_simulated())), "The run is on the simulator."),
    Key::new::<Range<PageSize>>("page-size", |on| on.machine.host.page_bytes.map(Fact::PageSize), "The size of the host's pages, such as \"64KiB\" or \"> 4KiB\"."),
    Key::new::<Range<Size>>("memory", |on| on.card(|card| Some(Fact::Memory(card.memory_bytes))), "The device's memory, such as \">= 100GB\". GB is 10^9 bytes, GiB 2^30."),
    Key::new::<Range<Size>>("host-memory", |on| on.machine.host.memory_bytes.map(Fact::Memory), "The host's memory, such as \"< 64GiB\".").varying(),
    Key::new::<bool>("mig", |on| on.card(|card| Some(Fact::Flag(card.is_mig()))), "The device is a MIG instance."),
    Key::new::<Range<Version>>("compute", |on| on.card(|card| card.compute.map(Fact::Version)), "The compute capability, such as \"< 9.0\"."),
    Key::new::<bool>("managed-memory", |on| on.attribute(Attribute::ManagedMemory), "The device supports managed memory."),
    Key::new::<bool>("concurrent-managed-access", |on| on.attribute(Attribute::ConcurrentManagedAccess), "The host may touch managed memory while a kernel runs."),
    Key::new::<bool>("pageable-memory-access", |on| on.attribute(Attribute::PageableMemoryAccess), "Kernels may touch memory from malloc."),
    Key::new::<bool>("host-page-tables", |on| on.attribute(Attribute::HostPageTables), "The device walks the host's page tables."),
    Key::new::<bool>("host-native-atomics", |on| on.attribute(Attribute::HostNativeAtomics), "The link to the host carries atomic operations."),
    Key::new::<bool>("memory-pools", |on| on.attribute(Attribute::MemoryPools), "The device supports stream-ordered allocation."),
];

/// Gives what a target has for one key. `None` if its facts do not say.
type FactOf = for<'a> fn(&Target<'a>) -> Option<Fact<'a>>;

#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub fact: FactOf,
    /// It changes from run to run on one machine, and so tells no two devices apart.
    pub varies: bool,
    pub(super) description: &'static str,
    pub(super) read: fn(&Toml, &mut Vec<Finding>) -> Option<Condition>,
    pub(super) schema: fn() -> Value,
}

impl Key {
    /// A key whose value is written as a `T`.
    const fn new<T: Asks>(name: &'static str, fact: FactOf, description: &'static str) -> Self {
        Self {
            name,
            fact,
            varies: false,
            description,
            read: |toml, errors| Some(T::read(toml, errors)?.condition()),
            schema: T::schema,
        }
    }

    const fn varying(self) -> Self {
        Self {
            varies: true,
            ..self
        }
    }
}

words! {
    /// CUDA runs only on 64-bit hosts.
    pub enum Arch as "architecture" {
        X86_64 = "x86_64",
        Aarch64 = "aarch64",
        Powerpc64 = "powerpc64",
        Riscv64 = "riscv64",
        S390x = "s390x",
        Loongarch64 = "loongarch64",
    }
}

/// What conditions are held against: one card of a machine, or a machine with
/// none.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub machine: &'a Machine,
    pub device: Option<&'a Device>,
    pub labels: &'a [String],
    pub checker: Checker,
}

impl<'a> Target<'a> {
    pub fn model(&self) -> Option<MemoryModel> {
        self.device.map(|device| device.memory_model)
    }

    fn card(&self, fact: impl FnOnce(&'a Device) -> Option<Fact<'a>>) -> Option<Fact<'a>> {
        self.device.map_or(Some(Fact::NoDevice), fact)
    }

    fn attribute(&self, attribute: Attribute) -> Option<Fact<'a>> {
        self.card(|card| card.attribute(attribute).map(Fact::Flag))
    }
}
