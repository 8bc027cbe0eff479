//! Which entries decide a test's expectation on a device.

use std::collections::HashMap;

use super::entry::Entry;
use super::expectation::{EntryId, Expectation, Match};
use super::load::Manifest;
use super::needs::{Need, Needs};
use super::outcomes::Outcomes;
use super::pattern::{Pattern, keep_narrowest};
use super::when::{Meaning, Target};
use crate::checker::Checker;
use crate::device::{Machine, MemoryModel};
use crate::error::Result;
use crate::finding::Finding;
use crate::names::{Named, function_of};
use crate::outcome::Outcome;

/// A manifest as it applies to one device.
pub struct Resolver<'m> {
    pub manifest: &'m Manifest,
    /// `None` in a run with no device.
    pub model: Option<MemoryModel>,
    holding: Holding,
    /// For each `[[needs]]`, whether its `when` holds.
    needs_holding: Vec<bool>,
}

/// A manifest as it applies to each card of a machine. There is at least one.
pub struct Resolvers<'m> {
    cards: Vec<Resolver<'m>>,
    /// The withheld tests that are to run all the same, by `--try-withheld`.
    pub trial: Option<Pattern>,
}

impl<'m> std::ops::Deref for Resolvers<'m> {
    type Target = [Resolver<'m>];

    fn deref(&self) -> &Self::Target {
        &self.cards
    }
}

impl<'m> Resolvers<'m> {
    /// Whether the entry with this index says `skip` on any of the cards.
    pub fn withhold_by(&self, entry: EntryId) -> bool {
        self.iter().any(|card| card.withholds_by(entry))
    }

    /// What the test needs, by the `[[needs]]` that hold on any of the cards.
    pub fn needs_of(
        &self,
        suite: &(impl Named + ?Sized),
        test: &(impl Named + ?Sized),
    ) -> Result<Needs, Finding> {
        self[0].manifest.needs_among(test, |index, need| {
            let in_suite = need
                .suite
                .as_ref()
                .is_none_or(|pattern| pattern.matches_suite(suite));
            in_suite && self.iter().any(|card| card.needs_holding[index])
        })
    }

    /// Each such entry, with its index.
    pub fn skips(&self) -> impl Iterator<Item = (EntryId, &'m Entry)> {
        let entries = EntryId::enumerate(&self[0].manifest.entries);
        entries.filter(|(index, _)| self.withhold_by(*index))
    }

    /// Whether one of them matches the test.
    pub fn withhold(&self, suite: &(impl Named + ?Sized), test: &(impl Named + ?Sized)) -> bool {
        !self.is_named_by_trial(test) && self.has_skip_for(suite, test)
    }

    /// Whether it would be withheld, but for the trial.
    pub fn is_tried(&self, suite: &(impl Named + ?Sized), test: &(impl Named + ?Sized)) -> bool {
        self.is_named_by_trial(test) && self.has_skip_for(suite, test)
    }

    pub fn is_named_by_trial(&self, test: &(impl Named + ?Sized)) -> bool {
        let trial = self.trial.as_ref();
        trial.is_some_and(|trial| test.spellings().any(|name| trial.matches(name)))
    }

    /// Whether a skip would match the test, were it in that skip's suite.
    pub fn withhold_a_namesake(&self, test: &(impl Named + ?Sized)) -> bool {
        let matches = self[0].manifest.matching(test);
        matches.iter().any(|found| self.withhold_by(found.index))
    }

    fn has_skip_for(&self, suite: &(impl Named + ?Sized), test: &(impl Named + ?Sized)) -> bool {
        let matches = self[0].manifest.matching_in(suite, test);
        matches.iter().any(|found| self.withhold_by(found.index))
    }
}

/// Which entries' `when` holds. An entry with no `when` always applies.
enum Holding {
    /// On a known device: the answer for each entry.
    Known(Vec<bool>),
    /// On an imagined device: just the conditions that mean this.
    Supposed(Meaning),
}

/// A rule by which one entry takes precedence over another.
#[derive(Clone, Copy, Debug)]
pub enum Rule {
    Skip,
    NarrowerPattern,
    QualifiedSuite,
    Conditional,
    NamesModel,
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Skip => "skip always wins",
            Self::NarrowerPattern => "its pattern is narrower",
            Self::QualifiedSuite => "its `suite` has the longer form, with `/`",
            Self::Conditional => "it has `when` or `suite`",
            Self::NamesModel => "it names the memory model",
        })
    }
}

/// How closely an entry fits. On equal patterns the higher rank wins, and an
/// earlier field counts for more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    qualified_suite: bool,
    conditional: bool,
    names_model: bool,
}

