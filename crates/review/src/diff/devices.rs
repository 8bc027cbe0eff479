//! The devices on which two manifests are compared.
//!
//! Besides the known devices there are imagined ones, since an entry that
//! applies to no known device still applies somewhere.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use model::device::MemoryModel;
use model::error::Result;
use model::manifest::{Entry, EntryId, Manifest, Match, Meaning, OutcomeKey, Resolver, When};
use model::names::Named;
use model::text::{Word, some_of};

use super::change::Difference;
use super::meaning::differences;
use crate::targets::{self, NamedMachine};

model::typed_index! {
    /// An index of `Devices::all`.
    pub(super) struct DeviceId;
}

/// Each difference, with the devices that have it, in order.
type Differences = BTreeMap<Difference, Vec<DeviceId>>;

struct ComparedDevice<'m> {
    name: String,
    resolvers: [Resolver<'m>; 2],
    /// For an imagined device: the conditions that hold on it.
    supposed: Option<Meaning>,
}

pub(super) struct Devices<'m> {
    sides: [&'m Manifest; 2],
    /// The known devices, and then the imagined.
    all: Vec<ComparedDevice<'m>>,
    known: Vec<DeviceId>,
    /// On each side, for each entry: the devices imagined for its sake.
    imagined_for: [HashMap<EntryId, Vec<DeviceId>>; 2],
}

impl<'m> Devices<'m> {
    pub(super) fn new(sides: [&'m Manifest; 2]) -> Result<Self> {
        let [before, after] = sides;
        let mut all = Vec::new();
        for setup in targets::setups(&machines(sides)?, &sides) {
            let resolvers = [before.on(&setup.target())?, after.on(&setup.target())?];
            all.push(ComparedDevice {
                name: setup.name,
                resolvers,
                supposed: None,
            });
        }
        let mut devices = Self {
            sides,
            known: (0..all.len()).map(DeviceId).collect(),
            all,
            imagined_for: Default::default(),
        };
        devices.imagine_the_rest();
        Ok(devices)
    }

    /// Adds a device for each memory model and `when` that no known device has.
    fn imagine_the_rest(&mut self) {
        let mut imagined = HashMap::new();
        for (side, manifest) in self.sides.into_iter().enumerate() {
            for (index, entry) in EntryId::enumerate(&manifest.entries) {
                let applies = |id: &DeviceId| self.all[*id].resolvers[side].applies(index);
                let applies_nowhere = !self.known.iter().any(applies);
                // `all` speaks of the known devices, but `unified` of one that may be unknown.
                let is_unseen = |model: &MemoryModel| {
                    let is_named = entry
                        .outcomes()
                        .any(|(key, _)| key == OutcomeKey::Model(*model));
                    entry.on(Some(*model)).is_some()
                        && (applies_nowhere
                            || is_named && !self.known_with(*model).iter().any(applies))
                };
                for model in Vec::from_iter(MemoryModel::ALL.iter().copied().filter(is_unseen)) {
                    let device = *imagined
                        .entry((entry.meaning(), model))
                        .or_insert_with(|| self.imagine(manifest, entry, model));
                    let devices = self.imagined_for[side].entry(index).or_default();
                    devices.push(device);
                }
            }
        }
    }

    /// Adds a device on which the entry applies, and gives its id.
    fn imagine(&mut self, manifest: &Manifest, entry: &Entry, model: MemoryModel) -> DeviceId {
        let mut name = format!("other {model} devices");
        if let Some(when) = entry.conditions() {
            name += &format!(" where {}", as_written(manifest, when));
        }
        let meaning = entry.meaning();
        let resolvers = self.sides.map(|side| side.supposing(model, &meaning));
        self.all.push(ComparedDevice {
            name,
            resolvers,
            supposed: Some(meaning),
        });
        DeviceId(self.all.len() - 1)
    }

    /// How the two manifests differ about one test.
    pub(super) fn differences(&self, suite: &impl Named, test: &impl Named) -> Differences {
        let matches = self.sides.map(|side| side.matching_in(suite, test));
        let devices = self.concerned_by(&matches);
        let matches = matches.map(Matches::new);
        let mut found = Differences::new();
        for id in devices {
            let device = &self.all[id];
            let decided = [0, 1].map(|side| {
                let candidates = matches[side].under(device.supposed.as_ref());
                device.resolvers[side].decide(&candidates, suite, test)
            });
            for difference in differences(decided) {
                found.entry(difference).or_default().push(id);
            }
        }
        found
    }

    /// The known devices, and those that were imagined for one of these matches.
    fn concerned_by(&self, matches: &[Vec<Match>; 2]) -> BTreeSet<DeviceId> {
        let mut devices = BTreeSet::from_iter(self.known.iter().copied());
        for (matches, imagined_for) in matches.iter().zip(&self.imagined_for) {
            for found in matches {
                devices.extend(imagined_for.get(&found.index).into_iter().flatten());
            }
        }
        devices
    }

    pub(super) fn names(&self, devices: &[DeviceId]) -> Vec<String> {
        let names = devices.iter().map(|device| &self.all[*device].name);
        names.cloned().collect()
    }

    /// The devices in a few words: `unified memory (gb10, thor, orin), rtx4090`.
    pub(super) fn summary(&self, devices: &[DeviceId]) -> String {
        if self.known.len() > 1 && self.known.iter().all(|id| devices.contains(id)) {
            return "every device".into();
        }
        let mut words = Vec::new();
        let mut unnamed = devices.to_vec();
        for model in MemoryModel::ALL {
            let of_model = self.known_with(*model);
            if !of_model.is_empty() && of_model.iter().all(|device| devices.contains(device)) {
                let names = some_of(self.names(&of_model), 5);
                words.push(format!("{model} memory ({names})"));
                unnamed.retain(|device| !of_model.contains(device));
            }
        }
        words.extend(self.names(&unnamed));
        words.join(", ")
    }

    fn known_with(&self, model: MemoryModel) -> Vec<DeviceId> {
        let has_model = |id: &DeviceId| self.all[*id].resolvers[0].model == Some(model);
        self.known.iter().copied().filter(has_model).collect()
    }
}

/// One test's matches on one side.
///
/// If a thousand entries differ only in `when`, each gets an imagined device.
/// The matches are filed by condition, so that no such device reads them all.
struct Matches<'m> {
    all: Vec<Match<'m>>,
    by_meaning: HashMap<Meaning, Vec<usize>>,
}

