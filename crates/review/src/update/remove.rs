//! Finds the names that pass where their entries expect a failure.

use std::collections::{BTreeMap, BTreeSet};

use model::device::MemoryModel;
use model::error::Result;
use model::manifest::{Entry, EntryId, Manifest, Match, Outcomes};
use model::outcome::Outcome;
use model::text::Word;
use model::verdict::Verdict;

use super::cases::{ByName, Case};
use super::edit::{Removal, Variant};
use super::proof::Standard;
use crate::runs::Judged;

type Models = BTreeSet<MemoryModel>;

/// For each entry: its fixed names, with the models that each is fixed on.
pub(super) type Fixed = BTreeMap<EntryId, BTreeMap<String, Models>>;

/// For each test that passes, and stays in its entry all the same: why.
pub(super) type Unproven = BTreeMap<String, String>;

/// One exact name of one entry.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim<'m> {
    entry: EntryId,
    name: &'m str,
}

/// The exact names that passed in every result that they decide on a model.
pub(super) fn fixed_names(cases: &ByName, standard: &Standard) -> Result<(Fixed, Unproven)> {
    let mut claims: BTreeMap<Claim, (&str, &Entry, Vec<&Judged>)> = BTreeMap::new();
    for (test, cases) in cases {
        for Case { judged, .. } in cases {
            let is_exact = |found: &&Match| found.pattern.is_exact();
            for found in judged.deciders().iter().filter(is_exact) {
                let (entry, name) = (found.index, found.pattern.as_str());
                let claim = claims.entry(Claim { entry, name });
                let (_, _, results) = claim.or_insert((test, found.entry, Vec::new()));
                results.push(judged);
            }
        }
    }

    let (mut fixed, mut unproven) = (Fixed::new(), Unproven::new());
    for (claim, (test, entry, results)) in claims {
        for &model in MemoryModel::ALL {
            if !passes_on(model, &results) {
                continue;
            }
            if let Some(objection) = standard.objection(entry, model, &results)? {
                unproven.insert(test.to_owned(), objection);
                continue;
            }
            let names = fixed.entry(claim.entry).or_default();
            names
                .entry(claim.name.to_owned())
                .or_default()
                .insert(model);
        }
    }
    Ok((fixed, unproven))
}

/// Whether the test passes against its entry on this model, and never fails there.
fn passes_on(model: MemoryModel, results: &[&Judged]) -> bool {
    let on_model = || {
        results
            .iter()
            .filter(|one| one.stored.model() == Some(model))
    };
    let mut outcomes = on_model().flat_map(|one| one.stored.test.outcomes());
    on_model().any(|one| one.verdict == Verdict::UnexpectedPass)
        && outcomes.all(|outcome| matches!(outcome, Outcome::Pass | Outcome::Skip))
}

/// What becomes of each entry that has a fixed name.
pub(super) fn removals(manifest: &Manifest, fixed: &Fixed) -> BTreeMap<usize, Removal> {
    let variants = |(&id, names): (&EntryId, _)| (id.0, split(manifest, id, names));
    fixed.iter().map(variants).collect()
}

/// Groups an entry's names by the models that they are fixed on. Those that are
/// fixed on none come first, and those with nothing left to say are dropped.
fn split(manifest: &Manifest, id: EntryId, fixed: &BTreeMap<String, Models>) -> Removal {
    let entry = &manifest.entries[id];
    let mut groups: BTreeMap<Models, BTreeSet<usize>> = BTreeMap::new();
    for (position, pattern) in entry.test.values().enumerate() {
        let fixed_on = fixed.get(pattern.as_str()).cloned().unwrap_or_default();
        let still_diverges = remaining(entry, &fixed_on).next().is_some();
        if still_diverges || is_exception(manifest, id, pattern.as_str(), &fixed_on) {
            groups.entry(fixed_on).or_default().insert(position);
        }
    }
    let variant = |(fixed_on, names): (Models, _)| {
        let expects_failure = remaining(entry, &fixed_on).any(Outcomes::has_failure);
        Variant {
            names,
            fixed_on,
            expects_failure,
        }
    };
    groups.into_iter().map(variant).collect()
}

/// Whether the entry says `pass` on a model that is not fixed, where another
/// entry would let the test fail. Without it, the test would stop gating there.
fn is_exception(manifest: &Manifest, id: EntryId, name: &str, fixed_on: &Models) -> bool {
    let entry = &manifest.entries[id];
    let mut models = MemoryModel::ALL
        .iter()
        .filter(|model| !fixed_on.contains(model));
    models.any(|&model| {
        let excuses = |other: &Match| {
            let outcomes = other.entry.on(Some(model));
            other.index != id && outcomes.is_some_and(Outcomes::has_failure)
        };
        entry.on(Some(model)) == Some(Outcomes::PASS) && manifest.matching(name).iter().any(excuses)
    })
}

/// The divergences that the entry still gives without these models.
fn remaining(entry: &Entry, fixed_on: &Models) -> impl Iterator<Item = Outcomes> {
    MemoryModel::ALL
        .iter()
        .filter(|model| !fixed_on.contains(model))
        .filter_map(|model| entry.on(Some(*model)))
        .filter(|outcomes| *outcomes != Outcomes::PASS)
}
