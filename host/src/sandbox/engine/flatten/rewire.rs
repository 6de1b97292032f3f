//! The component around the merged module. Its types, imports and exports keep their indices; its core is made anew.

use std::collections::HashMap;

use wasm_encoder::reencode::{ReencodeComponent, RoundtripReencoder};
use wasm_encoder::{
    Alias, CanonicalFunctionSection, CanonicalOption, Component, ComponentAliasSection, ComponentExportKind,
    ComponentExportSection, ComponentImportSection, ComponentTypeRef, ComponentTypeSection, ComponentValType,
    CoreTypeSection, ExportKind, InstanceSection, ModuleArg, ModuleSection, ModuleType, PrimitiveValType, RawSection,
};
use wasmparser::{
    BinaryReader, CanonicalFunction, ComponentAlias, ComponentAliasSectionReader, ComponentCanonicalSectionReader,
    ExternalKind, Parser, ValidPayload, Validator,
};

use super::graph::{ALIAS, CANONICAL, CORE_INSTANCE, Graph, MODULE, sections};
use super::merge::{OUTSIDE, merge};
use super::unit::{Item, all};
use super::{IMAGE, MEMORY, Result, TAKE_IMAGE, memory_type};

const CUSTOM: u8 = 0;

/// Writes each core item when something first needs it, which puts them in an order that works.
struct Wiring<'g, 'a> {
    graph: &'g Graph<'a>,
    out: Component,
    /// The functions of libraries that the component itself uses.
    exports: Vec<Item<'a>>,
    written: HashMap<Item<'a>, u32>,
    apart: HashMap<usize, u32>,
    merged: Option<u32>,
    /// How many core items of each kind there are.
    counts: HashMap<u8, u32>,
    modules: u32,
    instances: u32,
}

pub(super) fn component(original: &[u8], graph: &Graph) -> Result<Vec<u8>> {
    let (written, apart, counts) = Default::default();
    let (out, exports) = (Component::new(), used_functions(graph)?);
    let mut wiring = Wiring { graph, out, exports, written, apart, merged: None, counts, modules: 0, instances: 0 };
    wiring.import_memory();
    for (id, data) in sections(original)? {
        let reader = BinaryReader::new(data, 0);
        match id {
            CUSTOM | MODULE | CORE_INSTANCE => {}
            ALIAS => {
                let mut section = ComponentAliasSection::new();
                for alias in all(ComponentAliasSectionReader::new(reader)?)? {
                    if !matches!(alias, ComponentAlias::CoreInstanceExport { .. }) {
                        section.alias(RoundtripReencoder.component_alias(alias)?);
                    }
                }
                wiring.out.section(&section);
            }
            CANONICAL => {
                all(ComponentCanonicalSectionReader::new(reader)?)?.iter().try_for_each(|it| wiring.lift(it))?
            }
            _ => _ = wiring.out.section(&RawSection { id, data }),
        }
    }
    for number in 0..graph.apart.len() {
        wiring.instance_apart(number)?;
    }
    wiring.export_take_image()?;
    Ok(wiring.out.finish())
}

fn used_functions<'a>(graph: &Graph<'a>) -> Result<Vec<Item<'a>>> {
    use wasmparser::CanonicalOption::{PostReturn, Realloc};
    let mut used = Vec::new();
    for function in graph.canonicals.iter().chain(&graph.lifts) {
        if let CanonicalFunction::Lift { core_func_index, .. } = function {
            used.push(*core_func_index);
        }
        if let CanonicalFunction::Lift { options, .. } | CanonicalFunction::Lower { options, .. } = function {
            used.extend(
                options.iter().filter_map(|it| if let Realloc(it) | PostReturn(it) = it { Some(it) } else { None }),
            );
        }
    }
    let mut used = used.iter().map(|index| graph.item(ExternalKind::Func, *index)).collect::<Result<Vec<_>>>()?;
    used.extend(graph.apart.iter().flat_map(|it| &it.imports).flat_map(|(_, items)| items).map(|(_, item)| *item));
    used.retain(|item| matches!(item, Item::Function(_)));
    used.sort();
    used.dedup();
    Ok(used)
}

