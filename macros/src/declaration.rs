//! What the user wrote on a test, checked for misuse.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::{Attribute, Error, Expr, ExprArray, FnArg, GenericParam, ItemFn, Meta, Result};
use syn::{Safety, Signature, parse_quote};

use crate::case::{Case, ungrouped};

/// The attributes that say how a test runs, or that would make it a test twice.
const TEST_ATTRIBUTES: [&str; 4] = ["ignore", "should_panic", "test", "gpu_test"];

pub struct Declaration {
    /// Empty for a test without `cases`.
    pub cases: Vec<Case>,
    /// The reason of `#[ignore]`, which may be the empty string.
    pub ignored: Option<Expr>,
    /// The text that `#[should_panic]` expects, which may be the empty string.
    pub expected_panic: Option<Expr>,
}

/// Removes the attributes that [`Declaration::read`] takes. The compiler has
/// already applied `#[cfg]` and `#[cfg_attr]`.
pub fn take_test_attributes(function: &mut ItemFn) -> Vec<Attribute> {
    let is_ours =
        |attribute: &mut Attribute| TEST_ATTRIBUTES.contains(&name_of(attribute).as_str());
    function.attrs.extract_if(.., is_ours).collect()
}

fn name_of(attribute: &Attribute) -> String {
    let last = attribute.path().segments.last();
    last.map(|segment| segment.ident.to_string())
        .unwrap_or_default()
}

impl Declaration {
    pub fn read(
        arguments: TokenStream,
        attributes: &[Attribute],
        signature: &Signature,
    ) -> Result<Self> {
        check_signature(signature)?;
        let mut declaration = Self {
            cases: cases(list_of_cases(arguments)?, signature)?,
            ignored: None,
            expected_panic: None,
        };
        for attribute in attributes {
            let name = name_of(attribute);
            let earlier = match name.as_str() {
                "ignore" => declaration.ignored.replace(ignore_reason(attribute)?),
                "should_panic" => declaration
                    .expected_panic
                    .replace(expected_panic(attribute)?),
                _ => {
                    let message = "#[gpu_test] has made this a test already; remove this line";
                    return Err(Error::new_spanned(attribute, message));
                }
            };
            if earlier.is_some() {
                return Err(Error::new_spanned(
                    attribute,
                    format!("#[{name}] is given twice"),
                ));
            }
        }
        Ok(declaration)
    }
}

fn check_signature(signature: &Signature) -> Result<()> {
    let is_lifetime = |parameter: &&GenericParam| matches!(parameter, GenericParam::Lifetime(_));
    if let Some(word) = &signature.asyncness {
        return Err(Error::new_spanned(word, "a test cannot be `async`"));
    }
    if let Safety::Unsafe(word) = &signature.safety {
        return Err(Error::new_spanned(word, "a test cannot be `unsafe`"));
    }
    if let Some(parameter) = signature.generics.params.iter().find(|it| !is_lifetime(it)) {
        return Err(Error::new_spanned(parameter, "a test cannot be generic"));
    }
    if let Some(FnArg::Receiver(receiver)) = signature.inputs.first() {
        return Err(Error::new_spanned(receiver, "a test cannot be a method"));
    }
    Ok(())
}

/// The list in `#[gpu_test(cases = [...])]`.
fn list_of_cases(arguments: TokenStream) -> Result<Option<ExprArray>> {
    let mut list = None;
    let parser = syn::meta::parser(|argument| {
        if !argument.path.is_ident("cases") {
            return Err(argument.error(
                "#[gpu_test] takes only `cases = [...]`; \
                 #[ignore] and #[should_panic] go on lines of their own",
            ));
        }
        if list.is_some() {
            return Err(argument.error("`cases` is given twice"));
        }
        let value: Expr = argument.value()?.parse()?;
        let Expr::Array(array) = ungrouped(&value) else {
            let message = "write the cases out, as in `cases = [1, 4096]`: each names a test";
            return Err(Error::new_spanned(value, message));
        };
        list = Some(array.clone());
        Ok(())
    });
    parser.parse2(arguments)?;
    Ok(list)
}

fn cases(list: Option<ExprArray>, signature: &Signature) -> Result<Vec<Case>> {
    let list = match (list, signature.inputs.iter().nth(1)) {
        (Some(list), Some(_)) => list,
        (None, None) => return Ok(Vec::new()),
        (None, Some(parameter)) => {
            let message = "this parameter needs values: #[gpu_test(cases = [...])]";
            return Err(Error::new_spanned(parameter, message));
        }
        (Some(_), None) => {
            let message = "a test with `cases` takes the `&Gpu` and then the case's value";
            return Err(Error::new(signature.paren_token.span.join(), message));
        }
    };
    if list.elems.is_empty() {
        return Err(Error::new_spanned(
            list,
            "with no cases, this test would never run",
        ));
    }
    let mut cases = Vec::new();
    let mut labels = HashSet::new();
    for element in &list.elems {
        let case = Case::read(element, signature.inputs.len() - 1)?;
        if !labels.insert(case.label.clone()) {
            let message = format!("two cases are named `{}[{}]`", signature.ident, case.label);
            return Err(Error::new_spanned(element, message));
        }
        cases.push(case);
    }
    Ok(cases)
}

fn ignore_reason(attribute: &Attribute) -> Result<Expr> {
    match &attribute.meta {
        Meta::Path(_) => Ok(parse_quote!("")),
        Meta::NameValue(reason) => Ok(reason.value.clone()),
        Meta::List(_) => Err(Error::new_spanned(
            attribute,
            "write #[ignore] or #[ignore = \"reason\"]",
        )),
    }
}

fn expected_panic(attribute: &Attribute) -> Result<Expr> {
    match &attribute.meta {
        Meta::Path(_) => Ok(parse_quote!("")),
        Meta::NameValue(text) => Ok(text.value.clone()),
        Meta::List(_) => match attribute.parse_args::<syn::MetaNameValue>() {
            Ok(text) if text.path.is_ident("expected") => Ok(text.value),
            _ => {
                let message = "write #[should_panic] or #[should_panic(expected = \"text\")]";
                Err(Error::new_spanned(attribute, message))
            }
        },
    }
}
