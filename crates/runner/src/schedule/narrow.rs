//! Narrows the suite's own selection: to a shard, and to the tests to rerun.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::path::Path;

use model::error::{Error, Result};
use model::names::SuiteId;
use model::report::{EarlierRun, Shard, read_earlier};

use super::timings::Timings;
use crate::framework::{ListedProgram, Role, Test};

/// Keeps the tests that were red in these reports, or never ran.
pub(super) fn to_rerun(programs: &mut [ListedProgram], reports: &Path) -> Result<()> {
    let runs = read_earlier(reports)?;
    if runs.is_empty() {
        return Err(Error::in_file(reports, "it holds no report to rerun"));
    }
    let reds = || runs.iter().flat_map(EarlierRun::reds);
    // Only its top-level test can run a subtest again.
    let red_parents: HashSet<(&SuiteId, &str)> = reds()
        .filter_map(|(suite, name, _)| Some((suite, name.split_once('/')?.0)))
        .collect();
    let hid_tests = runs.iter().any(|run| !run.is_complete) || has_unlisted_red(programs, &runs);
    let is_wanted = |suite: &SuiteId, test: &Test| {
        if red_parents.contains(&(suite, &test.name.name)) {
            return true;
        }
        let mut results = runs
            .iter()
            .filter_map(|run| run.result(suite, &test.name.name))
            .peekable();
        match results.peek() {
            Some(_) => results.any(|result| result.is_red),
            None => hid_tests,
        }
    };
    let wants_any = |listed: &ListedProgram| {
        listed
            .selected()
            .any(|test| is_wanted(listed.suite(), test))
    };
    if programs.iter().any(wants_any) {
        keep(programs, is_wanted);
    } else {
        // Then nothing needs the fixtures either.
        let tests = programs.iter_mut().flat_map(|listed| &mut listed.tests);
        tests.for_each(|test| test.selected = false);
    }
    Ok(())
}

/// Whether a red of these runs is no test now. It may have stood for tests that
/// could not be listed then, as a module that cannot be imported does.
fn has_unlisted_red(programs: &[ListedProgram], runs: &[EarlierRun]) -> bool {
    let mut listed: HashSet<(&str, &str)> = HashSet::new();
    for program in programs {
        let names = program.tests.iter().map(|test| test.name.name.as_str());
        listed.extend(names.map(|name| (program.suite().name.as_str(), name)));
    }
    let mut reds = runs.iter().flat_map(EarlierRun::reds);
    reds.any(|(suite, name, result)| !result.is_subtest && !listed.contains(&(&suite.name, name)))
}

/// Keeps one shard's tests. With timings the shards take equal time; without,
/// a test's name alone decides.
pub(super) fn to_shard(programs: &mut [ListedProgram], shard: Shard, timings: Option<&Timings>) {
    let Some(timings) = timings else {
        return keep(programs, |_, test| shard.holds(&test.name.name));
    };
    // The order of the listing must not matter: it may differ between machines.
    let mut tests: Vec<_> = (programs.iter_mut())
        .filter(|listed| listed.schedule.role == Role::Test)
        .flat_map(|listed| {
            let suite = &listed.program.suite;
            let selected = listed.tests.iter_mut().filter(|test| test.selected);
            selected.map(move |test| (timings.micros(suite, &test.name.name), suite, test))
        })
        .collect();
    tests.sort_by(|a, b| (Reverse(a.0), a.1, &a.2.name).cmp(&(Reverse(b.0), b.1, &b.2.name)));
    // The longest test goes to the shard that has the least so far.
    let mut loads: BinaryHeap<_> = (1..=shard.of).map(|index| Reverse((0, index))).collect();
    // Tests of one name stay together, or an audit would count them as one.
    for namesakes in tests.chunk_by_mut(|a, b| (a.1, &a.2.name) == (b.1, &b.2.name)) {
        let mut lightest = loads.peek_mut().expect("there is a shard");
        let Reverse((load, index)) = &mut *lightest;
        for (micros, _, test) in namesakes {
            *load = micros.saturating_add(*load);
            test.selected = *index == shard.index;
        }
    }
}

/// What others need stays, whatever becomes of its own name.
fn keep(programs: &mut [ListedProgram], is_kept: impl Fn(&SuiteId, &Test) -> bool) {
    for listed in programs
        .iter_mut()
        .filter(|listed| listed.schedule.role == Role::Test)
    {
        for test in listed.tests.iter_mut().filter(|test| test.selected) {
            test.selected = is_kept(&listed.program.suite, test);
        }
    }
}
