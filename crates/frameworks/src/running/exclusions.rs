//! Selects tests by naming the others, so that a suite of any size can share
//! one process.

use std::collections::HashSet;

use runner::framework::{Feed, Test};

/// All the tests of a program whose filter can exclude tests by name.
pub struct Exclusions {
    listed: Vec<String>,
    /// The bytes of arguments that it takes to name them all.
    cost: usize,
}

fn cost_of_naming(tests: &[Test]) -> usize {
    let names = tests.iter().map(|test| &test.name.name);
    names.map(|name| Feed::cost_of(name)).sum()
}

impl Exclusions {
    pub fn among(tests: &[Test]) -> Self {
        Self {
            listed: tests.iter().map(|test| test.name.name.clone()).collect(),
            cost: cost_of_naming(tests),
        }
    }

    /// Whether `room` bytes of arguments are too few to name every test.
    pub fn are_needed(tests: &[Test], room: usize) -> bool {
        cost_of_naming(tests) > room
    }

    pub fn feed(&self, room: usize) -> Feed {
        let all = self.cost;
        Feed::ArgumentsOrExclusions { room, all }
    }

    /// The tests to leave out so that only `tests` run, if they are the shorter list.
    pub fn shorter_than(&self, tests: &[&str]) -> Option<Vec<&str>> {
        let to_name: usize = tests.iter().map(|name| Feed::cost_of(name)).sum();
        if self.cost.saturating_sub(to_name) >= to_name {
            return None;
        }
        let asked: HashSet<&str> = tests.iter().copied().collect();
        let listed = self.listed.iter().map(String::as_str);
        Some(listed.filter(|name| !asked.contains(name)).collect())
    }
}
