//! Command-line flags to JSON arguments.

use serde_json::{Map, Value};

use super::error::{ArgumentError, quote};
use super::types::{Member, Type, position};
use super::{decode, encode};

pub(super) fn parse(params: &[Member<Type>], words: &[String]) -> Result<Value, ArgumentError> {
    let mut given = vec![Vec::new(); params.len()];
    let mut words = words.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        let flag = word.strip_prefix("--").ok_or_else(|| {
            ArgumentError::new(format!("{} follows no flag; write each argument as --name value", quote(word)))
        })?;
        let (name, attached) = flag.split_once('=').map_or((flag, None), |(name, text)| (name, Some(text)));
        let index = position(params, name).ok_or_else(|| encode::unknown("parameter", name, params))?;
        let param = &params[index];
        let text = attached.or_else(|| match required(&param.ty) {
            Type::Bool => words.next_if(|next| !next.starts_with("--")).or(Some("true")),
            _ => words.next(),
        });
        let missing = || ArgumentError::new(format!("--{} needs a value of type {}", param.name, param.ty));
        given[index].push(text.ok_or_else(|| missing().in_member(&param.name))?);
    }
    let mut arguments = Map::new();
    for (param, texts) in params.iter().zip(given) {
        if let Some(value) = argument(&param.ty, &texts).map_err(|error| error.in_member(&param.name))? {
            arguments.insert(param.name.clone(), value);
        }
    }
    Ok(arguments.into())
}

/// The type without its `option`, which a flag expresses by being there.
fn required(ty: &Type) -> &Type {
    match ty {
        Type::Option(inner) if !inner.is_option() => inner,
        _ => ty,
    }
}

/// The value of one parameter, from every use of its flag.
fn argument(ty: &Type, texts: &[&str]) -> Result<Option<Value>, ArgumentError> {
    if texts.is_empty() {
        return Ok(matches!(ty, Type::Bool).then_some(false.into()));
    }
    let ty = required(ty);
    let array = || serde_json::from_str(texts[0]).ok().filter(|json: &Value| json.is_array() && texts.len() == 1);
    Ok(Some(match (ty, texts) {
        (Type::List(item), _) => {
            // One array is the whole list, unless it makes sense only as one item.
            let is_item = |json: &Value| encode::value(ty, json).is_err() && encode::value(item, json).is_ok();
            match array().filter(|json| !is_item(json)) {
                Some(list) => list,
                None => texts.iter().map(|text| single(item, text)).collect::<Result<_, _>>()?,
            }
        }
        (Type::Flags(_), _) => array().unwrap_or_else(|| {
            texts.iter().flat_map(|text| text.split(',')).map(str::trim).filter(|name| !name.is_empty()).collect()
        }),
        (_, [text]) => single(ty, text)?,
        _ => return Err(ArgumentError::new("given twice")),
    }))
}

fn single(ty: &Type, text: &str) -> Result<Value, ArgumentError> {
    let is_compound = text.trim_start().starts_with(['{', '[']);
    Ok(match required(ty) {
        Type::String | Type::Char | Type::Enum(_) => text.into(),
        _ if is_compound => {
            serde_json::from_str(text).map_err(|error| ArgumentError::new(format!("not valid JSON: {error}")))?
        }
        Type::Bytes | Type::Variant(_) => text.into(),
        Type::F64 => text.parse().ok().filter(|float: &f64| float.is_finite()).map_or(text.into(), decode::float),
        _ => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
    })
}
