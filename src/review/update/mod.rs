//! `update`: writes the edits that some runs call for.
//!
//! It removes, then adds, then judges the runs again by the text that it made. So whatever it
//! reports as done is green by the one verdict function, and the rest is listed.

mod add;
mod remove;
mod save;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use save::{as_saved, save};

use crate::error::{Error, Result};
use crate::finding::Finding;
use crate::manifest::{Expectation, Manifest};
use crate::outcome::Outcome;
use crate::report::read::{self, Report, StoredTest};
use crate::verdict::{self, Verdict};

/// What new entries say. `None` if no reason was given.
pub(crate) type Tracking = Option<String>;

pub(crate) struct Update {
    /// With `\n` line ends.
    pub text: String,
    pub done: Vec<String>,
    /// What is still red, and why it was left.
    pub left: Vec<String>,
}

/// A stored result, judged afresh.
struct Judged<'a> {
    report: &'a Report,
    suite: &'a str,
    test: &'a StoredTest,
    expected: Result<Expectation<'a>, Finding>,
    verdict: Verdict,
}

/// Every result of each name that is red somewhere.
type Reds<'a> = BTreeMap<&'a str, Vec<Judged<'a>>>;

/// Also gives the `min-passed` gates that are missed.
fn reds<'a>(manifest: &'a Manifest, reports: &'a [Report]) -> Result<(Reds<'a>, Vec<String>)> {
    let resolvers = read::resolvers(manifest, reports)?;
    let judge = |index: usize, suite: &'a str, test: &'a StoredTest| {
        let expected = resolvers[index][test.card].expectation(suite, &test.name);
        let verdict = expected
            .as_ref()
            .map_or(Verdict::UnexpectedFailure, |expected| {
                verdict::judge(expected, test.attempts()).0
            });
        Judged {
            report: &reports[index],
            suite,
            test,
            expected,
            verdict,
        }
    };
    let (mut reds, mut gates) = (Reds::new(), Vec::new());
    for (index, report) in reports.iter().enumerate() {
        let mut passes = Vec::new();
        for (name, suite) in &report.suites {
            let mut passed = 0;
            for judged in suite.tests.iter().map(|test| judge(index, name, test)) {
                passed += usize::from(judged.verdict == Verdict::Pass);
                if judged.verdict.is_red() {
                    reds.entry(&judged.test.name).or_default();
                }
            }
            passes.extend(
                (suite.is_full() && !report.run.skipped).then_some((name.as_str(), passed)),
            );
        }
        gates.extend(manifest.shortfalls(&passes));
    }
    for (index, report) in reports.iter().enumerate() {
        for (suite, test) in report.tests() {
            reds.get_mut(&*test.name)
                .into_iter()
                .for_each(|results| results.push(judge(index, suite, test)));
        }
    }
    Ok((reds, gates))
}

