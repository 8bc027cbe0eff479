//! The `#[gpu_test]` attribute. The `gpu-expect` crate exports and documents it.
//!
//! `declaration` reads what the user wrote, and reports misuse. `case` names
//! each case. `expand` writes the code that registers the tests.

mod case;
mod declaration;
mod expand;

use proc_macro::TokenStream;
use syn::ItemFn;

use declaration::{Declaration, take_test_attributes};

#[proc_macro_attribute]
pub fn gpu_test(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut function: ItemFn = match syn::parse(item.clone()) {
        Ok(function) => function,
        Err(why) => return misplaced(item, why),
    };
    let attributes = take_test_attributes(&mut function);
    let registration = match Declaration::read(arguments.into(), &attributes, &function.sig) {
        Ok(declaration) => expand::registration(&declaration, &function.sig),
        Err(misuse) => misuse.into_compile_error(),
    };
    // The function stays even after misuse, so that one mistake is one error.
    quote::quote!(#function #registration).into()
}

/// The item as it is, with an error: it is no function, or its syntax is broken.
fn misplaced(mut item: TokenStream, why: syn::Error) -> TokenStream {
    let error = match syn::parse::<syn::Item>(item.clone()) {
        Ok(_) => syn::Error::new(
            proc_macro2::Span::call_site(),
            "#[gpu_test] goes on a function",
        ),
        Err(_) => why,
    };
    item.extend(TokenStream::from(error.into_compile_error()));
    item
}
