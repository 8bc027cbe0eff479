//! Takes fixed tests out of their entries, by cutting the text, so that all else stays as it was.

use std::collections::{BTreeMap, BTreeSet};

use super::{Judged, Reds, inline_list, model_words};
use crate::device::MemoryModel;
use crate::finding::{Source, Span};
use crate::manifest::{At, Entry, Manifest, Outcomes, Pattern};
use crate::outcome::Outcome;
use crate::text::{Word, toml_string};
use crate::verdict::Verdict;

type Models = BTreeSet<MemoryModel>;
/// Text, and what replaces it.
type Splice = (Span, String);

/// The new text, and what was done.
pub(super) fn fixed_names(manifest: &Manifest, reds: &Reds) -> (String, Vec<String>) {
    let mut fixed: BTreeMap<usize, BTreeMap<&str, Models>> = BTreeMap::new();
    for (name, results) in reds {
        for judged in results
            .iter()
            .filter(|judged| judged.verdict == Verdict::UnexpectedPass)
        {
            let Some((model, expected)) = judged.model().zip(judged.expected.as_ref().ok()) else {
                continue;
            };
            for decider in expected
                .deciders
                .iter()
                .filter(|found| found.pattern.is_exact() && stands_alone(manifest, found.entry))
            {
                let is_covered = |other: &&Judged| {
                    other.model() == Some(model)
                        && other
                            .expected
                            .iter()
                            .flat_map(|expected| &expected.deciders)
                            .any(|found| found.index == decider.index)
                };
                if results
                    .iter()
                    .filter(is_covered)
                    .flat_map(|other| other.test.outcomes())
                    .all(|outcome| matches!(outcome, Outcome::Pass | Outcome::Skip))
                {
                    fixed
                        .entry(decider.index)
                        .or_default()
                        .entry(name)
                        .or_default()
                        .insert(model);
                }
            }
        }
    }
    let (source, mut splices, mut done) = (&*manifest.source, Vec::new(), Vec::new());
    for (index, names) in &fixed {
        splices.extend(edit(source, &manifest.entries[*index], names));
        done.extend(names.iter().flat_map(|(name, models)| {
            models.iter().map(move |model| {
                format!("removed {name}: it passes on {}", model_words(Some(*model)))
            })
        }));
    }
    (apply(&source.text, 0..source.text.len(), splices), done)
}

/// Edits go by lines, so an entry's lines must hold that entry and nothing else.
pub(super) fn stands_alone(manifest: &Manifest, entry: &Entry) -> bool {
    let mut lines = manifest.source.text[manifest.source.lines(&entry.extent)]
        .lines()
        .map(str::trim_start);
    let is_other_table =
        |line: &str| line.starts_with('[') && !line[1..].trim_start().starts_with("expect.");
    lines.next().is_some_and(|first| first.starts_with("[[")) && !lines.any(is_other_table)
}

fn apply(text: &str, within: Span, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(span, _)| (span.start, span.end));
    let (mut result, mut at) = (String::new(), within.start);
    for (span, new) in splices {
        result += &text[at..span.start.max(at)];
        result += &new;
        at = at.max(span.end);
    }
    result + &text[at..within.end]
}

fn edit(source: &Source, entry: &Entry, fixed: &BTreeMap<&str, Models>) -> Vec<Splice> {
    let whole = source.lines(&entry.extent);
    let (goes, stays): (Vec<_>, Vec<_>) = entry
        .test
        .0
        .iter()
        .partition(|pattern| fixed.contains_key(pattern.as_str()));
    // Names that still diverge on other models, by the models that they are fixed on.
    let mut partly: BTreeMap<&Models, Vec<&At<Pattern>>> = BTreeMap::new();
    for pattern in goes
        .iter()
        .filter(|pattern| remaining(entry, &fixed[pattern.as_str()]).next().is_some())
    {
        partly
            .entry(&fixed[pattern.as_str()])
            .or_default()
            .push(pattern);
    }
    // If no name keeps the entry as it is, the first such group takes it over, and the rest get copies.
    let mut splices = match stays.is_empty().then(|| partly.pop_first()) {
        None => goes
            .iter()
            .map(|pattern| without_item(source, &pattern.span))
            .collect(),
        Some(Some((models, kept))) => {
            let others = goes
                .iter()
                .filter(|pattern| kept.iter().all(|kept| kept.span != pattern.span));
            others
                .map(|pattern| without_item(source, &pattern.span))
                .chain(without_models(source, entry, models))
                .collect()
        }
        Some(None) => {
            let (before, after) = (&source.text[..whole.start], &source.text[whole.end..]);
            // One of the blank lines around it goes too.
            let gap = usize::from(
                before.ends_with("\n\n") && (after.is_empty() || after.starts_with('\n')),
            );
            vec![(whole.start - gap..whole.end, String::new())]
        }
    };
    for (models, names) in partly {
        let names: Vec<_> = names
            .iter()
            .map(|name| toml_string(name.as_str()))
            .collect();
        let mut edits = without_models(source, entry, models);
        edits.push((entry.test.span.clone(), inline_list(&names)));
        let gap = if source.text[whole.clone()].ends_with('\n') {
            "\n"
        } else {
            "\n\n"
        };
        splices.push((
            whole.end..whole.end,
            gap.to_owned() + &apply(&source.text, whole.clone(), edits),
        ));
    }
    splices
}

/// The divergences that the entry still gives without these models.
fn remaining<'a>(entry: &'a Entry, fixed: &'a Models) -> impl Iterator<Item = Outcomes> + 'a {
    let others = MemoryModel::ALL
        .iter()
        .filter(|model| !fixed.contains(model));
    others
        .filter_map(|model| entry.on(Some(*model)))
        .filter(|outcomes| *outcomes != Outcomes::PASS)
}

fn without_models(source: &Source, entry: &Entry, fixed: &Models) -> Vec<Splice> {
    let line = |span: &Span| (source.lines(span), String::new());
    let mut splices = Vec::new();
    for model in fixed {
        splices.extend(match (entry.named(Some(*model)), &entry.all) {
            (Some(own), None) => Some(line(&own.span)),
            (Some(own), Some(_)) => Some((own.span.clone(), "\"pass\"".into())),
            (None, all) => all
                .as_ref()
                .map(|all| source.lines(&all.span).start)
                .map(|at| (at..at, format!("{model} = \"pass\"\n"))),
        });
    }
    splices.extend(
        entry
            .message
            .as_ref()
            .filter(|_| !remaining(entry, fixed).any(Outcomes::has_failure))
            .map(|message| line(&message.span)),
    );
    splices
}

/// Cuts an item and its comma out of a list, and its line if nothing else is on it.
fn without_item(source: &Source, item: &Span) -> Splice {
    let (text, line) = (&source.text, source.lines(item));
    let after = text[item.end..line.end].trim_start_matches([' ', '\t']);
    let rest = after
        .strip_prefix(',')
        .map_or(after, |rest| rest.trim_start_matches([' ', '\t']));
    let is_alone = text[line.start..item.start].trim().is_empty() && rest.trim().is_empty();
    (
        if is_alone {
            line
        } else {
            item.start..line.end - rest.len()
        },
        String::new(),
    )
}
