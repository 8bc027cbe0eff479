//! Defines the manifest's tables, so that each key is written down once.
//!
//! They are read from toml's parse tree. serde would stop at the first error.

use serde_json::{Map, Value, json};

use super::value::Toml;
use crate::device::profiles;
use crate::finding::{Finding, Span};
use crate::text::{self, Word};

/// Defines a TOML table: its struct, its reader and its schema.
///
/// Each key is given as `"key" field: Type`. Its doc comment is also its
/// description in the schema, and the help for a required key that is missing.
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
        pub struct $name {
            $($(#[doc = $rdoc])+ pub $rfield: $crate::manifest::value::At<$rtype>,)*
            $($(#[doc = $odoc])+ pub $ofield: Option<$crate::manifest::value::At<$otype>>,)*
            /// From the table's start to the end of its last value.
            #[allow(dead_code, reason = "every table has one")]
            pub extent: $crate::finding::Span,
            /// Whether every key was read, so that what is absent really is.
            #[allow(dead_code, reason = "every table has one")]
            pub(super) fully_read: bool,
        }

        impl $crate::manifest::value::FromToml for $name {
            fn read(
                toml: &$crate::manifest::value::Toml,
                errors: &mut Vec<$crate::finding::Finding>,
            ) -> Option<Self> {
                use $crate::manifest::{table, value};

                let Some(pairs) = toml.get_ref().as_table() else {
                    return value::wrong_type(toml, "a table", errors);
                };
                let errors_before = errors.len();
                // A required field is `Some(None)` if it is there but wrong.
                $(let mut $rfield = None;)*
                $(let mut $ofield = None;)*
                for (key, item) in pairs {
                    match key.get_ref().as_ref() {
                        $($rkey => $rfield = Some(value::read_at(item, errors)),)*
                        $($okey => $ofield = value::read_at(item, errors),)*
                        other => {
                            let known = [$($rkey,)* $($okey,)*];
                            errors.push(table::unknown_key(other, &key.span(), &known));
                        }
                    }
                }
                $(if $rfield.is_none() {
                    errors.push(table::missing_key(toml, $rkey, concat!($($rdoc),+)));
                })*
                Some(Self {
                    $($rfield: $rfield??,)*
                    $($ofield,)*
                    extent: table::extent(toml),
                    fully_read: errors.len() == errors_before,
                })
            }

            fn schema() -> serde_json::Value {
                let keys = vec![
                    $(($rkey, concat!($($rdoc),+), <$rtype>::schema()),)*
                    $(($okey, concat!($($odoc),+), <$otype>::schema()),)*
                ];
                $crate::manifest::table::schema(concat!($($doc),+), keys, &[$($rkey),*])
            }
        }
    };
}
pub(super) use table;

pub(super) fn unknown_key(key: &str, span: &Span, known: &[&str]) -> Finding {
    let profile = profiles::find(key);
    let model = profile.and_then(|machine| Some(machine.devices.first()?.memory_model.word()));
    match model.filter(|model| known.contains(model)) {
        Some(model) => Finding::error(span, format!("unknown key `{key}`")).help(format!(
            "that is a device, and an entry names its memory model: write `{model}`"
        )),
        None => Finding::error(span, text::unknown("key", key, known.iter().copied())),
    }
}

pub(super) fn missing_key(table: &Toml, key: &str, description: &str) -> Finding {
    Finding::error(&table.span(), format!("`{key}` is missing")).help(description.trim())
}

/// All of a value's text. The span of a table with a header is only the header.
pub(super) fn extent(toml: &Toml) -> Span {
    let mut whole = toml.span();
    if let Some(table) = toml.get_ref().as_table() {
        for value in table.values() {
            whole.end = whole.end.max(extent(value).end);
        }
    }
    whole
}

/// A table's schema. Each of `keys` is a name, its description and its schema.
pub(super) fn schema(
    description: &str,
    keys: Vec<(&str, &str, Value)>,
    required: &[&str],
) -> Value {
    let mut properties = Map::new();
    for (key, description, mut schema) in keys {
        schema["description"] = description.trim().into();
        properties.insert(key.into(), schema);
    }
    json!({
        "type": "object",
        "description": description.trim(),
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}
