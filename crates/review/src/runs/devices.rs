//! Groups reports by device: the machines whose results replace each other's.

use std::collections::{BTreeMap, BTreeSet};

use model::device::{Origin, Version};
use model::manifest::{KEYS, Target};
use model::report::RunRecord;
use model::report::read::Report;
use model::text::size;

use super::order::Order;

pub struct DeviceRuns {
    pub name: String,
    /// Its reports, the newest first.
    pub places: Vec<usize>,
}

/// Every device, in order of name. Runs that could not begin belong to none.
pub fn devices(order: &Order) -> Vec<DeviceRuns> {
    let mut by_name: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for (place, report) in order.reports.iter().enumerate() {
        if report.began() {
            by_name.entry(device_name(report)).or_default().push(place);
        }
    }
    let mut devices: Vec<DeviceRuns> = by_name
        .into_iter()
        .flat_map(|(name, places)| split_by_facts(order, DeviceRuns { name, places }))
        .flat_map(|device| split_by_cuda(order, device))
        .collect();
    devices.sort_by(|a, b| a.name.cmp(&b.name));
    devices
}

/// The machine's cards, the run's labels, and whether the facts were probed.
pub fn device_name(report: &Report) -> String {
    let machine = &report.run.machine;
    let mark = match machine.origin {
        _ if machine.devices.is_empty() => "",
        Origin::Probe => "",
        Origin::Profile => " (profile)",
        Origin::Simulator => " (SIMULATED)",
    };
    let label = |label: &String| format!(" +{}", label.to_lowercase());
    let labels: BTreeSet<String> = report.run.labels.iter().map(label).collect();
    machine.title() + &String::from_iter(labels) + mark
}

/// Machines of one name that agree on every fact that both of them give.
struct Variant {
    /// Each fact in words, if it is known. The list is alike for all variants.
    facts: Vec<Option<String>>,
    /// The memory of all cards.
    bytes: u64,
    places: Vec<usize>,
}

impl Variant {
    fn new(run: &RunRecord, place: usize) -> Self {
        let mut facts = Vec::new();
        for card in &run.machine.devices {
            facts.push(Some(format!("{} memory", card.memory_model)));
            let target = Target {
                machine: &run.machine,
                device: Some(card),
                labels: &[],
            };
            for key in KEYS.iter().filter(|key| !key.varies) {
                let value = (key.fact)(&target).and_then(|fact| fact.to_toml());
                facts.push(value.map(|value| {
                    format!("{} = {}", key.name, value.trim_matches(['"', '=', ' ']))
                }));
            }
        }
        let sizes = run.machine.devices.iter().map(|card| card.memory_bytes);
        Self {
            facts,
            bytes: sizes.fold(0, u64::saturating_add),
            places: vec![place],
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
        self.places.extend(other.places);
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

fn split_by_facts(order: &Order, device: DeviceRuns) -> Vec<DeviceRuns> {
    let host = |place: usize| &order.run(place).machine.host.name;
    let mut variants: Vec<Variant> = Vec::new();
    for place in device.places {
        let new = Variant::new(order.run(place), place);
        // A report that lacks a fact may fit several. Its own host is the best.
        let is_elsewhere = |known: &&mut Variant| {
            let mut hosts = known.places.iter().map(|other| host(*other));
            !hosts.any(|other| other == host(place))
        };
        let fitting = variants.iter_mut().filter(|known| known.agrees_with(&new));
        match fitting.min_by_key(is_elsewhere) {
            Some(known) => known.absorb(new),
            None => variants.push(new),
        }
    }
    let named = |variant: &Variant| DeviceRuns {
        name: match variants.len() {
            1 => device.name.clone(),
            _ => format!("{} ({})", device.name, variant.describe(&variants)),
        },
        places: variant.places.clone(),
    };
    variants.iter().map(named).collect()
}

/// Where one commit was tested under several CUDA versions, each is a device,
/// so that a pass under one hides no failure under another. A version that is
/// no longer tested counts as the newest run's.
fn split_by_cuda(order: &Order, device: DeviceRuns) -> Vec<DeviceRuns> {
    let newest = device.places[0];
    let version_of = |place: usize| order.run(place).machine.cuda;
    let mut tested: Vec<Version> = Vec::new();
    for &place in &device.places {
        if order.same_commit(place, newest) && !order.reports[place].is_piece() {
            tested.extend(version_of(place).filter(|version| !tested.contains(version)));
        }
    }
    if tested.len() < 2 {
        return vec![device];
    }
    let mut by_name: BTreeMap<String, Vec<usize>> = BTreeMap::new();
    for place in device.places {
        let mut versions = [place, newest].into_iter().filter_map(version_of);
        let name = match versions.find(|version| tested.contains(version)) {
            Some(version) => format!("{} with CUDA {version}", device.name),
            None => device.name.clone(),
        };
        by_name.entry(name).or_default().push(place);
    }
    let split = by_name.into_iter();
    split
        .map(|(name, places)| DeviceRuns { name, places })
        .collect()
}
