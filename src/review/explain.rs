//! `explain`: what is expected of one test, where, and which line says so.

use super::page::Page;
use super::targets::{self, Setup};
use crate::device::Machine;
use crate::error::{Exit, Result};
use crate::manifest::{Manifest, Match, Resolver};
use crate::text;

pub(crate) struct Question<'a> {
    pub test: &'a str,
    pub suite: Option<&'a str>,
    pub device: Option<&'a str>,
    pub labels: &'a [String],
}

/// Red if entries conflict.
pub(crate) fn explain(manifest: &Manifest, question: &Question, page: &mut Page) -> Result<Exit> {
    manifest.check_labels(question.labels)?;
    let machines = match question.device {
        Some(device) => vec![(device.to_owned(), Machine::load(device)?)],
        None => targets::machines(manifest)?,
    };
    let setups: Vec<Setup> = machines
        .iter()
        .flat_map(|(name, machine)| Setup::all_of(name, machine, question.labels))
        .collect();
    let (resolvers, matches) = (
        targets::resolvers(manifest, &setups)?,
        manifest.matching(question.test),
    );
    let mut conflicts = false;
    for suite in question
        .suite
        .map_or_else(|| targets::suites(&matches), |suite| [suite].into())
    {
        page.heading(&format!(
            "Test {}{}",
            question.test,
            if suite.is_empty() {
                String::new()
            } else {
                format!(", in the suite {suite}")
            }
        ));
        let row = |(setup, resolver): (&Setup, &Resolver)| {
            let decided = resolver.decide(&matches, suite, question.test);
            conflicts |= decided.is_err();
            let deciders = decided
                .as_ref()
                .map_or(&[][..], |expected| &expected.deciders);
            let lines = text::some_of(
                deciders
                    .iter()
                    .map(|found| format!("line {}", manifest.line(found.entry))),
                5,
            );
            let others = matches
                .iter()
                .filter(|found| deciders.iter().all(|decider| decider.index != found.index));
            let others = others.map(|found| {
                format!(
                    "line {}: {}",
                    manifest.line(found.entry),
                    why_not(found, &matches, suite, setup, resolver)
                )
            });
            [
                setup.name.clone(),
                resolver
                    .model
                    .map_or("none".into(), |model| model.to_string()),
                decided.as_ref().map_or_else(
                    |conflict| format!("error: {}", conflict.message),
                    ToString::to_string,
                ),
                if lines.is_empty() {
                    "no entry".into()
                } else {
                    lines
                },
                others.collect::<Vec<_>>().join("; "),
            ]
        };
        page.table(
            [
                "device",
                "memory",
                "expected",
                "decided by",
                "other entries",
            ],
            setups.iter().zip(&resolvers).map(row).collect::<Vec<_>>(),
        );
    }
    let entry = |found: &Match| {
        let (entry, line) = (found.entry, manifest.line(found.entry).to_string());
        [
            line,
            found.pattern.to_string(),
            entry.deadline(),
            entry.issue.as_deref().cloned().unwrap_or_default(),
            entry.reason.0.clone(),
        ]
    };
    page.table(
        ["line", "pattern", "until", "issue", "reason"],
        matches.iter().map(entry),
    );
    if matches.is_empty() {
        let patterns = manifest
            .entries
            .iter()
            .flat_map(|entry| entry.test.values())
            .map(|pattern| pattern.as_str());
        let near = text::nearest(question.test, patterns)
            .map(|near| format!(" The nearest pattern is {near}."))
            .unwrap_or_default();
        page.sentence(&format!("No entry matches this name.{near}"));
    }
    Ok(Exit::red_if(conflicts))
}

fn why_not<'m>(
    found: &Match<'m>,
    matches: &[Match<'m>],
    suite: &str,
    setup: &Setup,
    resolver: &Resolver<'m>,
) -> String {
    let (entry, source) = (found.entry, &resolver.manifest.source);
    if entry.on(resolver.model).is_none() {
        return format!(
            "it is for {} memory",
            entry
                .outcomes()
                .map(|(key, _)| key)
                .collect::<Vec<_>>()
                .join(" and ")
        );
    }
    if let Some(Ok(Some((key, span)))) = entry.conditions().map(|when| when.unmet(&setup.target()))
    {
        return format!("{key} = {} does not hold", &source.text[span]);
    }
    if let Some(own) = entry.suite.as_ref().filter(|_| !entry.in_suite(suite)) {
        return format!("it is for the suite {}", own.value);
    }
    let beaten = |other: &Match| {
        Some(format!(
            "it loses to line {}, as {}",
            resolver.manifest.line(other.entry),
            resolver.beats(other, found)?
        ))
    };
    matches
        .iter()
        .filter(|other| resolver.applies_to(other, suite))
        .find_map(beaten)
        .unwrap_or_else(|| "it ties".into())
}
