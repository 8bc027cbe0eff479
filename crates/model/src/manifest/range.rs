//! Comparisons such as `">= 12.4, < 13"`, in which `when` states a quantity.

use std::marker::PhantomData;
use std::ops::RangeInclusive;

use super::units::Size;
use super::value::{FromToml, Parse, Toml, checked, wrong_type};
use crate::device::Version;
use crate::finding::Finding;

/// The values that meet some comparisons. Both ends are included. They are
/// signed, since `< 0` makes `max` -1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Bounds {
    min: i128,
    max: i128,
}

impl Bounds {
    const ANY: Self = Self {
        min: 0,
        max: u64::MAX as i128,
    };

    pub(super) fn contains(self, value: u64) -> bool {
        (self.min..=self.max).contains(&value.into())
    }

    pub(super) fn is_empty(self) -> bool {
        self.min > self.max
    }

    pub(super) fn is_only_zero(self) -> bool {
        self.max == 0
    }

    /// Narrows it to what also meets one more comparison.
    fn narrow(&mut self, operator: &str, value: RangeInclusive<u64>) -> Result<(), String> {
        let (first, last) = (i128::from(*value.start()), i128::from(*value.end()));
        let (min, max) = match operator {
            ">" => (last + 1, self.max),
            ">=" => (first, self.max),
            "<" => (self.min, first - 1),
            "<=" => (self.min, last),
            "" | "=" | "==" => (first, last),
            other => {
                return Err(format!(
                    "unknown comparison `{other}`; use <, <=, =, >= or >"
                ));
            }
        };
        self.min = self.min.max(min);
        self.max = self.max.min(max);
        Ok(())
    }
}

/// A quantity that can be compared.
pub trait Measure {
    /// A valid comparison in quotes, for errors.
    const EXAMPLE: &'static str;

    /// The values that `text` stands for: the version `12` is all of 12.x.
    fn values(text: &str) -> Result<RangeInclusive<u64>, String>;
}

impl Measure for Size {
    const EXAMPLE: &'static str = "\">= 100GB\"";

    fn values(text: &str) -> Result<RangeInclusive<u64>, String> {
        Size::parse(text).map(|Size(bytes)| bytes..=bytes)
    }
}

/// The size of a host's pages.
#[derive(Debug)]
pub struct PageSize;

impl Measure for PageSize {
    const EXAMPLE: &'static str = "\"64KiB\"";

    /// `64KB` is 64,000 bytes, which no host has. It is refused, since a `skip`
    /// under it would never apply.
    fn values(text: &str) -> Result<RangeInclusive<u64>, String> {
        match Size::parse(text) {
            Ok(Size(bytes)) if bytes.is_power_of_two() => Ok(bytes..=bytes),
            _ => Err(format!(
                "`{text}` is not a page size; write KiB, as in 4KiB or 64KiB"
            )),
        }
    }
}

impl Measure for u32 {
    const EXAMPLE: &'static str = "\">= 2\"";

    fn values(text: &str) -> Result<RangeInclusive<u64>, String> {
        match text.parse() {
            Ok(number) => Ok(number..=number),
            Err(_) => Err(format!("`{text}` is not a whole number")),
        }
    }
}

impl Measure for Version {
    const EXAMPLE: &'static str = "\">= 12.4, < 13\"";

    fn values(text: &str) -> Result<RangeInclusive<u64>, String> {
        let first: Version = text.parse()?;
        let mut last = first;
        if !text.contains('.') {
            last.minor = Version::MAX_MINOR;
        }
        Ok(first.number()..=last.number())
    }
}

/// Such as `580.95.05`.
#[derive(Debug)]
pub struct DriverVersion;

impl Measure for DriverVersion {
    const EXAMPLE: &'static str = "\">= 580.65\"";

    fn values(text: &str) -> Result<RangeInclusive<u64>, String> {
        let parts: Option<Vec<u16>> = text.split('.').map(|part| part.parse().ok()).collect();
        let Some(parts) = parts.filter(|parts| parts.len() <= 3) else {
            return Err(format!(
                "`{text}` is not a driver's version such as 580 or 580.95.05"
            ));
        };
        let number = |missing: u16| {
            (0..3).fold(0, |number, at| {
                number << 16 | u64::from(*parts.get(at).unwrap_or(&missing))
            })
        };
        Ok(number(0)..=number(u16::MAX))
    }
}

/// Comparisons of a `T` that are joined by commas.
#[derive(Debug)]
pub struct Range<T> {
    pub bounds: Bounds,
    measure: PhantomData<T>,
}

impl<T: Measure> Range<T> {
    fn parse(text: &str) -> Result<Self, String> {
        let mut bounds = Bounds::ANY;
        for comparison in text.split(',').map(str::trim) {
            let value = comparison.trim_start_matches(['<', '>', '=', '!', '~', '^']);
            let operator = &comparison[..comparison.len() - value.len()];
            bounds.narrow(operator, T::values(value.trim())?)?;
        }
        Ok(Self {
            bounds,
            measure: PhantomData,
        })
    }
}

impl<T: Measure> FromToml for Range<T> {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        let value = toml.get_ref();
        let bare_number = value.as_integer().filter(|number| number.radix() == 10);
        let bare_number = bare_number.map(|number| number.as_str());
        match value.as_str().or(bare_number) {
            Some(text) => checked(Self::parse(text), toml.span(), errors),
            None => {
                let wanted = format!("a comparison such as {}", T::EXAMPLE);
                wrong_type(toml, &wanted, errors)
            }
        }
    }

    fn schema() -> serde_json::Value {
        serde_json::json!({"type": ["string", "integer"]})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_with_no_minor_stands_for_all_of_its_minors() {
        for (range, version, wanted) in [
            ("= 12", Version::new(12, 9), true),
            ("> 12", Version::new(12, 9), false),
            ("> 12.0", Version::new(12, 9), true),
            (">= 12.4, < 13", Version::new(12, 10), true),
            (">= 12.4, < 13", Version::new(13, 0), false),
        ] {
            let bounds = Range::<Version>::parse(range).unwrap().bounds;
            assert_eq!(bounds.contains(version.number()), wanted, "{range}");
        }
    }

    #[test]
    fn other_operators_and_decimal_page_sizes_are_refused() {
        for range in ["!= 1", "~1", "=> 1", "1,"] {
            assert!(Range::<u32>::parse(range).is_err(), "{range}");
        }
        assert!(Range::<PageSize>::parse("64KB").is_err());
    }
}
