//! `[[expect]]`: one known divergence.

use super::milestone::Deadline;
use super::outcomes::Outcomes;
use super::pattern::Pattern;
use super::table::table;
use super::value::{At, Number, OneOrMore, Parse};
use super::when::{Meaning, When};
use crate::device::MemoryModel;
use crate::finding::Finding;
use crate::names::Named;
use crate::outcome::Outcome;
use crate::text::Word;

table! {
    /// What some tests should do on some devices, and why.
    struct Entry {
        required {
            /// A test's whole name, or a pattern in which `*` matches any characters;
            /// or a list of them.
            "test" test: OneOrMore<Pattern>,
            /// Why the tests diverge, for whoever meets this entry next.
            "reason" reason: Reason,
        }
        optional {
            /// A pattern for the suite: the Cargo target, the executable's file name,
            /// or the Go package.
            "suite" suite: Pattern,
            /// Each `*` in `test` is a part of the name, and no wildcard.
            "exact" exact: bool,
            /// The outcome on discrete memory.
            "discrete" discrete: Outcomes,
            /// The outcome on unified memory.
            "unified" unified: Outcomes,
            /// The outcome on coherent memory.
            "coherent" coherent: Outcomes,
            /// The outcome on every memory model that this entry does not name.
            "all" all: Outcomes,
            /// Further conditions, which must all hold.
            "when" when: When,
            /// Text that the failure must contain, or a list of which one must.
            "message" message: OneOrMore<Message>,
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

/// A key under which an entry gives outcomes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum OutcomeKey {
    Model(MemoryModel),
    All,
}

impl OutcomeKey {
    /// Each memory model, and then `all`.
    pub fn every() -> impl Iterator<Item = Self> {
        let models = MemoryModel::ALL.iter().copied().map(Self::Model);
        models.chain([Self::All])
    }

    pub fn model(self) -> Option<MemoryModel> {
        match self {
            Self::Model(model) => Some(model),
            Self::All => None,
        }
    }
}

impl Parse for OutcomeKey {
    const EXAMPLE: &'static str = "\"unified\"";

    fn parse(text: &str) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        MemoryModel::from_word(text).map(Self::Model)
    }
}

impl std::fmt::Display for OutcomeKey {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.model().map_or("all", Word::word))
    }
}

impl Entry {
    /// The value of the key that names `model`. A run with no device has no
    /// model.
    pub fn named(&self, model: Option<MemoryModel>) -> Option<&At<Outcomes>> {
        match model? {
            MemoryModel::Discrete => self.discrete.as_ref(),
            MemoryModel::Unified => self.unified.as_ref(),
            MemoryModel::Coherent => self.coherent.as_ref(),
        }
    }

    /// What it expects on `model`, by the model's own key or else by `all`.
    pub fn on(&self, model: Option<MemoryModel>) -> Option<Outcomes> {
        let outcomes = self.named(model).or(self.all.as_ref())?;
        Some(outcomes.value)
    }

