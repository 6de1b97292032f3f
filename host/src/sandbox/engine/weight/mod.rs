//! What compiling a component will cost, from one pass over it. The compiler cannot be stopped once it has begun.
//!
//! A step is about a microsecond of one core. The rates come from compiling modules that repeat one construct.

mod function;
mod module;
mod types;

use wasmparser::component_types::ComponentAnyTypeId;
use wasmparser::types::TypesRef;
use wasmparser::{
    CanonicalFunction, ComponentAlias, ComponentExternalKind, ComponentInstance, ComponentOuterAliasKind,
    ComponentTypeRef, Encoding, FuncValidatorAllocations, Instance, Parser, Payload, ValidPayload, Validator,
    WasmFeatures,
};

use self::module::Module;

pub(crate) const MAX_STEPS: u64 = 64_000_000;
/// The most that the compiler may hold for one component.
pub(crate) const MAX_MEMORY: u64 = 1 << 30;
const MAX_FUNCTION_STEPS: u64 = 4_000_000;
const MAX_INSTANCES: u64 = 500;

/// An empty function. One that can be called from outside its module has a second, as its entry.
const FUNCTION: u64 = 100;
/// What the compiler keeps of each function until the end, apart from its code.
const BYTES_FOR_A_FUNCTION: u64 = 7_000;
const BYTES_KEPT_FOR_A_STEP: u64 = 4;
/// What it holds while it works on one function.
const BYTES_IN_USE_FOR_A_STEP: u64 = 150;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Weight {
    pub steps: u64,
    functions: u64,
    /// Of memories and tables as they start.
    bytes: u64,
    /// The steps of the heaviest function.
    heaviest: u64,
}

/// Why a component is not compiled.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Excess {
    #[error(
        "it would take more than {} million steps or {} GiB; build it with optimisation, or leave out what it does not \
         use",
        MAX_STEPS / 1_000_000,
        MAX_MEMORY >> 30
    )]
    Total,
    #[error(
        "its function {0} would take more than {limit} million steps; build it with optimisation and less inlining, \
         or split that function",
        limit = MAX_FUNCTION_STEPS / 1_000_000
    )]
    Function(u32),
    #[error(
        "setting up its globals, tables and data would take more than {} million steps; merge its segments",
        MAX_FUNCTION_STEPS / 1_000_000
    )]
    SetUp,
    #[error("it makes more than {MAX_INSTANCES} instances; compose it of fewer parts")]
    Instances,
    #[error("it instantiates a component that is passed around as a value; define that one where it is used")]
    Indirect,
    #[error("{0}; rebuild it")]
    Invalid(#[from] wasmparser::BinaryReaderError),
}

impl Weight {
    pub fn of(component: &[u8]) -> Result<Self, Excess> {
        let mut scale = Scale { validator: Validator::new_with_features(WasmFeatures::all()), ..Scale::default() };
        for payload in Parser::new(0).parse_all(component) {
            scale.add(&payload?)?;
        }
        Ok(scale.weight)
    }

    /// About the most bytes that the compiler holds on so many threads.
    pub fn memory(&self, threads: usize) -> u64 {
        let in_work = self.steps.min(self.heaviest * threads as u64);
        let kept = self.functions * BYTES_FOR_A_FUNCTION + self.steps * BYTES_KEPT_FOR_A_STEP + 3 * self.bytes;
        kept + in_work * BYTES_IN_USE_FOR_A_STEP
    }

    fn add_steps(&mut self, steps: u64) -> Result<(), Excess> {
        self.steps += steps;
        if self.steps > MAX_STEPS || self.memory(1) > MAX_MEMORY { Err(Excess::Total) } else { Ok(()) }
    }

    fn add_function(&mut self, steps: u64) -> Result<(), Excess> {
        self.functions += 1;
        self.heaviest = self.heaviest.max(steps);
        self.add_steps(steps)
    }

    /// Bytes that are copied, hashed and written to the cache.
    fn add_bytes(&mut self, bytes: u64) -> Result<(), Excess> {
        self.bytes += bytes;
        self.add_steps(bytes / 16)
    }
}

/// What is paid again for each instance of a component, since the engine writes all of them out.
#[derive(Clone, Copy, Default)]
struct Expansion {
    steps: u64,
    functions: u64,
    instances: u64,
}

/// A component or module that is being read.
#[derive(Default)]
struct Scope {
    module: Option<Module>,
    expansion: Expansion,
    /// By index. `None` for one that is known only once it is passed in.
    components: Vec<Option<Expansion>>,
    /// How many functions, instances, components and types have had their type paid for.
    paid: [u32; 4],
}

#[derive(Default)]
struct Scale {
    validator: Validator,
    allocations: FuncValidatorAllocations,
    weight: Weight,
    instances: u64,
    /// The steps of an instance of the module with the most imports or exports so far.
    widest_module: u64,
    current: Scope,
    outer: Vec<Scope>,
}

