//! Turns the validator's graph of types into trees that carry names and docs, within a budget.

use std::collections::HashMap;

use wasmparser::PrimitiveValType;
use wasmparser::component_types::{
    ComponentAnyTypeId, ComponentDefinedType, ComponentDefinedTypeId, ComponentEntityType, ComponentFuncTypeId,
    ComponentValType,
};
use wasmparser::types::Types;

use super::docs::Docs;
use super::exports::short_name;
use super::types::{Integer, Member, Named, Type};

const MAX_DEPTH: usize = 32;
/// A type that mentions another twice doubles when written out, so sizes are counted as bytes of the tree.
const FUNCTION_BYTES: usize = 1 << 20;
const COMPONENT_BYTES: usize = 16 << 20;
const NODE_BYTES: usize = 64;

/// A function's docs, parameters and result.
type Lowered = (String, Vec<Member<Type>>, Option<Type>);

/// Why a function cannot be called.
type Reason = &'static str;
const RESOURCE: Reason = "it takes or returns a resource, which cannot outlive a call; use plain values";
const ASYNC: Reason = "it is async or uses a stream, future or error-context, which need WASI 0.3; use plain values";
const FIXED_LIST: Reason = "it uses a fixed-length list, which is still experimental; use a list or a tuple";
const TOO_DEEP: Reason = "its types nest more than 32 deep; flatten them";
const TOO_LARGE: Reason = "its types take more than 1 MiB when written out; simplify them";

pub(super) struct Lowering<'a> {
    types: &'a Types,
    docs: &'a Docs,
    /// The interface and name that each type was declared with.
    names: HashMap<ComponentDefinedTypeId, (&'a str, &'a str)>,
    spent: usize,
    /// The value of `spent` that the current function may not pass.
    allowed: usize,
}

impl<'a> Lowering<'a> {
    pub fn new(types: &'a Types, docs: &'a Docs) -> Self {
        Self { types, docs, names: HashMap::new(), spent: 0, allowed: 0 }
    }

    /// Notes the types that an import or export names.
    pub fn learn_names(&mut self, name: &'a str, item: ComponentEntityType) {
        if let ComponentEntityType::Instance(id) = item {
            let scope = short_name(name);
            for (member, item) in &self.types[id].exports {
                self.learn_name(scope, member, item.ty);
            }
        }
        self.learn_name("", name, item);
    }

    fn learn_name(&mut self, scope: &'a str, name: &'a str, item: ComponentEntityType) {
        if let ComponentEntityType::Type { created, referenced } = item {
            for id in [created, referenced] {
                if let ComponentAnyTypeId::Defined(id) = id {
                    self.names.entry(id).or_insert((scope, name));
                }
            }
        }
    }

    pub fn is_exhausted(&self) -> bool {
        self.spent > COMPONENT_BYTES
    }

