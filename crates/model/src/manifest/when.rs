//! `when`: conditions on the device, the host and the run.

use std::collections::BTreeSet;

use super::pattern::Pattern;
use super::range::{Bounds, PageSize, Range};
use super::table::table;
use super::units::Size;
use super::value::{At, FromToml, OneOrMore, Toml};
use crate::device::{Attribute, Device, Machine, MemoryModel, Origin, Os, Version};
use crate::finding::{Finding, Span};
use crate::text::{Word, words};

table! {
    /// Conditions that must all hold.
    struct When {
        required {}
        optional {
            /// A pattern for the device's name, or a list of them.
            "name" name: OneOrMore<Pattern>,
            /// The device's memory, such as ">= 100GB". GB is 10^9 bytes, GiB 2^30.
            "memory" memory: Range<Size>,
            /// The compute capability, such as "< 9.0".
            "compute" compute: Range<Version>,
            /// The CUDA version that the driver reports, such as ">= 12.4, < 13".
            /// "= 12" covers 12.x.
            "cuda" cuda: Range<Version>,
            /// The number of GPUs that the run can see, such as "= 2".
            "gpus" gpus: Range<u32>,
            /// The operating system, or a list of them.
            "os" os: OneOrMore<Os>,
            /// The host's architecture, or a list of them.
            "arch" arch: OneOrMore<Arch>,
            /// The size of the host's pages, such as "64KiB" or "> 4KiB".
            "page-size" page_size: Range<PageSize>,
            /// The device supports managed memory.
            "managed-memory" managed_memory: bool,
            /// The host may touch managed memory while a kernel runs.
            "concurrent-managed-access" concurrent_managed_access: bool,
            /// Kernels may touch memory from malloc.
            "pageable-memory-access" pageable_memory_access: bool,
            /// The device walks the host's page tables.
            "host-page-tables" host_page_tables: bool,
            /// The link to the host carries atomic operations.
            "host-native-atomics" host_native_atomics: bool,
            /// The device supports stream-ordered allocation.
            "memory-pools" memory_pools: bool,
            /// The run is on the simulator.
            "simulated" simulated: bool,
            /// A word from the top-level `labels`, switched on for a run by --label.
            "label" label: String,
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

/// A `when` is large and mostly absent, so an entry holds it in a box.
impl FromToml for Box<When> {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        When::read(toml, errors).map(Box::new)
    }

    fn schema() -> serde_json::Value {
        When::schema()
    }
}

/// What conditions are held against: one card of a machine, or a machine with
/// none.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub machine: &'a Machine,
    pub device: Option<&'a Device>,
    pub labels: &'a [String],
}

impl Target<'_> {
    pub fn model(&self) -> Option<MemoryModel> {
        self.device.map(|device| device.memory_model)
    }
}

/// What one key asks for. Values that differ only in how they are written give
/// equal conditions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Condition {
    Name(BTreeSet<Pattern>),
    Memory(Bounds),
    Compute(Bounds),
    Cuda(Bounds),
    Gpus(Bounds),
    Os(BTreeSet<Os>),
    Arch(BTreeSet<Arch>),
    PageSize(Bounds),
    Attribute(Attribute, bool),
    Simulated(bool),
    Label(String),
}

impl Condition {
    /// Whether it holds. `None` if the machine's facts do not say.
    fn holds(&self, target: &Target) -> Option<bool> {
        let (machine, labels) = (target.machine, target.labels);
        Some(match (self, target.device) {
            (Self::Gpus(bounds), _) => bounds.contains(machine.devices.len() as u64),
            (Self::Os(systems), _) => systems.contains(&machine.host.os?),
            (Self::Arch(architectures), _) => {
                let own = machine.host.arch.as_ref()?;
                architectures.iter().any(|arch| arch.word() == own)
            }
            (Self::PageSize(bounds), _) => bounds.contains(machine.host.page_bytes?),
            (Self::Simulated(wanted), _) => (machine.origin == Origin::Simulator) == *wanted,
            (Self::Label(label), _) => labels.iter().any(|on| on.eq_ignore_ascii_case(label)),

            // The rest are statements about a device. With none, they are false.
            (_, None) => false,
            (Self::Name(names), Some(device)) => {
                names.iter().any(|name| name.matches_device(&device.name))
            }
            (Self::Memory(bounds), Some(device)) => bounds.contains(device.memory_bytes),
            (Self::Compute(bounds), Some(device)) => bounds.contains(device.compute?.number()),
            (Self::Cuda(bounds), Some(_)) => bounds.contains(machine.cuda?.number()),
            (Self::Attribute(attribute, wanted), Some(device)) => {
                device.attribute(*attribute)? == *wanted
            }
        })
    }

    /// Whether it compares in a way that no value meets.
    fn is_unmeetable(&self) -> bool {
        match self {
            Self::Memory(bounds)
            | Self::Compute(bounds)
            | Self::Cuda(bounds)
            | Self::Gpus(bounds)
            | Self::PageSize(bounds) => bounds.is_empty(),
            _ => false,
        }
    }
}

/// One key of a `when`, as it was written.
pub struct Key<'w> {
    pub name: &'static str,
    /// The place of its value.
    pub span: &'w Span,
    condition: Condition,
}

/// The keys that a `when` sets.
#[derive(Default)]
struct Keys<'w>(Vec<Key<'w>>);

