//! `lint`: is the manifest sound?

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::targets;
use crate::device::{Machine, MemoryModel};
use crate::error::Result;
use crate::finding::{Finding, Findings};
use crate::manifest::{At, Entry, Manifest, Match, Milestone, NoDevice, Outcomes, Resolver, today};
use crate::outcome::Outcome;
use crate::report::read::{self, Report};
use crate::text::{self, Word};

/// Finding the nearest name reads every name, so only so many findings get one.
const MOST_SUGGESTIONS: usize = 100;

pub(crate) fn lint(
    manifest: &Manifest,
    reports: &[Report],
    milestone: Option<&Milestone>,
) -> Result<Findings> {
    let machines = targets::machines(manifest)?;
    let mut findings = Vec::new();
    if let Some(slots) = manifest.run.as_ref().and_then(|run| run.slots.as_ref()) {
        findings.extend(
            machines
                .iter()
                .flat_map(|(_, machine)| &machine.devices)
                .filter_map(|device| slots.of(device.name()).err()),
        );
    }
    if let Some(At {
        value: NoDevice::Simulate(device),
        span,
    }) = manifest.run.as_ref().and_then(|run| run.no_device.as_ref())
    {
        findings.extend(
            Machine::load_from(device, manifest.folder())
                .err()
                .map(|why| Finding::error(span, why.to_string())),
        );
    }
    let known = machines
        .iter()
        .map(|(_, machine)| machine)
        .chain(reports.iter().map(|report| &report.run.machine));
    let devices: BTreeMap<_, _> = known
        .flat_map(|machine| &machine.devices)
        .map(|device| (device.name(), device))
        .collect();
    for when in manifest.entries.iter().filter_map(Entry::conditions) {
        findings.extend(
            devices
                .values()
                .find_map(|device| when.partial_name(device, Finding::warning)),
        );
    }
    let mut setups = targets::setups(machines, &[manifest]);
    let own = setups.len();
    let mut seen = HashSet::new();
    for run in reports
        .iter()
        .map(|report| &report.run)
        .filter(|run| seen.insert((run.machine.header(), &run.labels)))
    {
        setups.extend(targets::Setup::all_of("", &run.machine, &run.labels));
    }
    let resolvers = targets::resolvers(manifest, &setups)?;

    let today = today();
    for (index, entry) in manifest.entries.iter().enumerate() {
        let before = findings.len();
        findings.extend(impossible(entry));
        let applies = |resolver: &Resolver| resolver.applies(index);
        if findings.len() == before
            && !manifest.devices.is_empty()
            && !resolvers[..own].iter().any(applies)
        {
            findings.push(Finding::warning(
                &entry.test.span,
                "this entry applies to none of `devices`",
            ));
        }
        if !entry.is_tracked() {
            let help = "give it `issue` and `until`, or `permanent = true`; `audit` fails without";
            findings.push(Finding::warning(&entry.test.span, "this entry is untracked").help(help));
        }
        if let Some(until) = entry
            .until
            .as_ref()
            .filter(|until| until.is_due(milestone, today))
        {
            findings.push(Finding::warning(
                &until.span,
                format!(
                    "this entry is overdue: it was to be fixed by {}",
                    until.value
                ),
            ));
        }
        for pattern in entry
            .test
            .0
            .iter()
            .filter(|pattern| pattern.as_str() == "*")
        {
            let finding = Finding::warning(&pattern.span, "this pattern covers every test");
            findings
                .push(finding.help("a new failure would pass unseen; name the tests, or a module"));
        }
    }
    findings.extend(repeats(manifest));

    let mut seen = HashSet::new();
    for pattern in manifest
        .entries
        .iter()
        .flat_map(|entry| entry.test.values())
        .filter(|pattern| seen.insert(*pattern))
    {
        let mut matches = manifest.matching(pattern.as_str());
        if matches.len() > 1 {
            findings.extend(hidden(&matches, pattern.as_str(), &resolvers));
            // Two patterns may overlap without any real test in the overlap.
            matches.retain(|found| pattern.is_exact() || found.pattern.value == *pattern);
            findings.extend(
                targets::suites(&matches)
                    .into_iter()
                    .filter_map(|suite| conflict(&matches, suite, pattern.as_str(), &resolvers)),
            );
        }
    }
    let need_patterns = || manifest.needs.iter().flat_map(|need| &need.test.0);
    findings
        .extend(need_patterns().filter_map(|pattern| manifest.needs_of(pattern.as_str()).err()));

    let tests = read::names(reports);
    for (suite, name) in &tests {
        findings.extend(
            conflict(&manifest.matching(name), suite, name, &resolvers)
                .or_else(|| manifest.needs_of(name).err()),
        );
    }
    if !reports.is_empty() {
        findings.extend(dead_patterns(manifest, reports, &tests));
    }
    Ok(Findings::new(&manifest.source, findings))
}

fn impossible(entry: &Entry) -> Option<Finding> {
    let when = entry.when.as_ref()?;
    let why = entry
        .outcomes()
        .find_map(|(key, _)| when.contradiction(MemoryModel::from_word(key).ok()))?;
    Some(Finding::error(
        &when.span,
        format!("these conditions can never hold: {why}"),
    ))
}

