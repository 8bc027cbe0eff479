//! Why a verdict is red, and what to do about it.

use super::record::TestRecord;
use crate::device::MemoryModel;
use crate::manifest::{Draft, Expectation, Manifest, signature};
use crate::text::{count, one_line, quoted};
use crate::verdict::Verdict;

/// A red verdict, kept for the end of the run.
pub(super) struct Red {
    pub label: String,
    pub line: Option<usize>,
    /// One line.
    pub headline: String,
    pub message: String,
    /// For the console.
    pub text: String,
}

pub(super) fn explain(
    manifest: &Manifest,
    label: &str,
    test: &TestRecord,
    (expected, model): (&Expectation, Option<MemoryModel>),
    rerun: Option<String>,
) -> Red {
    let decided = expected
        .entry()
        .map_or("no entry applies".into(), |entry| manifest.cite(entry));
    let tries = test
        .attempts
        .iter()
        .filter(|attempt| attempt.rank == 0 && !attempt.set_aside)
        .count();
    let happened = match tries {
        0 | 1 => test.outcome.to_string(),
        _ => format!("{}, the worst of {}", test.outcome, count(tries, "attempt")),
    };
    let mut text = format!("---- {} ----\n", one_line(label));
    text += &format!(
        "expected: {}\nhappened: {happened}\n",
        one_line(&format!("{expected} ({decided})"))
    );
    text += &quoted(&test.message);
    if !test.message.contains(test.output().trim()) {
        text += &format!("output:\n{}", quoted(test.output()));
    }
    if let Some(rerun) = rerun {
        text += &format!("rerun: {}\n", one_line(&rerun));
    }
    text += &remedy(test, expected, model);
    let headline = format!("expected {expected}, but the outcome was {happened}");
    Red {
        label: label.to_owned(),
        line: test.line,
        headline,
        message: test.message.clone(),
        text,
    }
}

fn remedy(test: &TestRecord, expected: &Expectation, model: Option<MemoryModel>) -> String {
    if test.verdict == Verdict::UnexpectedPass {
        return "If it is fixed, take it out of that entry; `gpu-expect update REPORT` does so.\n"
            .into();
    }
    if expected.withholds() {
        return "It ran, though the manifest says that it must never start here. `gpu-expect run` withholds it.\n"
            .into();
    }
    if !test.outcome.is_failure() {
        return "No entry can accept a test that never reported.\n".into();
    }
    let judged = || test.attempts.iter().filter(|attempt| !attempt.set_aside);
    let failures = judged().filter(|attempt| attempt.outcome.is_failure());
    let draft = Draft {
        model,
        outcomes: judged()
            .map(|attempt| attempt.outcome)
            .filter(|outcome| outcome.is_pass_or_failure())
            .collect(),
        suite: None,
        when: None,
        messages: failures
            .filter_map(|attempt| signature(&attempt.message))
            .map(String::from)
            .collect(),
    };
    let verb = if expected
        .deciders
        .iter()
        .any(|decider| decider.pattern.is_exact())
    {
        "change its entry to"
    } else {
        "add"
    };
    let entry: String = draft
        .to_toml(&[&test.name])
        .lines()
        .map(|line| format!("    {}\n", one_line(line)))
        .collect();
    format!(
        "To accept it, {verb} this, with a `reason`, and `issue` and `until` or `permanent = true`:\n{entry}"
    )
}
