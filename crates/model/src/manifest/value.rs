//! Reads TOML values into checked types, keeping their spans and going on
//! after errors.
//!
//! serde would stop at the first error. Each type here also describes itself
//! as JSON Schema, so that what editors accept cannot drift from what is read.

use serde_json::{Value, json};
use toml::Spanned;
use toml::de::DeValue;

use crate::finding::{Finding, Span};
use crate::text::Word;

pub(crate) type Toml<'a> = Spanned<DeValue<'a>>;

/// A value and its span in the text.
#[derive(Clone, Debug)]
pub struct At<T> {
    pub value: T,
    pub span: Span,
}

impl<T> std::ops::Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

/// A type that can stand in the manifest.
pub(crate) trait FromToml: Sized {
    /// Reads the value. It gives `None` only after adding an error.
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self>;

    /// The JSON Schema of what `read` accepts.
    fn schema() -> Value;
}

/// Reads a value, and keeps its span.
pub(super) fn read_at<T: FromToml>(toml: &Toml, errors: &mut Vec<Finding>) -> Option<At<T>> {
    Some(At {
        value: T::read(toml, errors)?,
        span: toml.span(),
    })
}

/// Adds an error at this value, and gives nothing.
pub(super) fn refuse<T>(toml: &Toml, why: &str, errors: &mut Vec<Finding>) -> Option<T> {
    errors.push(Finding::error(&toml.span(), why));
    None
}

/// Adds the error that this value is not the `wanted` kind.
pub(super) fn wrong_type<T>(toml: &Toml, wanted: &str, errors: &mut Vec<Finding>) -> Option<T> {
    let found = toml.get_ref().type_str();
    refuse(toml, &format!("expected {wanted}, found {found}"), errors)
}

/// Gives the value, or else adds the error at `span`.
pub(super) fn checked<T>(
    result: Result<T, String>,
    span: Span,
    errors: &mut Vec<Finding>,
) -> Option<T> {
    result
        .map_err(|why| errors.push(Finding::error(&span, why)))
        .ok()
}

/// A type that is written as a string, in the manifest and in options.
pub trait Parse: Sized {
    /// A valid value in quotes, for errors. Unused if there are `choices`.
    const EXAMPLE: &'static str;

    fn parse(text: &str) -> Result<Self, String>;

    /// The words to offer in an editor, if only these are valid.
    fn choices() -> Vec<&'static str> {
        Vec::new()
    }
}

impl<T: Word> Parse for T {
    const EXAMPLE: &'static str = "";

    fn parse(text: &str) -> Result<Self, String> {
        Self::from_word(text)
    }

    fn choices() -> Vec<&'static str> {
        Self::ALL.iter().map(|known| known.word()).collect()
    }
}

impl<T: Parse> FromToml for T {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        if let Some(text) = toml.get_ref().as_str() {
            return checked(T::parse(text), toml.span(), errors);
        }
        let example = match T::choices().first() {
            Some(word) => format!("\"{word}\""),
            None => T::EXAMPLE.to_owned(),
        };
        wrong_type(toml, &format!("a string such as {example}"), errors)
    }

    fn schema() -> Value {
        let words = T::choices();
        if words.is_empty() {
            json!({"type": "string", "minLength": 1})
        } else {
            json!({"enum": words})
        }
    }
}

impl Parse for String {
    const EXAMPLE: &'static str = "\"text\"";

    fn parse(text: &str) -> Result<Self, String> {
        match text.trim() {
            "" => Err("this cannot be empty".into()),
            text => Ok(text.to_owned()),
        }
    }
}

impl FromToml for bool {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        let value = toml.get_ref().as_bool();
        value.or_else(|| wrong_type(toml, "true or false", errors))
    }

    fn schema() -> Value {
        json!({"type": "boolean"})
    }
}

/// A whole number within limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Number<const MIN: u32, const MAX: u32 = { u32::MAX }>(pub u32);

impl<const MIN: u32, const MAX: u32> FromToml for Number<MIN, MAX> {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        let Some(integer) = toml.get_ref().as_integer() else {
            return wrong_type(toml, "a whole number", errors);
        };
        match u32::from_str_radix(integer.as_str(), integer.radix()) {
            Ok(number) if (MIN..=MAX).contains(&number) => Some(Self(number)),
            _ => {
                let why = format!("expected a number from {MIN} to {MAX}");
                refuse(toml, &why, errors)
            }
        }
    }

    fn schema() -> Value {
        json!({"type": "integer", "minimum": MIN, "maximum": MAX})
    }
}

/// An array, which may be empty.
impl<T: FromToml> FromToml for Vec<At<T>> {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        match toml.get_ref() {
            DeValue::Array(items) => {
                let items = items.iter().filter_map(|item| read_at(item, errors));
                Some(items.collect())
            }
            DeValue::Table(_) => {
                let wanted = "a list, whose tables have double brackets as in [[expect]]";
                wrong_type(toml, wanted, errors)
            }
            _ => wrong_type(toml, "a list", errors),
        }
    }

    fn schema() -> Value {
        json!({"type": "array", "items": T::schema()})
    }
}

/// One value, or a list of at least one.
#[derive(Clone, Debug)]
pub struct OneOrMore<T>(pub Vec<At<T>>);

impl<T> OneOrMore<T> {
    /// The values with their spans.
    pub fn iter(&self) -> std::slice::Iter<'_, At<T>> {
        self.0.iter()
    }

    /// The values alone.
    pub fn values(&self) -> impl Iterator<Item = &T> + Clone {
        self.iter().map(|item| &item.value)
    }
}

impl<T: FromToml> FromToml for OneOrMore<T> {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        match toml.get_ref() {
            DeValue::Array(items) if items.is_empty() => {
                refuse(toml, "this list cannot be empty", errors)
            }
            DeValue::Array(_) => Vec::read(toml, errors).map(Self),
            _ => Some(Self(vec![read_at(toml, errors)?])),
        }
    }

    fn schema() -> Value {
        let list = json!({"type": "array", "items": T::schema(), "minItems": 1});
        json!({"anyOf": [T::schema(), list]})
    }
}
