//! What a WIT package promises. A guest links only to the very types that it was built with, so each is one promise.

use anyhow::{Context, Result, bail};
use wit_parser::{Resolve, Type, TypeDefKind};

use crate::Promises;

pub fn promises(text: &str) -> Result<Promises> {
    let mut resolve = Resolve::new();
    let package = resolve.push_str("skill.wit", text)?;
    let package = &resolve.packages[package];
    let mut promises = Promises::new();
    for &id in package.interfaces.values() {
        let (interface, owner) = (&resolve.interfaces[id], resolve.id_of(id).context("an interface has no name")?);
        for (name, &id) in &interface.types {
            promises.insert(format!("{owner}: {name} = {}", definition(&resolve, &resolve.types[id].kind)?));
        }
        for (name, function) in &interface.functions {
            let params = members(&resolve, function.params.iter().map(|param| (&*param.name, Some(param.ty))))?;
            let (kind, result) = (if function.kind.is_async() { "async func" } else { "func" }, function.result);
            promises.insert(format!("{owner}: {name}: {kind}({params}) -> {}", mention(&resolve, result)?));
        }
    }
    for (name, &id) in &package.worlds {
        let (world, owner) = (&resolve.worlds[id], package.name.interface_id(name));
        for import in world.imports.keys() {
            promises.insert(format!("{owner} imports {}", resolve.name_world_key(import)));
        }
        let exports: Vec<_> = world.exports.keys().map(|export| resolve.name_world_key(export)).collect();
        promises.insert(format!("{owner} exports exactly [{}]", exports.join(", ")));
    }
    Ok(promises)
}

fn definition(resolve: &Resolve, kind: &TypeDefKind) -> Result<String> {
    let parts: Vec<(&str, Option<Type>)> = match kind {
        TypeDefKind::Record(record) => record.fields.iter().map(|field| (&*field.name, Some(field.ty))).collect(),
        TypeDefKind::Variant(variant) => variant.cases.iter().map(|case| (&*case.name, case.ty)).collect(),
        TypeDefKind::Enum(cases) => cases.cases.iter().map(|case| (&*case.name, None)).collect(),
        TypeDefKind::Flags(flags) => flags.flags.iter().map(|flag| (&*flag.name, None)).collect(),
        TypeDefKind::Tuple(tuple) => tuple.types.iter().map(|part| ("", Some(*part))).collect(),
        TypeDefKind::Result(result) => vec![("ok", result.ok), ("err", result.err)],
        TypeDefKind::Option(inner) | TypeDefKind::List(inner) | TypeDefKind::Type(inner) => vec![("", Some(*inner))],
        TypeDefKind::Handle(wit_parser::Handle::Own(id) | wit_parser::Handle::Borrow(id)) => {
            vec![("", Some(Type::Id(*id)))]
        }
        TypeDefKind::Resource => Vec::new(),
        other => bail!("cannot describe a {}: add it to {}", other.as_str(), file!()),
    };
    Ok(format!("{}<{}>", kind.as_str(), members(resolve, parts)?))
}

fn members<'a>(resolve: &Resolve, parts: impl IntoIterator<Item = (&'a str, Option<Type>)>) -> Result<String> {
    let mut members = Vec::new();
    for (name, part) in parts {
        members.push(format!("{name} {}", mention(resolve, part)?).trim().to_owned());
    }
    Ok(members.join(", "))
}

fn mention(resolve: &Resolve, mentioned: Option<Type>) -> Result<String> {
    match mentioned {
        None => Ok(String::new()),
        Some(Type::Id(id)) => match &resolve.types[id].name {
            Some(name) => Ok(name.clone()),
            None => definition(resolve, &resolve.types[id].kind),
        },
        Some(primitive) => Ok(format!("{primitive:?}").to_lowercase()),
    }
}
