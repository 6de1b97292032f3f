//! The only module that uses `serde_yaml`, which is archived upstream.
//!
//! Discovery never builds a tree. Values that nobody asks for are skipped with their aliases unexpanded, so an alias bomb
//! costs no more than its own length.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::{DeserializeOwned, Deserializer, Error, IgnoredAny, MapAccess, Visitor};

pub(super) const MAX_FIELDS: usize = 256;
/// The YAML scanner's time grows with the square of bracket nesting, and this count bounds the nesting.
pub(super) const MAX_BRACKETS: usize = 500;

/// The top-level keys in order, with repeats, or why `yaml` is not a valid mapping.
pub(super) fn keys(yaml: &str) -> Result<Vec<String>, String> {
    texts(yaml, |_| false).map(|(keys, _)| keys)
}

/// The [`keys`], and the [`text`] of those that are `wanted`. Fails also if one of those is a list or a mapping.
pub(super) fn texts(yaml: &str, wanted: fn(&str) -> bool) -> Result<Texts, String> {
    // The parser copies a directive's prefix into every node that uses it, which multiplies memory as aliases would.
    if yaml.contains("%TAG ") || yaml.contains("%TAG\t") {
        return Err("%TAG directives are not supported".into());
    }
    serde_yaml::Deserializer::from_str(yaml).deserialize_map(Keys(wanted)).map_err(|error| error.to_string())
}

/// The value of the key at `index` as it is spelled, so that `1.10` stays `1.10`. Null is empty. `None` when it is a
/// list or a mapping.
pub(super) fn text(yaml: &str, index: usize) -> Option<String> {
    value::<Option<String>>(yaml, index).map(Option::unwrap_or_default)
}

/// Whether the value of the key at `index` maps scalars to scalars.
pub(super) fn is_flat_mapping(yaml: &str, index: usize) -> bool {
    value::<BTreeMap<Scalar, Scalar>>(yaml, index).is_some()
}

/// The one place that builds a tree, and so it refuses aliases.
#[cfg(feature = "mcp")]
pub(super) fn to_json(yaml: &str) -> Result<serde_json::Value, String> {
    let names_after = |mark: char| {
        let ends_name = |c: char| !c.is_ascii_alphanumeric() && c != '-' && c != '_';
        let names = yaml.split(mark).skip(1).filter_map(move |rest| rest.split(ends_name).next());
        names.filter(|name| !name.is_empty()).collect::<std::collections::HashSet<_>>()
    };
    keys(yaml)?;
    if !names_after('&').is_disjoint(&names_after('*')) {
        return Err("the front matter uses YAML aliases; write their values out".into());
    }
    serde_yaml::from_str(yaml).map_err(|error| error.to_string())
}

/// The fields that `T` names. All others are skipped.
pub(super) fn part<T: DeserializeOwned>(yaml: &str) -> Option<T> {
    let is_safe = yaml.matches(['[', '{']).count() <= MAX_BRACKETS && !yaml.contains("%TAG");
    is_safe.then(|| serde_yaml::from_str(yaml).ok()).flatten()
}

fn value<T: DeserializeOwned>(yaml: &str, index: usize) -> Option<T> {
    serde_yaml::Deserializer::from_str(yaml).deserialize_map(ValueAt(index, PhantomData)).ok()
}

type Texts = (Vec<String>, Vec<Option<String>>);

struct Keys(fn(&str) -> bool);

impl<'de> Visitor<'de> for Keys {
    type Value = Texts;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("lines of `key: value`")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut keys, mut texts) = (Vec::new(), Vec::new());
        // One key past the limit is enough for the caller to refuse.
        while keys.len() <= MAX_FIELDS {
            let Some(key) = map.next_key::<String>()? else { return Ok((keys, texts)) };
            // Not for a repeated key, whose aliases could add up.
            texts.push(match self.0(&key) && !keys.contains(&key) {
                true => Some(map.next_value::<Option<String>>()?.unwrap_or_default()),
                false => map.next_value().map(|IgnoredAny| None)?,
            });
            keys.push(key);
        }
        while map.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
        Ok((keys, texts))
    }
}

struct ValueAt<T>(usize, PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for ValueAt<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Keys(|_| false).expecting(f)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<T, A::Error> {
        for _ in 0..self.0 {
            map.next_entry::<IgnoredAny, IgnoredAny>()?;
        }
        let (IgnoredAny, value) = map.next_entry()?.ok_or_else(|| A::Error::custom("no such key"))?;
        while map.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
        Ok(value)
    }
}

/// Any scalar, not kept: many aliases of one long string must not add up.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Scalar;

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_str(IgnoredAny).map(|IgnoredAny| Scalar)
    }
}
