//! The devices and names that `lint`, `explain` and `diff` reason about.
//!
//! They have no run to look at, so they try each case that the manifest tells
//! apart. This file makes up the devices, and `spellings` the tests and suites.
//! Where reports are given, `reported` has the real tests too.

pub(super) mod reported;
pub(super) mod spellings;

use std::collections::{BTreeSet, HashSet};

use model::checker::Checker;
use model::device::{Machine, Origin, profiles};
use model::error::Result;
use model::finding::Finding;
use model::manifest::{Entry, Manifest, Resolver, Target, When};

/// A machine, under the name by which the user knows it.
#[derive(Clone)]
pub(super) struct NamedMachine {
    pub name: String,
    pub machine: Machine,
}

impl NamedMachine {
    /// Loads a profile or a device file.
    pub(super) fn load(name: &str) -> Result<Self> {
        Ok(Self {
            name: name.to_owned(),
            machine: Machine::load(name)?,
        })
    }

    fn with_twice_the_cards(&self) -> Self {
        let mut varied = self.clone();
        varied.name += " x2";
        varied.machine.devices.extend_from_within(..);
        varied
    }

    fn without_cards(&self) -> Self {
        let mut varied = self.clone();
        varied.name = "no device".into();
        varied.machine.devices.clear();
        varied
    }

    fn simulated(&self) -> Self {
        let mut varied = self.clone();
        varied.name += " simulated";
        varied.machine.origin = Origin::Simulator;
        varied
    }
}

/// One card of a machine, in a run with these labels.
pub(super) struct Setup {
    pub name: String,
    machine: Machine,
    card: usize,
    labels: Vec<String>,
    checker: Checker,
}

impl Setup {
    pub(super) fn target(&self) -> Target<'_> {
        Target {
            machine: &self.machine,
            device: self.machine.devices.get(self.card),
            labels: &self.labels,
            checker: self.checker,
        }
    }

    fn under(mut self, checker: Checker) -> Self {
        if checker != Checker::None {
            self.name += &format!(" under {checker}");
        }
        Self { checker, ..self }
    }

    /// One setup for each kind of card in the machine, or one for its having none.
    pub(super) fn all_of(name: &str, machine: &Machine, labels: &[String]) -> Vec<Self> {
        let facts = |card: usize| machine.devices.get(card).map(ToString::to_string);
        let mut seen = HashSet::new();
        let mut cards = Vec::from_iter(0..machine.devices.len().max(1));
        cards.retain(|card| seen.insert(facts(*card)));

        let with_labels: String = labels.iter().map(|label| format!(" +{label}")).collect();
        let setup = |&card: &usize| Self {
            name: match cards.len() {
                1 => format!("{name}{with_labels}"),
                _ => format!("{name} card {card}{with_labels}"),
            },
            machine: machine.clone(),
            card,
            labels: labels.to_vec(),
            checker: Checker::None,
        };
        cards.iter().map(setup).collect()
    }

    /// The setups of all of these machines.
    pub(super) fn of_machines(machines: &[NamedMachine], labels: &[String]) -> Vec<Self> {
        let of_one = |named: &NamedMachine| Self::all_of(&named.name, &named.machine, labels);
        machines.iter().flat_map(of_one).collect()
    }
}

/// The manifest's `devices`, or else every profile.
pub(super) fn machines(manifest: &Manifest) -> Result<Vec<NamedMachine>> {
    if manifest.devices.is_empty() {
        return profiles::names().map(NamedMachine::load).collect();
    }
    let mut machines = Vec::new();
    for device in &manifest.devices {
        let machine = Machine::load_from(device, manifest.folder())
            .map_err(|why| manifest.error([Finding::error(&device.span, why.to_string())]))?;
        machines.push(NamedMachine {
            name: device.value.clone(),
            machine,
        });
    }
    Ok(machines)
}

/// The machines as they are, and varied in each way that an entry of these
/// manifests depends on.
pub(super) fn setups(machines: &[NamedMachine], manifests: &[&Manifest]) -> Vec<Setup> {
    let entries = manifests.iter().flat_map(|manifest| &manifest.entries);
    let conditions: Vec<&When> = entries.filter_map(Entry::conditions).collect();

    let mut varied = machines.to_vec();
    let depends_on = |key| conditions.iter().any(|when| when.clause(key).is_some());
    if depends_on("gpus") {
        // A profile has one card, but a project's own machines are as they are.
        if manifests.iter().all(|manifest| manifest.devices.is_empty()) {
            varied.extend(machines.iter().map(NamedMachine::with_twice_the_cards));
        }
        varied.extend(machines.first().map(NamedMachine::without_cards));
    }
    if depends_on("simulated") {
        varied.extend(machines.iter().map(NamedMachine::simulated));
    }

    let ways = conditions.iter().map(|when| {
        let label = when.label().map(|label| label.to_lowercase());
        (when.checker(), Vec::from_iter(label))
    });
    let mut setups = Vec::new();
    for (checker, labels) in BTreeSet::from_iter(ways.chain([(Checker::None, Vec::new())])) {
        let plain = Setup::of_machines(&varied, &labels).into_iter();
        setups.extend(plain.map(|setup| setup.under(checker)));
    }
    setups
}

/// The manifest as it applies to each setup.
pub(super) fn resolvers<'m>(manifest: &'m Manifest, setups: &[Setup]) -> Result<Vec<Resolver<'m>>> {
    let targets = setups.iter().map(Setup::target);
    targets.map(|target| manifest.on(&target)).collect()
}
