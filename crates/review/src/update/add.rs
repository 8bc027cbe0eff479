//! Drafts entries for unexpected failures.

use std::collections::{BTreeMap, BTreeSet};

use model::checker::Checker;
use model::device::MemoryModel;
use model::manifest::{Deadline, Draft, Fact, KEYS, cause};
use model::outcome::{Attempt, Outcome};
use model::text::toml_string;
use model::verdict::Verdict;

use super::cases::{ByName, Case};

/// Each new entry, with its tests. Tests that fail alike share one.
pub(super) type Drafts<'a> = BTreeMap<Draft, Vec<&'a str>>;

/// Why new entries' tests diverge, and until when.
#[derive(Clone)]
pub struct Tracking {
    pub reason: String,
    pub issue: Option<String>,
    /// `None` if they diverge by design.
    pub until: Option<Deadline>,
}

impl Tracking {
    /// The lines that end each new entry.
    pub fn to_toml(&self) -> String {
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
    !name.is_empty() && name.trim() == name
}

pub(super) fn drafts<'a>(cases: &ByName<'a>) -> Drafts<'a> {
    let mut drafts = Drafts::new();
    for (name, cases) in cases.iter().filter(|(name, _)| can_be_named(name)) {
        let mut by_model: BTreeMap<_, Vec<&Case>> = BTreeMap::new();
        for case in cases.iter().filter(|case| attempts(case).next().is_some()) {
            let model = case.judged.stored.model();
            by_model.entry(model).or_default().push(case);
        }
        for (model, ran) in by_model {
            for (suite, ran) in split_by_suite(ran) {
                if let Some(draft) = draft(model, suite, ran) {
                    drafts
                        .entry(Draft {
                            exact: name.contains('*'),
                            ..draft
                        })
                        .or_default()
                        .push(name);
                }
            }
        }
    }
    drafts
}

/// The attempts that an entry can describe.
fn attempts<'a>(case: &Case<'a>) -> impl Iterator<Item = &'a Attempt> + use<'a> {
    let all = case.judged.stored.test.attempts().iter();
    all.filter(|one| !one.set_aside && !one.inherited && one.outcome.is_pass_or_failure())
}

fn needs_an_entry(case: &&Case) -> bool {
    case.judged.verdict == Verdict::UnexpectedFailure
}

/// Groups one name's cases by the `suite` of their entries. Where the test of
/// some suite needs none, an entry for its namesake must not excuse it.
fn split_by_suite<'c, 'a>(ran: Vec<&'c Case<'a>>) -> BTreeMap<Option<&'a str>, Vec<&'c Case<'a>>> {
    let is_shared = ran.iter().any(|case| case.suite != ran[0].suite);
    let must_split = is_shared && !ran.iter().all(needs_an_entry_alone);
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for case in ran {
        let suite = must_split.then_some(case.suite);
        groups.entry(suite).or_default().push(case);
    }
    groups
}

/// Whether it failed in every attempt, so that it makes no entry flaky.
fn needs_an_entry_alone(case: &&Case) -> bool {
    needs_an_entry(case) && !has_passed(case)
}

fn has_passed(case: &Case) -> bool {
    attempts(case).any(|attempt| attempt.outcome == Outcome::Pass)
}

/// An entry for the failures among one name's cases on one model. It is narrowed
/// so that it spares the other cases, or else flaky so that it covers them.
fn draft(model: Option<MemoryModel>, suite: Option<&str>, ran: Vec<&Case>) -> Option<Draft> {
    let (failing, mut others): (Vec<_>, Vec<_>) = ran.into_iter().partition(needs_an_entry);
    let is_withheld = |case: &&Case| {
        case.judged
            .expected
            .iter()
            .any(|expected| expected.withholds())
    };
    if failing.is_empty() || failing.iter().any(is_withheld) {
        return None;
    }
    let when = narrow_by_when(&failing, &mut others);
    if others.iter().any(|other| is_known_by_a_wildcard(other)) {
        return None;
    }

    // Its history says that the failure may be gone at the next commit, and not why.
    if failing.iter().any(|case| case.has_wavered) && !is_flaky(&failing, &others) {
        return None;
    }
    let covered = || failing.iter().chain(&others);
    if covered().any(|case| has_passed(case)) && !is_flaky(&failing, &others) {
        return None;
    }
    let outcomes = covered().flat_map(|case| attempts(case));
    Some(Draft {
        exact: false,
        model,
        outcomes: outcomes.map(|attempt| attempt.outcome).collect(),
        suite: suite.map(String::from),
        when,
        messages: messages(covered().copied()).unwrap_or_default(),
    })
}

/// Whether the test both failed and passed in one job, at one commit.
fn is_flaky(failing: &[&Case], others: &[&Case]) -> bool {
    let failed_in: BTreeSet<_> = failing.iter().map(|case| case.series).collect();
    let mut passing = failing.iter().chain(others).filter(|case| has_passed(case));
    passing.any(|case| failed_in.contains(&case.series))
}

/// An exact entry would take this divergence away from the entry that has it
/// now, and so from that entry's deadline.
fn is_known_by_a_wildcard(Case { judged, .. }: &Case) -> bool {
    let mut deciders = judged.deciders().iter();
    judged.verdict == Verdict::ExpectedDivergence && deciders.any(|found| !found.pattern.is_exact())
}

/// A piece of each failure's text. `None` if one has no text at all.
fn messages<'c, 'a: 'c>(cases: impl Iterator<Item = &'c Case<'a>>) -> Option<BTreeSet<String>> {
    let mut messages = BTreeSet::new();
    for case in cases {
        for failure in attempts(case).filter(|attempt| attempt.outcome.is_failure()) {
            let is_output = case.judged.stored.test.message_is_output;
            messages.insert(cause::of_attempt(failure, is_output)?);
        }
    }
    Some(messages)
}

/// The inside of a `when` that spares some of `others`. Those are taken out.
fn narrow_by_when(failing: &[&Case], others: &mut Vec<&Case>) -> Option<String> {
    let mut keys = Vec::new();
    for key in KEYS {
        let facts: Option<Vec<Fact>> = failing
            .iter()
            .map(|case| (key.fact)(&case.judged.stored.target()))
            .collect();
        let Some(facts) = facts else { continue };
        let takes_a_list = matches!(facts[..], [Fact::Name(_), ..]);
        let values: Option<BTreeSet<String>> = facts.into_iter().map(Fact::to_toml).collect();
        let Some(values) = values.filter(|all| all.len() == 1 || takes_a_list) else {
            continue;
        };
        let before = others.len();
        others.retain(|other| match (key.fact)(&other.judged.stored.target()) {
            Some(fact) => fact.to_toml().is_some_and(|value| values.contains(&value)),
            // A fact that is unknown spares nothing.
            None => true,
        });
        // What fails under a checker may well pass without one.
        let is_checked = |case: &&Case| case.judged.stored.target().checker != Checker::None;
        if others.len() < before || (key.name == "checker" && failing.iter().all(is_checked)) {
            keys.push(format!("{} = {}", key.name, one_or_list(values)));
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
