//! The devices that review reasons about, each with the labels and modes that entries ask after.

use std::collections::BTreeSet;

use crate::device::{Machine, Origin, profiles};
use crate::error::Result;
use crate::finding::Finding;
use crate::manifest::{Manifest, Match, Resolver, Target};

/// One card of a machine, in a run with these labels.
pub(super) struct Setup {
    pub name: String,
    machine: Machine,
    card: usize,
    labels: Vec<String>,
}

impl Setup {
    pub(super) fn target(&self) -> Target<'_> {
        Target {
            machine: &self.machine,
            device: self.machine.devices.get(self.card),
            labels: &self.labels,
        }
    }

    /// One for each kind of card in the machine.
    pub(super) fn all_of(name: &str, machine: &Machine, labels: &[String]) -> Vec<Self> {
        let facts = |card: usize| machine.devices.get(card).map(ToString::to_string);
        let kinds: Vec<usize> = (0..machine.devices.len().max(1))
            .filter(|card| (0..*card).all(|other| facts(other) != facts(*card)))
            .collect();
        let with: String = labels.iter().map(|label| format!(" +{label}")).collect();
        let setup = |card: &usize| Self {
            name: if kinds.len() > 1 {
                format!("{name} card {card}{with}")
            } else {
                format!("{name}{with}")
            },
            machine: machine.clone(),
            card: *card,
            labels: labels.to_vec(),
        };
        kinds.iter().map(setup).collect()
    }
}

/// The manifest's `devices`, or else every profile.
pub(super) fn machines(manifest: &Manifest) -> Result<Vec<(String, Machine)>> {
    if manifest.devices.is_empty() {
        return profiles::names()
            .map(|name| Ok((name.to_owned(), Machine::load(name)?)))
            .collect();
    }
    let load = |device: &crate::manifest::At<String>| match Machine::load_from(
        device,
        manifest.folder(),
    ) {
        Ok(machine) => Ok((device.value.clone(), machine)),
        Err(why) => Err(manifest.error([Finding::error(&device.span, why.to_string())])),
    };
    manifest.devices.iter().map(load).collect()
}

/// The machines as they are, and varied in each way that an entry of these manifests depends on.
pub(super) fn setups(mut machines: Vec<(String, Machine)>, manifests: &[&Manifest]) -> Vec<Setup> {
    let conditions = || {
        manifests
            .iter()
            .flat_map(|manifest| &manifest.entries)
            .filter_map(|entry| entry.conditions())
    };
    let plain = machines.clone();
    let varied = |suffix: &'static str, vary: fn(&mut Machine)| {
        plain.iter().cloned().map(move |(name, mut machine)| {
            vary(&mut machine);
            (name + suffix, machine)
        })
    };
    if conditions().any(|when| when.gpus.is_some()) {
        if manifests.iter().all(|manifest| manifest.devices.is_empty()) {
            machines.extend(varied(" x2", |machine| {
                machine.devices.extend(machine.devices.clone())
            }));
        }
        machines.extend(plain.first().map(|(_, machine)| {
            (
                "no device".into(),
                Machine {
                    devices: Vec::new(),
                    ..machine.clone()
                },
            )
        }));
    }
    if conditions().any(|when| when.simulated.is_some()) {
        machines.extend(varied(" simulated", |machine| {
            machine.origin = Origin::Simulator
        }));
    }
    let labels: BTreeSet<String> = conditions()
        .filter_map(|when| Some(when.label.as_ref()?.to_lowercase()))
        .collect();
    let label_sets =
        || std::iter::once(Vec::new()).chain(labels.iter().map(|label| vec![label.clone()]));
    label_sets()
        .flat_map(|labels| {
            machines
                .iter()
                .flat_map(|(name, machine)| Setup::all_of(name, machine, &labels))
                .collect::<Vec<_>>()
        })
        .collect()
}

pub(super) fn resolvers<'m>(manifest: &'m Manifest, setups: &[Setup]) -> Result<Vec<Resolver<'m>>> {
    setups
        .iter()
        .map(|setup| manifest.on(&setup.target()))
        .collect()
}

/// A suite's name for each case that these matches tell apart. The empty name stands for any other suite.
///
/// A pattern's own text serves as a name: it is matched by just the patterns that cover it.
pub(super) fn suites<'a, 'm: 'a>(
    matches: impl IntoIterator<Item = &'a Match<'m>>,
) -> BTreeSet<&'m str> {
    matches
        .into_iter()
        .filter_map(|found| Some(found.entry.suite.as_ref()?.as_str()))
        .chain([""])
        .collect()
}