pub(crate) fn update(
    manifest: &Manifest,
    reports: &[Report],
    tracking: &Tracking,
) -> Result<Update> {
    let reread = |text: &str| {
        let cannot = |why| {
            Error::Input(format!(
                "the manifest's layout cannot be edited safely; write its entries as [[expect]] tables.\n{why}"
            ))
        };
        Manifest::parse(&manifest.source.path, text).map_err(cannot)
    };
    let before = reds(manifest, reports)?.0;
    if let Some(conflict) = before
        .values()
        .flatten()
        .find_map(|judged| judged.expected.as_ref().err())
    {
        return Err(manifest.error([conflict.clone()]));
    }
    let (mut text, mut done) = remove::fixed_names(manifest, &before);
    let mut pruned = reread(&text)?;
    // An entry that lost to one that is gone decides now, and may be fixed too.
    let mut removed = done.len();
    while removed > 0 {
        let (shorter, more) = remove::fixed_names(&pruned, &reds(&pruned, reports)?.0);
        removed = if shorter == text { 0 } else { more.len() };
        done.extend(more.into_iter().take(removed));
        (pruned, text) = (reread(&shorter)?, shorter);
    }
    let (to_add, mut barred) = (reds(&pruned, reports)?.0, BTreeSet::new());
    loop {
        let drafts = add::drafts(to_add.iter().filter(|(name, _)| !barred.contains(**name)));
        let mut text = text.clone();
        for (draft, names) in &drafts {
            let tracking = tracking.as_ref().ok_or_else(|| {
                Error::Input(format!(
                    "`{}` needs a new entry; give --reason, with --issue and --until or with --permanent",
                    names[0]
                ))
            })?;
            text += if text.ends_with("\n\n") {
                ""
            } else if text.ends_with('\n') {
                "\n"
            } else {
                "\n\n"
            };
            text += &(draft.to_toml(names) + tracking);
        }
        let result = reread(&text)?;
        let (still_red, gates) = reds(&result, reports)?;
        // An entry that does not do its job is worse than none.
        let useless: Vec<&str> = drafts
            .values()
            .flatten()
            .copied()
            .filter(|name| still_red.contains_key(name))
            .collect();
        if !useless.is_empty() {
            barred.extend(useless);
            continue;
        }
        done.extend(drafts.iter().flat_map(|(draft, names)| {
            names.iter().map(|name| {
                format!(
                    "added {name}: {} on {}",
                    draft.outcomes,
                    model_words(draft.model)
                )
            })
        }));
        let mut left: Vec<String> = still_red
            .iter()
            .map(|(name, results)| format!("{name}: {}", why_left(&result, name, results)))
            .collect();
        for report in reports {
            let errors = report
                .errors
                .iter()
                .filter(|error| !error.gate || !error.message.contains("min-passed"));
            left.extend(errors.map(|error| {
                format!(
                    "{}: no entry can accept this: {}",
                    report.path.display(),
                    error.message
                )
            }));
        }
        left.extend(gates);
        return Ok(Update { text, done, left });
    }
}

/// One TOML value, or a list of them on one line.
fn inline_list(values: &[String]) -> String {
    if let [one] = values {
        one.clone()
    } else {
        format!("[{}]", values.join(", "))
    }
}

fn model_words(model: Option<crate::device::MemoryModel>) -> String {
    model.map_or("no device".into(), |model| format!("{model} memory"))
}

fn why_left(manifest: &Manifest, name: &str, results: &[Judged]) -> String {
    let Some(red) = results.iter().find(|judged| judged.verdict.is_red()) else {
        return String::new();
    };
    let decider = red
        .expected
        .as_ref()
        .ok()
        .and_then(|expected| Some((expected, *expected.deciders.first()?)));
    match decider.map(|(expected, found)| (expected, found.pattern, manifest.line(found.entry))) {
        Some((expected, _, line)) if expected.withholds() => {
            format!("it ran though line {line} says skip, and a skip is never removed")
        }
        _ if red
            .test
            .outcomes()
            .any(|outcome| outcome == Outcome::Missing) =>
        {
            "it is missing: it never reported".into()
        }
        _ if red
            .test
            .outcomes()
            .any(|outcome| outcome == Outcome::Withheld) =>
        {
            "it was withheld by a skip that is gone; run it again".into()
        }
        _ if !add::can_be_named(name) => {
            "its name holds `*` or ends in a space, so no pattern matches it alone".into()
        }
        Some((_, pattern, line))
            if red.verdict == Verdict::UnexpectedPass && !pattern.is_exact() =>
        {
            format!(
                "it passes, but line {line} covers it with the pattern `{}`; narrow that",
                pattern.value
            )
        }
        Some((expected, _, line))
            if red.verdict == Verdict::UnexpectedPass
                && expected
                    .entry()
                    .is_some_and(|entry| !remove::stands_alone(manifest, entry)) =>
        {
            format!(
                "it passes, but line {line} is not an [[expect]] table on lines of its own; edit it by hand"
            )
        }
        Some((_, _, line)) if red.verdict == Verdict::UnexpectedPass => format!(
            "it passes in some of these runs only; leave out reports from before its fix, \
             narrow line {line} with `when`, or list \"pass\" there too"
        ),
        Some((expected, _, line)) => {
            format!(
                "line {line} expects {expected}, and a new entry would not settle it; edit that one"
            )
        }
        None => "its runs disagree in a way that one entry cannot describe".into(),
    }
}