impl<'a> Wiring<'_, 'a> {
    fn import_memory(&mut self) {
        let (mut image, mut types, mut imports) =
            (ModuleType::new(), CoreTypeSection::new(), ComponentImportSection::new());
        types.ty().module(image.export(MEMORY, memory_type(0).into()));
        self.out.section(&types).section(imports.import(IMAGE, ComponentTypeRef::Module(0)));
        let instance = self.instantiate(Vec::new());
        let memory = self.alias(instance, ExportKind::Memory, MEMORY);
        self.written.insert(Item::Memory, memory);
    }

    /// Of the module that was written last.
    fn instantiate(&mut self, args: Vec<(&str, ModuleArg)>) -> u32 {
        self.out.section(InstanceSection::new().instantiate(next(&mut self.modules), args));
        next(&mut self.instances)
    }

    fn alias(&mut self, instance: u32, kind: ExportKind, name: &str) -> u32 {
        self.out.section(ComponentAliasSection::new().alias(Alias::CoreInstanceExport { instance, kind, name }));
        next(self.counts.entry(kind as u8).or_default())
    }

    fn bundle(&mut self, items: &[(&str, Item<'a>)]) -> Result<ModuleArg> {
        let mut exports = Vec::new();
        for (name, item) in items {
            exports.push((*name, self.kind(*item), self.index(*item)?));
        }
        self.out.section(InstanceSection::new().export_items(exports));
        Ok(ModuleArg::Instance(next(&mut self.instances)))
    }

    fn kind(&self, item: Item) -> ExportKind {
        match item {
            Item::Memory => ExportKind::Memory,
            Item::Apart(number, name) => self.graph.apart[number].exports[name].into(),
            _ => ExportKind::Func,
        }
    }

    fn index(&mut self, item: Item<'a>) -> Result<u32> {
        if let Some(index) = self.written.get(&item) {
            return Ok(*index);
        }
        let index = match item {
            Item::Canonical(number) => self.canonical(&self.graph.canonicals[number])?,
            Item::Apart(number, name) => {
                let instance = self.instance_apart(number)?;
                self.alias(instance, self.kind(item), name)
            }
            _ => {
                let number =
                    self.exports.binary_search(&item).map_err(|_| "it uses more of a library than functions")?;
                let instance = self.merged_instance()?;
                self.alias(instance, ExportKind::Func, &number.to_string())
            }
        };
        self.written.insert(item, index);
        Ok(index)
    }

    fn instance_apart(&mut self, number: usize) -> Result<u32> {
        if !self.apart.contains_key(&number) {
            let apart = &self.graph.apart[number];
            let args = apart.imports.iter().map(|(name, items)| Ok((*name, self.bundle(items)?)));
            let args = args.collect::<Result<_>>()?;
            self.out.section(&RawSection { id: MODULE, data: apart.module });
            let instance = self.instantiate(args);
            self.apart.insert(number, instance);
        }
        Ok(self.apart[&number])
    }

    fn merged_instance(&mut self) -> Result<u32> {
        if let Some(instance) = self.merged {
            return Ok(instance);
        }
        // Only a damaged file leads here again, and the engine then refuses this index.
        self.merged = Some(u32::MAX);
        let merged = merge(self.graph, &self.exports)?;
        let names = Vec::from_iter((0..merged.imports.len()).map(|number| number.to_string()));
        let imports = names.iter().map(String::as_str).zip(merged.imports).chain([(MEMORY, Item::Memory)]);
        let outside = self.bundle(&Vec::from_iter(imports))?;
        self.out.section(&ModuleSection(&merged.module));
        let instance = self.instantiate(vec![(OUTSIDE, outside)]);
        Ok(*self.merged.insert(instance))
    }

    fn function(&mut self, original: u32) -> Result<u32> {
        self.index(self.graph.item(ExternalKind::Func, original)?)
    }

    fn options(&mut self, options: &[wasmparser::CanonicalOption]) -> Result<Vec<CanonicalOption>> {
        use wasmparser::CanonicalOption::{Memory, PostReturn, Realloc, UTF8};
        let renumber = |option: &wasmparser::CanonicalOption| {
            Ok(match *option {
                UTF8 => CanonicalOption::UTF8,
                Memory(_) => CanonicalOption::Memory(self.index(Item::Memory)?),
                Realloc(function) => CanonicalOption::Realloc(self.function(function)?),
                PostReturn(function) => CanonicalOption::PostReturn(self.function(function)?),
                _ => return Err("it has a function with an unknown option".into()),
            })
        };
        options.iter().map(renumber).collect()
    }

    fn canonical(&mut self, function: &CanonicalFunction) -> Result<u32> {
        let mut section = CanonicalFunctionSection::new();
        match function {
            CanonicalFunction::Lower { func_index, options } => section.lower(*func_index, self.options(options)?),
            CanonicalFunction::ResourceDrop { resource } => section.resource_drop(*resource),
            _ => return Err("it uses an unknown built-in function".into()),
        };
        self.out.section(&section);
        Ok(next(self.counts.entry(ExportKind::Func as u8).or_default()))
    }

    fn lift(&mut self, function: &CanonicalFunction) -> Result<()> {
        if let CanonicalFunction::Lift { core_func_index, type_index, options } = function {
            let (function, options) = (self.function(*core_func_index)?, self.options(options)?);
            self.out.section(CanonicalFunctionSection::new().lift(function, *type_index, options));
        }
        Ok(())
    }

    fn export_take_image(&mut self) -> Result<()> {
        let instance = self.merged_instance()?;
        let (core, memory) = (self.alias(instance, ExportKind::Func, TAKE_IMAGE), self.index(Item::Memory)?);
        let (bytes, function) = count_types_and_functions(self.out.as_slice())?;
        let mut types = ComponentTypeSection::new();
        types.defined_type().list(PrimitiveValType::U8);
        types.function().params::<_, ComponentValType>([]).result(Some(ComponentValType::Type(bytes)));
        self.out.section(&types);
        self.out.section(CanonicalFunctionSection::new().lift(core, bytes + 1, [CanonicalOption::Memory(memory)]));
        self.out.section(ComponentExportSection::new().export(TAKE_IMAGE, ComponentExportKind::Func, function, None));
        Ok(())
    }
}

fn count_types_and_functions(component: &[u8]) -> Result<(u32, u32)> {
    let (mut validator, mut counts) = (Validator::new(), (0, 0));
    for payload in Parser::new(0).parse_all(component) {
        // The outermost ends last.
        if let ValidPayload::End(types) = validator.payload(&payload?)? {
            counts = (types.as_ref().component_type_count(), types.as_ref().component_function_count());
        }
    }
    Ok(counts)
}

fn next(count: &mut u32) -> u32 {
    std::mem::replace(count, *count + 1)
}
