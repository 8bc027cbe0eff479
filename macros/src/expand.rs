//! The code that registers a test with the harness.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ReturnType, Signature};

use crate::declaration::Declaration;

/// Registers one test for each case, or the one test if it has none.
pub fn registration(declaration: &Declaration, signature: &Signature) -> TokenStream {
    let function = &signature.ident;
    let mut code = refusal_under_libtest();
    if declaration.cases.is_empty() {
        code.extend(one_test(&function.to_string(), &[], declaration, signature));
    }
    for case in &declaration.cases {
        let name = format!("{function}[{}]", case.label);
        code.extend(one_test(&name, &case.values, declaration, signature));
    }
    code
}

/// A compile error in a target that libtest runs, which would pass without a
/// word of this test. Under `harness = false` the compiler drops `#[test]` items.
fn refusal_under_libtest() -> TokenStream {
    quote! {
        #[allow(unexpected_cfgs, unnameable_test_items)]
        const _: () = {
            // An editor analyses `#[test]` items in every target.
            #[cfg(not(rust_analyzer))]
            #[::core::prelude::v1::test]
            fn gpu_expect_needs_its_own_harness() {
                ::core::compile_error!(
                    "libtest would never run this test; move it to a [[test]] target \
                     with `harness = false` and `gpu_expect::main!();`"
                );
            }
        };
    }
}

fn one_test(
    name: &str,
    values: &[Expr],
    declaration: &Declaration,
    signature: &Signature,
) -> TokenStream {
    let ignored = optional(declaration.ignored.as_ref());
    let expected_panic = optional(declaration.expected_panic.as_ref());
    let body = body(values, signature);
    quote! {
        ::gpu_expect::__private::submit! {
            ::gpu_expect::__private::Declared {
                module: ::core::module_path!(),
                name: #name,
                ignored: #ignored,
                expected_panic: #expected_panic,
                body: #body,
            }
        }
    }
}

/// A closure that calls the test. Its parts have the spans of the user's
/// parameter and return type, so that a wrong type is reported there.
fn body(values: &[Expr], signature: &Signature) -> TokenStream {
    let function = &signature.ident;
    // Hygienic, so that it hides no item of the user's.
    let gpu = |at: Span| Ident::new("_gpu", Span::mixed_site().located_at(at));
    let call = match signature.inputs.first() {
        Some(parameter) => {
            let gpu = gpu(parameter.span());
            quote!(#function(#gpu, #(#values),*))
        }
        None => quote!(#function()),
    };
    let return_type = match &signature.output {
        ReturnType::Type(_, written) => written.span(),
        ReturnType::Default => function.span(),
    };
    let returned = Ident::new("returned", return_type);
    let result = quote_spanned!(return_type=> ::gpu_expect::__private::result_of(#returned));
    let gpu = gpu(Span::call_site());
    quote!(|#gpu| {
        let #returned = #call;
        #result
    })
}

fn optional(text: Option<&Expr>) -> TokenStream {
    match text {
        Some(text) => quote!(::core::option::Option::Some(#text)),
        None => quote!(::core::option::Option::None),
    }
}
