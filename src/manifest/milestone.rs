//! Deadlines: milestones that compare as versions, and dates.

use serde_json::{Value, json};
use toml::value::{Date, Datetime};

use super::table::{FromToml, Toml, checked, wrong_type};
use crate::finding::Finding;

/// A version as people type it. `0.68`, `v0.68.0` and `0.68.0-rc1` are the same milestone.
#[derive(Clone, Debug)]
pub(crate) struct Milestone {
    /// Without trailing zeros.
    numbers: Vec<u64>,
    text: String,
}

impl Milestone {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let bare = text.strip_prefix(['v', 'V']).unwrap_or(text);
        let (version, suffix) = bare.split_at(
            bare.find(|c: char| !c.is_ascii_digit() && c != '.')
                .unwrap_or(bare.len()),
        );
        let suffix = suffix.to_ascii_lowercase();
        // `2026-03` and `2026-Q1` are periods, not version 2026.
        let pre_release = (suffix.starts_with(['-', '+']) && version.contains('.'))
            || ["rc", "alpha", "beta"]
                .iter()
                .any(|word| suffix.trim_start_matches('-').starts_with(word));
        match version
            .split('.')
            .map(str::parse)
            .collect::<Result<Vec<u64>, _>>()
        {
            Ok(mut numbers) if suffix.is_empty() || pre_release => {
                while numbers.pop_if(|last| *last == 0).is_some() {}
                Ok(Self {
                    numbers,
                    text: text.to_owned(),
                })
            }
            _ => Err(format!(
                "`{text}` cannot be compared as a version; write one such as 0.68.0"
            )),
        }
    }
}

impl std::fmt::Display for Milestone {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(&self.text)
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Deadline {
    Milestone(Milestone),
    Date(Date),
}

impl Deadline {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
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
    pub(crate) fn is_due(&self, cut: Option<&Milestone>, today: Date) -> bool {
        match self {
            Self::Milestone(own) => cut.is_some_and(|cut| own.numbers <= cut.numbers),
            Self::Date(date) => *date < today,
        }
    }

    /// As `2027.03` is beside `0.68`: it would never come due.
    pub(crate) fn is_a_year_beside(&self, cut: &Milestone) -> bool {
        let is_year = |milestone: &Milestone| {
            milestone
                .numbers
                .first()
                .is_some_and(|first| *first >= 1900)
        };
        matches!(self, Self::Milestone(own) if is_year(own) && !is_year(cut))
    }

    /// `None` between a milestone and a date.
    pub(crate) fn compare(&self, other: &Self) -> Option<std::cmp::Ordering> {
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
        match (
            toml.get_ref().as_str(),
            toml.get_ref().as_datetime().and_then(|when| when.date),
        ) {
            (Some(text), _) => checked(Self::parse(text), toml.span(), errors),
            (_, Some(date)) => Some(Self::Date(date)),
            _ => wrong_type(
                toml,
                "a milestone in quotes, such as \"0.68.0\", or a date",
                errors,
            ),
        }
    }

    fn schema() -> Value {
        json!({"type": "string", "pattern": "^[vV]?[0-9]"})
    }
}

/// In UTC.
pub(crate) fn today() -> Date {
    let now = humantime::format_rfc3339_seconds(std::time::SystemTime::now()).to_string();
    now.parse::<Datetime>()
        .ok()
        .and_then(|now| now.date)
        .expect("an RFC 3339 time is a TOML time")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn milestones_compare_as_people_type_them() {
        let due = |until, cut| {
            Deadline::parse(until)
                .unwrap()
                .is_due(Some(&Milestone::parse(cut).unwrap()), today())
        };
        assert!(
            due("0.68", "v0.68.0")
                && due("V0.68.0", "0.68")
                && due("0.9", "0.10")
                && due("0.68.0", "0.68.0-rc.1")
        );
        assert!(due("1.2.0rc1", "1.2") && due("2001-01-01", "0.1"));
        assert!(!due("0.10", "0.9") && !due("0.68.1", "0.68") && !due("2999-01-01", "99"));
        for bad in [
            "next",
            "0.68.x",
            "",
            "1..2",
            "2026-03",
            "2026-Q1",
            "1.2 or so",
        ] {
            assert!(Deadline::parse(bad).is_err(), "{bad}");
        }
    }
}
