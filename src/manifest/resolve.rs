//! Which entries decide a test's expectation on a device.

use std::collections::HashSet;

use super::entry::{Entry, Outcomes};
use super::load::Manifest;
use super::pattern::Pattern;
use super::table::At;
use super::when::Target;
use crate::device::{Machine, MemoryModel};
use crate::error::Result;
use crate::finding::Finding;
use crate::names::Named;
use crate::outcome::Outcome;
use crate::text;

/// One pattern of an entry that matches a name.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Match<'m> {
    /// The entry's place in `Manifest::entries`.
    pub index: usize,
    pub entry: &'m Entry,
    pub pattern: &'m At<Pattern>,
}

#[derive(Clone, Debug)]
pub(crate) struct Expectation<'m> {
    pub outcomes: Outcomes,
    /// In the file's order. Empty where no entry applies.
    pub deciders: Vec<Match<'m>>,
}

impl<'m> Expectation<'m> {
    pub(crate) fn entry(&self) -> Option<&'m Entry> {
        self.deciders.first().map(|decider| decider.entry)
    }

    pub(crate) fn withholds(&self) -> bool {
        self.outcomes.has(Outcome::Skip)
    }

    pub(crate) fn attempts(&self) -> Option<u32> {
        attempts(self.entry()?, self.outcomes)
    }

    pub(crate) fn messages(&self) -> impl Iterator<Item = &'m str> + '_ {
        self.deciders
            .iter()
            .filter(|_| self.outcomes.has_failure())
            .flat_map(|decider| decider.entry.messages())
    }

    pub(crate) fn accepts(&self, failure: &str) -> bool {
        self.messages().next().is_none() || self.messages().any(|message| failure.contains(message))
    }
}

/// `fail with "text"`, `pass or fail, in 3 attempts`.
impl std::fmt::Display for Expectation<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.outcomes)?;
        let messages: std::collections::BTreeSet<_> =
            self.messages().map(text::toml_string).collect();
        if !messages.is_empty() {
            write!(f, " with {}", Vec::from_iter(messages).join(" or "))?;
        }
        self.attempts().map_or(Ok(()), |attempts| {
            write!(
                f,
                ", passing once in {}",
                text::count(attempts as usize, "attempt")
            )
        })
    }
}

/// An entry may be flaky on one model only.
fn attempts(entry: &Entry, outcomes: Outcomes) -> Option<u32> {
    entry
        .attempts
        .as_ref()
        .filter(|_| outcomes.is_flaky())
        .map(|attempts| attempts.0)
}

/// A manifest as it applies to one device.
pub(crate) struct Resolver<'m> {
    pub manifest: &'m Manifest,
    pub model: Option<MemoryModel>,
    /// For each entry, its outcomes here, if it names this model and its `when` holds.
    applies: Vec<Option<Outcomes>>,
}

impl Manifest {
    pub(crate) fn matching(&self, name: &(impl Named + ?Sized)) -> Vec<Match<'_>> {
        let found = name
            .spellings()
            .flat_map(|name| self.entry_index.matching(name))
            .map(|&(index, place)| {
                let entry = &self.entries[index];
                Match {
                    index,
                    entry,
                    pattern: &entry.test.0[place],
                }
            });
        let mut found: Vec<_> = found.collect();
        found.sort_by_key(|found| found.pattern.span.start);
        found.dedup_by_key(|found| found.pattern.span.start);
        found
    }

    pub(crate) fn on(&self, target: &Target) -> Result<Resolver<'_>> {
        let (model, mut errors) = (target.model(), Vec::new());
        let mut holds = |entry: &Entry| match entry
            .when
            .as_ref()
            .map_or(Ok(None), |when| when.unmet(target))
        {
            Ok(unmet) => unmet.is_none(),
            Err(unknown) => {
                errors.push(unknown);
                false
            }
        };
        let applies = self
            .entries
            .iter()
            .map(|entry| entry.on(model).filter(|_| holds(entry)))
            .collect();
        if errors.is_empty() {
            Ok(Resolver {
                manifest: self,
                model,
                applies,
            })
        } else {
            Err(self.error(errors))
        }
    }

    /// For an imagined device, on which just the conditions with this [meaning](super::when::When::meaning) hold.
    pub(crate) fn supposing(&self, model: MemoryModel, meaning: &str) -> Resolver<'_> {
        let holds = |entry: &Entry| {
            entry
                .conditions()
                .is_none_or(|when| when.meaning() == meaning)
        };
        let applies = self
            .entries
            .iter()
            .map(|entry| entry.on(Some(model)).filter(|_| holds(entry)))
            .collect();
        Resolver {
            manifest: self,
            model: Some(model),
            applies,
        }
    }

    /// One resolver for each of the machine's cards, or one for its having none.
    pub(crate) fn on_machine(
        &self,
        machine: &Machine,
        labels: &[String],
    ) -> Result<Vec<Resolver<'_>>> {
        (0..machine.devices.len().max(1))
            .map(|card| {
                self.on(&Target {
                    machine,
                    device: machine.devices.get(card),
                    labels,
                })
            })
            .collect()
    }

    /// The patterns of entries that are not `optional` and concern one of these suites, but match
    /// none of its tests.
    pub(crate) fn unmatched(
        &self,
        suites: &[impl Named],
        tests: impl IntoIterator<Item = (impl Named, impl Named)>,
    ) -> Vec<Match<'_>> {
        let mut matched = HashSet::new();
        for (suite, name) in tests {
            matched.extend(
                name.spellings()
                    .flat_map(|name| self.entry_index.matching(name))
                    .filter(|(entry, _)| self.entries[*entry].in_suite(&suite))
                    .copied(),
            );
        }
        let mut unmatched = Vec::new();
        for (index, entry) in self.entries.iter().enumerate() {
            if !entry.is_optional() && suites.iter().any(|suite| entry.in_suite(suite)) {
                let dead = entry
                    .test
                    .0
                    .iter()
                    .enumerate()
                    .filter(|(place, _)| !matched.contains(&(index, *place)));
                unmatched.extend(dead.map(|(_, pattern)| Match {
                    index,
                    entry,
                    pattern,
                }));
            }
        }
        unmatched
    }
}

