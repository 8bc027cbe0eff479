//! Reads TOML values into checked types, keeping their places and going on after errors.
//!
//! serde would stop at the first error. Each type here also describes itself as JSON Schema, so
//! that what editors accept cannot drift from what is read.

use serde_json::{Value, json};
use toml::Spanned;
use toml::de::DeValue;

use super::pattern::Pattern;
use crate::finding::{Finding, Span};
use crate::text::Word;

pub(super) type Toml<'a> = Spanned<DeValue<'a>>;

/// A value and its place in the text.
#[derive(Clone, Debug)]
pub(crate) struct At<T> {
    pub value: T,
    pub span: Span,
}

impl<T> std::ops::Deref for At<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

pub(super) trait FromToml: Sized {
    /// `None` only after an error was added.
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self>;
    fn schema() -> Value;
}

pub(super) fn read_at<T: FromToml>(toml: &Toml, errors: &mut Vec<Finding>) -> Option<At<T>> {
    Some(At {
        value: T::read(toml, errors)?,
        span: toml.span(),
    })
}

pub(super) fn wrong_type<T>(toml: &Toml, wanted: &str, errors: &mut Vec<Finding>) -> Option<T> {
    errors.push(Finding::error(
        &toml.span(),
        format!("expected {wanted}, found {}", toml.get_ref().type_str()),
    ));
    None
}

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
pub(crate) trait Parse: Sized {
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
        match (toml.get_ref().as_str(), T::choices().first()) {
            (Some(text), _) => checked(T::parse(text), toml.span(), errors),
            (None, Some(word)) => wrong_type(toml, &format!("a string such as \"{word}\""), errors),
            (None, None) => wrong_type(toml, &format!("a string such as {}", T::EXAMPLE), errors),
        }
    }

    fn schema() -> Value {
        match T::choices() {
            words if words.is_empty() => json!({"type": "string", "minLength": 1}),
            words => json!({"enum": words}),
        }
    }
}

impl Parse for String {
    const EXAMPLE: &'static str = "\"text\"";

    fn parse(text: &str) -> Result<Self, String> {
        Some(text.trim().to_owned())
            .filter(|text| !text.is_empty())
            .ok_or_else(|| "this cannot be empty".into())
    }
}

impl FromToml for bool {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        toml.get_ref()
            .as_bool()
            .or_else(|| wrong_type(toml, "true or false", errors))
    }

    fn schema() -> Value {
        json!({"type": "boolean"})
    }
}

/// A whole number within limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Number<const MIN: u32, const MAX: u32 = { u32::MAX }>(pub u32);

impl<const MIN: u32, const MAX: u32> FromToml for Number<MIN, MAX> {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        let Some(integer) = toml.get_ref().as_integer() else {
            return wrong_type(toml, "a whole number", errors);
        };
        let number = u32::from_str_radix(integer.as_str(), integer.radix())
            .ok()
            .filter(|n| (MIN..=MAX).contains(n));
        checked(
            number
                .map(Self)
                .ok_or_else(|| format!("expected a number from {MIN} to {MAX}")),
            toml.span(),
            errors,
        )
    }

    fn schema() -> Value {
        json!({"type": "integer", "minimum": MIN, "maximum": MAX})
    }
}

/// An array, which may be empty.
impl<T: FromToml> FromToml for Vec<At<T>> {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        match toml.get_ref() {
            DeValue::Array(items) => Some(
                items
                    .iter()
                    .filter_map(|item| read_at(item, errors))
                    .collect(),
            ),
            DeValue::Table(_) => wrong_type(
                toml,
                "a list, whose tables have double brackets as in [[expect]]",
                errors,
            ),
            _ => wrong_type(toml, "a list", errors),
        }
    }

    fn schema() -> Value {
        json!({"type": "array", "items": T::schema()})
    }
}

/// One value, or a list of at least one.
#[derive(Clone)]
pub(crate) struct OneOrMore<T>(pub Vec<At<T>>);

/// The set of values, whatever their order and places.
impl<T: std::fmt::Debug> std::fmt::Debug for OneOrMore<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.values()
            .map(|value| format!("{value:?}"))
            .collect::<std::collections::BTreeSet<_>>()
            .fmt(f)
    }
}

impl<T> OneOrMore<T> {
    pub(crate) fn values(&self) -> impl Iterator<Item = &T> + Clone {
        self.0.iter().map(|item| &item.value)
    }
}

