//! JSON Schema for WIT types. It describes the usual spelling of each value, and uses no `$ref`.

use serde_json::{Map, Value, json};

use super::types::{Member, Named, Type};

pub(super) fn object(members: &[Member<Type>]) -> Value {
    let properties: Map<_, _> =
        members.iter().map(|member| (member.name.clone(), described(of(&member.ty), &member.docs))).collect();
    let required: Vec<_> = members.iter().filter(|member| !member.ty.is_option()).map(|member| &member.name).collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

fn of(ty: &Type) -> Value {
    match ty {
        Type::Bool => json!({"type": "boolean"}),
        Type::Integer(kind) if kind.is_wide() => {
            let mut number = json!({"type": "integer"});
            if *kind.range().start() == 0 {
                number["minimum"] = 0.into();
            }
            json!({"anyOf": [number, {"type": "string", "pattern": "^-?[0-9]+$"}]})
        }
        Type::Integer(kind) => {
            json!({"type": "integer", "minimum": *kind.range().start() as i64, "maximum": *kind.range().end() as i64})
        }
        Type::F32 | Type::F64 => json!({"type": "number"}),
        Type::Char => json!({"type": "string", "minLength": 1, "maxLength": 1}),
        Type::String => json!({"type": "string"}),
        Type::Bytes => json!({"type": "string", "contentEncoding": "base64"}),
        Type::List(item) => json!({"type": "array", "items": of(item)}),
        Type::Map(_, value) => json!({"type": "object", "additionalProperties": of(value)}),
        Type::Tuple(items) => {
            let (count, items) = (items.len(), items.iter().map(of).collect::<Vec<_>>());
            json!({"type": "array", "prefixItems": items, "minItems": count, "maxItems": count})
        }
        Type::Option(inner) if inner.is_option() => json!({"anyOf": [tagged("some", Some(inner)), {"type": "null"}]}),
        Type::Option(inner) => json!({"anyOf": [of(inner), {"type": "null"}]}),
        Type::Result(ok, err) => json!({"anyOf": [tagged("ok", ok.as_deref()), tagged("err", err.as_deref())]}),
        Type::Record(record) => described(object(&record.members), &record.docs),
        Type::Variant(variant) => {
            let cases = variant.members.iter().map(|case| match &case.ty {
                Some(ty) => described(tagged(&case.name, Some(ty)), &case.docs),
                None => described(json!({"type": "string", "enum": [case.name]}), &case.docs),
            });
            described(json!({"anyOf": cases.collect::<Vec<_>>()}), &variant.docs)
        }
        Type::Enum(cases) => described(choice(cases), &cases.docs),
        Type::Flags(flags) => {
            described(json!({"type": "array", "items": choice(flags), "uniqueItems": true}), &flags.docs)
        }
    }
}

fn tagged(tag: &str, ty: Option<&Type>) -> Value {
    let payload = ty.map_or_else(|| json!({"type": "null"}), of);
    json!({"type": "object", "properties": {tag: payload}, "required": [tag], "additionalProperties": false})
}

fn choice(cases: &Named<()>) -> Value {
    let names: Vec<_> = cases.members.iter().map(|case| &case.name).collect();
    let documented = cases.members.iter().filter(|case| !case.docs.is_empty());
    let docs: Vec<_> = documented.map(|case| format!("{}: {}", case.name, case.docs)).collect();
    described(json!({"type": "string", "enum": names}), &docs.join("\n"))
}

/// Puts `docs` before any description that the schema has.
fn described(mut schema: Value, docs: &str) -> Value {
    if !docs.is_empty() {
        schema["description"] = match schema["description"].as_str() {
            Some(inner) => format!("{docs}\n{inner}").into(),
            None => docs.into(),
        };
    }
    schema
}
