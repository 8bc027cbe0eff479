//! The results of tests that no listing shows, and that run inside another.
//!
//! They are kept with their top-level test's job until that has its verdict.
//! If one ends its process, the job runs again without those that have ended,
//! which completes the round.

use std::collections::{HashMap, HashSet};

use model::names::TestName;
use model::outcome::{Attempt, Outcome};

use crate::batch::Conclusion;

/// Subtests whose names change from run to run would never all be done.
const MOST_RESUMPTIONS: usize = 100;
/// The names to leave out must fit in one argument, with room for escapes.
const MOST_NAME_BYTES: usize = 60_000;

pub(super) struct Subtest {
    pub name: TestName,
    /// Those of every round.
    pub attempts: Vec<Attempt>,
    /// What was measured the last time.
    pub last: Conclusion,
}

#[derive(Default)]
pub(super) struct Subtests {
    /// Each comes before its parents.
    pub all: Vec<Subtest>,
    indexes: HashMap<String, usize>,
    /// The subtests that have ended in this round.
    ended: Vec<TestName>,
    /// The tests that have had a failed subtest in this round.
    failed_parents: HashSet<String>,
    resumptions: usize,
    /// Something else killed a subtest, which a new round would start again.
    pub has_killed_one: bool,
    /// While the parent runs without them: the subtests that failed by themselves.
    left_out: Option<Vec<String>>,
}

impl Subtests {
    /// The next run is without the subtests that failed, and none of its subtests counts.
    pub(super) fn check_parent(&mut self) {
        let has_failed = |test: &&Subtest| {
            test.attempts
                .iter()
                .any(|attempt| attempt.outcome.is_failure() && !attempt.inherited)
        };
        let failed = self.all.iter().filter(has_failed);
        self.left_out = Some(failed.map(|test| test.name.name.clone()).collect());
    }

    pub(super) fn is_checking_parent(&self) -> bool {
        self.left_out.is_some()
    }

    /// Gives the failures that the parent had by itself.
    pub(super) fn end_check(&mut self, mut attempts: Vec<Attempt>) -> Vec<Attempt> {
        self.left_out = None;
        attempts.retain(|attempt| attempt.outcome.is_failure());
        for attempt in &mut attempts {
            (attempt.inherited, attempt.further) = (false, true);
            let text = format!(
                "it also fails without its failed subtests\n{}",
                attempt.message
            );
            attempt.message = text.trim_end().to_owned();
        }
        attempts
    }

    /// Takes a subtest's result. It is kept only if it `counts`.
    pub(super) fn add(&mut self, name: &str, mut conclusion: Conclusion, counts: bool) {
        self.has_killed_one |= conclusion.killed;
        if self.is_checking_parent() {
            return;
        }
        let subtest = TestName {
            held_by: std::mem::take(&mut conclusion.held_by),
            ..TestName::new(name)
        };
        self.ended.push(subtest.clone());
        self.inherit(name, &mut conclusion.attempts);
        if conclusion
            .attempts
            .iter()
            .any(|attempt| attempt.outcome.is_failure())
        {
            self.failed_parents.extend(subtest.held_by.iter().cloned());
        }
        if !counts {
            return;
        }
        let index = *self
            .indexes
            .entry(name.to_owned())
            .or_insert(self.all.len());
        if index == self.all.len() {
            self.all.push(Subtest {
                name: subtest,
                attempts: Vec::new(),
                last: Conclusion::default(),
            });
        }
        self.all[index].attempts.append(&mut conclusion.attempts);
        self.all[index].last = conclusion;
    }

    /// Fails a parent for a subtest's failure that its framework does not know
    /// of: one that we found, or one in an earlier process.
    fn inherit(&self, name: &str, attempts: &mut [Attempt]) {
        if self.failed_parents.contains(name) {
            for attempt in attempts
                .iter_mut()
                .filter(|attempt| attempt.outcome == Outcome::Pass)
            {
                *attempt = Attempt::inherited();
            }
        }
    }

    /// The top-level test has ended with these attempts. Gives the subtests
    /// that had a result in this round.
    pub(super) fn end_round(&mut self, name: &str, attempts: &mut [Attempt]) -> Vec<usize> {
        self.inherit(name, attempts);
        self.failed_parents.clear();
        self.resumptions = 0;
        let ended = self.ended.drain(..);
        ended
            .filter_map(|test| self.indexes.get(&test.name).copied())
            .collect()
    }

    /// What must be left out to go on with the round.
    pub(super) fn to_leave_out(&self) -> Vec<&str> {
        if let Some(failed) = &self.left_out {
            return failed.iter().map(String::as_str).collect();
        }
        let ended: HashSet<&String> = self.ended.iter().map(|test| &test.name).collect();
        let outermost = self
            .ended
            .iter()
            .filter(|test| !test.held_by.iter().any(|parent| ended.contains(parent)));
        outermost.map(|test| test.name.as_str()).collect()
    }

    /// Counts one more process for this round, or says why there can be none.
    pub(super) fn resume(&mut self) -> Result<(), String> {
        self.resumptions += 1;
        let own_part = |name: &str| name.len() - name.rfind('/').unwrap_or(0);
        let bytes: usize = self.to_leave_out().into_iter().map(own_part).sum();
        if self.resumptions > MOST_RESUMPTIONS {
            Err(format!(
                "its subtests have ended more than {MOST_RESUMPTIONS} processes"
            ))
        } else if bytes > MOST_NAME_BYTES {
            Err("a subtest ended its process, and too many had run before it to leave out".into())
        } else {
            Ok(())
        }
    }
}
