//! How large a function's types are when written out. The code that carries its values across is in step with that.

use wasmparser::component_types::{ComponentDefinedType, ComponentFuncTypeId, ComponentValType};
use wasmparser::types::TypesRef;

/// The validator has bounded this at a million.
pub(super) fn size(types: TypesRef, function: ComponentFuncTypeId) -> u64 {
    let function = &types[function];
    let mut ahead: Vec<_> = function.params.iter().map(|(_, ty)| *ty).chain(function.result).collect();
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
