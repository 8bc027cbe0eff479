//! How two expectations for one test on one device differ.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};

use model::finding::Finding;
use model::manifest::{Entry, Expectation, Outcomes};

use super::change::{Difference, Kind};

/// An expectation, or the conflict between entries that prevents one.
type Decided<'m> = Result<Expectation<'m>, Finding>;

pub(super) fn differences([before, after]: [Decided; 2]) -> Vec<Difference> {
    const CONFLICT: &str = "a conflict";
    match (&before, &after) {
        (Ok(before), Ok(after)) => {
            let aspects = [outcome, deadline, optional];
            let found = aspects.iter().filter_map(|aspect| aspect(before, after));
            found.collect()
        }
        (Ok(before), Err(_)) => vec![Difference::new(Kind::Other, before, CONFLICT)],
        (Err(_), Ok(after)) => vec![Difference::new(Kind::Other, CONFLICT, after)],
        (Err(_), Err(_)) => Vec::new(),
    }
}

/// The change in what is accepted: outcomes, messages and attempts.
fn outcome(before: &Expectation, after: &Expectation) -> Option<Difference> {
    let kind = kind_of_outcome_change(before, after)?;
    let mut words = after.to_string();
    if before.withholds() {
        words += " (no longer withheld: it will start)";
    } else if let (Kind::StopsGating, Some(entry)) = (kind, after.entry()) {
        words += &format!(" ({}: {})", entry.deadline(), entry.reason.0);
    }
    Some(Difference::new(kind, before, words))
}

/// The gravest kind that fits.
fn kind_of_outcome_change(before: &Expectation, after: &Expectation) -> Option<Kind> {
    // With no `attempts`, a flaky test need never pass.
    let tries = |side: &Expectation| side.attempts().unwrap_or(u32::MAX);
    Some(match (before.outcomes, after.outcomes) {
        (Outcomes::PASS, Outcomes::PASS) => return None,
        (Outcomes::PASS, _) => Kind::StopsGating,
        (_, Outcomes::PASS) => Kind::StartsGating,
        _ if before.withholds() && !after.withholds() => Kind::StartsGating,
        _ if after.withholds() && !before.withholds() => Kind::StopsGating,
        (old, new) if new.iter().any(|outcome| !old.has(outcome)) => Kind::OutcomeChanged,
        _ if accepts_more(after, before) => Kind::MessageLoosened,
        (_, new) if new.is_flaky() && tries(after) > tries(before) => Kind::GateWeakened,
        (old, new) if old != new => Kind::Tightened,
        _ if accepts_more(before, after) || tries(after) < tries(before) => Kind::Tightened,
        _ => return None,
    })
}

/// Whether `one` accepts the text of some failure that `other` refuses.
fn accepts_more(one: &Expectation, other: &Expectation) -> bool {
    let others: HashSet<&str> = other.messages().collect();
    if one.messages().next().is_none() {
        return one.outcomes.has_failure() && !others.is_empty();
    }
    let mut added = one.messages().filter(|message| !others.contains(message));
    added.any(|message| !other.accepts(message))
}

/// The gravest change in when a divergence is due.
fn deadline(before: &Expectation, after: &Expectation) -> Option<Difference> {
    let (before, after) = (due_first(before), due_first(after));
    let changes = after.iter().filter_map(|(message, new)| {
        let old = before.get(message)?;
        let kind = match due_order(new, old) {
            Some(Ordering::Equal) => return None,
            Some(Ordering::Less) => Kind::Tightened,
            Some(Ordering::Greater) | None => Kind::DeadlinePushedBack,
        };
        Some(Difference::new(kind, old.deadline(), new.deadline()))
    });
    changes.min()
}

/// Several entries may decide, each for its own messages. This gives the one
/// that is due first for each message, and under `None`, for any.
fn due_first<'m>(side: &Expectation<'m>) -> HashMap<Option<&'m str>, &'m Entry> {
    let mut first = HashMap::new();
    if side.outcomes == Outcomes::PASS {
        return first;
    }
    for entry in side.deciders.iter().map(|found| found.entry) {
        let messages = entry.messages().filter(|_| side.outcomes.has_failure());
        for message in messages.map(Some).chain([None]) {
            let so_far = first.entry(message).or_insert(entry);
            let by_text = || entry.deadline().cmp(&so_far.deadline());
            if due_order(entry, so_far).unwrap_or_else(by_text).is_lt() {
                *so_far = entry;
            }
        }
    }
    first
}

/// Which of two entries is due first. `None` between a milestone and a date.
fn due_order(one: &Entry, other: &Entry) -> Option<Ordering> {
    if let (Some(one), Some(other)) = (&one.until, &other.until) {
        return one.compare(other);
    }
    // An audit stops at an untracked entry, and never at a permanent one.
    let lateness = |entry: &Entry| (entry.until.is_none(), entry.is_permanent());
    Some(lateness(one).cmp(&lateness(other)))
}

/// An entry that became optional no longer notices that its test is gone.
fn optional(before: &Expectation, after: &Expectation) -> Option<Difference> {
    let is_required = |side: &Expectation| {
        let mut entries = side.deciders.iter().map(|found| found.entry);
        entries.any(|entry| !entry.is_optional())
    };
    let became_optional = is_required(before) && after.entry().is_some() && !is_required(after);
    became_optional.then(|| Difference::new(Kind::GateWeakened, "the test must exist", "optional"))
}
