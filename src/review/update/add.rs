//! Drafts entries for unexpected failures.

use std::collections::{BTreeMap, BTreeSet};

use super::cases::ByName;
use crate::device::MemoryModel;
use crate::manifest::{Deadline, Draft, signature};
use crate::outcome::{Attempt, Outcome};
use crate::review::judge::{Judged, Stored};
use crate::text::toml_string;
use crate::verdict::Verdict;

/// Each new entry, with its tests. Tests that fail alike share one.
pub(super) type Drafts<'a> = BTreeMap<Draft, Vec<&'a str>>;

/// Why new entries' tests diverge, and until when.
pub(crate) struct Tracking {
    pub reason: String,
    pub issue: Option<String>,
    /// `None` if they diverge by design.
    pub until: Option<Deadline>,
}

impl Tracking {
    /// The lines that end each new entry.
    pub(crate) fn to_toml(&self) -> String {
        let mut text = format!("reason = {}\n", toml_string(&self.reason));
        if let Some(issue) = &self.issue {
            text += &format!("issue = {}\n", toml_string(issue));
        }
        text + &match &self.until {
            Some(Deadline::Date(date)) => format!("until = {date}\n"),
            Some(milestone) => format!("until = {}\n", toml_string(&milestone.to_string())),
            None => "permanent = true\n".into(),
        }
    }
}

/// Whether some pattern matches this name and no other.
pub(super) fn can_be_named(name: &str) -> bool {
    !name.contains('*') && !name.is_empty() && name.trim() == name
}

pub(super) fn drafts<'a>(judged: &ByName<'a>) -> Drafts<'a> {
    let mut drafts = Drafts::new();
    for (name, results) in judged.iter().filter(|(name, _)| can_be_named(name)) {
        let mut by_model: BTreeMap<_, Vec<&Judged>> = BTreeMap::new();
        for result in results {
            let Judged { stored, .. } = result;
            if stored.test.outcomes().any(Outcome::is_pass_or_failure) {
                by_model.entry(stored.model()).or_default().push(result);
            }
        }
        for (model, ran) in by_model {
            if let Some(draft) = draft(model, ran) {
                drafts.entry(draft).or_default().push(name);
            }
        }
    }
    drafts
}

/// An entry for the failures among one name's results on one model. It is
/// narrowed so that it spares the other results, or else flaky to cover them.
fn draft(model: Option<MemoryModel>, ran: Vec<&Judged>) -> Option<Draft> {
    let (failing, mut others): (Vec<_>, Vec<_>) = ran
        .into_iter()
        .partition(|result| result.verdict == Verdict::UnexpectedFailure);
    let is_withheld = |result: &&Judged| result.expected.iter().any(|own| own.withholds());
    if failing.is_empty() || failing.iter().any(is_withheld) {
        return None;
    }
    let suite = narrow_by_suite(&failing, &mut others);
    let when = narrow_by_when(&failing, &mut others);
    if others.iter().any(|other| is_known_by_a_wildcard(other)) {
        return None;
    }

    let covered = failing.iter().chain(&others);
    let attempts: Vec<&Attempt> = covered
        .flat_map(|result| result.stored.test.attempts())
        .filter(|attempt| !attempt.set_aside && attempt.outcome.is_pass_or_failure())
        .collect();
    Some(Draft {
        model,
        outcomes: attempts.iter().map(|attempt| attempt.outcome).collect(),
        suite,
        when,
        messages: messages(&attempts),
    })
}

/// An exact entry would take this divergence away from the entry that has it
/// now, and so from that entry's deadline.
fn is_known_by_a_wildcard(result: &Judged) -> bool {
    let mut deciders = result.deciders().iter();
    result.verdict == Verdict::ExpectedDivergence && deciders.any(|found| !found.pattern.is_exact())
}

/// One failure with no text at all means that no message can be demanded.
fn messages(attempts: &[&Attempt]) -> BTreeSet<String> {
    let failures = attempts.iter().filter(|one| one.outcome.is_failure());
    let messages: Option<_> = failures
        .map(|failure| signature(&failure.message).map(String::from))
        .collect();
    messages.unwrap_or_default()
}

/// The value for `suite`, if it spares some of `others`. Those are taken out.
fn narrow_by_suite(failing: &[&Judged], others: &mut Vec<&Judged>) -> Option<String> {
    let suite = failing[0].stored.suite;
    let is_in_it = |result: &&Judged| result.stored.suite == suite;
    if !failing.iter().all(is_in_it) || others.iter().all(is_in_it) {
        return None;
    }
    others.retain(is_in_it);
    Some(suite.name.clone())
}

/// A key of `when` that can tell runs apart.
struct Condition {
    key: &'static str,
    takes_a_list: bool,
    /// A run's value, in TOML. `None` if the run has none.
    value: fn(&Stored) -> Option<String>,
}

const CONDITIONS: &[Condition] = &[
    Condition {
        key: "name",
        takes_a_list: true,
        value: |stored| Some(toml_string(stored.card()?.name())),
    },
    Condition {
        key: "os",
        takes_a_list: true,
        value: |stored| Some(format!("\"{}\"", stored.report.run.machine.host.os?)),
    },
    Condition {
        key: "arch",
        takes_a_list: true,
        value: |stored| Some(toml_string(stored.report.run.machine.host.arch.as_ref()?)),
    },
    Condition {
        key: "label",
        takes_a_list: false,
        value: |stored| Some(toml_string(stored.report.run.labels.first()?)),
    },
    Condition {
        key: "cuda",
        takes_a_list: false,
        value: |stored| Some(format!("\"= {}\"", stored.report.run.machine.cuda?)),
    },
    Condition {
        key: "gpus",
        takes_a_list: false,
        value: |stored| Some(format!("\"= {}\"", stored.report.run.machine.devices.len())),
    },
    Condition {
        key: "simulated",
        takes_a_list: false,
        value: |stored| Some(stored.report.run.simulated.to_string()),
    },
];

/// The inside of a `when` that spares some of `others`. Those are taken out.
fn narrow_by_when(failing: &[&Judged], others: &mut Vec<&Judged>) -> Option<String> {
    let mut keys = Vec::new();
    for condition in CONDITIONS {
        let value_of = |result: &&Judged| (condition.value)(&result.stored);
        let values: Option<BTreeSet<String>> = failing.iter().map(value_of).collect();
        let Some(values) = values.filter(|all| all.len() == 1 || condition.takes_a_list) else {
            continue;
        };
        let before = others.len();
        others.retain(|other| match value_of(other) {
            Some(value) => values.contains(&value),
            // A run with no label does not have this one. Any other fact is unknown.
            None => condition.key != "label",
        });
        if others.len() < before {
            keys.push(format!("{} = {}", condition.key, one_or_list(values)));
        }
    }
    (!keys.is_empty()).then(|| keys.join(", "))
}

/// One TOML value, or a list of them on one line.
fn one_or_list(values: BTreeSet<String>) -> String {
    match &Vec::from_iter(values)[..] {
        [one] => one.clone(),
        many => format!("[{}]", many.join(", ")),
    }
}
