//! A `skip` never fails open. Each one that applies on this machine is
//! accounted for before any test starts, or the run stops.
//!
//! It is accounted for if it matches a test that is known to exist, or if its
//! `suite` names another suite that is.

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use model::finding::Finding;
use model::manifest::{At, Entry, EntryId, Match, Pattern};
use model::names::{Named, SuiteId, TestName};
use model::outcome::Outcome;
use model::text;

use super::context::RunContext;
use crate::framework::{LeftOut, Lister, has_trace_of_suite};

/// Looking for the nearest name is slow, so only the first errors get one.
const MOST_SUGGESTIONS: usize = 20;

#[derive(Default)]
pub(super) struct Account {
    pub errors: Vec<Finding>,
    pub warnings: Vec<String>,
}

pub(super) fn account_for(
    context: &RunContext,
    lister: &Lister,
    left_out: Option<&dyn LeftOut>,
) -> Account {
    let mut account = Account {
        errors: partial_device_names(context),
        warnings: Vec::new(),
    };
    if context.resolvers.skips().next().is_some() {
        let suites: BTreeSet<&SuiteId> = context
            .programs
            .iter()
            .map(|listed| listed.suite())
            .collect();
        let suites = Vec::from_iter(suites);
        let other_tests = || left_out.map(|rest| rest.tests(lister)).unwrap_or_default();
        let other_suites = || left_out.map(|rest| rest.suites(lister)).unwrap_or_default();
        account.check_patterns(context, &suites, other_tests);
        account.check_other_suites(context, &suites, other_suites);
    }
    account
}

impl Account {
    /// Each pattern of a skip that concerns these suites must match a test.
    fn check_patterns(
        &mut self,
        context: &RunContext,
        suites: &[&SuiteId],
        left_out: impl FnOnce() -> Vec<(SuiteId, TestName)>,
    ) {
        let unmatched = |others: &[(SuiteId, TestName)]| {
            let others = others.iter().map(|(suite, test)| (suite, test));
            let tests = context.all_tests().chain(others);
            let mut found = context.config.manifest.unmatched(suites, tests);
            found.retain(|found| context.resolvers.withhold_by(found.index));
            found
        };
        if unmatched(&[]).is_empty() {
            return;
        }
        for (count, found) in unmatched(&left_out()).iter().enumerate() {
            self.errors
                .push(matches_no_test(context, found, count < MOST_SUGGESTIONS));
        }
    }

    /// The `suite` of any other skip must exist, or it may be this one under
    /// another name.
    fn check_other_suites(
        &mut self,
        context: &RunContext,
        suites: &[&SuiteId],
        left_out: impl FnOnce() -> Vec<SuiteId>,
    ) {
        let manifest = context.config.manifest;
        let known = LazyCell::new(left_out);
        let namesakes = LazyCell::new(|| namesakes(context));
        let modules = LazyCell::new(|| python_modules(context));
        let mut traces = HashMap::new();
        for (index, entry) in EntryId::enumerate(&manifest.entries) {
            let Some(suite) = entry
                .suite
                .as_ref()
                .filter(|_| context.resolvers.withhold_by(index))
            else {
                continue;
            };
            if suites.iter().any(|own| entry.in_suite(own)) {
                continue;
            }
            match namesakes.get(&index) {
                Some((own, test)) if known.iter().any(|other| entry.in_suite(other)) => {
                    let place = manifest.source.place(suite.span.start);
                    self.warnings.push(format!(
                        "{place}: `{test}` is skipped in the suite `{}`, but not here in `{}`",
                        suite.value, own.name
                    ));
                }
                Some((own, test)) => self.errors.push(may_be_this_suite(suite, own, test)),
                // Nothing here has its name, so less evidence will do.
                None if entry.is_optional() => {}
                None if known.iter().any(|other| entry.in_suite(other)) => {}
                None => {
                    let mut files = entry.test.values().map(|test| scope_of(test.as_str()));
                    if let Some(file) = files.find(|file| modules.contains(file)) {
                        self.errors.push(names_a_file_of_this_run(suite, file));
                        continue;
                    }
                    let exists = traces
                        .entry(&suite.value)
                        .or_insert_with(|| has_trace(context, suite));
                    self.errors.extend((!*exists).then(|| unknown_suite(suite)));
                }
            }
        }
    }
}

