//! Getting modules that use Wasm exceptions past componentize-py, whose engine rejects them.
//!
//! It is given a twin with the same functions, data and tables, in which nothing is caught and a throw traps. None of
//! that code runs while the snapshot is made. Afterwards each twin gets its real types, tags and code back.

use std::collections::HashMap;
use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{AbstractHeapType, Encode, Instruction, SectionId};
use wasmparser::{Operator, Parser};

use crate::sandbox::sections;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Sections<'a> = Vec<(u8, &'a [u8])>;

const HEADER_BYTES: usize = 8;
const TYPE: u8 = SectionId::Type as u8;
const TAG: u8 = SectionId::Tag as u8;
const CODE: u8 = SectionId::Code as u8;
/// The sections of a module that come after its tags.
const AFTER_TAGS: std::ops::RangeInclusive<u8> = SectionId::Global as u8..=SectionId::DataCount as u8;
/// The sections of a component that hold a module, and another component.
const MODULE: u8 = 1;
const COMPONENT: u8 = 4;

/// The real modules, by the hash of their twins' code.
#[derive(Default)]
pub(in crate::languages::python) struct Twins(HashMap<blake3::Hash, Vec<u8>>);

impl Twins {
    /// A module that has no use for exceptions stands in for itself.
    pub fn stand_in_for(&mut self, module: Vec<u8>) -> Result<Vec<u8>> {
        let mut parts = sections(&module)?;
        if find(&parts, TAG).is_none() {
            return Ok(module);
        }
        let mut rewritten = wasm_encoder::Module::new();
        WithoutExceptions.parse_core_module(&mut rewritten, Parser::new(0), &module)?;
        parts.retain(|(id, _)| *id != TAG);
        take_types_and_code(&mut parts, &sections(rewritten.as_slice())?);
        let (key, twin) = (key(&parts), joined(&module, &parts));
        match self.0.insert(key, module) {
            None => Ok(twin),
            Some(_) => Err("two modules have the same code".into()),
        }
    }

    /// `component`, with the real modules in the place of their twins.
    pub fn restore(mut self, component: &[u8]) -> Result<Vec<u8>> {
        let restored = self.restore_in_component(component)?;
        if self.0.is_empty() { Ok(restored) } else { Err("the builder has changed the code of a module".into()) }
    }

    fn restore_in_component(&mut self, component: &[u8]) -> Result<Vec<u8>> {
        let mut restored = component.get(..HEADER_BYTES).unwrap_or_default().to_vec();
        for (id, content) in sections(component)? {
            restored.push(id);
            match id {
                MODULE => self.restore_module(content)?.encode(&mut restored),
                COMPONENT => self.restore_in_component(content)?.encode(&mut restored),
                _ => content.encode(&mut restored),
            }
        }
        Ok(restored)
    }

    fn restore_module(&mut self, module: &[u8]) -> Result<Vec<u8>> {
        let mut parts = sections(module)?;
        let Some(real) = self.0.remove(&key(&parts)) else { return Ok(module.to_vec()) };
        let real = sections(&real)?;
        take_types_and_code(&mut parts, &real);
        let place = parts.iter().position(|(id, _)| AFTER_TAGS.contains(id)).unwrap_or(parts.len());
        parts.splice(place..place, find(&real, TAG).map(|tags| (TAG, tags)));
        Ok(joined(module, &parts))
    }
}

struct WithoutExceptions;

impl Reencode for WithoutExceptions {
    type Error = Infallible;

    fn abstract_heap_type(
        &mut self,
        kind: wasmparser::AbstractHeapType,
    ) -> std::result::Result<AbstractHeapType, reencode::Error> {
        Ok(match kind {
            wasmparser::AbstractHeapType::Exn => AbstractHeapType::Func,
            other => reencode::utils::abstract_heap_type(self, other),
        })
    }

    fn instruction<'a>(&mut self, operator: Operator<'a>) -> std::result::Result<Instruction<'a>, reencode::Error> {
        Ok(match operator {
            Operator::TryTable { try_table } => Instruction::Block(self.block_type(try_table.ty)?),
            Operator::Throw { .. } | Operator::ThrowRef => Instruction::Unreachable,
            other => reencode::utils::instruction(self, other)?,
        })
    }
}

fn find<'a>(sections: &Sections<'a>, wanted: u8) -> Option<&'a [u8]> {
    sections.iter().find(|(id, _)| *id == wanted).map(|(_, content)| *content)
}

fn key(sections: &Sections) -> blake3::Hash {
    blake3::hash(find(sections, CODE).unwrap_or_default())
}

fn take_types_and_code<'a>(sections: &mut Sections<'a>, from: &Sections<'a>) {
    for (id, content) in sections.iter_mut().filter(|(id, _)| [TYPE, CODE].contains(id)) {
        *content = find(from, *id).unwrap_or_default();
    }
}

/// With the header of `like`.
fn joined(like: &[u8], sections: &Sections) -> Vec<u8> {
    let mut binary = like[..HEADER_BYTES].to_vec();
    for (id, content) in sections {
        binary.push(*id);
        content.encode(&mut binary);
    }
    binary
}

#[cfg(test)]
mod tests {
    use wasmparser::{Validator, WasmFeatures};

    use super::*;

    #[test]
    fn a_twin_needs_no_exceptions_and_gives_the_module_back() {
        let module = wat::parse_str(
            "(module (tag (param i32)) (global i32 (i32.const 1)) (func (local exnref)
                block (result exnref) try_table (catch_all_ref 0) i32.const 1 throw 0 end return end throw_ref))",
        )
        .unwrap();
        let is_plain = |binary: &[u8]| Validator::new_with_features(WasmFeatures::WASM2).validate_all(binary).is_ok();
        let component = |module: &[u8]| joined(&wat::parse_str("(component)").unwrap(), &vec![(MODULE, module)]);
        let mut twins = Twins::default();
        let twin = twins.stand_in_for(module.clone()).unwrap();
        assert!(is_plain(&twin) && !is_plain(&module));
        assert_eq!(twins.restore(&component(&twin)).unwrap(), component(&module));
    }
}
