//! The facts of a run that `when` can test, and that can tell runs apart.

use model::device::{Attribute, Device};
use model::report::RunRecord;
use model::text::toml_string;

#[derive(Clone, Copy, PartialEq)]
pub enum Fact {
    Name,
    Os,
    Arch,
    Label,
    Cuda,
    Gpus,
    Simulated,
    PageSize,
    Compute,
    /// With its key in `when`.
    Attribute(Attribute, &'static str),
}

/// In the order in which `update` tries them.
pub const FACTS: [Fact; 15] = [
    Fact::Name,
    Fact::Os,
    Fact::Arch,
    Fact::Label,
    Fact::Cuda,
    Fact::Gpus,
    Fact::Simulated,
    Fact::PageSize,
    Fact::Compute,
    Fact::Attribute(Attribute::ManagedMemory, "managed-memory"),
    Fact::Attribute(
        Attribute::ConcurrentManagedAccess,
        "concurrent-managed-access",
    ),
    Fact::Attribute(Attribute::PageableMemoryAccess, "pageable-memory-access"),
    Fact::Attribute(Attribute::HostPageTables, "host-page-tables"),
    Fact::Attribute(Attribute::HostNativeAtomics, "host-native-atomics"),
    Fact::Attribute(Attribute::MemoryPools, "memory-pools"),
];

impl Fact {
    pub fn key(self) -> &'static str {
        match self {
            Self::Name => "name",
            Self::Os => "os",
            Self::Arch => "arch",
            Self::Label => "label",
            Self::Cuda => "cuda",
            Self::Gpus => "gpus",
            Self::Simulated => "simulated",
            Self::PageSize => "page-size",
            Self::Compute => "compute",
            Self::Attribute(_, key) => key,
        }
    }

    /// Whether `when` takes several values for it.
    pub fn takes_a_list(self) -> bool {
        matches!(self, Self::Name | Self::Os | Self::Arch)
    }

    /// The TOML value that holds for this card of the run. `None` if it has none.
    pub fn value(self, run: &RunRecord, card: Option<&Device>) -> Option<String> {
        let (machine, host) = (&run.machine, &run.machine.host);
        Some(match self {
            Self::Name => toml_string(&card?.name),
            Self::Os => format!("\"{}\"", host.os?),
            Self::Arch => toml_string(host.arch.as_ref()?),
            Self::Label => toml_string(run.labels.first()?),
            Self::Cuda => format!("\"= {}\"", machine.cuda?),
            Self::Gpus => format!("\"= {}\"", machine.devices.len()),
            Self::Simulated => run.simulated.to_string(),
            Self::PageSize => format!("\"= {}KiB\"", host.page_bytes? >> 10),
            Self::Compute => format!("\"= {}\"", card?.compute?),
            Self::Attribute(attribute, _) => card?.attribute(attribute)?.to_string(),
        })
    }
}
