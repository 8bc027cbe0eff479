//! `when`: conditions on the device, the host and the run.

use std::marker::PhantomData;

use super::pattern::Pattern;
use super::settings::Size;
use super::table::{At, FromToml, OneOrMore, Parse, Toml, checked, table, wrong_type};
use crate::device::{Attribute, Device, Machine, MemoryModel, Origin, Os, Version};
use crate::finding::Finding;
use crate::finding::Span;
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
            /// The CUDA version that the driver reports, such as ">= 12.4, < 13". "= 12" covers 12.x.
            "cuda" cuda: Range<Version>,
            /// The number of GPUs that the run can see, such as "= 2".
            "gpus" gpus: Range<u32>,
            /// The operating system, or a list of them.
            "os" os: OneOrMore<Os>,
            /// The host's architecture, or a list of them.
            "arch" arch: OneOrMore<Arch>,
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
    pub(crate) enum Arch as "architecture" {
        X86_64 = "x86_64",
        Aarch64 = "aarch64",
        Powerpc64 = "powerpc64",
        Riscv64 = "riscv64",
        S390x = "s390x",
        Loongarch64 = "loongarch64",
    }
}

/// What conditions are held against: one card of a machine, or a machine with none.
#[derive(Clone, Copy)]
pub(crate) struct Target<'a> {
    pub machine: &'a Machine,
    pub device: Option<&'a Device>,
    pub labels: &'a [String],
}

impl Target<'_> {
    pub(crate) fn model(&self) -> Option<MemoryModel> {
        self.device.map(Device::memory_model)
    }
}

/// One key of a `when`.
struct Condition<'a> {
    key: &'static str,
    span: &'a Span,
    /// The same for values that mean the same.
    meaning: &'a dyn std::fmt::Debug,
    /// `None` if the machine's facts do not say.
    holds: &'a dyn Fn(&Target) -> Option<bool>,
}

impl When {
    /// Shows each key that is set to `visit`.
    fn each(&self, mut visit: impl FnMut(Condition)) {
        // With no device, no statement about one holds.
        fn of_device(target: &Target, holds: impl Fn(&Device) -> Option<bool>) -> Option<bool> {
            target.device.map_or(Some(false), holds)
        }
        macro_rules! condition {
            ($key:expr, $field:expr, |$value:ident, $target:ident| $holds:expr) => {
                if let Some($value) = &$field {
                    visit(Condition {
                        key: $key,
                        span: &$value.span,
                        meaning: &$value.value,
                        holds: &|$target| $holds,
                    });
                }
            };
        }
        condition!("name", self.name, |names, t| of_device(t, |d| Some(
            names.values().any(|name| name.matches_device(d.name()))
        )));
        condition!("memory", self.memory, |range, t| of_device(t, |d| Some(
            range.has(d.memory_bytes())
        )));
        condition!("compute", self.compute, |range, t| of_device(t, |d| Some(
            range.has(d.compute?.number())
        )));
        condition!("cuda", self.cuda, |range, t| of_device(t, |_| Some(
            range.has(t.machine.cuda?.number())
        )));
        condition!("gpus", self.gpus, |range, t| Some(
            range.has(t.machine.devices.len() as u64)
        ));
        condition!("os", self.os, |list, t| t
            .machine
            .host
            .os
            .map(|own| list.values().any(|os| *os == own)));
        condition!("arch", self.arch, |list, t| t
            .machine
            .host
            .arch
            .as_ref()
            .map(|own| list.values().any(|arch| arch.word() == own)));
        for (key, field, attribute) in [
            (
                "managed-memory",
                &self.managed_memory,
                Attribute::ManagedMemory,
            ),
            (
                "concurrent-managed-access",
                &self.concurrent_managed_access,
                Attribute::ConcurrentManagedAccess,
            ),
            (
                "pageable-memory-access",
                &self.pageable_memory_access,
                Attribute::PageableMemoryAccess,
            ),
            (
                "host-page-tables",
                &self.host_page_tables,
                Attribute::HostPageTables,
            ),
            (
                "host-native-atomics",
                &self.host_native_atomics,
                Attribute::HostNativeAtomics,
            ),
            ("memory-pools", &self.memory_pools, Attribute::MemoryPools),
        ] {
            condition!(key, field, |wanted, t| of_device(t, |d| Some(
                d.attribute(attribute)? == wanted.value
            )));
        }
        condition!("simulated", self.simulated, |wanted, t| Some(
            (t.machine.origin == Origin::Simulator) == wanted.value
        ));
        condition!("label", self.label, |label, t| Some(
            t.labels.iter().any(|on| on.eq_ignore_ascii_case(label))
        ));
    }

    pub(crate) fn is_empty(&self) -> bool {
        let mut empty = true;
        self.each(|_| empty = false);
        empty
    }

    /// The first key that does not hold, and its value's place. It is an error if the answer rests
    /// on a fact that the device file lacks: that must never read as "does not apply".
    pub(crate) fn unmet(&self, target: &Target) -> Result<Option<(&'static str, Span)>, Finding> {
        let (mut unmet, mut unknown) = (None, None);
        self.each(|condition| match (condition.holds)(target) {
            Some(true) => {}
            Some(false) => _ = unmet.get_or_insert((condition.key, condition.span.clone())),
            None => _ = unknown.get_or_insert((condition.key, condition.span.clone())),
        });
        match (unmet, unknown) {
            (None, Some((key, span))) => {
                let message = format!(
                    "the facts given for {} do not say `{key}`",
                    target.machine.title()
                );
                Err(Finding::error(&span, message)
                    .help("write the device file again with `gpu-expect probe --json`"))
            }
            (unmet, _) => Ok(unmet),
        }
    }

