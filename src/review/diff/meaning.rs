//! How two expectations for one test on one device differ.

use std::cmp::Ordering;

use super::Kind;
use crate::finding::Finding;
use crate::manifest::{Entry, Expectation, Outcomes};

/// A kind of change, and the words for before and after.
pub(super) type Difference = (Kind, String, String);

/// An error is a conflict between entries.
pub(super) fn differences(
    before: Result<Expectation, Finding>,
    after: Result<Expectation, Finding>,
) -> impl Iterator<Item = Difference> + use<> {
    let words = |side: &Result<Expectation, Finding>| {
        side.as_ref()
            .map_or("a conflict".into(), ToString::to_string)
    };
    let all = match (&before, &after) {
        (Ok(before), Ok(after)) => [
            outcome(before, after),
            deadline(before, after),
            optional(before, after),
        ],
        _ => [
            (before.is_ok() != after.is_ok()).then(|| (Kind::Other, words(&before), words(&after))),
            None,
            None,
        ],
    };
    all.into_iter().flatten()
}

fn outcome(before: &Expectation, after: &Expectation) -> Option<Difference> {
    let accepts_more = |a: &Expectation, b: &Expectation| match b.messages().next() {
        None => a.messages().next().is_some() && b.outcomes.has_failure(),
        Some(_) => b.messages().any(|message| !a.accepts(message)),
    };
    // With no `attempts`, a flaky test need never pass.
    let tries = |side: &Expectation| side.attempts().unwrap_or(u32::MAX);
    let kind = match (before.outcomes, after.outcomes) {
        (Outcomes::PASS, Outcomes::PASS) => return None,
        (Outcomes::PASS, _) => Kind::StopsGating,
        _ if before.withholds() && !after.withholds() => {
            return Some((
                Kind::StartsGating,
                before.to_string(),
                format!("{after} (no longer withheld: it will start)"),
            ));
        }
        (_, Outcomes::PASS) => Kind::StartsGating,
        _ if after.withholds() && !before.withholds() => Kind::StopsGating,
        (old, new) if new.iter().any(|outcome| !old.has(outcome)) => Kind::OutcomeChanged,
        _ if accepts_more(before, after) => Kind::MessageLoosened,
        (_, new) if new.is_flaky() && tries(after) > tries(before) => Kind::GateWeakened,
        (old, new) if old != new || accepts_more(after, before) || tries(after) < tries(before) => {
            Kind::Tightened
        }
        _ => return None,
    };
    let promise = after
        .entry()
        .filter(|_| kind == Kind::StopsGating)
        .map(|entry| format!(" ({}: {})", entry.deadline(), entry.reason.0));
    Some((
        kind,
        before.to_string(),
        after.to_string() + &promise.unwrap_or_default(),
    ))
}

/// Several entries may decide, each for its own messages. The one that is due first for a message counts.
fn deadline(before: &Expectation, after: &Expectation) -> Option<Difference> {
    fn order(a: &Entry, b: &Entry) -> Option<Ordering> {
        match (&a.until, &b.until) {
            (Some(a), Some(b)) => a.compare(b),
            // An audit stops at an untracked entry, and never at a permanent one.
            _ => Some(
                (a.until.is_none(), a.is_permanent()).cmp(&(b.until.is_none(), b.is_permanent())),
            ),
        }
    }
    fn soonest<'m>(side: &Expectation<'m>, message: Option<&str>) -> Option<&'m Entry> {
        let entries = side
            .deciders
            .iter()
            .map(|found| found.entry)
            .filter(|_| side.outcomes != Outcomes::PASS);
        let entries = entries.filter(|entry| {
            message.is_none_or(|message| entry.messages().any(|own| own == message))
        });
        entries.min_by(|a, b| order(a, b).unwrap_or_else(|| a.deadline().cmp(&b.deadline())))
    }
    let difference = |message| {
        let (old, new) = (soonest(before, message)?, soonest(after, message)?);
        let kind = match order(new, old) {
            Some(Ordering::Equal) => return None,
            Some(Ordering::Less) => Kind::Tightened,
            Some(Ordering::Greater) | None => Kind::DeadlinePushedBack,
        };
        Some((kind, old.deadline(), new.deadline()))
    };
    after
        .messages()
        .map(Some)
        .chain([None])
        .filter_map(difference)
        .min()
}

/// An optional entry no longer notices that its test is gone.
fn optional(before: &Expectation, after: &Expectation) -> Option<Difference> {
    let all_optional = |side: &Expectation| {
        side.entry()
            .map(|_| side.deciders.iter().all(|found| found.entry.is_optional()))
    };
    (!all_optional(before)? && all_optional(after)?).then(|| {
        (
            Kind::GateWeakened,
            "the test must exist".into(),
            "optional".into(),
        )
    })
}
