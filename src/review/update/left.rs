//! Explains what is still red after the edits.

use super::add::can_be_named;
use super::cases::{ByName, first_red};
use crate::manifest::Manifest;
use crate::outcome::Outcome;
use crate::report::read::Report;
use crate::review::judge::Judged;
use crate::verdict::Verdict;

/// A line for each name that has a red result.
pub(super) fn red_tests(manifest: &Manifest, judged: &ByName) -> Vec<String> {
    let mut lines = Vec::new();
    for (name, results) in judged {
        if let Some(red) = first_red(results) {
            lines.push(format!("{name}: {}", why_left(manifest, name, red)));
        }
    }
    lines
}

/// A line for each red that has no test to blame.
pub(super) fn errors(reports: &[Report]) -> Vec<String> {
    let mut lines = Vec::new();
    for report in reports {
        for error in &report.errors {
            // `min-passed` is worked out afresh, from the edited manifest.
            if !(error.gate && error.message.contains("min-passed")) {
                let (path, message) = (report.path.display(), &error.message);
                lines.push(format!("{path}: no entry can accept this: {message}"));
            }
        }
    }
    lines
}

fn why_left(manifest: &Manifest, name: &str, red: &Judged) -> String {
    let had = |outcome| red.stored.test.outcomes().any(|own| own == outcome);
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
        return "its name holds `*` or ends in a space, so no pattern matches it alone".into();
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
            "it passes in some of these runs only; leave out reports from before its fix, \
             narrow line {line} with `when`, or list \"pass\" there too"
        ),
        _ => format!(
            "line {line} expects {expected}, and a new entry would not settle it; edit that one"
        ),
    }
}