    pub fn function(&mut self, scope: &str, name: &str, id: ComponentFuncTypeId) -> Result<Lowered, Reason> {
        let (function, docs) = (&self.types[id], self.docs);
        if function.async_ {
            return Err(ASYNC);
        }
        self.allowed = self.spent + FUNCTION_BYTES;
        let params = function.params.iter().map(|(param, ty)| {
            let docs = self.text(docs.of_function(scope, &[name, param.as_str()]))?;
            Ok(Member { name: self.text(param.as_str())?, docs, ty: self.value(ty, 0)? })
        });
        let params = params.collect::<Result<_, Reason>>()?;
        Ok((self.text(docs.of_function(scope, &[name]))?, params, self.optional(&function.result, 0)?))
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Reason> {
        self.spent += bytes;
        if self.spent > self.allowed { Err(TOO_LARGE) } else { Ok(()) }
    }

    fn text(&mut self, text: &str) -> Result<String, Reason> {
        self.spend(text.len()).map(|()| text.to_owned())
    }

    fn optional(&mut self, ty: &Option<ComponentValType>, depth: usize) -> Result<Option<Type>, Reason> {
        ty.as_ref().map(|ty| self.value(ty, depth)).transpose()
    }

    fn value(&mut self, ty: &ComponentValType, depth: usize) -> Result<Type, Reason> {
        use ComponentDefinedType as Defined;
        self.spend(NODE_BYTES)?;
        let id = match *ty {
            ComponentValType::Primitive(ty) => return primitive(ty),
            ComponentValType::Type(_) if depth >= MAX_DEPTH => return Err(TOO_DEEP),
            ComponentValType::Type(id) => id,
        };
        let (types, depth) = (self.types, depth + 1);
        Ok(match &types[id] {
            Defined::Primitive(ty) => primitive(*ty)?,
            Defined::List { element, .. } => match self.value(element, depth)? {
                Type::Integer(Integer::U8) => Type::Bytes,
                item => Type::List(item.into()),
            },
            Defined::Map { key, value, .. } => {
                Type::Map(self.value(key, depth)?.into(), self.value(value, depth)?.into())
            }
            Defined::Tuple(tuple) => {
                Type::Tuple(tuple.types.iter().map(|ty| self.value(ty, depth)).collect::<Result<_, _>>()?)
            }
            Defined::Option { ty, .. } => Type::Option(self.value(ty, depth)?.into()),
            Defined::Result { ok, err, .. } => {
                Type::Result(self.optional(ok, depth)?.map(Box::new), self.optional(err, depth)?.map(Box::new))
            }
            Defined::Record(record) => {
                let fields = record.fields.iter().map(|(name, ty)| (name.as_str(), ty));
                Type::Record(self.named(id, fields, |this, ty| this.value(ty, depth))?)
            }
            Defined::Variant(variant) => {
                let cases = variant.cases.iter().map(|(name, case)| (name.as_str(), &case.ty));
                Type::Variant(self.named(id, cases, |this, ty| this.optional(ty, depth))?)
            }
            Defined::Enum(cases) => {
                Type::Enum(self.named(id, cases.iter().map(|case| (case.as_str(), ())), |_, ()| Ok(()))?)
            }
            Defined::Flags(flags) => {
                Type::Flags(self.named(id, flags.iter().map(|flag| (flag.as_str(), ())), |_, ()| Ok(()))?)
            }
            Defined::FixedLengthList { .. } => return Err(FIXED_LIST),
            Defined::Own(_) | Defined::Borrow(_) => return Err(RESOURCE),
            Defined::Future { .. } | Defined::Stream { .. } => return Err(ASYNC),
        })
    }

    fn named<From, To>(
        &mut self,
        id: ComponentDefinedTypeId,
        members: impl Iterator<Item = (&'a str, From)>,
        lower: impl Fn(&mut Self, From) -> Result<To, Reason>,
    ) -> Result<Named<To>, Reason> {
        let mut aliases = std::iter::successors(Some(id), |&id| self.types.peel_alias(id)).take(MAX_DEPTH);
        let (scope, name) = aliases.find_map(|id| self.names.get(&id).copied()).unwrap_or(("", "unnamed"));
        let docs = self.docs;
        let members = members.map(|(member, ty)| {
            // Looking up docs costs the length of the path.
            self.spend(NODE_BYTES + scope.len() + name.len())?;
            let docs = self.text(docs.of_type(scope, &[name, member]))?;
            Ok(Member { name: self.text(member)?, docs, ty: lower(self, ty)? })
        });
        let members = members.collect::<Result<_, Reason>>()?;
        Ok(Named { name: self.text(name)?, docs: self.text(docs.of_type(scope, &[name]))?, members })
    }
}

fn primitive(ty: PrimitiveValType) -> Result<Type, Reason> {
    Ok(match ty {
        PrimitiveValType::Bool => Type::Bool,
        PrimitiveValType::U8 => Type::Integer(Integer::U8),
        PrimitiveValType::U16 => Type::Integer(Integer::U16),
        PrimitiveValType::U32 => Type::Integer(Integer::U32),
        PrimitiveValType::U64 => Type::Integer(Integer::U64),
        PrimitiveValType::S8 => Type::Integer(Integer::S8),
        PrimitiveValType::S16 => Type::Integer(Integer::S16),
        PrimitiveValType::S32 => Type::Integer(Integer::S32),
        PrimitiveValType::S64 => Type::Integer(Integer::S64),
        PrimitiveValType::F32 => Type::F32,
        PrimitiveValType::F64 => Type::F64,
        PrimitiveValType::Char => Type::Char,
        PrimitiveValType::String => Type::String,
        PrimitiveValType::ErrorContext => return Err(ASYNC),
    })
}
