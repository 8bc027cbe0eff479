//! Explains what is still red after the edits.

use model::manifest::Manifest;
use model::outcome::Outcome;
use model::verdict::Verdict;

use super::add::can_be_named;
use super::cases::{ByName, first_red};
use super::remove::Unproven;
use crate::runs::Judged;

/// A line for each name that has a red result.
pub(super) fn red_tests(manifest: &Manifest, cases: &ByName, unproven: &Unproven) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, cases) in cases {
        if let Some(red) = first_red(cases) {
            let wavers = "it has changed back and forth across commits; see `gpu-expect history`";
            let has_wavered =
                red.deciders().is_empty() && cases.iter().any(|case| case.has_wavered);
            let why = unproven
                .get(*name)
                .cloned()
                .or(has_wavered.then(|| wavers.into()));
            let why = why.unwrap_or_else(|| why_left(manifest, name, red));
            lines.push(format!("{name}: {why}"));
        }
    }
    lines
}

fn why_left(manifest: &Manifest, name: &str, red: &Judged) -> String {
    let had = |outcome| red.stored.test.outcomes().any(|other| other == outcome);
    let decider = red.expected.as_ref().ok().zip(red.deciders().first());
    if let Some((_, found)) = decider.filter(|(expected, _)| expected.withholds()) {
        let line = manifest.line(found.entry);
        return format!("it ran though line {line} says skip, and a skip is never removed");
    }
    if had(Outcome::Missing) {
        return "it is missing: it never reported".into();
    }
    if had(Outcome::Withheld) {
        return "it was withheld by a skip that is gone; run it again".into();
    }
    if !can_be_named(name) {
        return "its name begins or ends with a space, so no pattern matches it alone".into();
    }
    let Some((expected, found)) = decider else {
        return "its runs disagree in a way that one entry cannot describe".into();
    };
    let (line, pattern) = (manifest.line(found.entry), &found.pattern.value);
    match red.verdict {
        Verdict::UnexpectedPass if !pattern.is_exact() => format!(
            "it passes, but line {line} covers it with the pattern `{pattern}`; narrow that"
        ),
        Verdict::UnexpectedPass => format!(
            "it passes in some of these runs only; run it again where it last failed, \
             narrow line {line} with `when` or `suite`, or list \"pass\" there too"
        ),
        _ => format!(
            "line {line} expects {expected}, and a new entry would not settle it; edit that one"
        ),
    }
}
