//! These tests read real components, built from WIT around a module whose functions trap.

mod arguments;
mod reading;
mod round_trip;

use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::abi::{AbiVariant, WasmType};
use wit_parser::{Resolve, WorldItem};

use super::{Function, Interface};

/// A component for the only world in `wit`, whose core module carries `embedded` as its WIT source.
fn component(wit: &str, embedded: Option<&str>) -> Vec<u8> {
    let mut resolve = Resolve::default();
    let package = resolve.push_str("test.wit", wit).unwrap();
    let world = resolve.select_world(&[package], None).unwrap();
    let mut text = embedded.map(|source| format!(r#"(@custom "wasm-skill:wit" {source:?})"#)).unwrap_or_default();
    for (key, item) in &resolve.worlds[world].exports {
        let (instance, functions) = match item {
            WorldItem::Interface { id, .. } => {
                (Some(resolve.name_world_key(key)), resolve.interfaces[*id].functions.values().collect())
            }
            WorldItem::Function(function) => (None, vec![function]),
            WorldItem::Type { .. } => continue,
        };
        for function in functions {
            let name = function.legacy_core_export_name(instance.as_deref());
            let signature = resolve.wasm_signature(AbiVariant::GuestExport, function);
            let (params, results) = (core_types(&signature.params), core_types(&signature.results));
            text += &format!("(func (export {name:?}) (param {params}) (result {results}) unreachable)");
        }
    }
    let realloc = r#"(func (export "cabi_realloc") (param i32 i32 i32 i32) (result i32) unreachable)"#;
    let mut module = wat::parse_str(format!(r#"(module (memory (export "memory") 1) {realloc} {text})"#)).unwrap();
    embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8).unwrap();
    ComponentEncoder::default().module(&module).unwrap().encode().unwrap()
}

fn core_types(types: &[WasmType]) -> String {
    let name = |ty: &WasmType| match ty {
        WasmType::I32 | WasmType::Pointer | WasmType::Length => "i32 ",
        WasmType::I64 | WasmType::PointerOrI64 => "i64 ",
        WasmType::F32 => "f32 ",
        WasmType::F64 => "f64 ",
    };
    types.iter().map(name).collect()
}

fn world(body: &str) -> Interface {
    let wit = format!("package test:test; world test {{ {body} }}");
    Interface::read(&component(&wit, None), Some(&wit)).unwrap()
}

/// A function with these parameters, which may use a few named types.
fn function(params: &str) -> Function {
    let types = "enum paper { a4, us-letter } flags marks { bold, italic } variant fill { blank, grey(u8) }
        record style { font-size: option<f32>, margins: list<u16> }";
    world(&format!("{types} export f: func({params});")).functions()[0].clone()
}
