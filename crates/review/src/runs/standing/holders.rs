//! Whether a run that lacks a test was stopped before it could come to it.

use std::collections::{HashMap, HashSet};

use model::names::Named;
use model::outcome::Outcome;

use super::suite::{Standing, Stopped};
use crate::runs::judge::Stored;
use crate::runs::shards::Run;
use crate::runs::suites::Results;

fn is_stopped(result: &Stored) -> bool {
    let test = result.test;
    let is_missing = test.outcomes().any(|outcome| outcome == Outcome::Missing);
    test.is_skipped() || test.failed_by_itself() || is_missing
}

impl<'r> Standing<'_, 'r> {
    /// Whether the run skipped or failed what holds this test.
    pub(super) fn stops_at_what_holds(&self, run: &Run, red: &Stored) -> bool {
        let stopped = self.stopped.get_or_init(|| self.find_stopped());
        let mut holders = red.test.held_by().iter().map(String::as_str);
        holders.any(|name| run.places.iter().any(|at| stopped.contains(&(*at, name))))
            || self.stops_at_a_whole_test(run, red)
    }

    fn find_stopped(&self) -> Stopped<'r> {
        let mut stopped = HashSet::new();
        // A function with no parameters left has one skipped result, under a made-up one.
        let mut only_skips = HashMap::new();
        for result in self.suite.tests.iter().flatten() {
            let name = result.test.name();
            stopped.extend(is_stopped(result).then_some((result.place, name)));
            if let Some((function, _)) = name.split_once('[') {
                let key = (result.place, function);
                *only_skips.entry(key).or_insert(true) &= result.test.is_skipped();
            }
        }
        let skipped = only_skips.into_iter().filter(|(_, only_skips)| *only_skips);
        stopped.extend(skipped.map(|(key, _)| key));
        stopped
    }

    /// A tool's test that was opened into cases has no result of its own. Once
    /// it is disabled it has one, in the project's suite, and its cases have none.
    fn stops_at_a_whole_test(&self, run: &Run, red: &Stored) -> bool {
        let is_in_run = |result: &Stored| run.places.contains(&result.place);
        let is_newly_stopped = |results: &Results| {
            results.iter().any(|one| is_in_run(one) && is_stopped(one))
                && results.iter().all(|one| one.place != red.place)
        };
        let projects = self.others(&self.suite.broad);
        projects
            .flat_map(|suite| &suite.tests)
            .any(is_newly_stopped)
    }
}