impl Scale {
    fn add(&mut self, payload: &Payload) -> Result<(), Excess> {
        // Before validation, which is itself slow for many instances.
        self.instantiations(payload)?;
        if let ValidPayload::Func(function, body) = self.validator.payload(payload)? {
            let mut validator = function.into_validator(std::mem::take(&mut self.allocations));
            let steps = function::steps(&mut validator, &body)?;
            self.allocations = validator.into_allocations();
            return self.weight.add_function(steps);
        }
        match payload {
            Payload::Version { encoding, .. } => {
                let inner = Scope { module: (*encoding == Encoding::Module).then(Module::default), ..Scope::default() };
                self.outer.push(std::mem::replace(&mut self.current, inner));
                Ok(())
            }
            Payload::End(_) => {
                let inner = std::mem::replace(&mut self.current, self.outer.pop().unwrap_or_default());
                match inner.module {
                    Some(module) => module.finish(&mut self.weight)?,
                    None => self.current.components.push(Some(inner.expansion)),
                }
                Ok(())
            }
            _ => match (&mut self.current.module, self.validator.types(0)) {
                (Some(module), Some(types)) => module.add(payload, types, &mut self.weight),
                _ => self.component_section(payload),
            },
        }
    }

    /// Pays for a part of the current component now, and again with each instance of it.
    fn expand(&mut self, by: Expansion) -> Result<(), Excess> {
        self.current.expansion.steps += by.steps;
        self.current.expansion.functions += by.functions;
        self.current.expansion.instances += by.instances;
        self.instances += by.instances;
        if self.instances > MAX_INSTANCES {
            return Err(Excess::Instances);
        }
        self.weight.functions += by.functions;
        self.weight.add_steps(by.steps)
    }

    fn instantiations(&mut self, payload: &Payload) -> Result<(), Excess> {
        match payload {
            Payload::ImportSection(_) | Payload::ExportSection(_) => {
                self.widest_module = self.widest_module.max(length(payload) / 4);
            }
            Payload::InstanceSection(section) => {
                for instance in section.clone() {
                    if let Instance::Instantiate { .. } = instance? {
                        self.expand(Expansion { steps: self.widest_module, functions: 0, instances: 1 })?;
                    }
                }
            }
            Payload::ComponentInstanceSection(section) => {
                for instance in section.clone() {
                    if let ComponentInstance::Instantiate { component_index, .. } = instance? {
                        let inner = self.current.component(component_index).ok_or(Excess::Indirect)?;
                        self.expand(Expansion { instances: inner.instances + 1, ..inner })?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn component_section(&mut self, payload: &Payload) -> Result<(), Excess> {
        match payload {
            Payload::ModuleSection { .. } | Payload::ComponentSection { .. } | Payload::CustomSection(_) => {
                return Ok(());
            }
            Payload::ComponentCanonicalSection(section) => {
                for function in section.clone() {
                    let size = match (function?, self.validator.types(0)) {
                        (CanonicalFunction::Lower { func_index, .. }, Some(known)) => {
                            types::size(known, known.component_function_at(func_index).into())
                        }
                        _ => 0,
                    };
                    self.expand(Expansion { steps: 5 * FUNCTION + 50 * size, functions: 2, instances: 0 })?;
                }
            }
            Payload::ComponentImportSection(section) => {
                for import in section.clone() {
                    if let ComponentTypeRef::Component(_) = import?.ty {
                        self.current.components.push(None);
                    }
                }
            }
            Payload::ComponentExportSection(section) => {
                for export in section.clone() {
                    let export = export?;
                    if export.kind == ComponentExternalKind::Component {
                        self.current.components.push(self.current.component(export.index));
                    }
                }
            }
            Payload::ComponentAliasSection(section) => {
                for alias in section.clone() {
                    self.alias(alias?);
                }
            }
            _ => {}
        }
        self.pay_for_new_types()?;
        self.expand(Expansion { steps: length(payload), ..Expansion::default() })
    }

    /// A few bytes can name an enormous type, again and again.
    fn pay_for_new_types(&mut self) -> Result<(), Excess> {
        while let Some(known) = self.validator.types(0)
            && let Some(ty) = self.current.next_unpaid(known)
        {
            self.expand(Expansion { steps: types::size(known, ty), ..Expansion::default() })?;
        }
        Ok(())
    }

    fn alias(&mut self, alias: ComponentAlias) {
        match alias {
            ComponentAlias::InstanceExport { kind: ComponentExternalKind::Component, .. } => {
                self.current.components.push(None);
            }
            ComponentAlias::Outer { kind: ComponentOuterAliasKind::Component, count, index } => {
                let mut scopes = std::iter::once(&self.current).chain(self.outer.iter().rev());
                let component = scopes.nth(count as usize).and_then(|scope| scope.component(index));
                self.current.components.push(component);
            }
            _ => {}
        }
    }
}

impl Scope {
    fn next_unpaid(&mut self, known: TypesRef) -> Option<ComponentAnyTypeId> {
        let next = |paid: &mut u32, count: u32| (*paid < count).then(|| std::mem::replace(paid, *paid + 1));
        let [functions, instances, components, types] = &mut self.paid;
        if let Some(index) = next(functions, known.component_function_count()) {
            Some(known.component_function_at(index).into())
        } else if let Some(index) = next(instances, known.component_instance_count()) {
            Some(known.component_instance_at(index).into())
        } else if let Some(index) = next(components, known.component_count()) {
            Some(known.component_at(index).into())
        } else {
            next(types, known.component_type_count()).map(|index| known.component_any_type_at(index))
        }
    }

    fn component(&self, index: u32) -> Option<Expansion> {
        *self.components.get(index as usize)?
    }
}

fn length(payload: &Payload) -> u64 {
    payload.as_section().map_or(0, |(_, range)| range.len() as u64)
}
