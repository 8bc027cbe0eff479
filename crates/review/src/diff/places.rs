//! The devices on which two manifests are compared.
//!
//! Besides the known devices there are imagined ones, since an entry that
//! applies to no known device still applies somewhere.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use model::device::MemoryModel;
use model::error::Result;
use model::manifest::{Entry, EntryId, Manifest, Match, Meaning, Resolver, When};
use model::names::Named;
use model::text::{Word, some_of};

use super::change::Difference;
use super::meaning::differences;
use crate::targets::{self, NamedMachine};

/// Each difference, with the numbers of the places that have it, in order.
pub(super) type Differences = BTreeMap<Difference, Vec<usize>>;

struct Place<'m> {
    name: String,
    resolvers: [Resolver<'m>; 2],
    /// For an imagined device: the conditions that hold on it.
    supposed: Option<Meaning>,
}

pub(super) struct Places<'m> {
    sides: [&'m Manifest; 2],
    /// The known devices, and then the imagined.
    all: Vec<Place<'m>>,
    known: usize,
    /// On each side, for each entry: the places imagined for its sake.
    imagined_for: [HashMap<EntryId, Vec<usize>>; 2],
}

impl<'m> Places<'m> {
    pub(super) fn new(sides: [&'m Manifest; 2]) -> Result<Self> {
        let [before, after] = sides;
        let mut all = Vec::new();
        for setup in targets::setups(&machines(sides)?, &sides) {
            let resolvers = [before.on(&setup.target())?, after.on(&setup.target())?];
            all.push(Place {
                name: setup.name,
                resolvers,
                supposed: None,
            });
        }
        let mut places = Self {
            sides,
            known: all.len(),
            all,
            imagined_for: Default::default(),
        };
        places.imagine_the_rest();
        Ok(places)
    }

    /// Adds a place for each memory model and `when` that no known device has.
    fn imagine_the_rest(&mut self) {
        let mut imagined = HashMap::new();
        for (side, manifest) in self.sides.into_iter().enumerate() {
            for (index, entry) in EntryId::enumerate(&manifest.entries) {
                let mut known = self.all[..self.known].iter();
                if known.any(|place| place.resolvers[side].applies(index)) {
                    continue;
                }
                let models = MemoryModel::ALL.iter().copied();
                for model in models.filter(|model| entry.on(Some(*model)).is_some()) {
                    let place = *imagined
                        .entry((entry.meaning(), model))
                        .or_insert_with(|| self.imagine(manifest, entry, model));
                    let places = self.imagined_for[side].entry(index).or_default();
                    places.push(place);
                }
            }
        }
    }

    /// Adds a place on which the entry applies, and gives its number.
    fn imagine(&mut self, manifest: &Manifest, entry: &Entry, model: MemoryModel) -> usize {
        let mut name = format!("other {model} devices");
        if let Some(when) = entry.conditions() {
            name += &format!(" where {}", as_written(manifest, when));
        }
        let meaning = entry.meaning();
        let resolvers = self.sides.map(|side| side.supposing(model, &meaning));
        self.all.push(Place {
            name,
            resolvers,
            supposed: Some(meaning),
        });
        self.all.len() - 1
    }

    /// How the two manifests differ about one test.
    pub(super) fn differences(&self, suite: &impl Named, test: &impl Named) -> Differences {
        let matches = self.sides.map(|side| side.matching_in(suite, test));
        let places = self.concerned_by(&matches);
        let matches = matches.map(Matches::new);
        let mut found = Differences::new();
        for place in places {
            let Place {
                resolvers,
                supposed,
                ..
            } = &self.all[place];
            let decided = [0, 1].map(|side| {
                let candidates = matches[side].under(supposed.as_ref());
                resolvers[side].decide(&candidates, suite, test)
            });
            for difference in differences(decided) {
                found.entry(difference).or_default().push(place);
            }
        }
        found
    }

    /// The known places, and those that were imagined for one of these matches.
    fn concerned_by(&self, matches: &[Vec<Match>; 2]) -> BTreeSet<usize> {
        let mut places = BTreeSet::from_iter(0..self.known);
        for (matches, imagined_for) in matches.iter().zip(&self.imagined_for) {
            let entries = matches.iter().map(|found| &found.index);
            places.extend(
                entries
                    .filter_map(|index| imagined_for.get(index))
                    .flatten(),
            );
        }
        places
    }

    pub(super) fn names(&self, places: &[usize]) -> Vec<String> {
        let names = places.iter().map(|place| &self.all[*place].name);
        names.cloned().collect()
    }

    /// The places in a few words: `unified memory (gb10, thor, orin), rtx4090`.
    pub(super) fn summary(&self, places: &[usize]) -> String {
        if self.known > 1 && (0..self.known).all(|place| places.contains(&place)) {
            return "every device".into();
        }
        let mut words = Vec::new();
        let mut unnamed = places.to_vec();
        for model in MemoryModel::ALL {
            let of_model = self.known_with(*model);
            if !of_model.is_empty() && of_model.iter().all(|place| places.contains(place)) {
                let names = some_of(self.names(&of_model), 5);
                words.push(format!("{model} memory ({names})"));
                unnamed.retain(|place| !of_model.contains(place));
            }
        }
        words.extend(self.names(&unnamed));
        words.join(", ")
    }

    fn known_with(&self, model: MemoryModel) -> Vec<usize> {
        let has_model = |place: &usize| self.all[*place].resolvers[0].model == Some(model);
        (0..self.known).filter(has_model).collect()
    }
}

/// One test's matches on one side.
///
/// Each may have a `when` of its own, and so a place of its own. They are filed
/// by condition, so that no such place must read them all.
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

    /// Those that may apply at a place, in the file's order.
    fn under(&self, supposed: Option<&Meaning>) -> Cow<'_, [Match<'m>]> {
        let Some(supposed) = supposed else {
            return Cow::Borrowed(&self.all);
        };
        let meanings = [supposed, &Meaning::default()];
        let groups = meanings.iter().filter_map(|own| self.by_meaning.get(*own));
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
