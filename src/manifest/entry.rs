//! `[[expect]]`: one known divergence.

use serde_json::Value;

use super::milestone::Deadline;
use super::pattern::Pattern;
use super::table::{At, FromToml, Number, OneOrMore, Parse, Toml, checked, table};
use super::when::When;
use crate::device::MemoryModel;
use crate::finding::Finding;
use crate::finding::Span;
use crate::names::Named;
use crate::outcome::Outcome;
use crate::text::{self, Word};

table! {
    /// What some tests should do on some devices, and why.
    struct Entry {
        required {
            /// A test's whole name, or a pattern in which `*` matches any characters; or a list of them.
            "test" test: OneOrMore<Pattern>,
            /// Why the tests diverge, for whoever meets this entry next.
            "reason" reason: Reason,
        }
        optional {
            /// A pattern for the suite: the Cargo target, the executable's file name, or the Go package.
            "suite" suite: Pattern,
            /// The outcome on discrete memory.
            "discrete" discrete: Outcomes,
            /// The outcome on unified memory.
            "unified" unified: Outcomes,
            /// The outcome on coherent memory.
            "coherent" coherent: Outcomes,
            /// The outcome on every memory model that this entry does not name.
            "all" all: Outcomes,
            /// Further conditions, which must all hold.
            "when" when: Box<When>,
            /// Text that the failure must contain, or a list of which one must.
            "message" message: OneOrMore<String>,
            /// For a flaky entry: run up to this many times, and one attempt must pass.
            "attempts" attempts: Number<1, 100>,
            /// The test may be absent, as behind a Cargo feature.
            "optional" optional: bool,
            /// Where the fix is tracked.
            "issue" issue: String,
            /// The milestone or date by which it must be fixed.
            "until" until: Deadline,
            /// The divergence is by design, and will never be fixed.
            "permanent" permanent: bool,
        }
    }
}

impl Entry {
    /// The key that names `model`. A run with no device has no model.
    pub(crate) fn named(&self, model: Option<MemoryModel>) -> Option<&At<Outcomes>> {
        match model? {
            MemoryModel::Discrete => self.discrete.as_ref(),
            MemoryModel::Unified => self.unified.as_ref(),
            MemoryModel::Coherent => self.coherent.as_ref(),
        }
    }

    pub(crate) fn on(&self, model: Option<MemoryModel>) -> Option<Outcomes> {
        self.named(model)
            .or(self.all.as_ref())
            .map(|outcomes| outcomes.value)
    }

    /// The keys that give outcomes, as written.
    pub(crate) fn outcomes(&self) -> impl Iterator<Item = (&'static str, Outcomes)> + '_ {
        let named = MemoryModel::ALL
            .iter()
            .map(|model| (model.word(), self.named(Some(*model))));
        named
            .chain([("all", self.all.as_ref())])
            .filter_map(|(key, outcomes)| Some((key, outcomes?.value)))
    }

    pub(crate) fn in_suite(&self, suite: &(impl Named + ?Sized)) -> bool {
        self.suite
            .as_ref()
            .is_none_or(|pattern| pattern.matches_suite(suite))
    }

    /// Its `when`, unless that is empty.
    pub(crate) fn conditions(&self) -> Option<&When> {
        self.when
            .as_ref()
            .map(|when| &***when)
            .filter(|when| !when.is_empty())
    }

    pub(crate) fn messages(&self) -> impl Iterator<Item = &str> {
        self.message
            .iter()
            .flat_map(|list| list.values())
            .map(String::as_str)
    }

    pub(crate) fn is_optional(&self) -> bool {
        self.optional.as_deref() == Some(&true)
    }

    pub(crate) fn is_permanent(&self) -> bool {
        self.permanent.as_deref() == Some(&true)
    }

    pub(crate) fn is_tracked(&self) -> bool {
        self.is_permanent() || (self.issue.is_some() && self.until.is_some())
    }

    pub(crate) fn has_skip(&self) -> bool {
        self.outcomes()
            .any(|(_, outcomes)| outcomes.has(Outcome::Skip))
    }

    pub(crate) fn is_flaky(&self) -> bool {
        self.outcomes().any(|(_, outcomes)| outcomes.is_flaky())
    }

    /// Its `until`, or else `permanent` or `untracked`.
    pub(crate) fn deadline(&self) -> String {
        let without = if self.is_permanent() {
            "permanent"
        } else {
            "untracked"
        };
        self.until
            .as_ref()
            .map_or(without.into(), |until| until.to_string())
    }

    /// Checks what no single key can show.
    pub(super) fn check(&self, errors: &mut Vec<Finding>) {
        if let (true, Some(until)) = (self.is_permanent(), &self.until) {
            errors.push(Finding::error(
                &until.span,
                "an entry is either `permanent` or due by `until`, not both",
            ));
        }
        if !self.sound {
            return;
        }
        if self.outcomes().next().is_none() {
            let finding = Finding::error(&self.test.span, "this entry gives no outcome");
            errors.push(finding.help(
                "add `discrete`, `unified`, `coherent` or `all`, such as unified = \"fail\"",
            ));
            return;
        }
        if let Some(message) = self
            .message
            .as_ref()
            .filter(|_| !self.outcomes().any(|(_, set)| set.has_failure()))
        {
            errors.push(Finding::error(
                &message.span,
                "`message` needs an outcome of fail, crash or timeout to match",
            ));
        }
        if let Some(attempts) = self.attempts.as_ref().filter(|_| !self.is_flaky()) {
            errors.push(Finding::error(
                &attempts.span,
                "`attempts` needs a flaky outcome, such as [\"pass\", \"fail\"]",
            ));
        }
    }
}

#[derive(Debug)]
pub(crate) struct Reason(pub String);

impl Parse for Reason {
    const EXAMPLE: &'static str = "\"The driver cannot prefetch here.\"";