impl<T: FromToml> FromToml for OneOrMore<T> {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        match toml.get_ref() {
            DeValue::Array(items) if items.is_empty() => {
                checked(Err("this list cannot be empty".into()), toml.span(), errors)
            }
            DeValue::Array(_) => Vec::read(toml, errors).map(Self),
            _ => Some(Self(vec![read_at(toml, errors)?])),
        }
    }

    fn schema() -> Value {
        json!({"anyOf": [T::schema(), {"type": "array", "items": T::schema(), "minItems": 1}]})
    }
}

/// A table whose keys are patterns.
#[derive(Clone, Debug)]
pub(crate) struct ByPattern<T>(pub Vec<(At<Pattern>, T)>);

impl<T: FromToml> FromToml for ByPattern<T> {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        let Some(table) = toml.get_ref().as_table() else {
            return wrong_type(toml, "a table such as { name = 1 }", errors);
        };
        let pairs = table.iter().filter_map(|(key, value)| {
            let pattern = checked(Pattern::parse(key.get_ref()), key.span(), errors)?;
            Some((
                At {
                    value: pattern,
                    span: key.span(),
                },
                T::read(value, errors)?,
            ))
        });
        Some(Self(pairs.collect()))
    }

    fn schema() -> Value {
        json!({"type": "object", "additionalProperties": T::schema()})
    }
}

/// Large and mostly absent.
impl FromToml for Box<super::when::When> {
    fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
        super::when::When::read(toml, errors).map(Box::new)
    }

    fn schema() -> Value {
        super::when::When::schema()
    }
}

/// Defines a TOML table: its struct, its reader and its schema. Doc comments become descriptions.
macro_rules! table {
    (
        $(#[doc = $doc:literal])+
        struct $name:ident {
            required { $($(#[doc = $rdoc:literal])+ $rkey:literal $rfield:ident: $rtype:ty,)* }
            optional { $($(#[doc = $odoc:literal])+ $okey:literal $ofield:ident: $otype:ty,)* }
        }
    ) => {
        $(#[doc = $doc])+
        #[derive(Debug)]
        pub(crate) struct $name {
            $($(#[doc = $rdoc])+ pub $rfield: At<$rtype>,)*
            $($(#[doc = $odoc])+ pub $ofield: Option<At<$otype>>,)*
            /// From the table's start to the end of its last value.
            #[allow(dead_code, reason = "every table has one")]
            pub extent: Span,
            /// Whether every key was read, so that what is absent really is.
            #[allow(dead_code, reason = "every table has one")]
            pub(super) sound: bool,
        }

        impl FromToml for $name {
            fn read(toml: &Toml, errors: &mut Vec<Finding>) -> Option<Self> {
                use $crate::manifest::table::{read_at, wrong_type};
                let Some(table) = toml.get_ref().as_table() else { return wrong_type(toml, "a table", errors) };
                let (before, mut extent) = (errors.len(), toml.span());
                $(let mut $rfield = None;)*
                $(let mut $ofield = None;)*
                for (key, value) in table {
                    extent.end = extent.end.max($crate::manifest::table::end_of(value));
                    match key.get_ref().as_ref() {
                        $($rkey => $rfield = Some(read_at(value, errors)),)*
                        $($okey => $ofield = read_at(value, errors),)*
                        other => errors.push(Finding::error(&key.span(), $crate::text::unknown("key", other, [$($rkey,)* $($okey,)*]))),
                    }
                }
                $(if $rfield.is_none() {
                    errors.push(Finding::error(&toml.span(), concat!("`", $rkey, "` is missing")).help(concat!($($rdoc),+).trim()));
                })*
                Some(Self { $($rfield: $rfield??,)* $($ofield,)* extent, sound: errors.len() == before })
            }

            fn schema() -> serde_json::Value {
                let mut properties = serde_json::Map::new();
                let mut add = |key: &str, mut schema: serde_json::Value, doc: &str| {
                    schema["description"] = doc.trim().into();
                    properties.insert(key.into(), schema);
                };
                $(add($rkey, <$rtype>::schema(), concat!($($rdoc),+));)*
                $(add($okey, <$otype>::schema(), concat!($($odoc),+));)*
                serde_json::json!({
                    "type": "object",
                    "description": concat!($($doc),+).trim(),
                    "properties": properties,
                    "required": [$($rkey),*],
                    "additionalProperties": false,
                })
            }
        }
    };
}
pub(super) use table;

/// The span of a table with a header covers only the header.
pub(super) fn end_of(toml: &Toml) -> usize {
    let inner = toml
        .get_ref()
        .as_table()
        .into_iter()
        .flat_map(|table| table.values());
    inner.map(end_of).fold(toml.span().end, usize::max)
}
