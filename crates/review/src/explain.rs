//! `explain`: what is expected of one test, where, and which line says so.

use std::collections::HashSet;

use model::error::{Exit, Result};
use model::finding::Finding;
use model::manifest::{EntryId, Expectation, Manifest, Match, Resolver};
use model::names::SuiteId;
use model::text;

use crate::page::Page;
use crate::targets::spellings::{self, ANY_OTHER_SUITE};
use crate::targets::{self, NamedMachine, Setup};

/// A cell names no more entries than this. The last table lists them all.
const MOST_IN_A_CELL: usize = 5;

/// What the user asked. With no suite or no device, each one is explained.
pub struct Question<'a> {
    pub test: &'a str,
    pub suite: Option<&'a str>,
    pub device: Option<&'a str>,
    pub labels: &'a [String],
}

/// Writes a table of devices for each suite, and then the entries that match.
/// The exit is red if entries conflict.
pub fn explain(manifest: &Manifest, question: &Question, page: &mut Page) -> Result<Exit> {
    manifest.check_labels(question.labels)?;
    let machines = match question.device {
        Some(device) => vec![NamedMachine::load(device)?],
        None => targets::machines(manifest)?,
    };
    let setups = Setup::of_machines(&machines, question.labels);
    let resolvers = targets::resolvers(manifest, &setups)?;
    let name = question.test;
    let test = spellings::test(name);
    let matches = manifest.matching(&test);
    let suites = match question.suite {
        Some(suite) => [suite].into(),
        None => spellings::suites_of(matches.iter().map(|found| found.entry)),
    };

    let mut has_conflict = false;
    for suite in suites {
        page.heading(&match suite {
            ANY_OTHER_SUITE => format!("Test {name}"),
            suite => format!("Test {name}, in the suite {suite}"),
        });
        let suite = spellings::suite(suite);
        let in_suite = manifest.matching_in(&suite, &test);
        let mut rows = Vec::new();
        for (setup, resolver) in setups.iter().zip(&resolvers) {
            let explanation = Explanation {
                setup,
                resolver,
                suite: &suite,
                // Unless one suite was asked for, the others have their own tables.
                matches: question.suite.map_or(&in_suite, |_| &matches),
                unbeaten: resolver.unbeaten(&in_suite, &suite),
                decided: resolver.decide(&in_suite, &suite, &test),
            };
            has_conflict |= explanation.decided.is_err();
            rows.push(explanation.row());
        }
        page.table(Explanation::HEAD, rows);
    }

    if matches.is_empty() {
        page.sentence(&no_entry(manifest, name));
    }
    let head = ["line", "pattern", "until", "issue", "reason"];
    page.table(head, matches.iter().map(|found| entry_row(manifest, found)));
    Ok(Exit::red_if(has_conflict))
}

fn entry_row(manifest: &Manifest, found: &Match) -> [String; 5] {
    let entry = found.entry;
    [
        manifest.line(entry).to_string(),
        found.pattern.to_string(),
        entry.deadline(),
        entry.issue.as_deref().cloned().unwrap_or_default(),
        entry.reason.0.clone(),
    ]
}

fn no_entry(manifest: &Manifest, test: &str) -> String {
    let entries = manifest.entries.iter();
    let patterns = entries.flat_map(|entry| entry.test.values());
    let mut sentence = String::from("No entry matches this name.");
    if let Some(near) = text::nearest(test, patterns.map(|pattern| pattern.as_str())) {
        sentence += &format!(" The nearest pattern is {near}.");
    }
    sentence
}

/// What is expected in one suite on one device, and why.
struct Explanation<'a, 'm> {
    setup: &'a Setup,
    resolver: &'a Resolver<'m>,
    suite: &'a SuiteId,
    matches: &'a [Match<'m>],
    unbeaten: Vec<Match<'m>>,
    decided: Result<Expectation<'m>, Finding>,
}

impl Explanation<'_, '_> {
    const HEAD: [&'static str; 5] = [
        "device",
        "memory",
        "expected",
        "decided by",
        "other entries",
    ];

    fn row(&self) -> [String; 5] {
        let (expected, deciders) = match &self.decided {
            Ok(expected) => (expected.to_string(), &expected.deciders[..]),
            Err(conflict) => (format!("error: {}", conflict.message), &[][..]),
        };
        let lines = deciders.iter().map(|found| self.line(found));
        let decided_by = match deciders {
            [] => "no entry".into(),
            _ => text::some_of(lines, MOST_IN_A_CELL),
        };
        let model = self.resolver.model;
        [
            self.setup.name.clone(),
            model.map_or("none".into(), |model| model.to_string()),
            expected,
            decided_by,
            self.others(deciders),
        ]
    }

    /// Why the other entries that match the test do not decide.
    fn others(&self, deciders: &[Match]) -> String {
        let deciding: HashSet<EntryId> = deciders.iter().map(|found| found.index).collect();
        let mut others = self
            .matches
            .iter()
            .filter(|found| !deciding.contains(&found.index));
        let mut reasons = Vec::new();
        for found in others.by_ref().take(MOST_IN_A_CELL) {
            reasons.push(format!("{}: {}", self.line(found), self.why_not(found)));
        }
        match others.count() {
            0 => reasons.join("; "),
            more => format!("{}; and {more} more", reasons.join("; ")),
        }
    }

    fn line(&self, found: &Match) -> String {
        format!("line {}", self.resolver.manifest.line(found.entry))
    }

    /// Why an entry that matches the test does not decide.
    fn why_not(&self, found: &Match) -> String {
        let entry = found.entry;
        if entry.on(self.resolver.model).is_none() {
            let models: Vec<_> = entry.outcomes().map(|(key, _)| key.to_string()).collect();
            return format!("it is for {} memory", models.join(" and "));
        }
        if let Some(when) = entry.conditions()
            && let Ok(Some(clause)) = when.unmet(&self.setup.target())
        {
            let value = &self.resolver.manifest.source.text[clause.span.clone()];
            return format!("{} = {value} does not hold", clause.key.name);
        }
        if !entry.in_suite(self.suite) {
            return format!("it is for the suite {}", spellings::suite_of(entry));
        }
        for winner in &self.unbeaten {
            if let Some(rule) = self.resolver.beats(winner, found, self.suite) {
                return format!("it loses to {}, as {rule}", self.line(winner));
            }
        }
        "it ties".into()
    }
}
