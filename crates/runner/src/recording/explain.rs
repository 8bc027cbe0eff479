//! Why a verdict is red, and what to do about it.

use model::device::MemoryModel;
use model::manifest::{Draft, Expectation, Manifest, signature};
use model::report::TestRecord;
use model::text::{count, one_line, quoted};
use model::verdict::{self, Verdict};

/// A red verdict, kept for the end of the run.
pub(super) struct Red {
    /// The test, as the console names it.
    pub label: String,
    /// The line of the entry that decided.
    pub line: Option<usize>,
    /// What was expected and what happened, on one line.
    pub headline: String,
    /// The failure's text.
    pub message: String,
    /// The whole explanation, for the console.
    pub text: String,
}

/// Explains a red test. `rerun` is the command that runs it again.
pub(super) fn explain(
    manifest: &Manifest,
    label: &str,
    test: &TestRecord,
    (expected, model): (&Expectation, Option<MemoryModel>),
    rerun: Option<String>,
) -> Red {
    let decided_by = match expected.entry() {
        Some(entry) => manifest.cite(entry),
        None => "no entry applies".into(),
    };
    let happened = match verdict::tries(&test.attempts) {
        0 | 1 => test.outcome.to_string(),
        tries => format!("{}, the worst of {}", test.outcome, count(tries, "attempt")),
    };

    let mut text = format!("---- {} ----\n", one_line(label));
    text += &one_line(&format!("expected: {expected} ({decided_by})"));
    text += &format!("\nhappened: {happened}\n");
    text += &quoted(&test.message);
    if !test.message.contains(test.output().trim()) {
        text += &format!("output:\n{}", quoted(test.output()));
    }
    for note in &test.measures.notes {
        text += &format!("note: {}\n", one_line(note));
    }
    text += remedy(test, expected, model).trim_end();
    text.push('\n');
    if let Some(rerun) = rerun {
        text += &format!("rerun: {}\n", one_line(&rerun));
    }

    Red {
        label: label.to_owned(),
        line: test.line,
        headline: format!("expected {expected}, but the outcome was {happened}"),
        message: test.message.clone(),
        text,
    }
}

/// What the user can do about it.
fn remedy(test: &TestRecord, expected: &Expectation, model: Option<MemoryModel>) -> String {
    let advice = if test.verdict == Verdict::UnexpectedPass {
        "If it is fixed, take it out of that entry; `gpu-expect update REPORT` does so."
    } else if expected.withholds() {
        "It ran, though the manifest says that it must never start here. \
         `gpu-expect run` withholds it."
    } else if test.is_inherited() {
        "It takes the verdict of its subtests, and needs no entry of its own."
    } else if !test.outcome.is_failure() {
        "No entry can accept a test that never reported."
    } else {
        return offer_entry(test, expected, model);
    };
    advice.into()
}

/// Shows the entry that would accept this failure.
fn offer_entry(test: &TestRecord, expected: &Expectation, model: Option<MemoryModel>) -> String {
    let judged = || test.attempts.iter().filter(|attempt| !attempt.set_aside);
    let outcomes = judged()
        .map(|attempt| attempt.outcome)
        .filter(|outcome| outcome.is_pass_or_failure());
    let messages = judged()
        .filter(|attempt| attempt.outcome.is_failure())
        .filter_map(|attempt| signature(&attempt.message));
    let draft = Draft {
        model,
        outcomes: outcomes.collect(),
        suite: None,
        when: None,
        messages: messages.map(String::from).collect(),
    };

    let mut patterns = expected.deciders.iter().map(|decider| decider.pattern);
    let verb = if patterns.any(|pattern| pattern.is_exact()) {
        "change its entry to"
    } else {
        "add"
    };
    let mut text = format!(
        "To accept it, {verb} this, with a `reason`, \
         and `issue` and `until` or `permanent = true`:"
    );
    for line in draft.to_toml(&[&test.name]).lines() {
        text += &format!("\n    {}", one_line(line));
    }
    text
}
