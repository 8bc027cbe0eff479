//! Narrows the suite's own selection: to a shard, and to the tests to rerun.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use model::manifest::Resolvers;
use model::names::{Named, SuiteId};
use model::report::Shard;
use model::report::read::Report;

use super::timings::Timings;
use crate::framework::{ListedProgram, Role, Test};

/// Keeps the tests that were red in these reports, or never ran.
pub(super) fn to_rerun(programs: &mut [ListedProgram], runs: &[Report]) {
    let mut is_red: HashMap<(&SuiteId, &str), bool> = HashMap::new();
    for (suite, test) in runs.iter().flat_map(Report::tests) {
        *is_red.entry((suite, test.name())).or_default() |= test.verdict.is_red();
        // Only its top-level test can run a subtest again.
        if test.verdict.is_red() {
            is_red.extend(
                test.held_by()
                    .iter()
                    .map(|holder| ((suite, holder.as_str()), true)),
            );
        }
    }
    let hid_tests = runs.iter().any(|run| !run.has_ended()) || has_unlisted_red(programs, runs);
    let is_wanted = |suite: &SuiteId, test: &Test| {
        // A report that has no package matches any.
        let unpackaged = SuiteId::new(&suite.name);
        let found = [suite, &unpackaged]
            .into_iter()
            .find_map(|suite| is_red.get(&(suite, test.name.name())).copied());
        found.unwrap_or(hid_tests)
    };
    keep_with_fixtures(programs, is_wanted);
}

/// Whether a red of these runs is no test now. It may have stood for tests that
/// could not be listed then, as a module that cannot be imported does.
fn has_unlisted_red(programs: &[ListedProgram], runs: &[Report]) -> bool {
    let mut listed: HashSet<(&str, &str)> = HashSet::new();
    for program in programs {
        let names = program.tests.iter().map(|test| test.name.name.as_str());
        listed.extend(names.map(|name| (program.suite().name.as_str(), name)));
    }
    let mut results = runs.iter().flat_map(Report::tests);
    results.any(|(suite, test)| {
        test.verdict.is_red() && !test.unlisted && !listed.contains(&(&suite.name, test.name()))
    })
}

/// Keeps the tests that `--only` names.
pub(super) fn to_names(programs: &mut [ListedProgram], names: &[String]) {
    keep_with_fixtures(programs, |_, test| names.contains(&test.name.name));
}

/// Keeps the withheld tests that `--try-withheld` names.
pub(super) fn to_trial(programs: &mut [ListedProgram], resolvers: &Resolvers) {
    keep_with_fixtures(programs, |suite, test| {
        resolvers.is_tried(suite, &test.name)
    });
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

/// If nothing is kept, then nothing needs the fixtures either.
fn keep_with_fixtures(programs: &mut [ListedProgram], is_kept: impl Fn(&SuiteId, &Test) -> bool) {
    let keeps_any =
        |listed: &ListedProgram| listed.selected().any(|test| is_kept(listed.suite(), test));
    if programs.iter().any(keeps_any) {
        keep(programs, is_kept);
    } else {
        let tests = programs.iter_mut().flat_map(|listed| &mut listed.tests);
        tests.for_each(|test| test.selected = false);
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