impl Rank {
    /// The rule by which this rank is the higher, if it is.
    fn beats(self, other: Self) -> Option<Rule> {
        if self <= other {
            None
        } else if self.qualified_suite != other.qualified_suite {
            Some(Rule::QualifiedSuite)
        } else if self.conditional != other.conditional {
            Some(Rule::Conditional)
        } else {
            Some(Rule::NamesModel)
        }
    }
}

/// The match's pattern, unless it is an exact name. Matches are equally narrow
/// if this is equal, so two exact spellings of one test tie.
fn wildcard<'m>(found: &Match<'m>) -> Option<&'m Pattern> {
    Some(&found.pattern.value).filter(|pattern| !pattern.is_exact())
}

impl Manifest {
    /// The manifest on one card. It is an error if an entry for its memory model
    /// asks about a fact that is not known.
    pub fn on(&self, target: &Target) -> Result<Resolver<'_>> {
        let model = target.model();
        let mut holding = vec![true; self.entries.len()];
        let mut errors = Vec::new();
        for (entry, holds) in self.entries.iter().zip(&mut holding) {
            if let Some(when) = &entry.when
                && entry.on(model).is_some()
            {
                match when.unmet(target) {
                    Ok(unmet) => *holds = unmet.is_none(),
                    Err(unknown) => errors.push(unknown),
                }
            }
        }
        let holds = |need: &Need| match need.when.as_ref().map(|when| when.unmet(target)) {
            None | Some(Ok(None)) => true,
            Some(Ok(Some(_))) => false,
            Some(Err(unknown)) => {
                errors.push(unknown);
                false
            }
        };
        let needs_holding = self.needs.iter().map(holds).collect();
        if !errors.is_empty() {
            return Err(self.error(errors));
        }
        Ok(Resolver {
            manifest: self,
            model,
            holding: Holding::Known(holding),
            needs_holding,
        })
    }

    /// The manifest on an imagined device, where just the conditions with this
    /// meaning hold.
    pub fn supposing(&self, model: MemoryModel, meaning: &Meaning) -> Resolver<'_> {
        Resolver {
            manifest: self,
            model: Some(model),
            holding: Holding::Supposed(meaning.clone()),
            needs_holding: Vec::new(),
        }
    }

    /// One resolver for each of the machine's cards, or one for its having none.
    pub fn on_machine(&self, machine: &Machine, labels: &[String]) -> Result<Resolvers<'_>> {
        self.under(Checker::None, machine, labels)
    }

    /// The same, for tests that run under a checker.
    pub fn under(
        &self,
        checker: Checker,
        machine: &Machine,
        labels: &[String],
    ) -> Result<Resolvers<'_>> {
        let on_card = |card| {
            self.on(&Target {
                machine,
                device: machine.devices.get(card),
                labels,
                checker,
            })
        };
        let cards = (0..machine.devices.len().max(1)).map(on_card);
        Ok(Resolvers {
            cards: cards.collect::<Result<_>>()?,
            trial: None,
        })
    }
}

impl<'m> Resolver<'m> {
    /// What the entry with this index expects here, if it applies.
    fn outcomes_of(&self, index: EntryId) -> Option<Outcomes> {
        let entry = &self.manifest.entries[index];
        let outcomes = entry.on(self.model)?;
        let holds = match &self.holding {
            Holding::Known(holding) => holding[index],
            Holding::Supposed(meaning) => {
                let when = entry.conditions();
                when.is_none_or(|when| when.meaning() == *meaning)
            }
        };
        holds.then_some(outcomes)
    }

    /// What the match's entry expects here, if it applies.
    pub fn outcomes(&self, found: &Match) -> Option<Outcomes> {
        self.outcomes_of(found.index)
    }

    /// Whether the entry with this index is for this model, and its `when` holds.
    pub fn applies(&self, entry: EntryId) -> bool {
        self.outcomes_of(entry).is_some()
    }

    /// Whether the match's entry applies here, and concerns the suite.
    pub(super) fn applies_to(&self, found: &Match, suite: &(impl Named + ?Sized)) -> bool {
        self.applies(found.index) && found.entry.in_suite(suite)
    }

    /// Whether the entry with this index says `skip` here.
    pub fn withholds_by(&self, entry: EntryId) -> bool {
        let outcomes = self.outcomes_of(entry);
        outcomes.is_some_and(|outcomes| outcomes.has(Outcome::Skip))
    }

