//! Deadlines: milestones that compare as versions, and dates.

use serde_json::{Value, json};
use toml::value::{Date, Datetime};

use super::value::{FromToml, Toml, checked, wrong_type};
use crate::finding::Finding;

/// A version as people type it. `0.68`, `v0.68.0` and `0.68.0-rc1` are the same
/// milestone.
#[derive(Clone, Debug)]
pub struct Milestone {
    /// Without trailing zeros.
    numbers: Vec<u64>,
    text: String,
}

impl Milestone {
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let numbers = version_numbers(text).ok_or_else(|| {
            format!("`{text}` cannot be compared as a version; write one such as 0.68.0")
        })?;
        Ok(Self {
            numbers,
            text: text.to_owned(),
        })
    }

    fn begins_with_a_year(&self) -> bool {
        self.numbers.first().is_some_and(|first| *first >= 1900)
    }
}

/// The numbers of a version, without trailing zeros.
fn version_numbers(text: &str) -> Option<Vec<u64>> {
    let bare = text.strip_prefix(['v', 'V']).unwrap_or(text);
    let suffix = bare.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let version = &bare[..bare.len() - suffix.len()];
    if !suffix.is_empty() && !is_pre_release(version, suffix) {
        return None;
    }
    // Python writes `1.2.dev0`.
    let version = version
        .strip_suffix('.')
        .filter(|_| !suffix.is_empty())
        .unwrap_or(version);
    let parts = version.split('.').map(|part| part.parse().ok());
    let mut numbers: Vec<u64> = parts.collect::<Option<_>>()?;
    while numbers.last() == Some(&0) {
        numbers.pop();
    }
    Some(numbers)
}

fn is_pre_release(version: &str, suffix: &str) -> bool {
    let word = suffix.trim_start_matches('-').to_ascii_lowercase();
    let stages = ["rc", "alpha", "beta"];
    // `2026-03` and `2026-Q1` are periods, not version 2026.
    let is_semver = suffix.starts_with(['-', '+']) && version.contains('.');
    let is_pythons = ["a", "b", "dev", "post"].contains(
        &word
            .split(|c: char| !c.is_alphabetic())
            .next()
            .unwrap_or_default(),
    );
    is_semver
        || (is_pythons && version.contains('.'))
        || stages.iter().any(|stage| word.starts_with(stage))
}

impl std::fmt::Display for Milestone {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.text)
    }
}

/// An entry's `until`.
#[derive(Clone, Debug)]
pub enum Deadline {
    Milestone(Milestone),
    Date(Date),
}

impl Deadline {
    pub fn parse(text: &str) -> Result<Self, String> {
        match text.trim().parse::<Datetime>() {
            Ok(Datetime {
                date: Some(date), ..
            }) => Ok(Self::Date(date)),
            _ => Milestone::parse(text)
                .map(Self::Milestone)
                .map_err(|why| why + ", or a date such as 2027-03-01"),
        }
    }

    /// Whether the milestone being cut has reached it, or its date has passed.
    pub fn is_due(&self, cut: Option<&Milestone>, today: Date) -> bool {
        match self {
            Self::Milestone(due) => cut.is_some_and(|cut| due.numbers <= cut.numbers),
            Self::Date(date) => *date < today,
        }
    }

    /// Whether it is a year beside a version, as `2027.03` is beside `0.68`. It
    /// would never come due.
    pub fn is_a_year_beside(&self, cut: &Milestone) -> bool {
        let is_year = matches!(self, Self::Milestone(due) if due.begins_with_a_year());
        is_year && !cut.begins_with_a_year()
    }

    /// Which is the earlier. A milestone and a date have no order.
    pub fn compare(&self, other: &Self) -> Option<std::cmp::Ordering> {
        match (self, other) {
            (Self::Milestone(a), Self::Milestone(b)) => Some(a.numbers.cmp(&b.numbers)),
            (Self::Date(a), Self::Date(b)) => Some(a.cmp(b)),
            _ => None,
        }
    }
}

impl std::fmt::Display for Deadline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Milestone(milestone) => milestone.fmt(f),
            Self::Date(date) => date.fmt(f),
        }
    }
}

impl FromToml for Deadline {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        let value = toml.get_ref();
        if let Some(text) = value.as_str() {
            return checked(Self::parse(text), toml.span(), errors);
        }
        if let Some(date) = value.as_datetime().and_then(|time| time.date) {
            return Some(Self::Date(date));
        }
        let wanted = "a milestone in quotes, such as \"0.68.0\", or a date";
        wrong_type(toml, wanted, errors)
    }

    fn schema() -> Value {
        json!({"type": "string", "pattern": "^[vV]?[0-9]"})
    }
}

/// Today's date, in UTC.
pub fn today() -> Date {
    let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
    now.parse::<Datetime>()
        .ok()
        .and_then(|now| now.date)
        .expect("an RFC 3339 time is a TOML time")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_due(until: &str, cut: &str) -> bool {
        let cut = Milestone::parse(cut).unwrap();
        Deadline::parse(until).unwrap().is_due(Some(&cut), today())
    }

    #[test]
    fn a_deadline_is_due_however_its_version_is_typed() {
        for (until, cut) in [
            ("0.68", "v0.68.0"),
            ("V0.68.0", "0.68"),
            ("0.9", "0.10"),
            ("0.68.0", "0.68.0-rc.1"),
            ("1.2.0rc1", "1.2"),
            ("26.08.00a", "26.8"),
            ("1.2", "1.2b1"),
            ("1.2.dev0", "1.2"),
            ("2001-01-01", "0.1"),
        ] {
            assert!(is_due(until, cut), "{until} at {cut}");
        }
    }

    #[test]
    fn a_later_version_or_date_is_not_due() {
        for (until, cut) in [("0.10", "0.9"), ("0.68.1", "0.68"), ("2999-01-01", "99")] {
            assert!(!is_due(until, cut), "{until} at {cut}");
        }
    }

    #[test]
    fn what_is_neither_a_version_nor_a_date_is_refused() {
        for text in ["next", "0.68.x", "", "1..2", "2026-03", "2026-Q1", "1 or 2"] {
            assert!(Deadline::parse(text).is_err(), "{text}");
        }
    }
}
