//! Groups reports by device: the machines that a manifest cannot tell apart.

use std::collections::BTreeMap;

use model::device::Origin;
use model::manifest::{KEYS, Target};
use model::report::RunRecord;
use model::text::size;

use super::order::{Order, ReportId};

pub struct Device {
    pub name: String,
    /// Ends its name, where its facts were not probed.
    pub(super) mark: &'static str,
    /// The newest first.
    pub reports: Vec<ReportId>,
}

/// Every device, in order of name. A run that ended before its probe belongs to none.
pub(super) fn devices(order: &Order) -> Vec<Device> {
    let mut by_name: BTreeMap<_, Vec<ReportId>> = BTreeMap::new();
    for (id, report) in order.all() {
        let machine = &report.run.machine;
        let mark = match machine.origin {
            _ if machine.devices.is_empty() => "",
            Origin::Probe => "",
            Origin::Profile => " (profile)",
            Origin::Simulator => " (SIMULATED)",
        };
        if report.began() || !machine.devices.is_empty() {
            by_name.entry((machine.title(), mark)).or_default().push(id);
        }
    }
    let device = |((name, mark), reports)| Device {
        name,
        mark,
        reports,
    };
    let named = by_name.into_iter().map(device);
    named
        .flat_map(|device| split_by_facts(order, device))
        .collect()
}

/// Each fact of a machine in words, if it is known. The list is alike for machines of one name.
pub type Facts = Vec<Option<String>>;

pub fn facts(run: &RunRecord) -> Facts {
    let mut facts = vec![Some(run.machine.title())];
    for card in &run.machine.devices {
        facts.push(Some(format!("{} memory", card.memory_model)));
        let target = Target {
            machine: &run.machine,
            device: Some(card),
            labels: &[],
            checker: run.checker,
        };
        for key in KEYS.iter().filter(|key| !key.varies) {
            let value = (key.fact)(&target).and_then(|fact| fact.to_toml());
            facts
                .push(value.map(|value| {
                    format!("{} = {}", key.name, value.trim_matches(['"', '=', ' ']))
                }));
        }
    }
    facts
}

/// Machines of one name that agree on every fact that both of them give.
struct Variant {
    facts: Facts,
    /// The memory of all cards.
    bytes: u64,
    reports: Vec<ReportId>,
}

impl Variant {
    fn new(run: &RunRecord, id: ReportId) -> Self {
        let sizes = run.machine.devices.iter().map(|card| card.memory_bytes);
        Self {
            facts: facts(run),
            bytes: sizes.fold(0, u64::saturating_add),
            reports: vec![id],
        }
    }

    /// What a card reports moves by a few percent with its driver and firmware.
    fn has_like_memory(&self, other: &Self) -> bool {
        self.bytes.abs_diff(other.bytes) <= self.bytes.max(other.bytes) / 10
    }

    /// Our facts that `other` contradicts, with their places in the list.
    fn differences<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (usize, &'a str)> {
        let pairs = self.facts.iter().zip(&other.facts).enumerate();
        pairs.filter_map(|(at, (own, others))| {
            let own = own.as_deref()?;
            (own != others.as_deref()?).then_some((at, own))
        })
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.has_like_memory(other) && self.differences(other).next().is_none()
    }

    fn absorb(&mut self, other: Self) {
        for (own, others) in self.facts.iter_mut().zip(other.facts) {
            *own = own.take().or(others);
        }
        self.reports.extend(other.reports);
    }

    /// The first fact that tells it from each of the others.
    fn describe(&self, all: &[Self]) -> String {
        let mut facts = BTreeMap::new();
        for other in all {
            match self.differences(other).next() {
                Some((at, fact)) => _ = facts.insert(at, fact.to_owned()),
                None if self.has_like_memory(other) => {}
                None => _ = facts.insert(usize::MAX, size(self.bytes)),
            }
        }
        Vec::from_iter(facts.into_values()).join(", ")
    }
}

fn split_by_facts(order: &Order, device: Device) -> Vec<Device> {
    let host = |id: ReportId| &order.run(id).machine.host.name;
    let mut variants: Vec<Variant> = Vec::new();
    for &id in &device.reports {
        let new = Variant::new(order.run(id), id);
        // A report that lacks a fact may fit several. Its own host is the best.
        let is_elsewhere = |known: &&mut Variant| {
            let mut hosts = known.reports.iter().map(|other| host(*other));
            !hosts.any(|other| other == host(id))
        };
        let fitting = variants.iter_mut().filter(|known| known.agrees_with(&new));
        match fitting.min_by_key(is_elsewhere) {
            Some(known) => known.absorb(new),
            None => variants.push(new),
        }
    }
    let named = |variant: &Variant| Device {
        name: match variants.len() {
            1 => device.name.clone(),
            _ => format!("{} ({})", device.name, variant.describe(&variants)),
        },
        mark: device.mark,
        reports: variant.reports.clone(),
    };
    variants.iter().map(named).collect()
}
