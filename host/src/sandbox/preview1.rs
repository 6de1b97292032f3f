//! Making a component of a WASI preview 1 command.

use wasi_preview1_component_adapter_provider as adapter;
use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{ImportSection, Module, RawSection};
use wasmparser::{Parser, Payload};
use wasmtime::Result;
use wasmtime::error::Context;
use wit_component::{ComponentEncoder, StringEncoding};

/// The stock adapter reduces every failing status to 1, so `proc_exit` goes past it, to this.
pub(super) const EXIT: (&str, &str) = ("wasm-skill:preview1/process", "exit");
pub(super) const EXIT_WIT: &str = "package wasm-skill:preview1;
    interface process { exit: func(status: u32); }
    world command { import process; }";

pub(super) fn adapt(module: &[u8]) -> Result<Vec<u8>> {
    let mut module = with_own_exit(module).context("it cannot be read")?;
    let mut encode = || {
        let mut resolve = wit_parser::Resolve::default();
        let package = resolve.push_str("preview1.wit", EXIT_WIT)?;
        let world = resolve.select_world(&[package], None)?;
        wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8)?;
        let command = adapter::WASI_SNAPSHOT_PREVIEW1_COMMAND_ADAPTER;
        ComponentEncoder::default()
            .module(&module)?
            .adapter(adapter::WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, command)?
            .encode()
    };
    encode().map_err(|error| wasmtime::format_err!("{error:#}"))
}

fn with_own_exit(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut module = Module::new();
    for payload in Parser::new(0).parse_all(bytes) {
        match payload? {
            Payload::ImportSection(reader) => {
                let mut imports = ImportSection::new();
                for import in reader.into_imports() {
                    let import = import?;
                    let name = match (import.module, import.name) {
                        (adapter::WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME, "proc_exit") => EXIT,
                        other => other,
                    };
                    imports.import(name.0, name.1, RoundtripReencoder.entity_type(import.ty)?);
                }
                module.section(&imports);
            }
            other => {
                if let Some((id, range)) = other.as_section() {
                    module.section(&RawSection { id, data: bytes.get(range).context("it is cut short")? });
                }
            }
        }
    }
    Ok(module.finish())
}
