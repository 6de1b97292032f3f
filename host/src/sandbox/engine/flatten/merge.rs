//! The libraries as one module, with only the functions that can be reached.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::convert::Infallible;

use wasm_encoder::reencode::{self, Reencode, RoundtripReencoder};
use wasm_encoder::{
    CodeSection, ConstExpr, ElementSection, Elements, EntityType, ExportKind, ExportSection, Function, FunctionSection,
    GlobalSection, ImportSection, Instruction, MemArg, Module, RefType, TableSection, TableType, TagKind, TagSection,
    TagType, TypeSection,
};
use wasmparser::{BlockType, FuncType, Operator, ValType};

use super::graph::Graph;
use super::unit::{Item, Place, Unit, all, at};
use super::{MEMORY, Result, TAKE_IMAGE, memory_type};

/// The instance from which the module imports functions, by their numbers, and the memory.
pub(super) const OUTSIDE: &str = "outside";
/// After it, the C library holds no handle of the host's, and gets new ones when it needs them.
const CLOSE_FILES: &str = "__wasilibc_reset_preopens";
/// Where the list of [`TAKE_IMAGE`] is described. It is the far end of the stack.
const RESULT_ADDRESS: i32 = 8;

pub(super) struct Merged<'a> {
    pub module: Module,
    pub imports: Vec<Item<'a>>,
}

struct Merger<'g, 'a> {
    graph: &'g Graph<'a>,
    table: BTreeMap<u32, Item<'a>>,
    types: HashMap<FuncType, u32>,
    type_section: TypeSection,
    /// The new indices. A global that has none is never set.
    functions: HashMap<Item<'a>, u32>,
    variables: HashMap<Place, u32>,
    tags: HashMap<Place, u32>,
}

/// Exports each of `exports` by its number.
pub(super) fn merge<'a>(graph: &Graph<'a>, exports: &[Item<'a>]) -> Result<Merged<'a>> {
    let (types, type_section) = Default::default();
    let (functions, variables, tags) = Default::default();
    let mut merger = Merger { graph, table: table(graph)?, types, type_section, functions, variables, tags };
    let close_files = graph.units.iter().find_map(|unit| unit.exports.get(CLOSE_FILES)).copied();
    let close_files = close_files.ok_or("it has no C library")?;
    let (reached, variables) = merger.reach([exports, &[close_files]].concat())?;

    let (mut import_section, mut imports) = (ImportSection::new(), Vec::new());
    import_section.import(OUTSIDE, MEMORY, memory_type(0));
    for unit in &graph.units {
        for (item, ty) in &unit.outside {
            if !merger.functions.contains_key(item) {
                let ty = merger.type_index(at(&unit.types, *ty)?)?;
                import_section.import(OUTSIDE, &imports.len().to_string(), EntityType::Function(ty));
                merger.functions.insert(*item, imports.len() as u32);
                imports.push(*item);
            }
        }
    }
    merger.functions.extend(reached.iter().copied().map(Item::Function).zip(imports.len() as u32..));
    let (globals, tags) = (merger.global_section(&variables)?, merger.tag_section()?);

    let (mut functions, mut code) = (FunctionSection::new(), CodeSection::new());
    for place in reached {
        let unit = &graph.units[place.unit];
        functions.function(merger.type_index(at(&unit.types, unit.function_types[place.index])?)?);
        code.function(&merger.body(unit, place.index)?);
    }
    let mut export_section = ExportSection::new();
    export_section.export(TAKE_IMAGE, ExportKind::Func, imports.len() as u32 + functions.len());
    functions.function(merger.type_index(&FuncType::new([], [ValType::I32]))?);
    code.function(&take_image(merger.function_index(close_files)?));
    for (number, item) in exports.iter().enumerate() {
        export_section.export(&number.to_string(), ExportKind::Func, merger.function_index(*item)?);
    }

    let (mut tables, mut module) = (TableSection::new(), Module::new());
    let size = graph.table_size.ok_or("it has no table")?;
    let element_type = RefType::FUNCREF;
    tables.table(TableType { element_type, table64: false, minimum: size, maximum: Some(size), shared: false });
    let elements = merger.element_section()?;
    module.section(&merger.type_section).section(&import_section).section(&functions).section(&tables);
    module.section(&tags).section(&globals).section(&export_section).section(&elements).section(&code);
    Ok(Merged { module, imports })
}

fn table<'a>(graph: &Graph<'a>) -> Result<BTreeMap<u32, Item<'a>>> {
    let mut table = BTreeMap::new();
    for unit in &graph.units {
        for (offset, functions) in &unit.elements {
            for (slot, function) in (graph.constant(unit, offset)? as u32..u32::MAX).zip(functions) {
                table.insert(slot, *at(&unit.functions, *function)?);
            }
        }
    }
    Ok(table)
}

