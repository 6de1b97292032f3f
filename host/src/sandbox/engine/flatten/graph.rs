//! How a component's core instances are wired to each other.

use std::collections::HashMap;

use wasmparser::{
    BinaryReader, CanonicalFunction, ComponentAlias, ComponentAliasSectionReader, ComponentCanonicalSectionReader,
    ConstExpr, ExternalKind, Instance, InstanceSectionReader, Operator, Parser, Payload,
};

use super::Result;
use super::unit::{Item, Place, Unit, all, at};

const HEADER_BYTES: usize = 8;
pub(super) const MODULE: u8 = 1;
pub(super) const CORE_INSTANCE: u8 = 2;
pub(super) const ALIAS: u8 = 6;
pub(super) const CANONICAL: u8 = 8;

/// The table through which libraries call the imports that need their allocator. Its two modules stay apart.
const LATE_IMPORTS: &str = "$imports";

#[derive(Default)]
pub(super) struct Graph<'a> {
    pub units: Vec<Unit<'a>>,
    pub apart: Vec<Apart<'a>>,
    /// Those that define a core function.
    pub canonicals: Vec<CanonicalFunction>,
    pub lifts: Vec<CanonicalFunction>,
    pub memory_pages: Option<u64>,
    pub table_size: Option<u64>,
    /// The component's core index spaces.
    spaces: HashMap<u8, Vec<Item<'a>>>,
    modules: Vec<&'a [u8]>,
    instances: Vec<HashMap<&'a str, Item<'a>>>,
}

/// An instance that is kept as it is.
pub(super) struct Apart<'a> {
    pub module: &'a [u8],
    /// By the name of the instance that holds them.
    pub imports: Vec<(&'a str, Vec<(&'a str, Item<'a>)>)>,
    pub exports: HashMap<&'a str, ExternalKind>,
}

impl<'a> Graph<'a> {
    pub fn of(component: &'a [u8]) -> Result<Self> {
        let mut graph = Self::default();
        for (id, content) in sections(component)? {
            let reader = BinaryReader::new(content, 0);
            match id {
                MODULE => graph.modules.push(content),
                CORE_INSTANCE => {
                    all(InstanceSectionReader::new(reader)?)?.into_iter().try_for_each(|it| graph.add_instance(it))?;
                }
                ALIAS => {
                    for alias in all(ComponentAliasSectionReader::new(reader)?)? {
                        if let ComponentAlias::CoreInstanceExport { kind, instance_index, name } = alias {
                            let item = graph.export(instance_index, name)?;
                            graph.spaces.entry(kind as u8).or_default().push(item);
                        }
                    }
                }
                CANONICAL => {
                    all(ComponentCanonicalSectionReader::new(reader)?)?.into_iter().for_each(|it| graph.add(it));
                }
                _ => {}
            }
        }
        Ok(graph)
    }

    pub fn item(&self, kind: ExternalKind, index: u32) -> Result<Item<'a>> {
        at(self.spaces.get(&(kind as u8)).map_or(&[], Vec::as_slice), index).copied()
    }

    /// The value of one of `unit`'s offsets or initial values.
    pub fn constant(&self, unit: &Unit, expression: &ConstExpr) -> Result<i32> {
        let mut sum = 0_i32;
        for operator in expression.get_operators_reader() {
            sum = sum.wrapping_add(match operator? {
                Operator::I32Const { value } => value,
                Operator::GlobalGet { global_index } => match at(&unit.globals, global_index)? {
                    // That of an earlier unit, so this comes to an end.
                    Item::Global(place) if !std::ptr::eq(unit, &self.units[place.unit]) => self.value_of(*place)?,
                    _ => return Err("a library's constant depends on another of its own".into()),
                },
                Operator::I32Add | Operator::End => 0,
                _ => return Err("a library has a constant that is no sum".into()),
            });
        }
        Ok(sum)
    }

    /// What a global starts with.
    pub fn value_of(&self, global: Place) -> Result<i32> {
        let unit = &self.units[global.unit];
        self.constant(unit, &unit.own_globals[global.index].1)
    }

    fn add(&mut self, function: CanonicalFunction) {
        if matches!(function, CanonicalFunction::Lift { .. }) {
            return self.lifts.push(function);
        }
        self.spaces.entry(ExternalKind::Func as u8).or_default().push(Item::Canonical(self.canonicals.len()));
        self.canonicals.push(function);
    }

    fn export(&self, instance: u32, name: &str) -> Result<Item<'a>> {
        Ok(*at(&self.instances, instance)?.get(name).ok_or_else(|| format!("nothing exports {name}"))?)
    }

    fn add_instance(&mut self, instance: Instance<'a>) -> Result<()> {
        let exports = match instance {
            Instance::FromExports(exports) => {
                exports.iter().map(|it| Ok((it.name, self.item(it.kind, it.index)?))).collect::<Result<_>>()?
            }
            Instance::Instantiate { module_index, args } => {
                let sources = HashMap::from_iter(args.iter().map(|arg| (arg.name, arg.index)));
                self.instantiate(at(&self.modules, module_index)?, &sources)?
            }
        };
        self.instances.push(exports);
        Ok(())
    }

    fn instantiate(&mut self, module: &'a [u8], sources: &HashMap<&'a str, u32>) -> Result<HashMap<&'a str, Item<'a>>> {
        if let Some(exports) = exports_if_apart(module)? {
            let mut imports = Vec::new();
            for (name, instance) in sources {
                let mut items = Vec::from_iter(at(&self.instances, *instance)?.clone());
                items.sort();
                imports.push((*name, items));
            }
            let items = exports.keys().map(|name| (*name, Item::Apart(self.apart.len(), name))).collect();
            self.apart.push(Apart { module, imports, exports });
            return Ok(items);
        }
        let import = |from: &str, name: &str| self.export(*sources.get(from).ok_or("an import is not given")?, name);
        let unit = Unit::read(module, self.units.len(), import)?;
        for (sizes, only) in [(&unit.memory_pages, &mut self.memory_pages), (&unit.table_sizes, &mut self.table_size)] {
            if sizes.iter().any(|size| *size > 1 << 20 || only.replace(*size).is_some()) {
                return Err("its libraries do not share one memory and one table".into());
            }
        }
        let exports = unit.exports.clone();
        self.units.push(unit);
        Ok(exports)
    }
}

fn exports_if_apart(module: &[u8]) -> Result<Option<HashMap<&str, ExternalKind>>> {
    let (mut is_apart, mut exports) = (false, HashMap::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(it) => is_apart = all(it.into_imports())?.iter().any(|it| it.name == LATE_IMPORTS),
            Payload::ExportSection(it) => exports.extend(all(it)?.iter().map(|it| (it.name, it.kind))),
            Payload::CodeSectionStart { .. } => break,
            _ => {}
        }
    }
    Ok((is_apart || exports.contains_key(LATE_IMPORTS)).then_some(exports))
}

/// The number and the content of each section of a module or a component.
pub(crate) fn sections(binary: &[u8]) -> Result<Vec<(u8, &[u8])>> {
    let (mut reader, mut sections) = (BinaryReader::new(binary, 0), Vec::new());
    reader.read_bytes(HEADER_BYTES)?;
    while !reader.eof() {
        let (id, length) = (reader.read_u8()?, reader.read_var_u32()?);
        sections.push((id, reader.read_bytes(length as usize)?));
    }
    Ok(sections)
}