    /// A `name` that was surely meant for this device, and misses it for want of a `*`.
    pub(crate) fn partial_name(
        &self,
        device: &Device,
        finding: fn(&Span, String) -> Finding,
    ) -> Option<Finding> {
        let names = self.name.as_ref().filter(|names| {
            !names
                .values()
                .any(|name| name.matches_device(device.name()))
        })?;
        let part = names
            .0
            .iter()
            .find(|name| name.is_inside_device(device.name()))?;
        let message = format!(
            "`{}` is only a part of the name `{}`, so it does not match",
            part.value,
            device.name()
        );
        Some(finding(&part.span, message).help(format!(
            "write \"*{}*\"",
            part.as_str().trim_end_matches('*')
        )))
    }

    /// Text that is equal for conditions that differ only in how they are written.
    pub(crate) fn meaning(&self) -> String {
        let mut text = String::new();
        self.each(|condition| text += &format!("{}={:?};", condition.key, condition.meaning));
        text
    }

    /// Why these conditions can hold on no device of `model`, or of any model.
    pub(crate) fn contradiction(&self, model: Option<MemoryModel>) -> Option<&'static str> {
        let is = |field: &Option<At<bool>>, value| field.as_deref() == Some(&value);
        let ranges = [
            self.memory.as_deref().map(Range::ends),
            self.compute.as_deref().map(Range::ends),
            self.cuda.as_deref().map(Range::ends),
            self.gpus.as_deref().map(Range::ends),
        ];
        let (pageable, tables) = (&self.pageable_memory_access, &self.host_page_tables);
        [
            (ranges.into_iter().flatten().any(|(min, max)| min > max), "no value meets that comparison"),
            (
                is(&self.managed_memory, false) && is(&self.concurrent_managed_access, true),
                "concurrent managed access needs managed memory",
            ),
            (
                model.is_some() && self.gpus.as_ref().is_some_and(|gpus| gpus.max == 0),
                "a run with no GPU has no memory model",
            ),
            (
                model == Some(MemoryModel::Discrete) && is(pageable, true) && is(tables, true),
                "a device with pageable access through the host's page tables is coherent, not discrete",
            ),
            (
                model == Some(MemoryModel::Coherent) && (is(pageable, false) || is(tables, false)),
                "every coherent device has pageable access through the host's page tables",
            ),
        ]
        .into_iter()
        .find_map(|(applies, why)| applies.then_some(why))
    }
}

/// Comparisons joined by commas, reduced to the values that meet them all.
pub(crate) struct Range<T> {
    min: i128,
    max: i128,
    unit: PhantomData<T>,
}

pub(crate) trait Measure {
    const EXAMPLE: &'static str;
    /// The first and last value that `text` stands for.
    fn ends(text: &str) -> Result<(u64, u64), String>;
}

impl Measure for Size {
    const EXAMPLE: &'static str = "\">= 100GB\"";

    fn ends(text: &str) -> Result<(u64, u64), String> {
        Size::parse(text).map(|size| (size.0, size.0))
    }
}

impl Measure for u32 {
    const EXAMPLE: &'static str = "\">= 2\"";

    fn ends(text: &str) -> Result<(u64, u64), String> {
        text.parse()
            .map(|number| (number, number))
            .map_err(|_| format!("`{text}` is not a whole number"))
    }
}

impl Measure for Version {
    const EXAMPLE: &'static str = "\">= 12.4, < 13\"";

    fn ends(text: &str) -> Result<(u64, u64), String> {
        let first: Version = text.parse()?;
        let last = if text.contains('.') {
            first
        } else {
            Version {
                minor: Version::MAX_MINOR,
                ..first
            }
        };
        Ok((first.number(), last.number()))
    }
}

impl<T: Measure> Range<T> {
    fn parse(text: &str) -> Result<Self, String> {
        let (mut min, mut max) = (0, i128::from(u64::MAX));
        for comparison in text.split(',').map(str::trim) {
            let value = comparison.trim_start_matches(['<', '>', '=', '!', '~', '^']);
            let (first, last) =
                T::ends(value.trim()).map(|(first, last)| (i128::from(first), i128::from(last)))?;
            match &comparison[..comparison.len() - value.len()] {
                ">" => min = min.max(last + 1),
                ">=" => min = min.max(first),
                "<" => max = max.min(first - 1),
                "<=" => max = max.min(last),
                "" | "=" | "==" => (min, max) = (min.max(first), max.min(last)),
                other => {
                    return Err(format!(
                        "unknown comparison `{other}`; use <, <=, =, >= or >"
                    ));
                }
            }
        }
        Ok(Self {
            min,
            max,
            unit: PhantomData,
        })
    }

    fn has(&self, value: u64) -> bool {
        (self.min..=self.max).contains(&value.into())
    }

    fn ends(&self) -> (i128, i128) {
        (self.min, self.max)
    }
}

impl<T> std::fmt::Debug for Range<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}..={}", self.min, self.max)
    }
}

impl<T: Measure> FromToml for Range<T> {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        match toml
            .get_ref()
            .as_str()
            .or(toml.get_ref().as_integer().map(|number| number.as_str()))
        {
            Some(text) => checked(Self::parse(text), toml.span(), errors),
            None => wrong_type(
                toml,
                &format!("a comparison such as {}", T::EXAMPLE),
                errors,
            ),
        }
    }

    fn schema() -> serde_json::Value {
        serde_json::json!({"type": ["string", "integer"]})
    }
}
