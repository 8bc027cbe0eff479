//! Narrows the suite's own selection: to a shard, and to the tests to rerun.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::path::Path;

use super::timings::Timings;
use crate::error::{Error, Result};
use crate::frameworks::running::{ListedProgram, Test};
use crate::names::SuiteId;
use crate::options::Shard;
use crate::report::read_earlier;

/// Keeps the tests that were red in these reports, or never ran.
pub(super) fn to_rerun(programs: &mut [ListedProgram], reports: &Path) -> Result<()> {
    let runs = read_earlier(reports)?;
    if runs.is_empty() {
        return Err(Error::in_file(reports, "it holds no report to rerun"));
    }
    let broke_off = runs.iter().any(|run| !run.is_complete);
    let red_parents: HashSet<_> = runs.iter().flat_map(|run| run.red_parents()).collect();
    keep(programs, |suite, test| {
        if red_parents.contains(&(suite, &test.name.name)) {
            return true;
        }
        let mut results = runs
            .iter()
            .filter_map(|run| run.result(suite, &test.name.name))
            .peekable();
        match results.peek() {
            Some(_) => results.any(|result| result.is_red),
            None => broke_off,
        }
    });
    Ok(())
}

/// Keeps one shard's tests. With timings the shards take equal time; without,
/// a test's name alone decides.
pub(super) fn to_shard(programs: &mut [ListedProgram], shard: Shard, timings: Option<&Timings>) {
    let Some(timings) = timings else {
        return keep(programs, |_, test| shard.holds(&test.name.name));
    };
    // The order of the listing must not matter: it may differ between machines.
    let mut tests: Vec<_> = (programs.iter_mut())
        .filter(|listed| !listed.schedule.is_fixture)
        .flat_map(|listed| {
            let suite = &listed.program.suite;
            let selected = listed.tests.iter_mut().filter(|test| test.selected);
            selected.map(move |test| (timings.micros(suite, &test.name.name), suite, test))
        })
        .collect();
    tests.sort_by(|a, b| (Reverse(a.0), a.1, &a.2.name).cmp(&(Reverse(b.0), b.1, &b.2.name)));
    // The longest test goes to the shard that has the least so far.
    let mut loads: BinaryHeap<_> = (1..=shard.of).map(|index| Reverse((0, index))).collect();
    for (micros, _, test) in tests {
        let mut lightest = loads.peek_mut().expect("there is a shard");
        let Reverse((load, index)) = &mut *lightest;
        *load = micros.saturating_add(*load);
        test.selected = *index == shard.index;
    }
}

/// A fixture stays whatever becomes of its own name, since others may need it.
fn keep(programs: &mut [ListedProgram], is_kept: impl Fn(&SuiteId, &Test) -> bool) {
    for listed in programs
        .iter_mut()
        .filter(|listed| !listed.schedule.is_fixture)
    {
        for test in listed.tests.iter_mut().filter(|test| test.selected) {
            test.selected = is_kept(&listed.program.suite, test);
        }
    }
}
