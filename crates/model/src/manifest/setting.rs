//! The values of settings, as the runner takes them and as `diff` shows them.

use std::collections::BTreeSet;
use std::time::Duration;

use super::units::{Size, TimeLimit};
use super::value::{FromToml, Toml};
use super::value::{Number, OneOrMore};
use crate::finding::Finding;
use crate::text::size;

/// A type in which a key of `[[needs]]` is written.
pub trait Setting {
    /// Its default stands for a key that is not set.
    type Value: Clone + std::fmt::Debug + Default + PartialEq;

    fn value(&self) -> Self::Value;

    /// The value in words. `None` is "none".
    fn words(value: &Self::Value) -> Option<String>;
}

impl Setting for bool {
    type Value = bool;

    fn value(&self) -> bool {
        *self
    }

    fn words(value: &bool) -> Option<String> {
        Some(value.to_string())
    }
}

/// A yes or no that is neither unless it is set.
#[derive(Debug)]
pub struct Choice(pub bool);

impl FromToml for Choice {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        bool::read(toml, errors).map(Self)
    }

    fn schema() -> serde_json::Value {
        bool::schema()
    }
}

impl Setting for Choice {
    type Value = Option<bool>;

    fn value(&self) -> Option<bool> {
        Some(self.0)
    }

    fn words(value: &Option<bool>) -> Option<String> {
        value.map(|choice| choice.to_string())
    }
}

impl<const MIN: u32, const MAX: u32> Setting for Number<MIN, MAX> {
    type Value = Option<u32>;

    fn value(&self) -> Option<u32> {
        Some(self.0)
    }

    fn words(value: &Option<u32>) -> Option<String> {
        value.map(|number| number.to_string())
    }
}

impl<const MIN: u32, const MAX: u32> Setting for OneOrMore<Number<MIN, MAX>> {
    /// The distinct numbers, in order.
    type Value = Vec<u32>;

    fn value(&self) -> Vec<u32> {
        Vec::from_iter(BTreeSet::from_iter(self.values().map(|number| number.0)))
    }

    fn words(value: &Vec<u32>) -> Option<String> {
        Some(format!("{value:?}"))
    }
}

impl Setting for Size {
    type Value = Option<u64>;

    fn value(&self) -> Option<u64> {
        Some(self.0)
    }

    fn words(value: &Option<u64>) -> Option<String> {
        value.map(size)
    }
}

impl Setting for TimeLimit {
    type Value = Option<Duration>;

    fn value(&self) -> Option<Duration> {
        Some(self.0)
    }

    fn words(value: &Option<Duration>) -> Option<String> {
        value.map(|limit| humantime::format_duration(limit).to_string())
    }
}

/// A key that has another value in a newer manifest.
pub struct Changed {
    pub key: &'static str,
    pub old: String,
    pub new: String,
    /// Whether it now lets more through. `None` for a key that gates nothing.
    pub weakens: Option<bool>,
}

type Weakens<T> = fn(&T, &T) -> bool;

impl Changed {
    pub(super) fn of<T: Setting>(
        key: &'static str,
        old: &T::Value,
        new: &T::Value,
        weakens: Option<Weakens<T::Value>>,
    ) -> Option<Self> {
        let words = |value| T::words(value).unwrap_or("none".into());
        (old != new).then(|| Self {
            key,
            old: words(old),
            new: words(new),
            weakens: weakens.map(|weakens| weakens(old, new)),
        })
    }
}

/// `None` is no limit at all.
pub fn raises_limit<T: Ord>(old: &Option<T>, new: &Option<T>) -> bool {
    match (old, new) {
        (None, _) => false,
        (Some(_), None) => true,
        (Some(old), Some(new)) => new > old,
    }
}
