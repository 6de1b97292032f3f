//! JSON to component values. Other spellings of a value are accepted only where they can mean one thing.

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine as _};
use serde_json::{Map, Value};
use wasmtime::component::Val;

use super::error::{ArgumentError, quote};
use super::types::{Integer, MAX_SAFE_INTEGER, Member, Type, names, position};

type Encoded<T = Val> = Result<T, ArgumentError>;

pub(super) fn arguments(params: &[Member<Type>], json: &Value) -> Encoded<Vec<Val>> {
    match unquote(json).as_ref().unwrap_or(json) {
        Value::Object(object) => members(params, object, "parameter"),
        Value::Null => members(params, &Map::new(), "parameter"),
        Value::String(text) if text.is_empty() => members(params, &Map::new(), "parameter"),
        other => Err(ArgumentError::mismatch(format_args!("an object of named arguments ({})", names(params)), other)),
    }
}

/// Models often send an object or an array as a string of JSON.
fn unquote(json: &Value) -> Option<Value> {
    serde_json::from_str(json.as_str().filter(|text| text.trim_start().starts_with(['{', '[']))?).ok()
}

pub(super) fn value(ty: &Type, json: &Value) -> Encoded {
    let unquoted = if matches!(ty, Type::String | Type::Option(_)) { None } else { unquote(json) };
    let json = unquoted.as_ref().unwrap_or(json);
    let val = match (ty, json) {
        (Type::Bool, Value::Bool(value)) => Some(Val::Bool(*value)),
        (Type::Bool, Value::String(text)) => text.to_ascii_lowercase().parse().ok().map(Val::Bool),
        (Type::Integer(kind), _) => integer(*kind, json),
        (Type::F32, _) => float(json, f32::is_finite).map(Val::Float32),
        (Type::F64, _) => float(json, f64::is_finite).map(Val::Float64),
        (Type::Char, Value::String(text)) => text.parse().ok().map(Val::Char),
        (Type::String, Value::String(text)) => Some(Val::String(text.clone())),
        (Type::Bytes, Value::String(text)) => {
            let text = text.replace(['\r', '\n'], "");
            let bytes = BASE64_STANDARD_NO_PAD.decode(text.trim_end_matches('=')).ok();
            bytes.map(|bytes| Val::List(bytes.into_iter().map(Val::U8).collect()))
        }
        (Type::Bytes, Value::Array(items)) => {
            Some(Val::List(each(items, |_, item| value(&Type::Integer(Integer::U8), item))?))
        }
        (Type::List(ty), Value::Array(items)) => Some(Val::List(each(items, |_, item| value(ty, item))?)),
        (Type::Tuple(types), Value::Array(items)) if types.len() == items.len() => {
            Some(Val::Tuple(each(items, |index, item| value(&types[index], item))?))
        }
        (Type::Map(key_type, ty), Value::Object(object)) => {
            let entry = |key: &str, item| Ok((value(key_type, &key.into())?, value(ty, item)?));
            let entries =
                object.iter().map(|(key, item)| entry(key, item).map_err(|e: ArgumentError| e.at_index(quote(key))));
            Some(Val::Map(entries.collect::<Encoded<_>>()?))
        }
        (Type::Record(record), Value::Object(object)) => {
            let names = record.members.iter().map(|field| field.name.clone());
            Some(Val::Record(names.zip(members(&record.members, object, "field")?).collect()))
        }
        (Type::Enum(cases), Value::String(name)) => {
            position(&cases.members, name).map(|index| Val::Enum(cases.members[index].name.clone()))
        }
        (Type::Flags(flags), Value::Array(items)) => {
            let set = each(items, |_, item| {
                let index = item.as_str().and_then(|name| position(&flags.members, name));
                index.ok_or_else(|| ArgumentError::mismatch(format_args!("one of {}", names(&flags.members)), item))
            })?;
            let chosen = flags.members.iter().enumerate().filter(|(index, _)| set.contains(index));
            Some(Val::Flags(chosen.map(|(_, flag)| flag.name.clone()).collect()))
        }
        (Type::Option(_), Value::Null) => Some(Val::Option(None)),
        (Type::Option(inner), _) if inner.is_option() => match tagged(unquote(json).as_ref().unwrap_or(json)) {
            Some(("some", item)) => Some(Val::Option(payload("some", Some(inner), item)?)),
            _ => None,
        },
        (Type::Option(inner), _) => Some(Val::Option(Some(value(inner, json)?.into()))),
        (Type::Result(ok, err), _) => match tagged(json) {
            Some(("ok", item)) => Some(Val::Result(Ok(payload("ok", ok.as_deref(), item)?))),
            Some(("err", item)) => Some(Val::Result(Err(payload("err", err.as_deref(), item)?))),
            _ => None,
        },
        (Type::Variant(variant), _) => {
            let cases = &variant.members;
            match tagged(json).and_then(|(name, item)| Some((&cases[position(cases, name)?], item))) {
                Some((case, item)) => {
                    Some(Val::Variant(case.name.clone(), payload(&case.name, case.ty.as_ref(), item)?))
                }
                None => None,
            }
        }
        _ => None,
    };
    val.ok_or_else(|| ArgumentError::mismatch(expected(ty), json))
}

