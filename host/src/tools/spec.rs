//! A built-in tool's parameters. One table gives both the schema and the check, so they cannot differ.

use serde_json::{Map, Value, json};

use super::ToolDefinition;

pub(super) struct Spec {
    pub name: &'static str,
    pub description: &'static str,
    pub read_only: bool,
    pub params: &'static [Param],
}

pub(super) struct Param {
    name: &'static str,
    kind: Kind,
    required: bool,
    description: &'static str,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text,
    Count,
    Switch,
    Object,
}

pub(super) const fn required(name: &'static str, kind: Kind, description: &'static str) -> Param {
    Param { name, kind, required: true, description }
}

pub(super) const fn optional(name: &'static str, kind: Kind, description: &'static str) -> Param {
    Param { name, kind, required: false, description }
}

/// Names that models learnt from other agents' tools, and ours for the same thing.
const SYNONYMS: [(&str, &str); 7] = [
    ("file_path", "path"),
    ("old_text", "old_string"),
    ("new_text", "new_string"),
    ("cmd", "command"),
    ("args", "arguments"),
    ("skill", "name"),
    ("skill_name", "name"),
];

/// Arguments that fit a [`Spec`].
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Arguments(Map<String, Value>);

impl Spec {
    /// The schema keeps to the few keywords that every provider accepts.
    pub fn definition(&self) -> ToolDefinition {
        let schema = |param: &Param| json!({"type": param.kind.json_type(), "description": param.description});
        let properties: Map<_, _> = self.params.iter().map(|param| (param.name.to_owned(), schema(param))).collect();
        let required: Vec<_> = self.params.iter().filter(|param| param.required).map(|param| param.name).collect();
        let schema = json!({"type": "object", "properties": properties, "required": required});
        ToolDefinition { read_only: self.read_only, ..ToolDefinition::new(self.name, self.description, schema) }
    }

    pub fn check(&self, arguments: Value) -> Result<Arguments, String> {
        self.fit(arguments).map_err(|problem| {
            let usage = |param: &Param| {
                format!("{}{}: {}", param.name, if param.required { "" } else { "?" }, param.kind.json_type())
            };
            let usage: Vec<_> = self.params.iter().map(usage).collect();
            format!("{problem}. `{}` takes {{{}}}.", self.name, usage.join(", "))
        })
    }

    fn fit(&self, arguments: Value) -> Result<Arguments, String> {
        let given = match Kind::Object.coerce(arguments) {
            Some(Value::Object(given)) => given,
            _ => return Err("The arguments must be a JSON object".to_owned()),
        };
        let mut checked = Map::new();
        // Some models label every call with a `description`. Any other unknown key may mean something, like `append`.
        for (key, value) in given.into_iter().filter(|(key, value)| !value.is_null() && key != "description") {
            let param = self.param(&key).ok_or_else(|| format!("Unknown argument {key:?}"))?;
            if !param.required && value == "" {
                continue;
            }
            let value = param.kind.coerce(value).ok_or_else(|| format!("`{key}` must be {}", param.kind.in_words()))?;
            if checked.insert(param.name.to_owned(), value).is_some() {
                return Err(format!("`{}` is given twice", param.name));
            }
        }
        match self.params.iter().find(|param| param.required && !checked.contains_key(param.name)) {
            Some(param) => Err(format!("`{}` is missing", param.name)),
            None => Ok(Arguments(checked)),
        }
    }

    fn param(&self, key: &str) -> Option<&Param> {
        let named = |name: &str| self.params.iter().find(|param| param.name == name);
        named(key).or_else(|| named(SYNONYMS.iter().find(|(theirs, _)| *theirs == key)?.1))
    }
}

impl Kind {
    fn json_type(self) -> &'static str {
        match self {
            Self::Text => "string",
            Self::Count => "integer",
            Self::Switch => "boolean",
            Self::Object => "object",
        }
    }

    fn in_words(self) -> &'static str {
        match self {
            Self::Text => "a string",
            Self::Count => "a whole number, 0 or more",
            Self::Switch => "true or false",
            Self::Object => "an object",
        }
    }

    /// Models quote numbers, booleans and whole objects.
    fn coerce(self, value: Value) -> Option<Value> {
        let value = match (self, value) {
            (Self::Text, value) => value,
            (_, Value::String(text)) => serde_json::from_str(&text).ok()?,
            (_, value) => value,
        };
        match self {
            Self::Text => value.is_string().then_some(value),
            Self::Count => value.as_f64().filter(|n| *n >= 0.0 && n.fract() == 0.0).map(|n| (n as usize).into()),
            Self::Switch => value.is_boolean().then_some(value),
            Self::Object => value.is_object().then_some(value),
        }
    }
}

impl Arguments {
    pub fn into_json(self) -> Value {
        self.0.into()
    }

    /// A required string.
    pub fn text(&self, name: &str) -> &str {
        self.optional_text(name).unwrap_or_default()
    }

    pub fn optional_text(&self, name: &str) -> Option<&str> {
        self.0.get(name)?.as_str()
    }

    /// A position or an amount. Models write 0 for "not given".
    pub fn count(&self, name: &str) -> Option<usize> {
        self.0.get(name)?.as_u64()?.try_into().ok().filter(|count| *count > 0)
    }

    pub fn switch(&self, name: &str) -> bool {
        self.0.get(name) == Some(&Value::Bool(true))
    }

    pub fn object(&self, name: &str) -> Value {
        self.0.get(name).cloned().unwrap_or_else(|| json!({}))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SPEC: Spec = Spec {
        name: "look",
        description: "",
        read_only: true,
        params: &[
            required("path", Kind::Text, ""),
            optional("limit", Kind::Count, ""),
            optional("all", Kind::Switch, ""),
        ],
    };

    #[test]
    fn other_spellings_mean_the_same() {
        let usual = SPEC.check(json!({"path": "1", "limit": 2})).unwrap();
        for sent in [
            json!({"file_path": "1", "limit": "2", "all": null, "description": "Look at it"}),
            json!(r#"{"path": "1", "limit": 2.0, "all": ""}"#),
        ] {
            assert_eq!(SPEC.check(sent).unwrap(), usual);
        }
    }

    #[test]
    fn a_fault_is_named_with_the_usage() {
        for (sent, problem) in [
            (json!([]), "The arguments must be a JSON object"),
            (json!({}), "`path` is missing"),
            (json!({"path": 1}), "`path` must be a string"),
            (json!({"path": "a", "limit": -1}), "`limit` must be a whole number, 0 or more"),
            (json!({"path": "a", "append": true}), "Unknown argument \"append\""),
            (json!({"path": "a", "file_path": "b"}), "`path` is given twice"),
        ] {
            let usage = "`look` takes {path: string, limit?: integer, all?: boolean}.";
            assert_eq!(SPEC.check(sent).unwrap_err(), format!("{problem}. {usage}"));
        }
    }
}
