//! How large a type is when written out, as the engine does at each use. The validator bounds one at a million parts.

use wasmparser::component_types::{ComponentAnyTypeId, ComponentDefinedType, ComponentEntityType, ComponentValType};
use wasmparser::types::TypesRef;

pub(super) fn size(types: TypesRef, ty: ComponentAnyTypeId) -> u64 {
    let of_item = |item: ComponentEntityType| match item {
        ComponentEntityType::Func(id) => size(types, id.into()),
        ComponentEntityType::Instance(id) => size(types, id.into()),
        ComponentEntityType::Component(id) => size(types, id.into()),
        ComponentEntityType::Type { referenced, .. } => size(types, referenced),
        ComponentEntityType::Value(value) => size_of_values(types, vec![value]),
        ComponentEntityType::Module(id) => (types[id].imports.len() + types[id].exports.len()) as u64,
    };
    1 + match ty {
        ComponentAnyTypeId::Resource(_) => 0,
        ComponentAnyTypeId::Defined(id) => size_of_values(types, vec![ComponentValType::Type(id)]),
        ComponentAnyTypeId::Func(id) => {
            size_of_values(types, types[id].params.iter().map(|(_, ty)| *ty).chain(types[id].result).collect())
        }
        ComponentAnyTypeId::Instance(id) => types[id].exports.values().map(|item| of_item(item.ty)).sum(),
        ComponentAnyTypeId::Component(id) => {
            types[id].imports.values().chain(types[id].exports.values()).map(|item| of_item(item.ty)).sum()
        }
    }
}

fn size_of_values(types: TypesRef, mut ahead: Vec<ComponentValType>) -> u64 {
    let mut size = 0;
    while let Some(ty) = ahead.pop() {
        size += 1;
        let ComponentValType::Type(id) = ty else { continue };
        match &types[id] {
            ComponentDefinedType::Record(record) => ahead.extend(record.fields.values()),
            ComponentDefinedType::Tuple(tuple) => ahead.extend(&tuple.types),
            ComponentDefinedType::Variant(variant) => {
                size += variant.cases.len() as u64;
                ahead.extend(variant.cases.values().filter_map(|case| case.ty));
            }
            ComponentDefinedType::Enum(cases) => size += cases.len() as u64,
            ComponentDefinedType::List { element, .. } => ahead.push(*element),
            ComponentDefinedType::Option { ty, .. } => ahead.push(*ty),
            ComponentDefinedType::Map { key, value, .. } => ahead.extend([key, value]),
            ComponentDefinedType::Result { ok, err, .. } => ahead.extend(ok.iter().chain(err)),
            _ => {}
        }
    }
    size
}