fn each<T>(items: &[Value], encode: impl Fn(usize, &Value) -> Encoded<T>) -> Encoded<Vec<T>> {
    items.iter().enumerate().map(|(index, item)| encode(index, item).map_err(|error| error.at_index(index))).collect()
}

fn members(members: &[Member<Type>], object: &Map<String, Value>, noun: &str) -> Encoded<Vec<Val>> {
    let mut given = vec![None; members.len()];
    for (key, item) in object {
        let index = position(members, key).ok_or_else(|| unknown(noun, key, members))?;
        if given[index].replace(item).is_some() {
            return Err(ArgumentError::new("given twice").in_member(&members[index].name));
        }
    }
    let encode = |ty: &Type, item| match item {
        Some(item) => value(ty, item),
        None if ty.is_option() => Ok(Val::Option(None)),
        None => Err(ArgumentError::new(format!("missing; expected {}", expected(ty)))),
    };
    members
        .iter()
        .zip(given)
        .map(|(member, item)| encode(&member.ty, item).map_err(|e| e.in_member(&member.name)))
        .collect()
}

pub(super) fn unknown(noun: &str, name: &str, members: &[Member<Type>]) -> ArgumentError {
    let known = if members.is_empty() { "there are none".to_owned() } else { format!("expected {}", names(members)) };
    ArgumentError::new(format!("unknown {noun} {}; {known}", quote(name)))
}

/// Splits `{"case": payload}`, or a bare `"case"`.
fn tagged(json: &Value) -> Option<(&str, &Value)> {
    match json {
        Value::String(tag) => Some((tag, &Value::Null)),
        Value::Object(object) if object.len() == 1 => object.iter().next().map(|(tag, item)| (tag.as_str(), item)),
        _ => None,
    }
}

fn payload(tag: &str, ty: Option<&Type>, json: &Value) -> Encoded<Option<Box<Val>>> {
    match ty {
        Some(ty) => value(ty, json).map(|val| Some(val.into())),
        None if json.is_null() || json.as_object().is_some_and(Map::is_empty) => Ok(None),
        None => Err(ArgumentError::mismatch("null", json)),
    }
    .map_err(|error| error.in_member(tag))
}

fn integer(kind: Integer, json: &Value) -> Option<Val> {
    let number = match json {
        Value::String(text) => text.trim().parse().ok()?,
        // `3.0` is an integer, but a larger float may already have been rounded.
        Value::Number(number) => number.as_i128().or_else(|| {
            let exact = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() <= MAX_SAFE_INTEGER as f64);
            exact.map(|float| float as i128)
        })?,
        _ => return None,
    };
    match kind {
        Integer::U8 => number.try_into().map(Val::U8),
        Integer::U16 => number.try_into().map(Val::U16),
        Integer::U32 => number.try_into().map(Val::U32),
        Integer::U64 => number.try_into().map(Val::U64),
        Integer::S8 => number.try_into().map(Val::S8),
        Integer::S16 => number.try_into().map(Val::S16),
        Integer::S32 => number.try_into().map(Val::S32),
        Integer::S64 => number.try_into().map(Val::S64),
    }
    .ok()
}

/// Parses digits, so that an `f32` is rounded once. Digits that overflow are refused: infinity must be spelled out.
fn float<F: std::str::FromStr + Copy>(json: &Value, is_finite: fn(F) -> bool) -> Option<F> {
    let text = match json {
        Value::Number(number) => number.to_string(),
        Value::String(text) => text.trim().to_owned(),
        _ => return None,
    };
    text.parse().ok().filter(|&float| is_finite(float) || !text.contains(|c: char| c.is_ascii_digit()))
}

/// A type's WIT name, and how to write it in JSON.
fn expected(ty: &Type) -> String {
    let form = match ty {
        Type::String => return ty.to_string(),
        Type::Bool => "true or false".to_owned(),
        Type::Integer(kind) => format!("an integer from {} to {}", kind.range().start(), kind.range().end()),
        Type::F32 | Type::F64 => "a number in its range".to_owned(),
        Type::Char => "a string of one character".to_owned(),
        Type::Bytes => "a base64 string, or an array of numbers from 0 to 255".to_owned(),
        Type::List(_) => "an array".to_owned(),
        Type::Map(..) => "an object".to_owned(),
        Type::Tuple(items) => format!("an array of {}", items.len()),
        Type::Option(_) => r#"null or {"some": value}"#.to_owned(),
        Type::Result(..) => r#"{"ok": value} or {"err": value}"#.to_owned(),
        Type::Record(record) => format!("an object with {}", names(&record.members)),
        Type::Variant(variant) => format!(r#""case" or {{"case": value}}, with one of {}"#, names(&variant.members)),
        Type::Enum(cases) => format!("one of {}", names(&cases.members)),
        Type::Flags(flags) => format!("an array of any of {}", names(&flags.members)),
    };
    format!("{ty} ({form})")
}
