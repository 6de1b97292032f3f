//! Finds a component's exports and sorts them into callable and not.

use std::collections::HashSet;

use wasmparser::component_types::{ComponentAnyTypeId, ComponentEntityType, ComponentFuncTypeId};
use wasmparser::types::Types;
use wasmparser::{Parser, Payload, ValidPayload, Validator, WasmFeatures};

use super::docs::{Docs, MAX_SOURCE_BYTES};
use super::function::{Function, Signature};
use super::lower::Lowering;
use super::{Interface, InterfaceError};

/// The custom section that holds WIT source, in the component or in any module inside it.
const WIT_SECTION: &str = "wasm-skill:wit";
const MAX_FUNCTIONS: usize = 2_000;

/// What one pass over the binary yields.
struct Outline<'a> {
    types: Types,
    imports: Vec<&'a str>,
    exports: Vec<&'a str>,
    wit: Vec<u8>,
}

pub(super) fn read(bytes: &[u8], sidecar_wit: Option<&str>) -> Result<Interface, InterfaceError> {
    if !bytes.starts_with(b"\0asm") {
        return Err(InterfaceError::NotWasm);
    }
    let Outline { types, imports, exports, wit } = outline(bytes)?;
    if Parser::is_core_wasm(bytes) {
        let is_command = types.as_ref().core_exports().is_some_and(|mut all| all.any(|(name, _)| name == "_start"));
        let interface = Interface { is_command, ..Interface::default() };
        return is_command.then_some(interface).ok_or(InterfaceError::NotAComponent);
    }
    let docs = match sidecar_wit {
        Some(sidecar) if wit.is_empty() => Docs::scan(sidecar),
        _ => Docs::scan(&String::from_utf8_lossy(&wit)),
    };
    let imports = imports.into_iter().filter_map(|name| Some((name, types.component_item_for_import(name)?.ty)));
    let exports: Vec<_> =
        exports.into_iter().filter_map(|name| Some((name, types.component_item_for_export(name)?.ty))).collect();

    let mut lowering = Lowering::new(&types, &docs);
    for (name, item) in imports.chain(exports.iter().copied()) {
        lowering.learn_names(name, item);
    }
    let mut reader = Reader { types: &types, lowering, interface: Interface::default(), taken: HashSet::new() };
    for (name, item) in exports {
        reader.export(name, item)?;
    }
    Ok(reader.interface)
}

fn outline(bytes: &[u8]) -> Result<Outline<'_>, InterfaceError> {
    // The engine decides later which features it runs. Function bodies are its to check too.
    let mut validator = Validator::new_with_features(WasmFeatures::all());
    let (mut imports, mut exports, mut wit) = (Vec::new(), Vec::new(), Vec::new());
    let mut depth = 0;
    for payload in Parser::new(0).parse_all(bytes) {
        let payload = payload?;
        match validator.payload(&payload)? {
            ValidPayload::Parser(_) => depth += 1,
            ValidPayload::End(types) if depth == 0 => return Ok(Outline { types, imports, exports, wit }),
            ValidPayload::End(_) => depth -= 1,
            _ => {}
        }
        match payload {
            Payload::ComponentImportSection(section) if depth == 0 => {
                for import in section {
                    imports.push(import?.name.name);
                }
            }
            Payload::ComponentExportSection(section) if depth == 0 => {
                for export in section {
                    exports.push(export?.name.name);
                }
            }
            Payload::CustomSection(section) if section.name() == WIT_SECTION => {
                wit.extend(section.data().iter().chain(b"\n").take(MAX_SOURCE_BYTES - wit.len()));
            }
            _ => {}
        }
    }
    Err(InterfaceError::Invalid("it ends early".to_owned()))
}

/// `shapes` from `acme:drawing/shapes@1.0.0`.
pub(super) fn short_name(instance: &str) -> &str {
    let unversioned = instance.split('@').next().unwrap_or(instance);
    unversioned.rsplit('/').next().unwrap_or(unversioned)
}

struct Reader<'a> {
    types: &'a Types,
    lowering: Lowering<'a>,
    interface: Interface,
    taken: HashSet<String>,
}

impl<'a> Reader<'a> {
    fn export(&mut self, name: &'a str, item: ComponentEntityType) -> Result<(), InterfaceError> {
        if name.starts_with("wasi:") {
            self.interface.is_command |= name.split('@').next() == Some("wasi:cli/run");
            return Ok(());
        }
        let ComponentEntityType::Instance(id) = item else { return self.item(None, name, item) };
        let members = &self.types[id].exports;
        // componentize-py leaves behind the interface through which it took its snapshot.
        if name == "exports" && members.contains_key("init") && members.contains_key("symbols") {
            return Ok(());
        }
        members.iter().try_for_each(|(member, item)| self.item(Some(name), member, item.ty))
    }

    fn item(&mut self, instance: Option<&'a str>, name: &str, item: ComponentEntityType) -> Result<(), InterfaceError> {
        let reason = match item {
            // A resource's constructor and methods are covered by the sentence about the resource.
            ComponentEntityType::Func(_) if name.starts_with('[') || name == "wizer-initialize" => return Ok(()),
            ComponentEntityType::Type { created: ComponentAnyTypeId::Resource(_), .. } => {
                "it is a resource, which cannot outlive a call; export a function that takes and returns plain values"
            }
            ComponentEntityType::Type { .. } => return Ok(()),
            ComponentEntityType::Func(id) => return self.function(instance, name, id),
            _ => "it is not a function; export functions from the world or from one of its interfaces",
        };
        let name = self.claim_name(instance, name)?;
        self.refuse(&name, reason);
        Ok(())
    }

    fn function(
        &mut self,
        instance: Option<&'a str>,
        export: &str,
        id: ComponentFuncTypeId,
    ) -> Result<(), InterfaceError> {
        let name = self.claim_name(instance, export)?;
        match self.lowering.function(instance.map_or("", short_name), export, id) {
            Ok((docs, params, result)) => {
                let (instance, export) = (instance.map(str::to_owned), export.to_owned());
                let signature = Signature { name, instance, export, docs, params, result };
                self.interface.functions.push(Function::new(signature));
            }
            Err(reason) => self.refuse(&name, reason),
        }
        if self.lowering.is_exhausted() { Err(InterfaceError::TooLarge) } else { Ok(()) }
    }

    /// The name that callers use. An interface keeps its package only where the short name is taken.
    fn claim_name(&mut self, instance: Option<&str>, name: &str) -> Result<String, InterfaceError> {
        if self.taken.len() >= MAX_FUNCTIONS || instance.map_or(0, str::len) + name.len() > 1024 {
            return Err(InterfaceError::TooLarge);
        }
        let name = match instance {
            None => name.to_owned(),
            Some(instance) => Some(format!("{}.{name}", short_name(instance)))
                .filter(|short| !self.taken.contains(short))
                .unwrap_or_else(|| format!("{instance}.{name}")),
        };
        self.taken.insert(name.clone());
        Ok(name)
    }

    fn refuse(&mut self, name: &str, reason: &str) {
        self.interface.uncallable.push(format!("`{name}` cannot be called: {reason}"));
    }
}
