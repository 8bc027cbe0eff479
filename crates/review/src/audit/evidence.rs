//! Gathers what real devices showed of each entry, and gives each its findings.

use model::manifest::{Entry, EntryId, Manifest, Outcomes, today};
use model::markdown::is_web_address;
use model::outcome::Outcome;
use model::verdict::Verdict;
use toml::value::Date;

use super::model::{EntryAudit, Finding, Question, Rate};
use super::trials::Trials;
use crate::runs::{Judged, Tries};

/// What real devices showed of one entry.
#[derive(Clone, Default)]
struct Shown {
    /// One of its tests ran where it applies.
    covered: bool,
    /// One of its tests did as it says.
    confirmed: bool,
    /// Of its tests that ran where it expects only failures.
    passed: usize,
    failed: usize,
    flaky: Rate,
    red: usize,
}

pub(super) struct Evidence<'m> {
    manifest: &'m Manifest,
    /// For each entry.
    shown: Vec<Shown>,
    trials: Trials<'m>,
}

impl<'m> Evidence<'m> {
    pub(super) fn new(manifest: &'m Manifest, trials: Trials<'m>) -> Self {
        Self {
            manifest,
            trials,
            shown: vec![Shown::default(); manifest.entries.len()],
        }
    }

    /// Weighs a result that stands, or another of the same commit.
    pub(super) fn weigh(&mut self, judged: &Judged) {
        let Ok(expected) = &judged.expected else {
            return;
        };
        for decider in &expected.deciders {
            self.shown[decider.index].red +=
                usize::from(judged.verdict == Verdict::UnexpectedFailure);
        }
        // A Go test that failed only through its subtests shows nothing of its own.
        let is_its_own = judged.shows_something() && !judged.decisive.inherited;
        if !is_its_own || !judged.stored.report.is_real() {
            return;
        }
        let must_fail = !expected.outcomes.has(Outcome::Pass) && !expected.withholds();
        let passed = || {
            judged
                .stored
                .test
                .outcomes()
                .all(|outcome| outcome == Outcome::Pass)
        };
        for decider in &expected.deciders {
            if expected.withholds() {
                self.trials.withheld(decider.index, &judged.stored);
            }
            let shown = &mut self.shown[decider.index];
            // An entry that only says `pass` makes an exception to a wider one.
            let is_exception = only_expects_passes(decider.entry);
            shown.covered |= is_exception || expected.outcomes != Outcomes::PASS;
            shown.confirmed |= judged.verdict == Verdict::ExpectedDivergence
                || (is_exception && judged.verdict == Verdict::Pass);
            if must_fail && passed() {
                shown.passed += 1;
            } else if must_fail {
                shown.failed += 1;
            }
        }
    }

    /// Counts the attempts under a flaky entry. Results of every night count.
    pub(super) fn count_flakes(&mut self, judged: &Judged) {
        let is_flaky = judged
            .expected
            .iter()
            .any(|expected| expected.outcomes.is_flaky());
        if !is_flaky || !judged.stored.report.is_real() {
            return;
        }
        let Tries { passed, failed } = Tries::of(judged.stored.test);
        for decider in judged.deciders() {
            let shown = &mut self.shown[decider.index];
            shown.flaky.attempts += passed + failed;
            shown.flaky.failed += failed;
            shown.confirmed |= failed > 0;
        }
    }

    /// Each entry with its findings; those that block the cut come first.
    /// `orphans` holds, for each entry, its patterns that match no test.
    pub(super) fn entries(
        &self,
        orphans: Vec<Vec<String>>,
        question: &Question,
    ) -> Vec<EntryAudit> {
        let today = today();
        let mut entries: Vec<_> = orphans
            .into_iter()
            .enumerate()
            .map(|(place, orphans)| self.entry(place, orphans, question, today))
            .collect();
        entries.sort_by_key(|entry| !entry.blocks);
        entries
    }

    fn entry(
        &self,
        place: usize,
        orphans: Vec<String>,
        question: &Question,
        today: Date,
    ) -> EntryAudit {
        let (entry, shown) = (&self.manifest.entries[place], &self.shown[place]);
        let tests: Vec<String> = entry.test.values().map(ToString::to_string).collect();
        let mut deadline = entry.until.iter();
        let is_due = deadline.any(|until| until.is_due(Some(question.milestone), today));
        let has_passed = if entry.has_skip() {
            self.trials.show_fixed(EntryId(place))
        } else {
            shown.passed > 0
        };
        let is_fixed = has_passed && shown.failed == 0 && !entry.is_flaky();
        let is_unverified = !shown.covered && orphans.len() < tests.len();
        let findings: Vec<Finding> = [
            (Finding::Due, is_due),
            (Finding::Untracked, !entry.is_tracked()),
            (Finding::Fixed, is_fixed),
            (Finding::Orphan, !orphans.is_empty()),
            (Finding::Unverified, is_unverified),
            (Finding::Confirmed, shown.confirmed),
        ]
        .into_iter()
        .filter_map(|(finding, holds)| holds.then_some(finding))
        .collect();

        let expects: Vec<_> = entry
            .outcomes()
            .map(|(key, outcomes)| format!("{key}: {outcomes}"))
            .collect();
        let issue = entry.issue.as_deref().cloned();
        EntryAudit {
            place,
            line: self.manifest.line(entry),
            tests,
            expects: expects.join(", "),
            reason: entry.reason.0.clone(),
            link: issue.clone().filter(|issue| is_web_address(issue)),
            issue,
            until: entry.deadline(),
            blocks: findings.iter().any(|found| found.blocks(question.strict)),
            findings,
            flaky: entry.is_flaky().then_some(shown.flaky),
            red: shown.red,
            last_tried: self.trials.last_tried(EntryId(place)).map(String::from),
            orphans,
        }
    }
}

fn only_expects_passes(entry: &Entry) -> bool {
    entry
        .outcomes()
        .all(|(_, outcomes)| outcomes == Outcomes::PASS)
}
