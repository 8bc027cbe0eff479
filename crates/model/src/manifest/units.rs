//! Times and sizes, as they are written in the manifest and in options.

use std::time::Duration;

use super::value::Parse;
use crate::text;

/// How long a test may take.
#[derive(Clone, Copy, Debug)]
pub struct TimeLimit(pub Duration);

impl TimeLimit {
    pub const DEFAULT: Duration = Duration::from_secs(5 * 60);
    const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);
}

impl Parse for TimeLimit {
    const EXAMPLE: &'static str = "\"90s\"";

    fn parse(text: &str) -> Result<Self, String> {
        match humantime::parse_duration(&text.trim().to_ascii_lowercase()) {
            Ok(limit) if !limit.is_zero() && limit <= Self::LONGEST => Ok(Self(limit)),
            _ => Err(format!(
                "`{text}` is not a time limit; \
                 write one such as 500ms, 90s, 5m or 1h, up to a year"
            )),
        }
    }
}

/// A number of bytes, which is always written with a unit.
#[derive(Clone, Copy, Debug)]
pub struct Size(pub u64);

impl Parse for Size {
    const EXAMPLE: &'static str = "\"8GiB\"";

    fn parse(text: &str) -> Result<Self, String> {
        let has_unit = text.contains(char::is_alphabetic);
        match text::plain_spaces(text.trim()).parse::<bytesize::ByteSize>() {
            Ok(size) if has_unit => Ok(Self(size.0)),
            _ => Err(format!(
                "`{text}` is not a size; write a number and a unit, such as 100GB or 512MiB"
            )),
        }
    }
}

/// The guard's budget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MemoryLimit {
    /// A share of the host's memory.
    Percent(f64),
    Bytes(u64),
    Off,
}

impl MemoryLimit {
    pub const DEFAULT: Self = Self::Percent(75.0);

    /// The budget on a host with this much memory. `None` when the guard is off.
    pub fn bytes(self, host_bytes: u64) -> Option<u64> {
        match self {
            Self::Percent(percent) => Some((host_bytes as f64 * percent / 100.0) as u64),
            Self::Bytes(bytes) => Some(bytes),
            Self::Off => None,
        }
    }

    fn read(text: &str) -> Option<Self> {
        if text.eq_ignore_ascii_case("off") {
            return Some(Self::Off);
        }
        let Some(share) = text.strip_suffix('%') else {
            return Some(Self::Bytes(Size::parse(text).ok()?.0));
        };
        let share: f64 = share.trim().parse().ok()?;
        (share > 0.0 && share <= 100.0).then_some(Self::Percent(share))
    }
}

impl Parse for MemoryLimit {
    const EXAMPLE: &'static str = "\"75%\"";

    fn parse(text: &str) -> Result<Self, String> {
        Self::read(text.trim()).ok_or_else(|| {
            format!(
                "`{text}` is not a memory limit; \
                 write a share up to 100%, a size such as 64GiB, or off"
            )
        })
    }
}

impl std::fmt::Display for MemoryLimit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Percent(percent) => write!(f, "{percent}%"),
            Self::Bytes(bytes) => f.write_str(&text::size(*bytes)),
            Self::Off => f.write_str("off"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_memory_limit_is_a_share_a_size_or_off() {
        for (text, budget) in [("75 %", Some(750)), ("2KiB", Some(2048)), ("OFF", None)] {
            assert_eq!(MemoryLimit::parse(text).unwrap().bytes(1000), budget);
        }
        for text in ["0%", "101%", "NaN%", "64"] {
            assert!(MemoryLimit::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_time_limit_has_a_unit_and_is_neither_zero_nor_endless() {
        assert_eq!(TimeLimit::parse("5M").unwrap().0.as_secs(), 300);
        for text in ["90", "0s", "2years"] {
            assert!(TimeLimit::parse(text).is_err(), "{text}");
        }
    }
}
