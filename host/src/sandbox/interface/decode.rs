//! Component values to JSON.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde_json::{Map, Value};
use wasmtime::component::Val;

use super::types::{MAX_SAFE_INTEGER, Type};

/// A value that may be absent, which is `null`.
pub(super) fn payload(ty: Option<&Type>, val: Option<Box<Val>>) -> Value {
    ty.zip(val).map_or(Value::Null, |(ty, val)| value(ty, *val))
}

pub(super) fn value(ty: &Type, val: Val) -> Value {
    match (ty, val) {
        (_, Val::Bool(value)) => value.into(),
        (_, Val::U8(value)) => value.into(),
        (_, Val::U16(value)) => value.into(),
        (_, Val::U32(value)) => value.into(),
        (_, Val::S8(value)) => value.into(),
        (_, Val::S16(value)) => value.into(),
        (_, Val::S32(value)) => value.into(),
        // Many readers hold numbers as doubles, and would round these without a word.
        (_, Val::U64(value)) if value > MAX_SAFE_INTEGER => value.to_string().into(),
        (_, Val::S64(value)) if value.unsigned_abs() > MAX_SAFE_INTEGER => value.to_string().into(),
        (_, Val::U64(value)) => value.into(),
        (_, Val::S64(value)) => value.into(),
        // Through its shortest digits, or 0.1 would become 0.10000000149011612.
        (_, Val::Float32(value)) => float(value.to_string().parse().unwrap_or(value.into())),
        (_, Val::Float64(value)) => float(value),
        (_, Val::Char(value)) => value.to_string().into(),
        (_, Val::String(text) | Val::Enum(text) | Val::Variant(text, None)) => text.into(),
        (_, Val::Flags(names)) => names.into(),
        (Type::Bytes, Val::List(items)) => {
            let bytes = items.iter().filter_map(|item| if let Val::U8(byte) = item { Some(*byte) } else { None });
            BASE64_STANDARD.encode(bytes.collect::<Vec<_>>()).into()
        }
        (Type::List(ty), Val::List(items)) => items.into_iter().map(|item| value(ty, item)).collect(),
        (Type::Map(key_type, ty), Val::Map(entries)) => {
            let key = |key| match value(key_type, key) {
                Value::String(text) => text,
                other => other.to_string(),
            };
            entries.into_iter().map(|(name, item)| (key(name), value(ty, item))).collect()
        }
        (Type::Tuple(types), Val::Tuple(items)) => types.iter().zip(items).map(|(ty, item)| value(ty, item)).collect(),
        (Type::Record(record), Val::Record(fields)) => {
            record.members.iter().zip(fields).map(|(field, (name, item))| (name, value(&field.ty, item))).collect()
        }
        (Type::Variant(variant), Val::Variant(name, item)) => {
            let case = variant.members.iter().find(|case| case.name == name);
            tagged(&name, payload(case.and_then(|case| case.ty.as_ref()), item))
        }
        (Type::Option(ty), Val::Option(Some(item))) if ty.is_option() => tagged("some", value(ty, *item)),
        (Type::Option(ty), Val::Option(item)) => payload(Some(ty), item),
        (Type::Result(ok, _), Val::Result(Ok(item))) => tagged("ok", payload(ok.as_deref(), item)),
        (Type::Result(_, err), Val::Result(Err(item))) => tagged("err", payload(err.as_deref(), item)),
        // The engine read the value with the same type, and functions that return handles are never called.
        _ => Value::Null,
    }
}

fn tagged(tag: &str, value: Value) -> Value {
    Map::from_iter([(tag.to_owned(), value)]).into()
}

pub(super) fn float(value: f64) -> Value {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value.is_nan() => "NaN".into(),
        _ => value.into(),
    }
}
