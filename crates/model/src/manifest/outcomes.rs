//! The outcomes that an entry expects on one memory model.

use serde_json::Value;

use super::value::{FromToml, OneOrMore, Parse, Toml, refuse};
use crate::finding::Finding;
use crate::outcome::Outcome;
use crate::text::{self, Word};

/// A set of outcomes: `skip` alone, or some of the others that a manifest may
/// name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Outcomes(u8);

const fn bit(outcome: Outcome) -> u8 {
    1 << outcome as u8
}

impl Outcomes {
    pub const PASS: Self = Self(bit(Outcome::Pass));
    const SKIP: Self = Self(bit(Outcome::Skip));

    pub fn has(self, outcome: Outcome) -> bool {
        self.0 & bit(outcome) != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Outcome> {
        let all = Outcome::ALL.iter().copied();
        all.filter(move |outcome| self.has(*outcome))
    }

    pub fn has_failure(self) -> bool {
        self.iter().any(Outcome::is_failure)
    }

    /// Whether it accepts both a pass and something else.
    pub fn is_flaky(self) -> bool {
        self.has(Outcome::Pass) && self != Self::PASS
    }

    /// `"fail"`, or `["pass", "fail"]`.
    pub fn to_toml(self) -> String {
        let quoted = |outcome| format!("\"{outcome}\"");
        let words: Vec<_> = self.iter().map(quoted).collect();
        match &words[..] {
            [one] => one.clone(),
            many => format!("[{}]", many.join(", ")),
        }
    }
}

impl FromIterator<Outcome> for Outcomes {
    fn from_iter<I: IntoIterator<Item = Outcome>>(outcomes: I) -> Self {
        let bits = outcomes.into_iter().map(bit);
        Self(bits.fold(0, |set, bit| set | bit))
    }
}

/// `pass or fail`.
impl std::fmt::Display for Outcomes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let words: Vec<_> = self.iter().map(Outcome::word).collect();
        f.pad(&words.join(" or "))
    }
}

impl FromToml for Outcomes {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        let listed = OneOrMore::<Expectable>::read(toml, errors)?;
        let set: Self = listed
            .values()
            .map(|Expectable(outcome)| *outcome)
            .collect();
        if set.has(Outcome::Skip) && set != Self::SKIP {
            let why = "`skip` means that the test never starts, \
                       so it cannot be listed with other outcomes";
            return refuse(toml, why, errors);
        }
        Some(set)
    }

    fn schema() -> Value {
        OneOrMore::<Expectable>::schema()
    }
}

/// An outcome that a manifest may name.
struct Expectable(Outcome);

impl Expectable {
    const ALL: [Outcome; 5] = [
        Outcome::Pass,
        Outcome::Fail,
        Outcome::Crash,
        Outcome::Timeout,
        Outcome::Skip,
    ];
}

impl Parse for Expectable {
    const EXAMPLE: &'static str = "\"fail\"";

    fn parse(text: &str) -> Result<Self, String> {
        match Outcome::from_word(text) {
            Ok(outcome) if Self::ALL.contains(&outcome) => Ok(Self(outcome)),
            _ => Err(text::unknown("outcome", text, Self::choices())),
        }
    }

    fn choices() -> Vec<&'static str> {
        Self::ALL.map(Outcome::word).to_vec()
    }
}