/// Equal patterns under equal conditions, which clash on any device that there could be.
fn repeats(manifest: &Manifest) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut seen: HashMap<_, Vec<(&Entry, Outcomes, &crate::finding::Span)>> = HashMap::new();
    for entry in &manifest.entries {
        let conditions = entry.conditions().map(|when| when.meaning());
        for (pattern, (key, outcomes)) in entry
            .test
            .0
            .iter()
            .flat_map(|pattern| entry.outcomes().map(move |given| (pattern, given)))
        {
            let earlier = seen
                .entry((
                    &pattern.value,
                    entry.suite.as_deref(),
                    conditions.clone(),
                    key,
                ))
                .or_default();
            let clash = |(other, theirs, span): &(&Entry, Outcomes, &crate::finding::Span)| {
                let message = match *theirs == outcomes {
                    true if entry.messages().collect::<BTreeSet<_>>()
                        == other.messages().collect() =>
                    {
                        format!("`{}` is given twice for `{key}`", pattern.value)
                    }
                    false if !outcomes.has(Outcome::Skip) && !theirs.has(Outcome::Skip) => {
                        format!(
                            "the entries at lines {} and {} disagree about `{}` for `{key}`",
                            manifest.line(other),
                            manifest.line(entry),
                            pattern.value
                        )
                    }
                    _ => return None,
                };
                Some(Finding::error(span, message).and(&pattern.span))
            };
            match earlier.iter().find_map(clash) {
                Some(finding) => findings.push(finding),
                None => earlier.push((entry, outcomes, &pattern.span)),
            }
        }
    }
    findings
}

fn conflict<'m>(
    matches: &[Match<'m>],
    suite: &str,
    name: &str,
    resolvers: &[Resolver<'m>],
) -> Option<Finding> {
    resolvers
        .iter()
        .filter(|_| matches.len() > 1)
        .find_map(|resolver| resolver.decide(matches, suite, name).err())
}

/// Entries with this very pattern that a `skip` beats wherever they apply.
fn hidden<'m>(matches: &[Match<'m>], pattern: &str, resolvers: &[Resolver<'m>]) -> Vec<Finding> {
    let skips: Vec<_> = matches
        .iter()
        .filter(|found| found.entry.has_skip())
        .collect();
    let hidden = |own: &Match| {
        let suite = own.entry.suite.as_ref().map_or("", |suite| suite.as_str());
        let mut hider = None;
        for resolver in resolvers
            .iter()
            .filter(|resolver| resolver.applies(own.index) && !resolver.withholds_by(own.index))
        {
            hider =
                Some(skips.iter().find(|skip| {
                    resolver.withholds_by(skip.index) && skip.entry.in_suite(suite)
                })?);
        }
        Some(
            Finding::warning(
                &own.pattern.span,
                "a `skip` hides this: the test never starts where it applies",
            )
            .and(&hider?.pattern.span),
        )
    };
    matches
        .iter()
        .filter(|own| !skips.is_empty() && own.pattern.as_str() == pattern)
        .filter_map(hidden)
        .collect()
}

fn dead_patterns(
    manifest: &Manifest,
    reports: &[Report],
    tests: &BTreeSet<(&str, &str)>,
) -> Vec<Finding> {
    let mut sizes: HashMap<&str, Option<usize>> = HashMap::new();
    for (name, suite) in reports.iter().flat_map(|report| &report.suites) {
        let size = sizes.entry(name).or_insert(suite.size);
        *size = if suite.is_full() {
            Some(0)
        } else {
            size.or(suite.size)
        };
    }
    // Shards and filtered runs may cover a suite between them.
    let named = |suite| {
        tests
            .range((suite, "")..)
            .take_while(|(own, _)| *own == suite)
            .count()
    };
    let full: Vec<&str> = sizes
        .iter()
        .filter(|(suite, size)| size.is_some_and(|size| named(suite) >= size))
        .map(|(suite, _)| *suite)
        .collect();
    if full.is_empty() {
        return vec![Finding::warning(
            &(0..0),
            "the reports hold no full run of a suite, so patterns were not checked against them",
        )];
    }
    let names = || tests.iter().map(|(_, name)| *name);
    let of_entries = manifest
        .unmatched(&full, tests.iter().copied())
        .into_iter()
        .map(|found| found.pattern);
    let dead = of_entries
        .chain(manifest.unmatched_needs(names()))
        .enumerate()
        .map(|(place, pattern)| {
            let finding = Finding::warning(
                &pattern.span,
                format!("`{}` matches no test in the reports", pattern.value),
            );
            match (place < MOST_SUGGESTIONS)
                .then(|| text::nearest(pattern.as_str(), names()))
                .flatten()
            {
                Some(near) => finding.help(format!("the nearest name is `{near}`")),
                None => finding,
            }
        });
    let of_suites = manifest
        .entries
        .iter()
        .filter(|entry| !entry.is_optional())
        .filter_map(|entry| entry.suite.as_ref());
    let unknown = of_suites
        .chain(manifest.min_passed().map(|(suites, _)| suites))
        .filter(|pattern| !sizes.keys().any(|suite| pattern.matches_suite(suite)));
    let unknown = unknown.map(|pattern| {
        let near = text::nearest(pattern.as_str(), sizes.keys().copied()).unwrap_or_default();
        Finding::warning(
            &pattern.span,
            format!("`{}` matches no suite in the reports", pattern.value),
        )
        .help(format!("the nearest name is `{near}`"))
    });
    dead.chain(unknown).collect()
}
