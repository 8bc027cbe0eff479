//! A `skip` never fails open. Before any test starts, one that applies stops the run if:
//!
//! - it has no `suite`, or names one that the tool lists, and a pattern matches no test;
//! - it names any other suite, and would match a test that is about to start.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};

use model::finding::Finding;
use model::manifest::{At, Entry, EntryId, Match, Pattern};
use model::names::{Named, SuiteId};
use model::outcome::Outcome;
use model::text;

use super::context::RunContext;
use crate::framework::{LeftOut, Lister};

/// Looking for the nearest name is slow, so only the first errors get one.
const MOST_SUGGESTIONS: usize = 20;

pub(super) fn unaccounted(
    context: &RunContext,
    lister: &Lister,
    left_out: Option<&dyn LeftOut>,
) -> Vec<Finding> {
    let mut errors = partial_device_names(context);
    if context.resolvers.skips().next().is_none() {
        return errors;
    }
    let other_suites =
        LazyCell::new(|| left_out.map(|rest| rest.suites(lister)).unwrap_or_default());
    let mut suites: BTreeSet<&SuiteId> = context
        .programs
        .iter()
        .map(|listed| listed.suite())
        .collect();
    let (own_suites, namesakes) = (suites.clone(), namesakes(context));
    for (id, entry) in context.resolvers.skips() {
        let is_elsewhere = !own_suites.iter().any(|running| entry.in_suite(running));
        let Some(suite) = entry.suite.as_ref().filter(|_| is_elsewhere) else {
            continue;
        };
        let is_whole = entry
            .test
            .values()
            .any(|test| entry.names_only_its_suite(test));
        let namesake = namesakes.get(&id);
        if namesake.is_none() && (!is_whole || entry.is_optional()) {
            continue;
        }
        let mut listed = other_suites
            .iter()
            .filter(|other| entry.in_suite(other))
            .peekable();
        match namesake {
            _ if listed.peek().is_some() => suites.extend(
                listed.filter(|_| namesake.is_some() && left_out.is_some_and(LeftOut::knows_tests)),
            ),
            Some((running, test)) => errors.push(may_be_this_suite(suite, running, test)),
            None => errors.push(unknown_suite(suite)),
        }
    }

    let suites = Vec::from_iter(suites);
    let unmatched = |others: &[_]| {
        let others = others.iter().map(|(suite, test)| (suite, test));
        let mut found = lister
            .manifest
            .unmatched(&suites, context.all_tests().chain(others));
        found.retain(|found| context.resolvers.withhold_by(found.index));
        found
    };
    if !unmatched(&[]).is_empty() {
        let others = left_out.map(|rest| rest.tests(lister)).unwrap_or_default();
        let each = unmatched(&others).into_iter().enumerate();
        errors.extend(
            each.map(|(count, found)| matches_no_test(context, &found, count < MOST_SUGGESTIONS)),
        );
    }
    errors
}

/// For each skip of another suite, a test that it would match but for its
/// `suite`, and that is about to start. One with an entry for its own suite is
/// known to be a different test.
fn namesakes<'a>(context: &RunContext<'a>) -> HashMap<EntryId, (&'a SuiteId, &'a str)> {
    let mut found = HashMap::new();
    for listed in context.programs {
        for test in listed.selected().filter(|test| test.ignored.is_none()) {
            let matches = context.config.manifest.matching(&test.name);
            let (here, elsewhere): (Vec<&Match>, Vec<&Match>) = matches
                .iter()
                .partition(|found| found.entry.in_suite(listed.suite()));
            let is_settled =
                |found: &&Match| found.entry.suite.is_some() && found.pattern.is_exact();
            if !here
                .iter()
                .any(|found| is_settled(found) || context.resolvers.withhold_by(found.index))
            {
                for other in elsewhere
                    .iter()
                    .filter(|other| !other.entry.names_only_its_suite(other.pattern))
                {
                    found
                        .entry(other.index)
                        .or_insert((listed.suite(), test.name.name()));
                }
            }
        }
    }
    found
}

/// A `when.name` of `"GB10"` was surely meant for an `NVIDIA GB10`.
fn partial_device_names(context: &RunContext) -> Vec<Finding> {
    let mut errors = Vec::new();
    for device in &context.environment.machine.devices {
        let skips_here = |entry: &&Entry| {
            let outcomes = entry.on(Some(device.memory_model));
            outcomes.is_some_and(|outcomes| outcomes.has(Outcome::Skip))
        };
        let entries = context.config.manifest.entries.iter().filter(skips_here);
        let conditions = entries.filter_map(Entry::conditions);
        errors.extend(conditions.filter_map(|when| when.partial_name(device, Finding::error)));
    }
    errors
}

// None of the advice below may lead a user to start the dangerous test.

fn matches_no_test(context: &RunContext, found: &Match, suggest: bool) -> Finding {
    let names = context.all_tests().map(|(_, test)| test.name());
    let nearest = suggest.then(|| text::nearest(found.pattern.as_str(), names));
    let nearest = nearest
        .flatten()
        .map(|near| format!(" (the nearest name is `{near}`)"));
    let help = format!(
        "find the test, and if it was renamed{}, write its new name here. \
         Only if no test of this run does what it did: add the `suite` that has it, \
         or `optional = true` if this build leaves it out",
        nearest.unwrap_or_default()
    );
    let pattern = &found.pattern.value;
    let message = format!("`{pattern}` is to be skipped here, but matches no test");
    Finding::error(&found.pattern.span, message).help(help)
}

fn may_be_this_suite(suite: &At<Pattern>, running: &SuiteId, test: &str) -> Finding {
    let (named, running) = (&suite.value, &running.name);
    let message = format!(
        "`{test}` is to be skipped in the suite `{named}`, which may be `{running}` under another name"
    );
    let help = format!(
        "if it is, correct `suite`, or give `run` the option --suite {named}. \
         Only if `{test}` in `{running}` is a different test, and safe here: \
         give it an entry of its own, with that `suite` and all = \"pass\""
    );
    Finding::error(&suite.span, message).help(help)
}

fn unknown_suite(suite: &At<Pattern>) -> Finding {
    let message = format!(
        "this skip is for all of the suite `{}`, and this run knows none by that name",
        suite.value
    );
    let help = "if it was renamed, write its new name here. \
                Only if no test of this run does what it did, as when another job runs it: \
                add `optional = true`";
    Finding::error(&suite.span, message).help(help)
}
