//! The tests and subtests that have begun and not ended.

use indexmap::{IndexMap, IndexSet};
use model::outcome::Outcome;

#[derive(Default)]
pub(super) struct OpenTests(IndexMap<String, OpenTest>);

#[derive(Default)]
struct OpenTest {
    /// It has called `t.Parallel`, and waits for its turn.
    is_paused: bool,
    /// It has written through `t.Log` or `t.Error`, which look alike.
    has_message: bool,
    has_failed_subtest: bool,
}

impl OpenTests {
    pub(super) fn is_open(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn start(&mut self, name: &str) {
        self.0.insert(name.to_owned(), OpenTest::default());
    }

    pub(super) fn set_paused(&mut self, name: &str, is_paused: bool) {
        if let Some(test) = self.0.get_mut(name) {
            test.is_paused = is_paused;
        }
    }

    /// Takes output of this test.
    pub(super) fn output(&mut self, name: &str, text: &str) {
        if let Some(test) = self.0.get_mut(name) {
            test.has_message |= text.split_whitespace().any(is_source_location);
        }
    }

    /// Ends a test. True if it failed only through its subtests.
    pub(super) fn end(&mut self, name: &str, outcome: Outcome) -> bool {
        let test = self.0.swap_remove(name).unwrap_or_default();
        if outcome.is_failure()
            && let Some(parent) = self.parent(name)
        {
            self.0[parent].has_failed_subtest = true;
        }
        outcome == Outcome::Fail && test.has_failed_subtest && !test.has_message
    }

    /// The open test that started this one. A subtest's own name may hold `/`.
    pub(super) fn parent<'n>(&self, name: &'n str) -> Option<&'n str> {
        above(name).find(|parent| self.is_open(parent))
    }

    /// The tests whose own code may be running: neither paused, nor waiting for
    /// a subtest.
    pub(super) fn running(&self) -> Vec<String> {
        let unpaused = self.0.iter().filter(|(_, test)| !test.is_paused);
        let mut running: IndexSet<&str> = unpaused.map(|(name, _)| name.as_str()).collect();
        for name in running.clone() {
            for parent in above(name) {
                running.swap_remove(parent);
            }
        }
        running.into_iter().map(String::from).collect()
    }
}

/// The names that this test's parents may have, nearest first.
pub(crate) fn above(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('/').map(|(end, _)| &name[..end])
}

/// Whether this is `a_test.go:12:`, with which Go begins each message.
fn is_source_location(word: &str) -> bool {
    let line = word
        .strip_suffix(':')
        .and_then(|word| word.rsplit_once(".go:"));
    line.is_some_and(|(_, line)| line.parse::<u32>().is_ok())
}
