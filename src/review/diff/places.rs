//! The devices on which two manifests are compared.

use std::collections::{BTreeMap, BTreeSet};

use super::meaning::{Difference, differences};
use crate::device::MemoryModel;
use crate::error::Result;
use crate::manifest::{Manifest, Match, Resolver};
use crate::review::targets;
use crate::text::{Word, some_of};

/// Some entries of the manifest before, and some of the one after.
type Entries = [BTreeSet<usize>; 2];

struct Place<'m> {
    name: String,
    /// Before and after.
    resolvers: [Resolver<'m>; 2],
    /// For an imagined device: the entries for whose sake it is imagined.
    imagined_for: Option<Entries>,
}

/// The known devices come first.
pub(super) struct Places<'m>(Vec<Place<'m>>);

impl<'m> Places<'m> {
    pub(super) fn new(before: &'m Manifest, after: &'m Manifest) -> Result<Self> {
        let mut machines = targets::machines(after)?;
        // Taking a machine off `devices` must not hide what changes on it. Its file may be gone, though.
        for (name, machine) in targets::machines(before)
            .into_iter()
            .flatten()
            .filter(|_| !before.devices.is_empty())
        {
            if machines.iter().all(|(known, _)| *known != name) {
                machines.push((name, machine));
            }
        }
        let mut places = Vec::new();
        for setup in targets::setups(machines, &[before, after]) {
            let resolvers = [before.on(&setup.target())?, after.on(&setup.target())?];
            places.push(Place {
                name: setup.name,
                resolvers,
                imagined_for: None,
            });
        }

        // An entry that applies to no known device still applies somewhere.
        let mut imagined: BTreeMap<(String, MemoryModel), (String, Entries)> = BTreeMap::new();
        for (side, manifest) in [before, after].into_iter().enumerate() {
            let is_known = |index: usize| {
                places
                    .iter()
                    .any(|place| place.resolvers[side].applies(index))
            };
            for (index, entry) in manifest
                .entries
                .iter()
                .enumerate()
                .filter(|(index, _)| !is_known(*index))
            {
                let (meaning, written) = entry.conditions().map_or_else(Default::default, |when| {
                    (
                        when.meaning(),
                        format!(" where {}", &manifest.source.text[when.extent.clone()]),
                    )
                });
                for model in MemoryModel::ALL
                    .iter()
                    .filter(|model| entry.on(Some(**model)).is_some())
                {
                    let new = || {
                        (
                            format!("other {model} devices{written}"),
                            Default::default(),
                        )
                    };
                    imagined
                        .entry((meaning.clone(), *model))
                        .or_insert_with(new)
                        .1[side]
                        .insert(index);
                }
            }
        }
        for ((meaning, model), (name, entries)) in imagined {
            let resolvers = [before, after].map(|side| side.supposing(model, &meaning));
            places.push(Place {
                name,
                resolvers,
                imagined_for: Some(entries),
            });
        }
        Ok(Self(places))
    }

    /// Each difference for one name, with the places that have it. `matches` are from before and after.
    pub(super) fn differences(
        &self,
        matches: &[Vec<Match<'m>>; 2],
        suite: &str,
        name: &str,
    ) -> BTreeMap<Difference, Vec<usize>> {
        let mut found: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (index, place) in self.0.iter().enumerate() {
            let concerns = |entries: &Entries| {
                matches.iter().zip(entries).any(|(matches, entries)| {
                    matches.iter().any(|found| entries.contains(&found.index))
                })
            };
            if place.imagined_for.as_ref().is_none_or(concerns) {
                let [before, after] =
                    [0, 1].map(|side| place.resolvers[side].decide(&matches[side], suite, name));
                differences(before, after)
                    .for_each(|difference| found.entry(difference).or_default().push(index));
            }
        }
        found
    }

    pub(super) fn names(&self, places: &[usize]) -> Vec<String> {
        places
            .iter()
            .map(|place| self.0[*place].name.clone())
            .collect()
    }

    /// `unified memory (gb10, thor, orin), rtx4090`.
    pub(super) fn summary(&self, places: &[usize]) -> String {
        let known = 0..self.0.partition_point(|place| place.imagined_for.is_none());
        if known.len() > 1 && known.clone().all(|place| places.contains(&place)) {
            return "every device".into();
        }
        let (mut words, mut left) = (Vec::new(), places.to_vec());
        for model in MemoryModel::ALL {
            let of_model: Vec<usize> = known
                .clone()
                .filter(|place| self.0[*place].resolvers[1].model == Some(*model))
                .collect();
            if !of_model.is_empty() && of_model.iter().all(|place| places.contains(place)) {
                words.push(format!(
                    "{model} memory ({})",
                    some_of(self.names(&of_model), 5)
                ));
                left.retain(|place| !of_model.contains(place));
            }
        }
        words.extend(self.names(&left));
        words.join(", ")
    }
}
