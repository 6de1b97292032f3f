//! Runs wit-bindgen with the host's packages already loaded, so that a skill needs no copy of them.

use std::fmt::Display;
use std::path::Path;

use proc_macro2::{Literal, Span, TokenStream};
use quote::quote;
use syn::parse::{Parse, ParseStream};
use syn::{Ident, LitStr, Token};
use wit_bindgen_core::wit_parser::{PackageId, Resolve};
use wit_bindgen_core::{Files, WorldGenerator};
use wit_bindgen_rust::Opts;

const HOST_WIT: [(&str, &str); 2] =
    [("skill.wit", include_str!("../wit/skill.wit")), ("locks.wit", include_str!("../wit/locks/locks.wit"))];
/// With it, generated modules are named by version. So it is loaded only for a world that asks for it.
const CHILDREN_WIT: (&str, &str) = ("skill-0.2.0.wit", include_str!("../wit/0.2.0/skill.wit"));
/// What the SDK's own modules call.
const SDK_WIT: &str = "package wasm-skill:sdk;
    world imports {
        include wasm-skill:skill/imports@0.2.0;
        include wasm-skill:locks/imports@0.1.0;
    }";
const DEFAULT_PATH: &str = "wit/world.wit";

syn::custom_keyword!(wit);

/// `Name` or `Name, wit = "path"`.
pub(crate) struct Arguments {
    name: Ident,
    path: String,
}

impl Parse for Arguments {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let name = input.parse()?;
        let mut path = DEFAULT_PATH.to_owned();
        if input.parse::<Option<Token![,]>>()?.is_some() {
            input.parse::<wit>()?;
            input.parse::<Token![=]>()?;
            path = input.parse::<LitStr>()?.value();
        }
        Ok(Self { name, path })
    }
}

pub(crate) fn skill(Arguments { name, path }: &Arguments) -> syn::Result<TokenStream> {
    let crate_dir = std::env::var("CARGO_MANIFEST_DIR").map_err(|_| error("build this crate with cargo"))?;
    let file = Path::new(&crate_dir).join(path).display().to_string();
    let text = std::fs::read_to_string(&file)
        .map_err(|cause| error(format!("cannot read the skill's WIT world from {file}: {cause}")))?;
    // Some editors start a file with a byte-order mark, which WIT's grammar does not allow.
    let text = text.trim_start_matches('\u{feff}');

    let mut resolve = with_host_packages(text)?;
    let package = load(&mut resolve, &file, text)?;
    let bindings = generate(resolve, package, "::wasm_skill_sdk")?;
    let (bytes, length) = (Literal::byte_string(text.as_bytes()), text.len());
    Ok(quote! {
        #bindings

        /// The skill. It implements each `Guest` trait of its world.
        pub struct #name;

        // Native linkers reject the names that components export.
        #[cfg(target_family = "wasm")]
        export!(#name);

        const _: () = {
            // Makes cargo rebuild when the file changes.
            const _: &[u8] = include_bytes!(#file);

            // A component's types carry no comments, so the host reads them from here. This is sound because a
            // custom section is neither loaded nor run.
            #[cfg(target_family = "wasm")]
            #[unsafe(link_section = "wasm-skill:wit")]
            static WIT: [u8; #length] = *#bytes;
        };
    })
}

pub(crate) fn host() -> syn::Result<TokenStream> {
    let mut resolve = with_host_packages(SDK_WIT)?;
    let package = load(&mut resolve, "sdk.wit", SDK_WIT)?;
    generate(resolve, package, "crate")
}

fn with_host_packages(world: &str) -> syn::Result<Resolve> {
    let mut resolve = Resolve::default();
    let asks = world
        .split("wasm-skill:skill/")
        .skip(1)
        .any(|rest| rest.trim_start_matches(char::is_alphabetic).starts_with("@0.2.0"));
    for (file, text) in HOST_WIT.into_iter().chain(asks.then_some(CHILDREN_WIT)) {
        load(&mut resolve, file, text)?;
    }
    Ok(resolve)
}

fn load(resolve: &mut Resolve, file: &str, text: &str) -> syn::Result<PackageId> {
    resolve.push_str(file, text).map_err(|cause| error(resolve.render_error(&cause)))
}

fn generate(mut resolve: Resolve, package: PackageId, sdk: &str) -> syn::Result<TokenStream> {
    let world = resolve.select_world(&[package], None).map_err(error)?;
    let options = Opts {
        runtime_path: Some(format!("{sdk}::__runtime")),
        bitflags_path: Some(format!("{sdk}::__runtime::bitflags")),
        generate_all: true,
        ..Opts::default()
    };
    let mut files = Files::default();
    options.build().generate(&mut resolve, world, &mut files).map_err(error)?;
    let mut source: String = files.iter().map(|(_, source)| String::from_utf8_lossy(source)).collect();
    // Under its plain name, an export such as `read` would take the place of the C library's function.
    let names = resolve.worlds[world].exports.keys().map(|key| resolve.name_world_key(key));
    for name in names {
        let attribute = |name: &str| format!("export_name = \"{name}\"");
        source = source.replace(&attribute(&name), &attribute(&format!("cm32p2||{name}")));
        source = source.replace(&attribute(&format!("cabi_post_{name}")), &attribute(&format!("cm32p2||{name}_post")));
    }
    // A record becomes one argument for each field, which is no fault of the author's.
    let allowed = "#[allow(non_snake_case, unused_unsafe)]";
    source.replace(allowed, &format!("{allowed} #[allow(clippy::too_many_arguments)]")).parse().map_err(error)
}

fn error(message: impl Display) -> syn::Error {
    syn::Error::new(Span::call_site(), format!("{message:#}"))
}