fn take_image(close_files: u32) -> Function {
    let word = |offset| MemArg { offset, align: 2, memory_index: 0 };
    let mut function = Function::new([]);
    let mut code = function.instructions();
    code.call(close_files).i32_const(RESULT_ADDRESS).i32_const(0).i32_store(word(0));
    code.i32_const(RESULT_ADDRESS).memory_size(0).i32_const(16).i32_shl().i32_store(word(4));
    code.i32_const(RESULT_ADDRESS).end();
    function
}

impl<'a> Merger<'_, 'a> {
    /// The functions that `roots` and the table lead to, and the globals that those set.
    fn reach(&self, mut waiting: Vec<Item<'a>>) -> Result<(BTreeSet<Place>, BTreeSet<Place>)> {
        let (mut reached, mut variables) = (BTreeSet::new(), BTreeSet::new());
        waiting.extend(self.table.values());
        while let Some(item) = waiting.pop() {
            let Item::Function(place) = self.behind_stub(item)? else { continue };
            if !reached.insert(place) {
                continue;
            }
            let unit = &self.graph.units[place.unit];
            let mut operators = unit.bodies[place.index].get_operators_reader()?;
            while !operators.eof() {
                match operators.read()? {
                    Operator::Call { function_index } | Operator::ReturnCall { function_index } => {
                        waiting.push(*at(&unit.functions, function_index)?);
                    }
                    Operator::GlobalSet { global_index } => _ = variables.insert(global(unit, global_index)?),
                    Operator::RefFunc { .. }
                    | Operator::TableSet { .. }
                    | Operator::TableGrow { .. }
                    | Operator::TableFill { .. }
                    | Operator::TableCopy { .. }
                    | Operator::TableInit { .. } => return Err("a library changes the table".into()),
                    _ => {}
                }
            }
        }
        Ok((reached, variables))
    }

    /// Where libraries import each other, the linker has put a stub that calls a slot of the table. This is that slot's.
    fn behind_stub(&self, item: Item<'a>) -> Result<Item<'a>> {
        let Item::Function(place @ Place { unit: 0, .. }) = item else { return Ok(item) };
        let operators = all(self.graph.units[0].bodies[place.index].get_operators_reader()?)?;
        let [arguments @ .., Operator::I32Const { value }, Operator::CallIndirect { .. }, Operator::End] = &*operators
        else {
            return Ok(item);
        };
        let passes_on = (0..).zip(arguments).all(|(local_index, it)| *it == Operator::LocalGet { local_index });
        let target = self.table.get(&(*value as u32)).copied().filter(|_| passes_on);
        Ok(target.filter(|target| self.signature(*target) == self.signature(item)).unwrap_or(item))
    }

    fn signature(&self, item: Item) -> Option<&FuncType> {
        let Item::Function(place) = item else { return None };
        let unit = &self.graph.units[place.unit];
        unit.types.get(unit.function_types[place.index] as usize)
    }

    fn function_index(&self, item: Item<'a>) -> Result<u32> {
        Ok(*self.functions.get(&self.behind_stub(item)?).ok_or("what is no function is called")?)
    }

    fn type_index(&mut self, ty: &FuncType) -> Result<u32> {
        if !self.types.contains_key(ty) {
            self.types.insert(ty.clone(), self.type_section.len());
            self.type_section.ty().func_type(&RoundtripReencoder.func_type(ty.clone())?);
        }
        Ok(self.types[ty])
    }

    fn global_section(&mut self, variables: &BTreeSet<Place>) -> Result<GlobalSection> {
        let mut section = GlobalSection::new();
        for place in variables {
            self.variables.insert(*place, section.len());
            let ty = RoundtripReencoder.global_type(self.graph.units[place.unit].own_globals[place.index].0)?;
            section.global(ty, &ConstExpr::i32_const(self.graph.value_of(*place)?));
        }
        Ok(section)
    }

    fn tag_section(&mut self) -> Result<TagSection> {
        let mut section = TagSection::new();
        for (number, unit) in self.graph.units.iter().enumerate() {
            for (index, ty) in unit.tag_types.iter().enumerate() {
                self.tags.insert(Place { unit: number, index }, section.len());
                let func_type_idx = self.type_index(at(&unit.types, *ty)?)?;
                section.tag(TagType { kind: TagKind::Exception, func_type_idx });
            }
        }
        Ok(section)
    }

    fn element_section(&self) -> Result<ElementSection> {
        let (mut section, slots) = (ElementSection::new(), Vec::from_iter(&self.table));
        for run in slots.chunk_by(|(before, _), (after, _)| **before + 1 == **after) {
            let functions = run.iter().map(|(_, item)| self.function_index(**item)).collect::<Result<Vec<_>>>()?;
            section.active(None, &ConstExpr::i32_const(*run[0].0 as i32), Elements::Functions(functions.into()));
        }
        Ok(section)
    }

    /// Copies the bytes of all instructions that hold no index, which is most.
    fn body(&mut self, unit: &Unit<'a>, index: usize) -> Result<Function> {
        let body = &unit.bodies[index];
        let mut function = RoundtripReencoder.new_function_with_parsed_locals(body)?;
        let (mut operators, start) = (body.get_operators_reader()?, body.range().start);
        let mut copied = operators.original_position();
        while !operators.eof() {
            let before = operators.original_position();
            if let Some(instruction) = self.renumbered(unit, operators.read()?)? {
                function.raw(body.as_bytes()[copied - start..before - start].iter().copied()).instruction(&instruction);
                copied = operators.original_position();
            }
        }
        function.raw(body.as_bytes()[copied - start..].iter().copied());
        Ok(function)
    }

    fn renumbered<'o>(&mut self, unit: &Unit<'a>, operator: Operator<'o>) -> Result<Option<Instruction<'o>>> {
        let callee = |index| self.function_index(*at(&unit.functions, index)?);
        Ok(Some(match operator {
            Operator::Call { function_index } => Instruction::Call(callee(function_index)?),
            Operator::ReturnCall { function_index } => Instruction::ReturnCall(callee(function_index)?),
            Operator::GlobalSet { global_index } => {
                Instruction::GlobalSet(self.variables[&global(unit, global_index)?])
            }
            Operator::GlobalGet { global_index } => {
                let place = global(unit, global_index)?;
                match self.variables.get(&place) {
                    Some(index) => Instruction::GlobalGet(*index),
                    None => Instruction::I32Const(self.graph.value_of(place)?),
                }
            }
            Operator::CallIndirect { .. }
            | Operator::ReturnCallIndirect { .. }
            | Operator::Block { blockty: BlockType::FuncType(_) }
            | Operator::Loop { blockty: BlockType::FuncType(_) }
            | Operator::If { blockty: BlockType::FuncType(_) }
            | Operator::TryTable { .. }
            | Operator::Throw { .. } => {
                TypesAndTags { merger: self, unit }.instruction(operator).map_err(|error| error.to_string())?
            }
            _ => return Ok(None),
        }))
    }
}

fn global(unit: &Unit, index: u32) -> Result<Place> {
    if let Item::Global(place) = at(&unit.globals, index)? { Ok(*place) } else { Err("it is no global".into()) }
}

/// An index that is out of range stays so, for the engine to refuse.
struct TypesAndTags<'m, 'g, 'a> {
    merger: &'m mut Merger<'g, 'a>,
    unit: &'m Unit<'a>,
}

impl Reencode for TypesAndTags<'_, '_, '_> {
    type Error = Infallible;

    fn type_index(&mut self, ty: u32) -> std::result::Result<u32, reencode::Error> {
        Ok(at(&self.unit.types, ty).and_then(|ty| self.merger.type_index(ty)).unwrap_or(u32::MAX))
    }

    fn tag_index(&mut self, tag: u32) -> std::result::Result<u32, reencode::Error> {
        Ok(if let Ok(Item::Tag(place)) = at(&self.unit.tags, tag) { self.merger.tags[place] } else { u32::MAX })
    }
}