impl<'w> Keys<'w> {
    fn add<T>(
        &mut self,
        name: &'static str,
        field: &'w Option<At<T>>,
        condition: impl Fn(&T) -> Condition,
    ) {
        self.0.extend(field.as_ref().map(|value| Key {
            name,
            span: &value.span,
            condition: condition(value),
        }));
    }
}

/// All that a `when` asks for, to compare it with another. The default is that
/// of an entry with no conditions.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Meaning(Vec<Condition>);

impl When {
    /// The keys that are set.
    pub fn keys(&self) -> Vec<Key<'_>> {
        use Attribute::*;
        use Condition::{Arch, Compute, Cuda, Gpus, Label, Memory, Name, Os, PageSize, Simulated};

        fn set<T: Clone + Ord>(list: &OneOrMore<T>) -> BTreeSet<T> {
            list.values().cloned().collect()
        }

        let mut keys = Keys::default();
        keys.add("name", &self.name, |names| Name(set(names)));
        keys.add("memory", &self.memory, |range| Memory(range.bounds));
        keys.add("compute", &self.compute, |range| Compute(range.bounds));
        keys.add("cuda", &self.cuda, |range| Cuda(range.bounds));
        keys.add("gpus", &self.gpus, |range| Gpus(range.bounds));
        keys.add("os", &self.os, |list| Os(set(list)));
        keys.add("arch", &self.arch, |list| Arch(set(list)));
        keys.add("page-size", &self.page_size, |range| PageSize(range.bounds));
        let has = |attribute| move |wanted: &bool| Condition::Attribute(attribute, *wanted);
        keys.add("managed-memory", &self.managed_memory, has(ManagedMemory));
        keys.add(
            "concurrent-managed-access",
            &self.concurrent_managed_access,
            has(ConcurrentManagedAccess),
        );
        keys.add(
            "pageable-memory-access",
            &self.pageable_memory_access,
            has(PageableMemoryAccess),
        );
        keys.add(
            "host-page-tables",
            &self.host_page_tables,
            has(HostPageTables),
        );
        keys.add(
            "host-native-atomics",
            &self.host_native_atomics,
            has(HostNativeAtomics),
        );
        keys.add("memory-pools", &self.memory_pools, has(MemoryPools));
        keys.add("simulated", &self.simulated, |wanted| Simulated(*wanted));
        keys.add("label", &self.label, |label| Label(label.clone()));
        keys.0
    }

    pub fn is_empty(&self) -> bool {
        self.keys().is_empty()
    }

    pub fn meaning(&self) -> Meaning {
        Meaning(self.keys().into_iter().map(|key| key.condition).collect())
    }

    /// The first key that does not hold, if any.
    ///
    /// It is an error if the answer rests on a fact that the device file lacks:
    /// that must never read as "does not apply".
    pub fn unmet(&self, target: &Target) -> Result<Option<Key<'_>>, Finding> {
        let mut unknown = None;
        for key in self.keys() {
            match key.condition.holds(target) {
                Some(true) => {}
                Some(false) => return Ok(Some(key)),
                None => unknown = unknown.or(Some(key)),
            }
        }
        let Some(Key { name, span, .. }) = unknown else {
            return Ok(None);
        };
        let machine = target.machine.title();
        let message = format!("the facts given for {machine} do not say `{name}`");
        let help = "write the device file again with `gpu-expect probe --json`";
        Err(Finding::error(span, message).help(help))
    }

    /// Finds a `name` that was surely meant for this device, and misses it for
    /// want of a `*`. `finding` makes it an error or a warning.
    pub fn partial_name(
        &self,
        device: &Device,
        finding: fn(&Span, String) -> Finding,
    ) -> Option<Finding> {
        let (names, whole) = (self.name.as_ref()?, &device.name);
        if names.values().any(|name| name.matches_device(whole)) {
            return None;
        }
        let At { value: part, span } = names.iter().find(|name| name.is_inside_device(whole))?;
        let message =
            format!("`{part}` is only a part of the name `{whole}`, so it does not match");
        let stem = part.as_str().trim_end_matches('*');
        Some(finding(span, message).help(format!("write \"*{stem}*\"")))
    }

    /// Why these conditions can hold on no device of `model`, or of any model.
    pub fn contradiction(&self, model: Option<MemoryModel>) -> Option<&'static str> {
        let asks = |field: &Option<At<bool>>, value| field.as_deref() == Some(&value);
        let (pageable, tables) = (&self.pageable_memory_access, &self.host_page_tables);
        let gpus = self.gpus.as_ref().map(|range| range.bounds);

        if self.keys().iter().any(|key| key.condition.is_unmeetable()) {
            return Some("no value meets that comparison");
        }
        if asks(&self.managed_memory, false) && asks(&self.concurrent_managed_access, true) {
            return Some("concurrent managed access needs managed memory");
        }
        match model? {
            _ if gpus.is_some_and(Bounds::is_only_zero) => {
                Some("a run with no GPU has no memory model")
            }
            MemoryModel::Discrete if asks(pageable, true) && asks(tables, true) => Some(
                "a device with pageable access through the host's page tables is coherent, \
                 not discrete",
            ),
            MemoryModel::Coherent if asks(pageable, false) || asks(tables, false) => {
                Some("every coherent device has pageable access through the host's page tables")
            }
            _ => None,
        }
    }
}