impl<'m> Resolver<'m> {
    pub(crate) fn outcomes(&self, found: &Match) -> Option<Outcomes> {
        self.applies[found.index]
    }

    /// Whether the entry at this place names this model, and its `when` holds.
    pub(crate) fn applies(&self, entry: usize) -> bool {
        self.applies[entry].is_some()
    }

    /// Whether the entry at this place says `skip` here.
    pub(crate) fn withholds_by(&self, entry: usize) -> bool {
        self.applies[entry].is_some_and(|outcomes| outcomes.has(Outcome::Skip))
    }

    pub(crate) fn expectation(&self, suite: &str, name: &str) -> Result<Expectation<'m>, Finding> {
        self.decide(&self.manifest.matching(name), suite, name)
    }

    /// As [`Self::expectation`], for callers that ask about one name on many devices.
    pub(crate) fn decide(
        &self,
        matches: &[Match<'m>],
        suite: &(impl Named + ?Sized),
        name: &(impl Named + ?Sized),
    ) -> Result<Expectation<'m>, Finding> {
        let applying: Vec<_> = matches
            .iter()
            .filter(|found| self.applies_to(found, suite))
            .collect();
        let unbeaten = |found: &&&Match| {
            !applying
                .iter()
                .any(|other| self.beats(other, found).is_some())
        };
        let mut deciders: Vec<Match> = applying
            .iter()
            .filter(unbeaten)
            .map(|found| **found)
            .collect();
        deciders.dedup_by_key(|found| found.index);

        let terms = |found: &Match| {
            self.outcomes(found)
                .map(|outcomes| (outcomes, attempts(found.entry, outcomes)))
        };
        let Some((outcomes, _)) = deciders.first().and_then(terms) else {
            return Ok(Expectation {
                outcomes: Outcomes::PASS,
                deciders,
            });
        };
        let Some(other) = deciders
            .iter()
            .find(|other| terms(other) != terms(&deciders[0]))
        else {
            return Ok(Expectation { outcomes, deciders });
        };
        let (first, second) = (
            self.manifest.line(deciders[0].entry),
            self.manifest.line(other.entry),
        );
        let on = self.model.map_or("with no device".into(), |model| {
            format!("on {model} memory")
        });
        let name = name.name();
        let message =
            format!("the entries at lines {first} and {second} disagree about `{name}` {on}");
        let help = "neither is narrower than the other; make them agree, or add an entry for that very test";
        Err(Finding::error(&deciders[0].pattern.span, message)
            .and(&other.pattern.span)
            .help(help))
    }

    pub(crate) fn applies_to(&self, found: &Match, suite: &(impl Named + ?Sized)) -> bool {
        self.outcomes(found).is_some() && found.entry.in_suite(suite)
    }

    /// The rule by which `winner` takes precedence over `loser`, if one does. Both apply.
    pub(crate) fn beats(&self, winner: &Match, loser: &Match) -> Option<&'static str> {
        let skips = |found: &Match| self.withholds_by(found.index);
        let rank = |entry: &Entry| {
            (
                entry.conditions().is_some() || entry.suite.is_some(),
                entry.named(self.model).is_some(),
            )
        };
        if skips(winner) != skips(loser) {
            return skips(winner).then_some("skip always wins");
        }
        if winner.pattern.value != loser.pattern.value {
            return winner
                .pattern
                .is_narrower_than(loser.pattern)
                .then_some("its pattern is narrower");
        }
        match (rank(winner.entry), rank(loser.entry)) {
            ((true, _), (false, _)) => Some("it has `when` or `suite`"),
            (winner, loser) => (winner > loser).then_some("it names the memory model"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expectation(entries: &[String], device: &str, name: &str) -> Result<String, ()> {
        let text: String = entries
            .iter()
            .map(|entry| format!("[[expect]]\nreason = 'r'\n{entry}\n"))
            .collect();
        let manifest = Manifest::parse("m.toml".as_ref(), &format!("version = 1\n{text}")).unwrap();
        let resolvers = manifest
            .on_machine(&Machine::load(device).unwrap(), &[])
            .unwrap();
        resolvers[0]
            .expectation("suite", name)
            .map(|expected| expected.to_string())
            .map_err(drop)
    }

    #[test]
    fn precedence() {
        for (entries, wanted) in [
            (
                &[
                    "test = 'a::b'\nall = 'fail'",
                    "test = '*'\nunified = 'skip'",
                ][..],
                Ok("skip"),
            ),
            (
                &[
                    "test = 'a::*'\nunified = 'fail'\nsuite = '*'",
                    "test = 'a::b'\nall = 'pass'",
                ],
                Ok("pass"),
            ),
            (
                &[
                    "test = 'a::b'\nunified = 'fail'",
                    "test = 'a::b'\nall = 'crash'\nwhen = { gpus = 1 }",
                ],
                Ok("crash"),
            ),
            (
                &[
                    "test = 'a::b'\nunified = 'fail'",
                    "test = 'a::b'\nall = 'crash'\nwhen = {}",
                ],
                Ok("fail"),
            ),
            (
                &[
                    "test = 'a::b'\ndiscrete = 'fail'",
                    "test = 'a::b'\nall = 'fail'\nsuite = 'other'",
                ],
                Ok("pass"),
            ),
            (
                &[
                    "test = 'a*'\nall = 'fail'\nmessage = 'x'",
                    "test = '*b'\nall = 'fail'",
                ],
                Ok("fail with \"x\""),
            ),
            (
                &["test = 'a*'\nall = 'fail'", "test = '*b'\nall = 'crash'"],
                Err(()),
            ),
            (
                &[
                    "test = 'a*'\nall = ['pass', 'fail']",
                    "test = '*b'\nall = ['pass', 'fail']\nattempts = 2",
                ],
                Err(()),
            ),
        ] {
            let entries: Vec<String> = entries.iter().map(|entry| entry.to_string()).collect();
            assert_eq!(
                expectation(&entries, "gb10", "a::b"),
                wanted.map(String::from),
                "{entries:?}"
            );
        }
    }

    #[test]
    fn conditions() {
        for (when, on_gb10, on_wsl) in [
            ("name = ['*GB10', 'x']", true, false),
            ("memory = '>= 100GB'", true, false),
            ("memory = '> 121 GiB, < 122gib'", true, false),
            ("compute = '< 9.0'", false, true),
            ("compute = '= 12'", true, false),
            ("compute = '> 12'", false, false),
            ("compute = '<= 12'", true, true),
            ("os = 'WSL'", false, true),
            ("arch = 'aarch64', gpus = '= 1'", true, false),
            ("concurrent-managed-access = false", false, true),
            ("simulated = true", false, false),
        ] {
            let entry = [format!("test = 't'\nall = 'fail'\nwhen = {{ {when} }}")];
            let holds = |device| expectation(&entry, device, "t") == Ok("fail".into());
            assert_eq!(
                (holds("gb10"), holds("rtx-wsl")),
                (on_gb10, on_wsl),
                "{when}"
            );
        }
    }

    /// The verdict is a function of the expectation, whose text holds all that is judged.
    #[test]
    fn the_order_of_entries_never_matters() {
        let mut seen = HashSet::new();
        for seed in 0..150 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut pick = |options: &[&'static str]| options[rng.usize(..options.len())];
            let mut entries: Vec<String> = (0..4)
                .map(|_| {
                    let test =
                        pick(&["'ab'", "'a*'", "'*b'", "'*'", "'a*b'", "['ab', '*']", "'x'"]);
                    let outcome = pick(&[
                        "'pass'",
                        "'fail'",
                        "'fail'\nmessage = 'm'",
                        "'fail'\nmessage = 'n'",
                        "'crash'",
                        "'skip'",
                    ]);
                    let extra = pick(&[
                        "",
                        "",
                        "suite = 's*'",
                        "when = { gpus = 1 }",
                        "when = { gpus = 2 }",
                    ]);
                    format!(
                        "test = {test}\n{} = {outcome}\n{extra}",
                        pick(&["all", "unified", "discrete"])
                    )
                })
                .collect();
            let before = expectation(&entries, "gb10", "ab");
            for _ in 0..3 {
                rng.shuffle(&mut entries);
                assert_eq!(
                    expectation(&entries, "gb10", "ab"),
                    before,
                    "seed {seed}: {entries:?}"
                );
            }
            seen.insert(before);
        }
        assert!(
            seen.len() >= 7,
            "the cases must reach every kind of answer: {seen:?}"
        );
    }
}
