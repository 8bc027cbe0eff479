//! What a test should do on one device, and which entries say so.

use std::collections::BTreeSet;

use super::entry::Entry;
use super::index::PatternId;
use super::outcomes::Outcomes;
use super::pattern::Pattern;
use super::value::At;
use crate::outcome::Outcome;
use crate::text;

crate::typed_index! {
    /// An index of `Manifest::entries`.
    pub struct EntryId;
}

/// One pattern of an entry that matches a test.
#[derive(Clone, Copy, Debug)]
pub struct Match<'m> {
    pub index: EntryId,
    /// The pattern's index in the entry's `test`.
    pub(super) pattern_index: usize,
    pub entry: &'m Entry,
    pub pattern: &'m At<Pattern>,
}

impl Match<'_> {
    pub(super) fn id(&self) -> PatternId {
        PatternId {
            table: self.index.0,
            pattern: self.pattern_index,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Expectation<'m> {
    pub outcomes: Outcomes,
    /// The entries that decide, in the file's order. Empty where none applies.
    pub deciders: Vec<Match<'m>>,
}

impl<'m> Expectation<'m> {
    /// The first entry that decides.
    pub fn entry(&self) -> Option<&'m Entry> {
        self.deciders.first().map(|decider| decider.entry)
    }

    /// Whether the test must not start.
    pub fn withholds(&self) -> bool {
        self.outcomes.has(Outcome::Skip)
    }

    /// For a flaky test, the number of attempts of which one must pass.
    pub fn attempts(&self) -> Option<u32> {
        self.entry()?.attempts_for(self.outcomes)
    }

    /// The texts of which a failure must contain one, if there are any.
    pub fn messages(&self) -> impl Iterator<Item = &'m str> + '_ {
        let deciders = self.deciders.iter();
        deciders
            .filter(|_| self.outcomes.has_failure())
            .flat_map(|decider| decider.entry.messages())
    }

    /// Whether a failure with this text meets `message`.
    pub fn accepts(&self, failure: &str) -> bool {
        let mut messages = self.messages().peekable();
        // So `"error 1 "` accepts `error 1.`, and not `error 101`.
        let is_found = |message: &str| match message.strip_suffix(' ') {
            Some(words) => failure
                .match_indices(words)
                .any(|(at, _)| !failure[at + words.len()..].starts_with(char::is_alphanumeric)),
            None => failure.contains(message),
        };
        messages.peek().is_none() || messages.any(is_found)
    }
}

/// `fail with "text"`, or `pass or fail, passing once in 3 attempts`.
impl std::fmt::Display for Expectation<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.outcomes)?;
        let messages: BTreeSet<_> = self.messages().map(text::toml_string).collect();
        if !messages.is_empty() {
            write!(f, " with {}", Vec::from_iter(messages).join(" or "))?;
        }
        if let Some(attempts) = self.attempts() {
            let attempts = text::count(attempts as usize, "attempt");
            write!(f, ", passing once in {attempts}")?;
        }
        Ok(())
    }
}
