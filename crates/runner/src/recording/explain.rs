//! Why a verdict is red, and what to do about it.

use model::checker::Checker;
use model::device::MemoryModel;
use model::manifest::{Draft, Expectation, Manifest, cause};
use model::report::TestRecord;
use model::text::{count, one_line, quoted};
use model::verdict::{self, Verdict};

/// A red verdict, kept for the end of the run.
pub(super) struct Red {
    /// The test, as the console names it.
    pub label: String,
    pub name: String,
    /// What an entry's `suite` would call its suite.
    pub suite: String,
    /// What was expected and what happened, on one line.
    pub headline: String,
    /// The failure's text.
    pub message: String,
    pub cause: Cause,
    /// The lines before the failure's text, and those after it.
    opening: String,
    details: String,
    rerun: Option<String>,
}

/// What the reds that are alike have in common.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cause {
    /// The line of the entry that decided.
    pub line: Option<usize>,
    remedy: Remedy,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Remedy {
    Advice(&'static str),
    /// With a verb for what to do with it.
    Entry(&'static str, Draft),
}

/// Where a test ran.
pub(super) struct Place {
    pub suite: String,
    pub model: Option<MemoryModel>,
    pub checker: Checker,
}

impl Red {
    /// `rerun` is the command that runs the test again.
    pub(super) fn new(
        manifest: &Manifest,
        label: &str,
        test: &TestRecord,
        (expected, place): (&Expectation, Place),
        rerun: Option<String>,
    ) -> Self {
        let decided_by = match expected.entry() {
            Some(entry) => manifest.cite(entry),
            None => "no entry applies".into(),
        };
        let happened = match verdict::tries(&test.attempts) {
            0 | 1 => test.outcome.to_string(),
            tries => format!("{}, the worst of {}", test.outcome, count(tries, "attempt")),
        };
        let mut opening = format!("---- {} ----\n", one_line(label));
        opening += &one_line(&format!("expected: {expected} ({decided_by})"));
        opening += &format!("\nhappened: {happened}\n");

        let mut details = String::new();
        for other in test
            .attempts
            .iter()
            .filter(|one| one.further && one.message != test.message)
        {
            details += &format!("also:\n{}", quoted(&other.message));
        }
        if !test.message.contains(test.output().trim()) {
            details += &format!("output:\n{}", quoted(test.output()));
        }
        for note in &test.measures.notes {
            details += &format!("note: {}\n", one_line(note));
        }
        Self {
            label: label.to_owned(),
            name: test.name.clone(),
            headline: format!("expected {expected}, but the outcome was {happened}"),
            message: test.message.clone(),
            cause: Cause {
                line: test.line,
                remedy: remedy(test, expected, &place),
            },
            suite: place.suite,
            opening,
            details,
            rerun,
        }
    }

    /// The whole explanation. A brief one has only the start of the failure's text.
    pub(super) fn text(&self, remedy: &str, is_brief: bool) -> String {
        const BRIEF_LINES: usize = 4;
        let mut text = self.opening.clone();
        match is_brief {
            true => text.extend(
                quoted(&self.message)
                    .split_inclusive('\n')
                    .take(BRIEF_LINES),
            ),
            false => text += &(quoted(&self.message) + &self.details),
        }
        text += remedy;
        text.extend(
            self.rerun
                .iter()
                .map(|rerun| format!("rerun: {}\n", one_line(rerun))),
        );
        text
    }
}

impl Cause {
    /// What the user can do about these tests, which an entry may have to confine to `suite`.
    pub(super) fn remedy(&self, tests: &[&str], suite: Option<&str>) -> String {
        let (verb, draft) = match &self.remedy {
            Remedy::Advice(advice) => return format!("{advice}\n"),
            Remedy::Entry(verb, draft) => (verb, draft),
        };
        let draft = Draft {
            exact: tests.iter().any(|name| name.contains('*')),
            suite: suite.map(String::from),
            ..draft.clone()
        };
        let mut text = format!(
            "To accept it, {verb} this, with a `reason`, \
             and `issue` and `until` or `permanent = true`:\n"
        );
        text.extend(
            draft
                .to_toml(tests)
                .lines()
                .map(|line| format!("    {}\n", one_line(line))),
        );
        text
    }

    pub(super) fn has_entry(&self) -> bool {
        matches!(self.remedy, Remedy::Entry(..))
    }
}

fn remedy(test: &TestRecord, expected: &Expectation, place: &Place) -> Remedy {
    Remedy::Advice(if test.verdict == Verdict::UnexpectedPass {
        "If it is fixed, take it out of that entry; `gpu-expect update REPORT` does so."
    } else if expected.withholds() {
        "It ran, though the manifest says that it must never start here. \
         `gpu-expect run` withholds it."
    } else if test.is_inherited() {
        "It takes the verdict of its subtests, and needs no entry of its own."
    } else if !test.outcome.is_failure() {
        "No entry can accept a test that never reported."
    } else {
        let mut patterns = expected.deciders.iter().map(|decider| decider.pattern);
        let has_its_own = patterns.any(|pattern| pattern.is_exact());
        return Remedy::Entry(
            if has_its_own {
                "change its entry to"
            } else {
                "add"
            },
            draft(test, place),
        );
    })
}

/// The entry that would accept this failure.
fn draft(test: &TestRecord, place: &Place) -> Draft {
    let judged = || test.attempts.iter().filter(|attempt| !attempt.set_aside);
    let outcomes = judged().map(|attempt| attempt.outcome);
    let failures = judged().filter(|attempt| attempt.outcome.is_failure());
    let messages = failures.map(|one| cause::of_attempt(one, cause::is_output(one)));
    Draft {
        model: place.model,
        outcomes: outcomes
            .filter(|outcome| outcome.is_pass_or_failure())
            .collect(),
        exact: false,
        suite: None,
        when: (place.checker != Checker::None).then(|| format!("checker = \"{}\"", place.checker)),
        messages: messages.collect::<Option<_>>().unwrap_or_default(),
    }
}
