//! What a crate promises, from rustdoc's JSON.
//!
//! `public-api` gives each item by its public path. This adds what an addition can break: that a type has no other
//! fields or variants, and that a trait needs no other items.

use std::collections::HashSet;

use anyhow::{Context, Result};
use public_api::PublicItem;
use public_api::tokens::Token;
use serde_json::{Value, json};

use crate::Promises;

const NEEDS: &str = " needs no more than:";
/// Stable Rust cannot name these.
const UNSTABLE_TRAITS: [&str; 3] = ["Freeze", "StructuralPartialEq", "UnsafeUnpin"];

pub fn promises(rustdoc_json: &str) -> Result<Promises> {
    let mut docs: Value = serde_json::from_str(rustdoc_json)?;
    forget_private_modules(&mut docs)?;
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, docs.to_string())?;
    let api = public_api::Builder::from_rustdoc_json(file.path()).omit_blanket_impls(true).build();
    let api =
        api.context("cannot read this rustdoc's JSON: use the version of public-api that matches the toolchain")?;

    let index = &docs["index"];
    let trait_impls = index.as_object().context("no index")?.values().map(|item| &item["inner"]["impl"]);
    let trait_impls = trait_impls.filter(|block| block["trait"].is_object());
    let in_trait_impls: HashSet<_> = trait_impls.flat_map(|block| list(&block["items"])).collect();

    let mut promises = Promises::new();
    for public in api.items() {
        let item = &index[public.id().0.to_string()];
        let (inner, line) = (&item["inner"], line(public));
        // An impl's own line promises its trait's methods.
        if promises_nothing(&inner["impl"]) || (inner["function"].is_object() && in_trait_impls.contains(&item["id"])) {
            continue;
        }
        if let Some(members) = all_members(index, item) {
            promises.insert(format!("{line} is exactly {members}"));
        }
        if inner["trait"].is_object() {
            promises.insert(format!("{line}{NEEDS}{}", required_items(index, &inner["trait"])));
            if inner["trait"]["is_dyn_compatible"] == true {
                promises.insert(format!("{line} is dyn compatible"));
            }
        }
        promises.insert(line);
    }
    Ok(promises)
}

/// Whether `now` is a stronger promise than `then`.
pub fn implies(now: &str, then: &str) -> bool {
    if let (Some((name, needed)), Some((same, allowed))) = (now.split_once(NEEDS), then.split_once(NEEDS)) {
        return name == same && needed.split_whitespace().all(|item| allowed.split_whitespace().any(|it| it == item));
    }
    now.strip_prefix("pub const fn ").is_some_and(|function| then.strip_prefix("pub fn ") == Some(function))
}

/// Types that are not this crate's public items go by where they are defined, which may change at any time.
fn forget_private_modules(docs: &mut Value) -> Result<()> {
    for summary in docs["paths"].as_object_mut().context("this is not rustdoc's JSON")?.values_mut() {
        summary["path"] = match list(&summary["path"]) {
            [first, module, .., name] if first == "std" || first == "core" || first == "alloc" => {
                json!(["std", module, name])
            }
            [first, .., name] => json!([first, name]),
            path => json!(path),
        };
    }
    Ok(())
}

/// Without `#[non_exhaustive]`, which may be dropped, and without a tuple struct's private fields.
fn line(item: &PublicItem) -> String {
    let line: String = item.tokens().map(Token::text).collect();
    let line = line.replace("#[non_exhaustive] ", "");
    match line.rsplit_once('(') {
        Some((name, fields)) if line.starts_with("pub struct ") && fields.chars().all(|c| "_, )".contains(c)) => {
            name.into()
        }
        _ => line,
    }
}

fn promises_nothing(block: &Value) -> bool {
    let name = block["trait"]["path"].as_str().and_then(|path| path.rsplit("::").next());
    block.is_object() && (block["is_negative"] == true || name.is_none_or(|name| UNSTABLE_TRAITS.contains(&name)))
}

/// The variants or fields of a type that other crates can build or match in full.
fn all_members(index: &Value, item: &Value) -> Option<String> {
    if list(&item["attrs"]).contains(&json!("non_exhaustive")) {
        return None;
    }
    let (kind, inner) = item["inner"].as_object()?.iter().next()?;
    let shape = &inner["kind"];
    let (members, has_hidden) = match kind.as_str() {
        "enum" => (&inner["variants"], &inner["has_stripped_variants"]),
        "struct" | "variant" if shape.is_string() => return Some("a unit".into()),
        "struct" | "variant" if shape["tuple"].is_array() => {
            let fields = list(&shape["tuple"]);
            return (!fields.contains(&Value::Null)).then(|| format!("a tuple of {}", fields.len()));
        }
        "struct" => (&shape["plain"]["fields"], &shape["plain"]["has_stripped_fields"]),
        "variant" => (&shape["struct"]["fields"], &shape["struct"]["has_stripped_fields"]),
        _ => return None,
    };
    let mut names: Vec<_> = list(members).iter().filter_map(|id| index[id.to_string()]["name"].as_str()).collect();
    names.sort_unstable();
    (has_hidden == false).then(|| format!("{{ {} }}", names.join(", ")))
}

/// Each after a space.
fn required_items(index: &Value, definition: &Value) -> String {
    let mut names = String::new();
    for id in list(&definition["items"]) {
        let item = &index[id.to_string()];
        let inner = &item["inner"];
        let has_default = inner["function"]["has_body"] == true
            || !inner["assoc_type"]["type"].is_null()
            || !inner["assoc_const"]["value"].is_null();
        if !has_default {
            names += &format!(" {}", item["name"].as_str().unwrap_or_default());
        }
    }
    names
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