    fn parse(text: &str) -> Result<Self, String> {
        let first_word = text
            .split(|c: char| !c.is_alphanumeric())
            .find(|word| !word.is_empty());
        match first_word {
            Some(word)
                if !["TODO", "TBD", "FIXME"]
                    .iter()
                    .any(|filler| filler.eq_ignore_ascii_case(word)) =>
            {
                Ok(Self(text.trim().to_owned()))
            }
            _ => Err("a reason cannot be empty or a placeholder; say why the test diverges".into()),
        }
    }
}

/// The outcomes that are expected: `skip` alone, or some of the others that a manifest may name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Outcomes(u8);

impl Outcomes {
    pub(crate) const PASS: Self = Self(1 << Outcome::Pass as u8);

    pub(crate) fn has(self, outcome: Outcome) -> bool {
        self.0 & 1 << outcome as u8 != 0
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = Outcome> {
        Outcome::ALL
            .iter()
            .copied()
            .filter(move |outcome| self.has(*outcome))
    }

    pub(crate) fn has_failure(self) -> bool {
        self.iter().any(Outcome::is_failure)
    }

    pub(crate) fn is_flaky(self) -> bool {
        self.has(Outcome::Pass) && self != Self::PASS
    }

    pub(crate) fn to_toml(self) -> String {
        let words: Vec<_> = self
            .iter()
            .map(|outcome| format!("\"{outcome}\""))
            .collect();
        if words.len() == 1 {
            words.concat()
        } else {
            format!("[{}]", words.join(", "))
        }
    }
}

impl FromIterator<Outcome> for Outcomes {
    fn from_iter<I: IntoIterator<Item = Outcome>>(outcomes: I) -> Self {
        Self(
            outcomes
                .into_iter()
                .fold(0, |bits, outcome| bits | 1 << outcome as u8),
        )
    }
}

impl std::fmt::Display for Outcomes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(
            &self
                .iter()
                .map(Outcome::word)
                .collect::<Vec<_>>()
                .join(" or "),
        )
    }
}

struct Expected(Outcome);

impl Parse for Expected {
    const EXAMPLE: &'static str = "\"fail\"";

    fn parse(text: &str) -> Result<Self, String> {
        let outcome = Outcome::from_word(text)
            .ok()
            .filter(|outcome| *outcome <= Outcome::Skip);
        outcome
            .map(Self)
            .ok_or_else(|| text::unknown("outcome", text, Self::choices()))
    }

    fn choices() -> Vec<&'static str> {
        Outcome::ALL
            .iter()
            .filter(|outcome| **outcome <= Outcome::Skip)
            .map(|outcome| outcome.word())
            .collect()
    }
}

impl FromToml for Outcomes {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        let set: Self = OneOrMore::<Expected>::read(toml, errors)?
            .values()
            .map(|expected| expected.0)
            .collect();
        let alone = !set.has(Outcome::Skip) || set.iter().count() == 1;
        let why =
            "`skip` means that the test never starts, so it cannot be listed with other outcomes";
        checked(
            if alone { Ok(set) } else { Err(why.into()) },
            toml.span(),
            errors,
        )
    }

    fn schema() -> Value {
        OneOrMore::<Expected>::schema()
    }
}
