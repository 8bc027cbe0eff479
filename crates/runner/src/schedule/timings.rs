//! `--timings`: how long each test took in earlier runs.

use std::collections::HashMap;
use std::path::Path;

use model::device::Machine;
use model::error::Result;
use model::names::SuiteId;
use model::report::read::{self, Report};
use model::text::stable_hash;

use crate::framework::ListedProgram;

pub(super) struct Timings {
    /// By suite, then by test.
    known: HashMap<SuiteId, HashMap<String, u64>>,
    /// For a test that no report has.
    usual: u64,
    /// Shards are parts of one run only if they agree on this.
    pub hash: String,
}

impl Timings {
    /// `None` if `path` is absent, or knows none of these tests, as on a first night.
    pub(super) fn read(
        path: &Path,
        programs: &[ListedProgram],
        machine: &Machine,
        commit: Option<&str>,
    ) -> Result<Option<Self>> {
        let mut runs = read::load_any(path)?;
        // Other shards of this run may have finished, and all must cut alike.
        runs.retain(|earlier| {
            earlier.run.shard.is_none() || earlier.run.commit.as_deref() != commit
        });
        let (here, elsewhere): (Vec<_>, Vec<_>) = runs
            .iter()
            .partition(|earlier| earlier.run.machine.title() == machine.title());
        let (here, elsewhere) = (Durations::of(&here), Durations::of(&elsewhere));

        let mut known: HashMap<SuiteId, HashMap<String, u64>> = HashMap::new();
        let (mut total, mut count, mut hash) = (0_u64, 0, 0_u64);
        for listed in programs {
            let (suite, of_suite) = (
                listed.suite(),
                known.entry(listed.suite().clone()).or_default(),
            );
            for name in listed.tests.iter().map(|test| &test.name.name) {
                let Some(micros) = here
                    .median(suite, name)
                    .or_else(|| elsewhere.median(suite, name))
                else {
                    continue;
                };
                of_suite.insert(name.clone(), micros);
                (total, count) = (total.saturating_add(micros), count + 1);
                // A sum, since the order of the listing must not matter.
                hash = hash.wrapping_add(stable_hash(&format!("{}\n{name}\n{micros}", suite.name)));
            }
        }
        Ok(total.checked_div(count).map(|usual| Self {
            known,
            usual,
            hash: format!("{hash:016x}"),
        }))
    }

    /// Never 0, so that quick tests are spread too.
    pub(super) fn micros(&self, suite: &SuiteId, name: &str) -> u64 {
        let known = self.known.get(suite).and_then(|tests| tests.get(name));
        known.copied().unwrap_or(self.usual).max(1)
    }
}

/// What some runs measured, by suite, package and test. Each list is sorted.
struct Durations<'r>(HashMap<(&'r str, Option<&'r str>, &'r str), Vec<u64>>);

impl<'r> Durations<'r> {
    fn of(runs: &[&'r Report]) -> Self {
        let mut all: HashMap<_, Vec<u64>> = HashMap::new();
        for (suite, test) in runs.iter().flat_map(|run| run.tests()) {
            let key = (&*suite.name, suite.package.as_deref(), &*test.name);
            all.entry(key)
                .or_default()
                .push(test.duration_us.unwrap_or(0));
        }
        all.values_mut().for_each(|times| times.sort_unstable());
        Self(all)
    }

    /// A report that has no package matches any.
    fn median(&self, suite: &SuiteId, test: &str) -> Option<u64> {
        let mut packages = [suite.package.as_deref(), None].into_iter();
        packages.find_map(|package| {
            let times = self.0.get(&(&*suite.name, package, test))?;
            Some(times[times.len() / 2])
        })
    }
}
