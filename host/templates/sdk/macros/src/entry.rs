//! Wraps the author's entry points.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{GenericArgument, ImplItem, ItemFn, ItemImpl, PathArguments, ReturnType, Type, parse_quote};

/// Rewrites each function that returns `Result<T>` to return the `Result<T, String>` that WIT asks for.
pub(crate) fn functions(mut block: ItemImpl) -> TokenStream {
    for item in &mut block.items {
        let ImplItem::Fn(function) = item else { continue };
        let written = function.sig.output.clone();
        let Some(success) = sole_result_argument(&written) else { continue };
        let body = &function.block;
        function.sig.output = parse_quote!(-> ::core::result::Result<#success, ::std::string::String>);
        function.block = parse_quote!({ ::wasm_skill_sdk::__runtime::run_function(move || #written #body) });
    }
    block.into_token_stream()
}

/// The `T` of `Result<T>`.
fn sole_result_argument(output: &ReturnType) -> Option<&GenericArgument> {
    let ReturnType::Type(_, output) = output else { return None };
    let Type::Path(output) = &**output else { return None };
    let last = output.path.segments.last().filter(|segment| segment.ident == "Result")?;
    match &last.arguments {
        PathArguments::AngleBracketed(generics) if generics.args.len() == 1 => generics.args.first(),
        _ => None,
    }
}

pub(crate) fn main(function: &ItemFn) -> TokenStream {
    let ItemFn { attrs, vis, sig, block } = function;
    let name = &sig.ident;
    quote! {
        #(#attrs)*
        #vis fn #name() -> ::std::process::ExitCode {
            #sig #block
            ::wasm_skill_sdk::__runtime::run_command(#name)
        }
    }
}
