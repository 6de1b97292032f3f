//! Turns a pre-initialised component of shared libraries into one module of code, and an image of its memory.
//!
//! As libraries, each instance would fill a table of thousands of functions and look up its data's address at every
//! use. In one module the table is filled on demand and those addresses are constants. The code imports its memory as
//! a module of its own, so any [`image`] can take the first one's place with no need to compile again.
//!
//! Nothing here is trusted: the engine validates the result like any other guest.

mod graph;
mod merge;
mod rewire;
#[cfg(test)]
mod tests;
mod unit;

use wasm_encoder::{ConstExpr, DataSection, ExportKind, ExportSection, MemorySection, MemoryType, Module};

use self::graph::Graph;
pub(crate) use self::graph::sections;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Changes whenever the same component would give another result.
pub(super) const VERSION: u32 = 1;
/// The import that takes an [`image`].
pub(super) const IMAGE: &str = "memory-image";
/// The export `func() -> list<u8>` that closes the C library's files and gives all of the memory.
pub(in crate::sandbox) const TAKE_IMAGE: &str = "take-memory-image";

const MEMORY: &str = "memory";
const PAGE_BYTES: usize = 1 << 16;

/// `component` without its memory's content.
pub(super) fn code(component: &[u8]) -> Result<Vec<u8>> {
    rewire::component(component, &Graph::of(component)?)
}

/// What the memory of `component` starts with.
pub(super) fn memory(component: &[u8]) -> Result<Vec<u8>> {
    let graph = Graph::of(component)?;
    let mut memory = vec![0; graph.memory_pages.ok_or("it has no memory")? as usize * PAGE_BYTES];
    for unit in &graph.units {
        for (offset, bytes) in &unit.data {
            let start = graph.constant(unit, offset)? as u32 as usize;
            let place = memory.get_mut(start..).and_then(|rest| rest.get_mut(..bytes.len()));
            place.ok_or("it has data outside its memory")?.copy_from_slice(bytes);
        }
    }
    Ok(memory)
}

/// A module that is nothing but a memory with this content.
pub(super) fn image(memory: &[u8]) -> Vec<u8> {
    let (mut memories, mut exports, mut data) = (MemorySection::new(), ExportSection::new(), DataSection::new());
    memories.memory(memory_type(memory.len().div_ceil(PAGE_BYTES) as u64));
    exports.export(MEMORY, ExportKind::Memory, 0);
    // In one piece, or the engine may find it too sparse to map.
    let mut segment = vec![0];
    wasm_encoder::Encode::encode(&ConstExpr::i32_const(0), &mut segment);
    wasm_encoder::Encode::encode(memory, &mut segment);
    data.raw(&segment);
    let mut module = Module::new();
    module.section(&memories).section(&exports).section(&data);
    module.finish()
}

fn memory_type(pages: u64) -> MemoryType {
    MemoryType { minimum: pages, maximum: None, memory64: false, shared: false, page_size_log2: None }
}
