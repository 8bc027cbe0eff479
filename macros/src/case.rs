//! One element of `cases = [...]`: the values that a test is called with.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Error, Expr, ExprLit, Lit, Result};

pub struct Case {
    /// One for each parameter after the `&Gpu`.
    pub values: Vec<Expr>,
    /// What goes between the brackets of the test's name.
    pub label: String,
}

impl Case {
    /// Reads a value, or a tuple of them if the test takes several.
    pub fn read(element: &Expr, parameters: usize) -> Result<Self> {
        let values = match ungrouped(element) {
            _ if parameters == 1 => vec![element.clone()],
            Expr::Tuple(tuple) if tuple.elems.len() == parameters => {
                tuple.elems.iter().cloned().collect()
            }
            _ => {
                let message = format!(
                    "the test takes {parameters} values, so each case is a tuple of {parameters}"
                );
                return Err(Error::new_spanned(element, message));
            }
        };
        let labels: Vec<String> = values.iter().map(label).collect();
        Ok(Self {
            values,
            label: labels.join(","),
        })
    }
}

/// Looks through the invisible brackets around a `macro_rules!` argument.
pub fn ungrouped(value: &Expr) -> &Expr {
    match value {
        Expr::Group(group) => ungrouped(&group.expr),
        value => value,
    }
}

/// A string without its quotes, and any other value as it is written.
fn label(value: &Expr) -> String {
    if let Expr::Lit(ExprLit {
        lit: Lit::Str(text),
        ..
    }) = ungrouped(value)
    {
        return without_controls(&text.value());
    }
    let mut text = String::new();
    spell(value.to_token_stream(), &mut text);
    without_controls(&text)
}

/// A test's name is one line.
fn without_controls(text: &str) -> String {
    let mut plain = String::new();
    for letter in text.chars() {
        if letter.is_control() {
            plain.extend(letter.escape_default());
        } else {
            plain.push(letter);
        }
    }
    plain
}

/// Writes tokens with a space only between two words.
///
/// Manifests hold these names, so they must not depend on the source's layout
/// or on how one compiler version prints tokens.
fn spell(tokens: TokenStream, text: &mut String) {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    for token in tokens {
        let TokenTree::Group(group) = token else {
            let token = token.to_string();
            if text.ends_with(is_word) && token.starts_with(is_word) {
                text.push(' ');
            }
            text.push_str(&token);
            continue;
        };
        let (open, close) = match group.delimiter() {
            Delimiter::Parenthesis => ("(", ")"),
            Delimiter::Bracket => ("[", "]"),
            Delimiter::Brace => ("{", "}"),
            Delimiter::None => ("", ""),
        };
        text.push_str(open);
        spell(group.stream(), text);
        // rustfmt adds one when it breaks a list over lines.
        if text.ends_with(',') && !close.is_empty() {
            text.pop();
        }
        text.push_str(close);
    }
}