    /// What the test should do here. It is an error if entries tie and disagree.
    pub fn expectation(
        &self,
        suite: &(impl Named + ?Sized),
        test: &(impl Named + ?Sized),
    ) -> Result<Expectation<'m>, Finding> {
        self.decide(&self.manifest.matching_in(suite, test), suite, test)
    }

    /// As [`Self::expectation`], for callers that ask about one test on many
    /// devices, and so look up its matches once.
    pub fn decide(
        &self,
        matches: &[Match<'m>],
        suite: &(impl Named + ?Sized),
        test: &(impl Named + ?Sized),
    ) -> Result<Expectation<'m>, Finding> {
        let mut deciders = self.unbeaten(matches, suite);
        deciders.dedup_by_key(|found| found.index);

        let outcomes = deciders.first().and_then(|first| self.outcomes(first));
        if let [first, rest @ ..] = &deciders[..]
            && let Some(other) = rest.iter().find(|other| !self.agree(first, other))
        {
            return Err(self.conflict(first, other, test.name()));
        }
        Ok(Expectation {
            outcomes: outcomes.unwrap_or(Outcomes::PASS),
            deciders,
        })
    }

    /// The matches that apply, and that no other [beats](Self::beats).
    pub fn unbeaten(&self, matches: &[Match<'m>], suite: &(impl Named + ?Sized)) -> Vec<Match<'m>> {
        let mut left = matches.to_vec();
        left.retain(|found| self.applies_to(found, suite));
        if left.len() < 2 {
            return left;
        }

        if left.iter().any(|found| self.withholds_by(found.index)) {
            left.retain(|found| self.withholds_by(found.index));
        }
        // Both `f[1]` and its function's id are exact, and the first is narrower.
        let parameters = left.iter().filter(|found| found.pattern.is_exact());
        let functions: Vec<&str> = parameters
            .filter_map(|found| function_of(found.pattern.as_str()))
            .collect();
        left.retain(|found| !functions.contains(&found.pattern.as_str()));
        keep_narrowest(&mut left, |found| &found.pattern.value);

        let mut highest = HashMap::new();
        for found in &left {
            let rank = self.rank(found.entry, suite);
            let so_far = highest.entry(wildcard(found)).or_insert(rank);
            *so_far = rank.max(*so_far);
        }
        left.retain(|found| self.rank(found.entry, suite) == highest[&wildcard(found)]);
        left
    }

    /// The rule by which `winner` takes precedence over `loser`, if one does.
    /// Both apply in this suite.
    pub fn beats(
        &self,
        winner: &Match,
        loser: &Match,
        suite: &(impl Named + ?Sized),
    ) -> Option<Rule> {
        let skips = self.withholds_by(winner.index);
        if skips != self.withholds_by(loser.index) {
            return skips.then_some(Rule::Skip);
        }
        if function_of(winner.pattern.as_str()) == Some(loser.pattern.as_str()) {
            return winner.pattern.is_exact().then_some(Rule::NarrowerPattern);
        }
        if wildcard(winner) != wildcard(loser) {
            let is_narrower = winner.pattern.is_narrower_than(loser.pattern);
            return is_narrower.then_some(Rule::NarrowerPattern);
        }
        let [winner, loser] = [winner, loser].map(|found| self.rank(found.entry, suite));
        winner.beats(loser)
    }

    fn rank(&self, entry: &Entry, suite: &(impl Named + ?Sized)) -> Rank {
        let pattern = entry.suite.as_ref();
        Rank {
            qualified_suite: pattern.is_some_and(|pattern| pattern.qualifies(suite)),
            conditional: entry.suite.is_some() || entry.conditions().is_some(),
            names_model: entry.named(self.model).is_some(),
        }
    }

    /// Whether two entries expect the same outcomes here, in as many attempts.
    fn agree(&self, one: &Match, other: &Match) -> bool {
        let terms = |found: &Match| {
            let outcomes = self.outcomes(found)?;
            Some((outcomes, found.entry.attempts_for(outcomes)))
        };
        terms(one) == terms(other)
    }

    fn conflict(&self, one: &Match, other: &Match, test: &str) -> Finding {
        let [first, second] = [one, other].map(|found| self.manifest.line(found.entry));
        let device = match self.model {
            Some(model) => format!("on {model} memory"),
            None => "with no device".into(),
        };
        let message =
            format!("the entries at lines {first} and {second} disagree about `{test}` {device}");
        let help = "neither is narrower than the other; \
                    make them agree, or add an entry for that very test";
        Finding::error(&one.pattern.span, message)
            .and(&other.pattern.span)
            .help(help)
    }
}

#[cfg(test)]
mod tests;
