//! Finds the names that pass where their entries expect a failure.

use std::collections::{BTreeMap, BTreeSet};

use super::cases::ByName;
use super::edit::{Removal, Variant};
use crate::device::MemoryModel;
use crate::manifest::{Entry, Manifest, Match, Outcomes};
use crate::outcome::Outcome;
use crate::review::judge::Judged;
use crate::text::Word;
use crate::verdict::Verdict;

type Models = BTreeSet<MemoryModel>;

/// For each entry's place: its fixed names, with the models that each is fixed on.
pub(super) type Fixed = BTreeMap<usize, BTreeMap<String, Models>>;

/// One exact name of one entry, on one memory model.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Claim<'m> {
    entry: usize,
    name: &'m str,
    model: MemoryModel,
}

/// The exact names that passed in every result that they decide on a model.
pub(super) fn fixed_names(judged: &ByName) -> Fixed {
    let mut claims: BTreeMap<Claim, Vec<&Judged>> = BTreeMap::new();
    for result in judged.values().flatten() {
        let Some(model) = result.stored.model() else {
            continue;
        };
        let is_exact = |found: &&Match| found.pattern.is_exact();
        for found in result.deciders().iter().filter(is_exact) {
            let claim = Claim {
                entry: found.index,
                name: found.pattern.as_str(),
                model,
            };
            claims.entry(claim).or_default().push(result);
        }
    }

    let mut fixed = Fixed::new();
    for (claim, _) in claims.iter().filter(|(_, results)| is_fixed(results)) {
        let names = fixed.entry(claim.entry).or_default();
        let models = names.entry(claim.name.to_owned()).or_default();
        models.insert(claim.model);
    }
    fixed
}

fn is_fixed(results: &[&Judged]) -> bool {
    let passes = |result: &&Judged| result.verdict == Verdict::UnexpectedPass;
    let mut outcomes = results.iter().flat_map(|one| one.stored.test.outcomes());
    results.iter().any(passes)
        && outcomes.all(|outcome| matches!(outcome, Outcome::Pass | Outcome::Skip))
}

/// What becomes of each entry that has a fixed name.
pub(super) fn removals(manifest: &Manifest, fixed: &Fixed) -> BTreeMap<usize, Removal> {
    let variants = |(place, names): (&usize, _)| (*place, split(&manifest.entries[*place], names));
    fixed.iter().map(variants).collect()
}

/// Groups an entry's names by the models that they are fixed on. Those that are
/// fixed on none come first, and those with no divergence left are dropped.
fn split(entry: &Entry, fixed: &BTreeMap<String, Models>) -> Removal {
    let mut groups: BTreeMap<Models, BTreeSet<usize>> = BTreeMap::new();
    for (place, pattern) in entry.test.values().enumerate() {
        let fixed_on = fixed.get(pattern.as_str()).cloned().unwrap_or_default();
        if remaining(entry, &fixed_on).next().is_some() {
            groups.entry(fixed_on).or_default().insert(place);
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

/// The divergences that the entry still gives without these models.
fn remaining(entry: &Entry, fixed_on: &Models) -> impl Iterator<Item = Outcomes> {
    MemoryModel::ALL
        .iter()
        .filter(|model| !fixed_on.contains(model))
        .filter_map(|model| entry.on(Some(*model)))
        .filter(|outcomes| *outcomes != Outcomes::PASS)
}
