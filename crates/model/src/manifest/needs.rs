//! `[[needs]]`: what tests need in order to run, and the limits that they keep.

use std::collections::BTreeSet;
use std::time::Duration;

use super::pattern::{Pattern, keep_narrowest};
use super::table::table;
use super::units::{Size, TimeLimit};
use super::value::{At, Number, OneOrMore};
use crate::finding::Finding;

table! {
    /// What some tests need. Each key comes from the narrowest pattern that sets it.
    struct Need {
        required {
            /// A test's whole name, or a pattern in which `*` matches any characters;
            /// or a list of them.
            "test" test: OneOrMore<Pattern>,
        }
        optional {
            /// At least this many cards.
            "gpus" gpus: Number<1, 64>,
            /// This many slots, over all of its cards.
            "slots" slots: Number<1, 16384>,
            /// Only cards that have one of these numbers of slots.
            "card-sizes" card_sizes: OneOrMore<Number<1, 256>>,
            /// This much memory on each of its cards.
            "memory" memory: Size,
            /// No other test may use its cards meanwhile.
            "exclusive" exclusive: bool,
            /// A process of its own.
            "fresh-process" fresh_process: bool,
            /// Its time limit, in place of the run's.
            "timeout" timeout: TimeLimit,
            /// It fails if it makes more driver allocations than this.
            "max-allocs" max_allocs: Number<0>,
            /// It fails if more than this is still allocated when it ends, such as "0B".
            "max-leak" max_leak: Size,
            /// It causes a sticky CUDA error on purpose, and does not fail for that.
            "allow-sticky-error" allow_sticky_error: bool,
        }
    }
}

/// One test's needs, gathered from every `[[needs]]` that matches it.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    pub gpus: Option<u32>,
    pub slots: Option<u32>,
    pub card_sizes: Vec<u32>,
    pub memory: u64,
    pub exclusive: bool,
    pub fresh_process: bool,
    pub timeout: Option<Duration>,
    pub max_allocs: Option<u32>,
    /// In bytes.
    pub max_leak: Option<u64>,
    pub allow_sticky_error: bool,
}

/// The `[[needs]]` that match one test, each with the pattern that does.
pub(super) struct MatchingNeeds<'m> {
    pub test: &'m str,
    pub tables: Vec<(&'m Pattern, &'m Need)>,
}

impl MatchingNeeds<'_> {
    /// Takes each key from the narrowest pattern that sets it.
    pub(super) fn gather(&self) -> Result<Needs, Finding> {
        if self.tables.is_empty() {
            return Ok(Needs::default());
        }
        let card_sizes = self.key("card-sizes", |need| &need.card_sizes, numbers)?;
        let memory = self.key("memory", |need| &need.memory, |size| size.0)?;
        Ok(Needs {
            gpus: self.key("gpus", |need| &need.gpus, |gpus| gpus.0)?,
            slots: self.key("slots", |need| &need.slots, |slots| slots.0)?,
            card_sizes: card_sizes.unwrap_or_default(),
            memory: memory.unwrap_or(0),
            exclusive: self.flag("exclusive", |need| &need.exclusive)?,
            fresh_process: self.flag("fresh-process", |need| &need.fresh_process)?,
            timeout: self.key("timeout", |need| &need.timeout, |limit| limit.0)?,
            max_allocs: self.key("max-allocs", |need| &need.max_allocs, |most| most.0)?,
            max_leak: self.key("max-leak", |need| &need.max_leak, |size| size.0)?,
            allow_sticky_error: self.flag("allow-sticky-error", |need| &need.allow_sticky_error)?,
        })
    }

    fn flag(&self, key: &str, field: fn(&Need) -> &Option<At<bool>>) -> Result<bool, Finding> {
        Ok(self.key(key, field, |on| *on)?.unwrap_or(false))
    }

    /// The value of one key. It is an error if two patterns tie and differ.
    fn key<T, V: PartialEq>(
        &self,
        key: &str,
        field: fn(&Need) -> &Option<At<T>>,
        value_of: fn(&T) -> V,
    ) -> Result<Option<V>, Finding> {
        let mut given: Vec<(&Pattern, &At<T>)> = self
            .tables
            .iter()
            .filter_map(|(pattern, need)| Some((*pattern, field(need).as_ref()?)))
            .collect();
        keep_narrowest(&mut given, |(pattern, _)| pattern);

        let Some((_, first)) = given.first() else {
            return Ok(None);
        };
        let value = value_of(first);
        let Some((_, other)) = given.iter().find(|(_, other)| value_of(other) != value) else {
            return Ok(Some(value));
        };
        let message = format!("two [[needs]] disagree on `{key}` for `{}`", self.test);
        let help = "neither pattern is narrower than the other; add one that is narrower than both";
        Err(Finding::error(&first.span, message)
            .and(&other.span)
            .help(help))
    }
}

/// The distinct numbers, in order.
fn numbers(list: &OneOrMore<Number<1, 256>>) -> Vec<u32> {
    let distinct: BTreeSet<u32> = list.values().map(|number| number.0).collect();
    Vec::from_iter(distinct)
}
