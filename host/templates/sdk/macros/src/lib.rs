//! The macros of `wasm-skill-sdk`. Use them through that crate, which documents them.

mod bindings;
mod entry;

use proc_macro::TokenStream;
use syn::parse_macro_input;

/// Generates the bindings of a skill's WIT world.
#[proc_macro]
pub fn skill(input: TokenStream) -> TokenStream {
    finish(bindings::skill(&parse_macro_input!(input)))
}

/// Lets exported functions return the SDK's `Result<T>`.
#[proc_macro_attribute]
pub fn functions(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    entry::functions(parse_macro_input!(item)).into()
}

/// Marks the `main` of a command.
#[proc_macro_attribute]
pub fn main(arguments: TokenStream, item: TokenStream) -> TokenStream {
    parse_macro_input!(arguments as syn::parse::Nothing);
    entry::main(&parse_macro_input!(item)).into()
}

/// Generates the SDK's own bindings to the host.
#[doc(hidden)]
#[proc_macro]
pub fn host_bindings(_: TokenStream) -> TokenStream {
    finish(bindings::host())
}

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}