    /// The keys that give outcomes, as written.
    pub fn outcomes(&self) -> impl Iterator<Item = (OutcomeKey, Outcomes)> + '_ {
        OutcomeKey::every().filter_map(|key| {
            let outcomes = match key {
                OutcomeKey::Model(model) => self.named(Some(model)),
                OutcomeKey::All => self.all.as_ref(),
            };
            Some((key, outcomes?.value))
        })
    }

    /// Whether it concerns the suite. With no `suite`, it concerns them all.
    pub fn in_suite(&self, suite: &(impl Named + ?Sized)) -> bool {
        let pattern = self.suite.as_ref();
        pattern.is_none_or(|pattern| pattern.matches_suite(suite))
    }

    /// Its `when`, unless that is empty.
    pub fn conditions(&self) -> Option<&When> {
        let when = &self.when.as_ref()?.value;
        (!when.clauses.is_empty()).then_some(when)
    }

    /// What its `when` asks for, however that is written.
    pub fn meaning(&self) -> Meaning {
        self.conditions().map(When::meaning).unwrap_or_default()
    }

    pub fn messages(&self) -> impl Iterator<Item = &str> {
        let listed = self.message.iter().flat_map(|list| list.values());
        listed.map(|message| message.0.as_str())
    }

    /// Its `attempts` where it expects `outcomes`. An entry may be flaky on one
    /// model only.
    pub(super) fn attempts_for(&self, outcomes: Outcomes) -> Option<u32> {
        let Number(attempts) = self.attempts.as_ref()?.value;
        outcomes.is_flaky().then_some(attempts)
    }

    pub fn is_optional(&self) -> bool {
        self.optional.as_deref() == Some(&true)
    }

    /// Whether one of its patterns says no more than its `suite` does: it is `*`, or
    /// the same name, as for a plain executable.
    pub fn names_only_its_suite(&self, test: &Pattern) -> bool {
        self.suite
            .as_ref()
            .is_some_and(|suite| test.is_everything() || suite.folded() == test.folded())
    }

    pub fn is_permanent(&self) -> bool {
        self.permanent.as_deref() == Some(&true)
    }

    /// Whether it says when it ends, or that it never does.
    pub fn is_tracked(&self) -> bool {
        self.is_permanent() || (self.issue.is_some() && self.until.is_some())
    }

    pub fn has_skip(&self) -> bool {
        self.outcomes().any(|(_, set)| set.has(Outcome::Skip))
    }

    pub fn is_flaky(&self) -> bool {
        self.outcomes().any(|(_, set)| set.is_flaky())
    }

    fn has_failure(&self) -> bool {
        self.outcomes().any(|(_, set)| set.has_failure())
    }

    /// Its `until`, or else `permanent` or `untracked`.
    pub fn deadline(&self) -> String {
        match &self.until {
            Some(until) => until.to_string(),
            None if self.is_permanent() => "permanent".into(),
            None => "untracked".into(),
        }
    }

    /// Applies `exact`. A pattern has lost its repeated stars, so it is read again from `source`.
    pub(super) fn take_stars_literally(&mut self, source: &str) {
        for pattern in self
            .test
            .value
            .0
            .iter_mut()
            .filter(|_| self.exact.as_deref() == Some(&true))
        {
            let written = toml::de::DeValue::parse(&source[pattern.span.clone()]).ok();
            let name = written.as_ref().and_then(|value| value.get_ref().as_str());
            pattern.value = Pattern::literal(name.unwrap_or(pattern.as_str()));
        }
    }

    /// Checks what no single key can show.
    pub(super) fn check(&self, errors: &mut Vec<Finding>) {
        if let Some(until) = &self.until
            && self.is_permanent()
        {
            let why = "an entry is either `permanent` or due by `until`, not both";
            errors.push(Finding::error(&until.span, why));
        }
        // The checks below would only echo the error in a key.
        if !self.fully_read {
            return;
        }
        if self.outcomes().next().is_none() {
            let help = "add `discrete`, `unified`, `coherent` or `all`, such as unified = \"fail\"";
            errors.push(Finding::error(&self.test.span, "this entry gives no outcome").help(help));
            return;
        }
        if let Some(message) = &self.message
            && !self.has_failure()
        {
            let why = "`message` needs an outcome of fail, crash or timeout to match";
            let help = "remove it: a test that passes or is skipped has no failure";
            errors.push(Finding::error(&message.span, why).help(help));
        }
        if let Some(attempts) = &self.attempts
            && !self.is_flaky()
        {
            let why = "`attempts` needs a flaky outcome, such as [\"pass\", \"fail\"]";
            errors.push(Finding::error(&attempts.span, why));
        }
    }
}

/// Text that a failure must contain. A final space stands for the end of a word.
#[derive(Debug)]
pub struct Message(String);

impl Parse for Message {
    const EXAMPLE: &'static str = String::EXAMPLE;

    fn parse(text: &str) -> Result<Self, String> {
        let mut message = String::parse(text)?;
        message.extend(text.ends_with(char::is_whitespace).then_some(' '));
        Ok(Self(message))
    }
}

/// Why tests diverge. It is never empty, and never a placeholder.
#[derive(Debug)]
pub struct Reason(pub String);

impl Parse for Reason {
    const EXAMPLE: &'static str = "\"The driver cannot prefetch here.\"";

    fn parse(text: &str) -> Result<Self, String> {
        if is_placeholder(text) {
            let why = "a reason cannot be empty or a placeholder; say why the test diverges";
            return Err(why.into());
        }
        Ok(Self(text.trim().to_owned()))
    }
}

/// Whether the text says nothing yet, as `TODO: find out` does.
pub fn is_placeholder(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_alphanumeric());
    let first = words.find(|word| !word.is_empty());
    first.is_none_or(|word| ["TODO", "TBD", "FIXME"].contains(&&*word.to_ascii_uppercase()))
}