/// For each skip of another suite, a test that it would match but for its
/// `suite`, and that is about to start. One with an entry for its own suite is
/// known to be a different test.
fn namesakes<'a>(context: &RunContext<'a>) -> HashMap<EntryId, (&'a SuiteId, &'a str)> {
    let mut found = HashMap::new();
    for listed in context.programs {
        for test in listed.selected().filter(|test| test.ignored.is_none()) {
            let matches = context.config.manifest.matching(&test.name);
            let (here, elsewhere): (Vec<_>, Vec<_>) = matches
                .iter()
                .partition(|found| found.entry.in_suite(listed.suite()));
            let is_settled = |own: &&Match| own.entry.suite.is_some() && own.pattern.is_exact();
            if !here
                .iter()
                .any(|own| is_settled(own) || context.resolvers.withhold_by(own.index))
            {
                for other in elsewhere {
                    found
                        .entry(other.index)
                        .or_insert((listed.suite(), test.name.name()));
                }
            }
        }
    }
    found
}

/// Every spelling of the files that this run's pytest tests are in.
fn python_modules<'a>(context: &RunContext<'a>) -> HashSet<&'a str> {
    let tests = context.programs.iter().flat_map(|listed| &listed.tests);
    let names = tests.map(|test| &test.name);
    let in_python = names.filter(|name| scope_of(name.name()).ends_with(".py"));
    in_python.flat_map(Named::spellings).map(scope_of).collect()
}

/// What stands before the first `::`.
fn scope_of(name: &str) -> &str {
    name.split_once("::").map_or(name, |(scope, _)| scope)
}

fn has_trace(context: &RunContext, suite: &Pattern) -> bool {
    // Of a path, only the last part names a file. What follows a colon says where.
    let name = suite.as_str().split(':').next().unwrap_or_default();
    let last = name.rsplit('/').next().unwrap_or_default();
    let Ok(pattern) = <Pattern as model::manifest::Parse>::parse(last) else {
        return false;
    };
    has_trace_of_suite(context.config.manifest.folder(), |name| {
        pattern.matches_suite(name)
    })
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

fn may_be_this_suite(suite: &At<Pattern>, own: &SuiteId, test: &str) -> Finding {
    let (named, own) = (&suite.value, &own.name);
    let message = format!(
        "`{test}` is to be skipped in the suite `{named}`, which may be `{own}` under another name"
    );
    let help = format!(
        "if it is, correct `suite`, or give `run` the option --suite {named}. \
         Only if `{test}` in `{own}` is a different test, and safe here: \
         give it an entry of its own, with that `suite` and all = \"pass\""
    );
    Finding::error(&suite.span, message).help(help)
}

fn names_a_file_of_this_run(suite: &At<Pattern>, file: &str) -> Finding {
    let message = format!(
        "this skip is for the suite `{}`, and none is known by that name, \
         but `{file}` is a file of this run",
        suite.value
    );
    let help = "remove `suite`, and if the test was renamed, write its new name here. \
                Only if no test of this run does what it did: add `optional = true`";
    Finding::error(&suite.span, message).help(help)
}

fn unknown_suite(suite: &At<Pattern>) -> Finding {
    let message = format!(
        "this skip is for the suite `{}`, and none is known by that name",
        suite.value
    );
    let help = "if the suite or its tests were renamed, write their new names here. \
                Only if no test of this run does what they did: add `optional = true`";
    Finding::error(&suite.span, message).help(help)
}
