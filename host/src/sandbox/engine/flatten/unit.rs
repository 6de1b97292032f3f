//! One library, with each of its imports traced to its definition.

use std::collections::HashMap;

use wasmparser::{
    ConstExpr, DataKind, ElementItems, ElementKind, ExternalKind, FuncType, FunctionBody, GlobalType, Parser, Payload,
    TypeRef,
};

use super::Result;

/// What a core index or export stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Item<'a> {
    Function(Place),
    Global(Place),
    Tag(Place),
    /// The libraries share one of each.
    Memory,
    Table,
    /// One of the graph's built-in functions, such as a lowered import.
    Canonical(usize),
    /// An export of an instance that is not merged.
    Apart(usize, &'a str),
}

/// A unit, and an index among what it defines of one kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Place {
    pub unit: usize,
    pub index: usize,
}

#[derive(Default)]
pub(super) struct Unit<'a> {
    pub types: Vec<FuncType>,
    /// Its index spaces.
    pub functions: Vec<Item<'a>>,
    pub globals: Vec<Item<'a>>,
    pub tags: Vec<Item<'a>>,
    /// What it defines. Functions and tags have the index of their type.
    pub function_types: Vec<u32>,
    pub bodies: Vec<FunctionBody<'a>>,
    pub own_globals: Vec<(GlobalType, ConstExpr<'a>)>,
    pub tag_types: Vec<u32>,
    pub memory_pages: Vec<u64>,
    pub table_sizes: Vec<u64>,
    pub elements: Vec<(ConstExpr<'a>, Vec<u32>)>,
    pub data: Vec<(ConstExpr<'a>, &'a [u8])>,
    /// The functions that it imports from no library, with their types' indices.
    pub outside: Vec<(Item<'a>, u32)>,
    pub exports: HashMap<&'a str, Item<'a>>,
}

impl<'a> Unit<'a> {
    /// `module` as the graph's unit `number`.
    pub fn read(module: &'a [u8], number: usize, import: impl Fn(&str, &str) -> Result<Item<'a>>) -> Result<Self> {
        let mut unit = Self::default();
        let place = |index| Place { unit: number, index };
        for payload in Parser::new(0).parse_all(module) {
            match payload? {
                Payload::TypeSection(types) => {
                    unit.types = types.into_iter_err_on_gc_types().collect::<std::result::Result<_, _>>()?;
                }
                Payload::ImportSection(imports) => {
                    for wanted in imports.into_imports() {
                        let wanted = wanted?;
                        unit.add_import(wanted.ty, import(wanted.module, wanted.name)?)?;
                    }
                }
                Payload::FunctionSection(types) => {
                    unit.function_types = all(types)?;
                    unit.functions.extend((0..unit.function_types.len()).map(place).map(Item::Function));
                }
                Payload::GlobalSection(globals) => {
                    unit.own_globals = all(globals)?.into_iter().map(|it| (it.ty, it.init_expr)).collect();
                    unit.globals.extend((0..unit.own_globals.len()).map(place).map(Item::Global));
                }
                Payload::TagSection(tags) => {
                    unit.tag_types = all(tags)?.iter().map(|tag| tag.func_type_idx).collect();
                    unit.tags.extend((0..unit.tag_types.len()).map(place).map(Item::Tag));
                }
                Payload::MemorySection(all_of) => unit.memory_pages.extend(all(all_of)?.iter().map(|it| it.initial)),
                Payload::TableSection(tables) => unit.table_sizes.extend(all(tables)?.iter().map(|it| it.ty.initial)),
                Payload::ExportSection(exports) => {
                    for export in all(exports)? {
                        unit.exports.insert(export.name, unit.item(export.kind, export.index)?);
                    }
                }
                Payload::ElementSection(elements) => {
                    for element in all(elements)? {
                        let (ElementKind::Active { offset_expr, .. }, ElementItems::Functions(functions)) =
                            (element.kind, element.items)
                        else {
                            return Err("a library has elements that are no plain functions of its table".into());
                        };
                        unit.elements.push((offset_expr, all(functions)?));
                    }
                }
                Payload::DataSection(data) => {
                    for segment in all(data)? {
                        let DataKind::Active { offset_expr, .. } = segment.kind else {
                            return Err("a library has passive data".into());
                        };
                        unit.data.push((offset_expr, segment.data));
                    }
                }
                Payload::CodeSectionEntry(body) => unit.bodies.push(body),
                Payload::StartSection { .. } => return Err("a library has not been initialised".into()),
                _ => {}
            }
        }
        if unit.bodies.len() != unit.function_types.len() {
            return Err("a library's functions and their code differ in number".into());
        }
        Ok(unit)
    }

    pub fn item(&self, kind: ExternalKind, index: u32) -> Result<Item<'a>> {
        match kind {
            ExternalKind::Func | ExternalKind::FuncExact => at(&self.functions, index).copied(),
            ExternalKind::Global => at(&self.globals, index).copied(),
            ExternalKind::Tag => at(&self.tags, index).copied(),
            ExternalKind::Memory => Ok(Item::Memory),
            ExternalKind::Table => Ok(Item::Table),
        }
    }

    fn add_import(&mut self, kind: TypeRef, item: Item<'a>) -> Result<()> {
        match (kind, item) {
            (TypeRef::Func(_), Item::Function(_)) => self.functions.push(item),
            (TypeRef::Func(ty), Item::Canonical(_) | Item::Apart(..)) => {
                self.functions.push(item);
                self.outside.push((item, ty));
            }
            (TypeRef::Global(_), Item::Global(_)) => self.globals.push(item),
            (TypeRef::Tag(_), Item::Tag(_)) => self.tags.push(item),
            (TypeRef::Memory(_), Item::Memory) | (TypeRef::Table(_), Item::Table) => {}
            _ => return Err("a library imports what cannot be merged".into()),
        }
        Ok(())
    }
}

pub(super) fn all<T>(items: impl IntoIterator<Item = wasmparser::Result<T>>) -> Result<Vec<T>> {
    Ok(items.into_iter().collect::<wasmparser::Result<_>>()?)
}

pub(super) fn at<T>(items: &[T], index: u32) -> Result<&T> {
    items.get(index as usize).ok_or_else(|| "an index is out of range".into())
}
