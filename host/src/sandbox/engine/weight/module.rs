//! What a core module costs to compile, apart from its functions' bodies.

use std::collections::{HashMap, HashSet};

use wasmparser::types::TypesRef;
use wasmparser::{
    CompositeInnerType, ConstExpr, DataKind, DataSectionReader, Element, ElementItems, ElementKind, ExternalKind,
    FuncType, Operator, Payload, TableInit, TypeRef,
};

use super::{Excess, FUNCTION, MAX_FUNCTION_STEPS, Weight, length};

/// The engine lays out a table or a memory beforehand up to these sizes. Otherwise it writes code that fills it.
const LAID_OUT_ELEMENTS: u64 = 1 << 20;
const LAID_OUT_SPARSE_BYTES: u64 = 16 << 20;

#[derive(Default)]
pub(super) struct Module {
    /// The steps of the function that the engine writes to start the module.
    set_up: u64,
    /// The functions that can be called from outside.
    entries: HashSet<u32>,
    imports_memory: bool,
    /// Once one element segment needs code, all later ones do.
    fills_tables: bool,
}

impl Module {
    /// `payload` must have been validated.
    pub fn add(&mut self, payload: &Payload, types: TypesRef, weight: &mut Weight) -> Result<(), Excess> {
        match payload {
            Payload::TypeSection(section) => {
                for group in section.clone() {
                    for ty in group?.types() {
                        if let CompositeInnerType::Func(ty) = &ty.composite_type.inner {
                            weight.add_function(entry(ty))?;
                        }
                    }
                }
            }
            Payload::ImportSection(section) => {
                for import in section.clone().into_imports() {
                    let ty = import?.ty;
                    self.imports_memory |= matches!(ty, TypeRef::Memory(_));
                    self.fills_tables |= matches!(ty, TypeRef::Table(_));
                }
            }
            Payload::ExportSection(section) => {
                for export in section.clone() {
                    let export = export?;
                    if export.kind == ExternalKind::Func {
                        self.expose(export.index, types, weight)?;
                    }
                }
            }
            Payload::TableSection(section) => {
                for table in section.clone() {
                    let table = table?;
                    weight.add_bytes(4 * table.ty.initial.min(LAID_OUT_ELEMENTS))?;
                    if let TableInit::Expr(value) = table.init {
                        self.fills_tables = true;
                        self.evaluate(&value, types, weight)?;
                    }
                }
            }
            Payload::GlobalSection(section) => {
                for global in section.clone() {
                    let value = global?.init_expr;
                    if constant(&value).is_none() {
                        self.evaluate(&value, types, weight)?;
                    }
                }
            }
            Payload::ElementSection(section) => {
                for element in section.clone() {
                    self.element(element?, types, weight)?;
                }
            }
            Payload::DataSection(section) => return self.data(section, types, weight),
            Payload::CustomSection(_) | Payload::CodeSectionStart { .. } => return Ok(()),
            _ => {}
        }
        weight.add_steps(length(payload))
    }

    pub fn finish(self, weight: &mut Weight) -> Result<(), Excess> {
        match super::function::crowded(self.set_up) {
            steps if steps > MAX_FUNCTION_STEPS => Err(Excess::SetUp),
            steps => weight.add_function(FUNCTION + steps),
        }
    }

    fn expose(&mut self, function: u32, types: TypesRef, weight: &mut Weight) -> Result<(), Excess> {
        if self.entries.insert(function) {
            weight.add_function(entry(types[types.core_function_at(function)].unwrap_func()))?;
        }
        Ok(())
    }

    fn evaluate(&mut self, expression: &ConstExpr, types: TypesRef, weight: &mut Weight) -> Result<(), Excess> {
        for operator in expression.get_operators_reader() {
            self.set_up += 10;
            if let Operator::RefFunc { function_index } = operator? {
                self.expose(function_index, types, weight)?;
            }
        }
        Ok(())
    }

    fn element(&mut self, element: Element, types: TypesRef, weight: &mut Weight) -> Result<(), Excess> {
        let mut count = 0;
        match element.items {
            ElementItems::Functions(functions) => {
                for function in functions {
                    count += 1;
                    self.expose(function?, types, weight)?;
                }
            }
            ElementItems::Expressions(_, values) => {
                self.fills_tables = true;
                for value in values {
                    count += 1;
                    self.evaluate(&value?, types, weight)?;
                }
            }
        }
        match element.kind {
            ElementKind::Active { table_index, offset_expr } => {
                let room = types.table_at(table_index.unwrap_or(0)).initial.min(LAID_OUT_ELEMENTS);
                self.fills_tables |= constant(&offset_expr).is_none_or(|start| start.saturating_add(count) > room);
                if self.fills_tables {
                    self.set_up += FUNCTION + 60 * count;
                    self.evaluate(&offset_expr, types, weight)?;
                }
            }
            ElementKind::Passive => self.set_up += FUNCTION + 15 * count,
            ElementKind::Declared => {}
        }
        Ok(())
    }

    fn data(&mut self, section: &DataSectionReader, types: TypesRef, weight: &mut Weight) -> Result<(), Excess> {
        let mut is_laid_out = !self.imports_memory;
        let mut images = HashMap::new();
        let mut steps_if_filled = 0;
        for data in section.clone() {
            let data = data?;
            let length = data.data.len() as u64;
            weight.add_bytes(100 + length)?;
            let DataKind::Active { memory_index, offset_expr } = data.kind else { continue };
            steps_if_filled += 150 + 5 * offset_expr.get_binary_reader().bytes_remaining() as u64;
            let room = types.memory_at(memory_index).initial.saturating_mul(1 << 16);
            match constant(&offset_expr).filter(|start| start.saturating_add(length) < room.saturating_add(1)) {
                Some(_) if length == 0 => {}
                Some(start) => {
                    let (low, high, filled) = images.entry(memory_index).or_insert((start, start, 0));
                    (*low, *high, *filled) = (start.min(*low), (start + length).max(*high), *filled + length);
                }
                None => is_laid_out = false,
            }
        }
        is_laid_out &= images.values().all(|(low, high, filled)| high - low < LAID_OUT_SPARSE_BYTES.max(2 * filled));
        if !is_laid_out {
            self.set_up += steps_if_filled;
            return Ok(());
        }
        // The gaps between segments are written out too, in whole pages.
        images
            .values()
            .try_for_each(|(low, high, filled)| weight.add_bytes((high - low).saturating_sub(*filled) + 8192))
    }
}

/// The steps of the function through which one of this type is called from outside, or calls out.
fn entry(ty: &FuncType) -> u64 {
    FUNCTION + 10 * (ty.params().len() + ty.results().len()) as u64
}

fn constant(expression: &ConstExpr) -> Option<u64> {
    let mut operators = expression.get_operators_reader();
    match (operators.read().ok()?, operators.read().ok()?) {
        (Operator::I32Const { value }, Operator::End) => Some(value.cast_unsigned().into()),
        (Operator::I64Const { value }, Operator::End) => Some(value.cast_unsigned()),
        _ => None,
    }
}
