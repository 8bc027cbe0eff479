//! A `skip` never fails open: if a dangerous test is renamed, the run must not start.

use super::context::RunContext;
use crate::finding::Finding;
use crate::manifest::{Entry, Match};
use crate::names::SuiteId;
use crate::outcome::Outcome;
use crate::text;

/// Looking for the nearest name is slow, so only the first errors get one.
const MOST_SUGGESTIONS: usize = 20;

/// The errors and warnings about the skips that apply on this machine.
pub(super) fn account_for(context: &RunContext) -> (Vec<Finding>, Vec<String>) {
    let manifest = context.config.manifest;
    let applies = |entry: usize| {
        context
            .resolvers
            .iter()
            .any(|card| card.withholds_by(entry))
    };
    let (mut errors, mut warnings) = (partial_device_names(context), Vec::new());
    if !(0..manifest.entries.len()).any(applies) {
        return (errors, warnings);
    }
    let suites: Vec<&SuiteId> = context
        .programs
        .iter()
        .map(|listed| listed.suite())
        .collect();
    for found in manifest.unmatched(&suites, context.all_tests()) {
        if applies(found.index) {
            errors.push(matches_no_test(
                context,
                &found,
                errors.len() < MOST_SUGGESTIONS,
            ));
        }
    }
    for (_, entry) in manifest
        .entries
        .iter()
        .enumerate()
        .filter(|(index, _)| applies(*index))
    {
        if let Some(suite) = entry
            .suite
            .as_ref()
            .filter(|_| !suites.iter().any(|own| entry.in_suite(own)))
            && let Some((own, test)) = context.all_tests().find(|(_, test)| {
                entry
                    .test
                    .values()
                    .any(|pattern| pattern.matches(&test.name))
            })
        {
            let place = manifest.source.place(suite.span.start);
            warnings.push(format!(
                "{place}: `{}` is skipped in the suite `{}`, but not here in `{}`",
                test.name, suite.value, own.name
            ));
        }
    }
    (errors, warnings)
}

/// A `when.name` of `"GB10"` was surely meant for an `NVIDIA GB10`.
fn partial_device_names(context: &RunContext) -> Vec<Finding> {
    let mut errors = Vec::new();
    for device in &context.environment.machine.devices {
        let skips_here = |entry: &&Entry| {
            let outcomes = entry.on(Some(device.memory_model()));
            outcomes.is_some_and(|outcomes| outcomes.has(Outcome::Skip))
        };
        let entries = context.config.manifest.entries.iter().filter(skips_here);
        let conditions = entries.filter_map(Entry::conditions);
        errors.extend(conditions.filter_map(|when| when.partial_name(device, Finding::error)));
    }
    errors
}

fn matches_no_test(context: &RunContext, found: &Match, suggest: bool) -> Finding {
    let names = context.all_tests().map(|(_, test)| test.name.as_str());
    let nearest = suggest
        .then(|| text::nearest(found.pattern.as_str(), names))
        .flatten();
    let renamed =
        nearest.map(|near| format!("if the test was renamed, the nearest name is `{near}`; "));
    let help = format!(
        "{}if it belongs to another suite, add `suite`; if it may be absent, add `optional = true`",
        renamed.unwrap_or_default()
    );
    let message = format!(
        "`{}` is to be skipped here, but matches no test",
        found.pattern.value
    );
    Finding::error(&found.pattern.span, message).help(help)
}