impl<'m> Matches<'m> {
    fn new(all: Vec<Match<'m>>) -> Self {
        let mut by_meaning: HashMap<_, Vec<_>> = HashMap::new();
        for (index, found) in all.iter().enumerate() {
            by_meaning
                .entry(found.entry.meaning())
                .or_default()
                .push(index);
        }
        Self { all, by_meaning }
    }

    /// Those that may apply on a device, in the file's order.
    fn under(&self, supposed: Option<&Meaning>) -> Cow<'_, [Match<'m>]> {
        let Some(supposed) = supposed else {
            return Cow::Borrowed(&self.all);
        };
        let meanings = [supposed, &Meaning::default()];
        let groups = meanings.iter().filter_map(|key| self.by_meaning.get(*key));
        let indices: BTreeSet<&usize> = groups.flatten().collect();
        indices.into_iter().map(|index| self.all[*index]).collect()
    }
}

/// Today's machines, and those that were taken off `devices`. Taking one off
/// must not hide what changes on it.
fn machines([before, after]: [&Manifest; 2]) -> Result<Vec<NamedMachine>> {
    let mut machines = targets::machines(after)?;
    if !before.devices.is_empty() {
        // Their files may be gone, which is no error.
        for earlier in targets::machines(before).unwrap_or_default() {
            if machines.iter().all(|known| known.name != earlier.name) {
                machines.push(earlier);
            }
        }
    }
    Ok(machines)
}

pub(super) fn as_written<'m>(manifest: &'m Manifest, when: &When) -> &'m str {
    &manifest.source.text[when.extent.clone()]
}
