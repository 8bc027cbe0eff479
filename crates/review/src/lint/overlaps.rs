//! Entries that repeat, contradict or hide one another.

use std::collections::{BTreeSet, HashMap};

use model::finding::{Finding, Span};
use model::manifest::{Entry, Manifest, Match, Meaning, OutcomeKey, Outcomes, Pattern, Resolver};
use model::names::Named;
use model::outcome::Outcome;

use crate::targets::reported::ReportedTest;
use crate::targets::spellings;

/// What the manifest shows by itself, taking each pattern as a test's name.
pub(super) fn between_patterns(manifest: &Manifest, resolvers: &[Resolver]) -> Vec<Finding> {
    let mut findings = repeats(manifest);

    for (pattern, entries) in manifest.entries_by_pattern() {
        let test = spellings::test(pattern.as_str());
        for suite in spellings::suites_of(entries) {
            let suite = spellings::suite(suite);
            let mut matches = manifest.matching_in(&suite, &test);
            findings.extend(hidden(&matches, pattern, &suite.name, resolvers));
            // Two wildcards may overlap without any real test in the overlap.
            matches.retain(|found| pattern.is_exact() || found.pattern.value == *pattern);
            findings.extend(conflict(&matches, &suite, &test, resolvers));
        }
    }

    let of_needs = manifest
        .needs
        .iter()
        .flat_map(|need| need.test.values().map(|pattern| (pattern, need.scope())));
    for (pattern, scope) in BTreeSet::from_iter(of_needs) {
        findings.extend(
            manifest
                .needs_in(&scope, &spellings::test(pattern.as_str()))
                .err(),
        );
    }
    findings
}

/// The conflicts over real tests.
pub(super) fn in_tests(
    manifest: &Manifest,
    resolvers: &[Resolver],
    tests: &[ReportedTest],
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (suite, name) in tests {
        let matches = manifest.matching_in(suite, name);
        let of_entries = conflict(&matches, suite, name, resolvers);
        findings.extend(of_entries.or_else(|| manifest.needs_in(&Default::default(), name).err()));
    }
    findings
}

/// The first device on which these matches tie and disagree.
fn conflict(
    matches: &[Match],
    suite: &impl Named,
    test: &impl Named,
    resolvers: &[Resolver],
) -> Option<Finding> {
    if matches.len() < 2 {
        return None;
    }
    let mut resolvers = resolvers.iter();
    resolvers.find_map(|resolver| resolver.decide(matches, suite, test).err())
}

/// The entries with this very pattern and suite that a `skip` beats wherever
/// they apply. `matches` are those of the pattern in the suite.
fn hidden(
    matches: &[Match],
    pattern: &Pattern,
    suite: &str,
    resolvers: &[Resolver],
) -> Vec<Finding> {
    if !matches.iter().any(|found| found.entry.has_skip()) {
        return Vec::new();
    }
    let skip_on = |resolver: &Resolver| {
        let mut matches = matches.iter();
        matches.find(|found| resolver.withholds_by(found.index))
    };
    let skips: Vec<Option<&Match>> = resolvers.iter().map(skip_on).collect();

    let hider_of = |found: &Match| {
        let mut hider = None;
        for (resolver, skip) in resolvers.iter().zip(&skips) {
            if resolver.applies(found.index) && !resolver.withholds_by(found.index) {
                // One device with no `skip` is enough to keep the entry alive.
                hider = Some((*skip)?);
            }
        }
        hider
    };

    let message = "a `skip` hides this: the test never starts where it applies";
    let mut findings = Vec::new();
    for found in matches {
        if found.pattern.value == *pattern
            && spellings::suite_of(found.entry) == suite
            && let Some(hider) = hider_of(found)
        {
            findings.push(Finding::warning(&found.pattern.span, message).and(&hider.pattern.span));
        }
    }
    findings
}

/// Where an outcome is given. Two with the same scope meet on any device that
/// there could be.
#[derive(PartialEq, Eq, Hash)]
struct StatementScope<'m> {
    test: &'m Pattern,
    suite: Option<&'m Pattern>,
    conditions: Meaning,
    key: OutcomeKey,
}

/// One outcome key of an entry, for one of its patterns.
#[derive(Clone, Copy)]
struct Statement<'m> {
    entry: &'m Entry,
    outcomes: Outcomes,
    span: &'m Span,
}

/// The statements so far within one scope.
#[derive(Default)]
struct Earlier<'m> {
    /// The first that is not a `skip`. A `skip` wins, and so contradicts none.
    to_agree_with: Option<Statement<'m>>,
    /// Their spans, by their outcomes and messages.
    spans: HashMap<(Outcomes, BTreeSet<&'m str>), &'m Span>,
}

impl<'m> Earlier<'m> {
    /// Adds a statement, unless it clashes with an earlier one.
    fn add(&mut self, new: Statement<'m>) -> Result<(), Clash<'m>> {
        if !new.outcomes.has(Outcome::Skip) {
            let first = *self.to_agree_with.get_or_insert(new);
            if first.outcomes != new.outcomes {
                return Err(Clash::Disagrees(first));
            }
        }
        let content = (new.outcomes, new.entry.messages().collect());
        match *self.spans.entry(content).or_insert(new.span) {
            first if first == new.span => Ok(()),
            first => Err(Clash::Repeats(first)),
        }
    }
}

enum Clash<'m> {
    Repeats(&'m Span),
    Disagrees(Statement<'m>),
}

/// Equal patterns under equal conditions that repeat or contradict each other.
fn repeats(manifest: &Manifest) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut earlier: HashMap<StatementScope, Earlier> = HashMap::new();
    for entry in &manifest.entries {
        for pattern in entry.test.iter() {
            let (test, span) = (&pattern.value, &pattern.span);
            for (key, outcomes) in entry.outcomes() {
                let scope = StatementScope {
                    test,
                    suite: entry.suite.as_deref(),
                    conditions: entry.meaning(),
                    key,
                };
                let statement = Statement {
                    entry,
                    outcomes,
                    span,
                };
                let (first, message) = match earlier.entry(scope).or_default().add(statement) {
                    Ok(()) => continue,
                    Err(Clash::Repeats(first)) => {
                        (first, format!("`{test}` is given twice for `{key}`"))
                    }
                    Err(Clash::Disagrees(first)) => {
                        let [one, other] = [first.entry, entry].map(|entry| manifest.line(entry));
                        let entries = format!("the entries at lines {one} and {other}");
                        let message = format!("{entries} disagree about `{test}` for `{key}`");
                        (first.span, message)
                    }
                };
                findings.push(Finding::error(first, message).and(span));
            }
        }
    }
    findings
}
