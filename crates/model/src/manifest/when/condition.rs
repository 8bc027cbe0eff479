//! What one key of a `when` asks for, and the fact that it is held against.

use std::collections::BTreeSet;

use crate::device::Version;
use crate::manifest::pattern::Pattern;
use crate::manifest::range::{Bounds, DriverVersion, Measure, Range};
use crate::manifest::value::{FromToml, OneOrMore, Parse};
use crate::text::toml_string;

/// Values that differ only in how they are written give equal conditions.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Condition {
    OneOf(BTreeSet<Pattern>),
    Within(Bounds),
    Is(bool),
    Label(String),
}

/// What a machine or a run has for one key.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fact<'a> {
    /// The key is about a device, and there is none. No condition holds.
    NoDevice,
    Name(&'a str),
    Labels(&'a [String]),
    Flag(bool),
    Count(usize),
    Version(Version),
    Driver(&'a str),
    PageSize(u64),
    Memory(u64),
}

impl Fact<'_> {
    /// The value to write in a `when` that holds for it. Memory has none, since
    /// what a card reports moves with its driver and firmware.
    pub fn to_toml(self) -> Option<String> {
        Some(match self {
            Self::NoDevice | Self::Memory(_) => return None,
            Self::Name(name) => toml_string(name),
            Self::Labels(labels) => toml_string(labels.first()?),
            Self::Flag(is_set) => is_set.to_string(),
            Self::Count(count) => format!("\"= {count}\""),
            Self::Version(version) => format!("\"= {version}\""),
            Self::Driver(version) => toml_string(&format!("= {version}")),
            Self::PageSize(bytes) => format!("\"= {}KiB\"", bytes >> 10),
        })
    }
}

impl Condition {
    pub(super) fn holds(&self, fact: Fact) -> bool {
        match (self, fact) {
            (Self::OneOf(patterns), Fact::Name(name)) => {
                patterns.iter().any(|pattern| pattern.matches_device(name))
            }
            (Self::Label(label), Fact::Labels(labels)) => {
                labels.iter().any(|on| on.eq_ignore_ascii_case(label))
            }
            (Self::Is(wanted), Fact::Flag(is_set)) => is_set == *wanted,
            (Self::Within(bounds), Fact::Count(count)) => bounds.contains(count as u64),
            (Self::Within(bounds), Fact::Version(version)) => bounds.contains(version.number()),
            (Self::Within(bounds), Fact::PageSize(bytes) | Fact::Memory(bytes)) => {
                bounds.contains(bytes)
            }
            (Self::Within(bounds), Fact::Driver(version)) => {
                DriverVersion::values(version).is_ok_and(|values| bounds.contains(*values.start()))
            }
            (_, Fact::NoDevice) => false,
            _ => unreachable!("{self:?} cannot be held against {fact:?}"),
        }
    }
}

/// A type in which a key of `when` is written.
pub(super) trait Asks: FromToml {
    fn condition(&self) -> Condition;
}

impl<T: FromToml + ToString> Asks for OneOrMore<T> {
    fn condition(&self) -> Condition {
        let patterns = self
            .values()
            .flat_map(|value| Pattern::parse(&value.to_string()));
        Condition::OneOf(patterns.collect())
    }
}

impl<T: Measure> Asks for Range<T> {
    fn condition(&self) -> Condition {
        Condition::Within(self.bounds)
    }
}

impl Asks for bool {
    fn condition(&self) -> Condition {
        Condition::Is(*self)
    }
}

impl Asks for String {
    fn condition(&self) -> Condition {
        Condition::Label(self.clone())
    }
}
