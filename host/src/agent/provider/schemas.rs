//! Tools' schemas in a form that providers take. One that they do not take fails the whole request.

use serde_json::{Map, Value, json};

use super::wire::list;
use crate::tools::ToolDefinition;

/// What Anthropic or OpenAI refuse at the top of a schema.
const NOT_AT_THE_TOP: [&str; 7] = ["allOf", "anyOf", "oneOf", "not", "enum", "const", "$ref"];
const MAX_DEPTH: u32 = 8;
const MAX_QUOTED_CHARS: usize = 4000;

/// The same tool, or one whose schema allows at least as much. What that loses, its description tells.
pub(super) fn mended(tool: &ToolDefinition) -> ToolDefinition {
    let (original, mut tool) = (&tool.input_schema, tool.clone());
    if original["type"] != "object" || NOT_AT_THE_TOP.iter().any(|keyword| original.get(keyword).is_some()) {
        let (mut properties, mut required) = (Map::new(), Vec::new());
        gather(original, original, (true, 0), &mut properties, &mut required);
        tool.input_schema = json!({"type": "object", "properties": properties, "required": required});
        for definitions in ["$defs", "definitions"].into_iter().filter(|name| original[name].is_object()) {
            tool.input_schema[definitions] = original[definitions].clone();
        }
        tool.description = with_schema(&tool.description, original);
    }
    give_arrays_items(&mut tool.input_schema);
    tool
}

/// For a tool whose schema a server has refused all the same.
pub(super) fn in_words(tool: &ToolDefinition) -> ToolDefinition {
    let description = with_schema(&tool.description, &tool.input_schema);
    ToolDefinition { description, input_schema: json!({"type": "object", "properties": {}}), ..tool.clone() }
}

fn with_schema(description: &str, schema: &Value) -> String {
    format!("{description}\nIts arguments follow this JSON Schema: {:.MAX_QUOTED_CHARS$}", schema.to_string())
}

/// Collects the properties of all branches. Only those that `must_hold` can require one.
fn gather(
    root: &Value,
    schema: &Value,
    (must_hold, depth): (bool, u32),
    properties: &mut Map<String, Value>,
    required: &mut Vec<Value>,
) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        match properties.get_mut(name) {
            None => _ = properties.insert(name.clone(), property.clone()),
            Some(known) if known == property || list(&known["anyOf"]).contains(property) => {}
            Some(known) => match known.as_object_mut().filter(|it| it.len() == 1).and_then(|it| it.get_mut("anyOf")) {
                Some(Value::Array(branches)) => branches.push(property.clone()),
                _ => *known = json!({"anyOf": [known.take(), property]}),
            },
        }
    }
    for name in list(&schema["required"]).iter().filter(|name| must_hold && name.is_string()) {
        required.extend((!required.contains(name)).then(|| name.clone()));
    }
    if depth == MAX_DEPTH {
        return;
    }
    // A branch's own references are followed once, or a few definitions could multiply without end.
    let target = schema["$ref"].as_str().and_then(|pointer| root.pointer(pointer.strip_prefix('#')?));
    if let Some(target) = target.filter(|_| depth < 2) {
        gather(root, target, (must_hold, depth + 1), properties, required);
    }
    for keyword in ["allOf", "anyOf", "oneOf"] {
        for branch in list(&schema[keyword]) {
            gather(root, branch, (must_hold && keyword == "allOf", depth + 1), properties, required);
        }
    }
}

fn give_arrays_items(schema: &mut Value) {
    match schema {
        Value::Array(branches) => branches.iter_mut().for_each(give_arrays_items),
        Value::Object(keywords) => {
            if keywords.get("type").is_some_and(|kind| kind == "array" || list(kind).contains(&json!("array"))) {
                keywords.entry("items").or_insert(json!({}));
            }
            let is_schema = |keyword: &str| !matches!(keyword, "const" | "default" | "enum" | "examples");
            keywords.iter_mut().filter(|(keyword, _)| is_schema(keyword)).for_each(|(_, it)| give_arrays_items(it));
        }
        _ => {}
    }
}
