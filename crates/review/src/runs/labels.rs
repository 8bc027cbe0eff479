//! What to call suites, tests, commits and times, alike on every device.

use std::collections::{HashMap, HashSet};

use model::names::{Named, SuiteId};

use super::judge::Stored;
use super::order::Order;
use super::suites::Suites;

pub struct SuiteLabels<'r> {
    /// How many suites have each name.
    namesakes: HashMap<&'r str, usize>,
}

impl<'r> SuiteLabels<'r> {
    pub fn new(order: &'r Order) -> Self {
        let all = order.reports.iter().flat_map(|report| report.suites.keys());
        let mut namesakes = HashMap::new();
        for id in HashSet::<&SuiteId>::from_iter(all) {
            *namesakes.entry(id.name()).or_default() += 1;
        }
        Self { namesakes }
    }

    /// Its name, after its package if another suite has that name too.
    pub fn of(&self, id: &SuiteId) -> String {
        match &id.package {
            Some(package) if self.namesakes[id.name()] > 1 => format!("{package}/{}", id.name),
            _ => id.name.clone(),
        }
    }
}

/// A suite, and a test's name in it.
type TestKey<'r> = (&'r SuiteId, &'r str);

/// One suite and name for a test that devices spell differently, as when one
/// has it from `run` and another from `check`.
pub struct TestLabels<'r> {
    /// Only for the results that are spelled in another way.
    respelled: HashMap<TestKey<'r>, TestKey<'r>>,
}

impl<'r> TestLabels<'r> {
    pub fn new(order: &'r Order) -> Self {
        let mut respelled = HashMap::new();
        let reports = Vec::from_iter(order.all().map(|(id, _)| id));
        for suite in Suites::new(order, &reports).0 {
            for results in &suite.tests {
                let own = results.iter().find(|stored| *stored.suite == suite.id);
                let label = key(own.unwrap_or(&results[0]));
                let others = results.iter().map(key).filter(|other| *other != label);
                respelled.extend(others.map(|other| (other, label)));
            }
        }
        Self { respelled }
    }

    pub fn of(&self, stored: &Stored<'r>) -> TestKey<'r> {
        let own = key(stored);
        self.respelled.get(&own).copied().unwrap_or(own)
    }
}

fn key<'r>(stored: &Stored<'r>) -> TestKey<'r> {
    (stored.suite, stored.test.name())
}

/// The start of a commit's id, which is enough to find it.
pub fn short_commit(commit: &str) -> &str {
    commit.get(..12).unwrap_or(commit)
}

/// A report's time, without its seconds.
pub fn to_the_minute(time: &str) -> String {
    time.chars().take("2027-03-01T12:00".len()).collect()
}
