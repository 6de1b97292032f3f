//! Changes to a Chat Completions body that single providers need.

use serde_json::{Value, json};

/// DeepSeek wants the field on every turn of the model, also on those that it did not write itself.
pub(super) fn require_reasoning(body: &mut Value) {
    for message in elements(body, "messages").filter(|message| message["role"] == "assistant") {
        if !message["reasoning_content"].is_string() {
            message["reasoning_content"] = json!("");
        }
    }
}

/// Gemini's own API, which some gateways pass schemas on to, rejects keywords that are common in MCP servers' tools.
pub(super) fn simplify_schemas(body: &mut Value) {
    elements(body, "tools").for_each(|tool| simplify(&mut tool["function"]["parameters"]));
}

fn simplify(schema: &mut Value) {
    let Some(keywords) = schema.as_object_mut() else {
        return schema.as_array_mut().into_iter().flatten().for_each(simplify);
    };
    keywords.retain(|keyword, _| !matches!(keyword.as_str(), "$schema" | "additionalProperties"));
    if let Some(only) = keywords.shift_remove("const") {
        keywords.insert("enum".into(), json!([only]));
    }
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            // These keys are names, and a parameter may well be called `const`.
            ("properties" | "$defs" | "definitions", Value::Object(named)) => named.values_mut().for_each(simplify),
            ("items" | "prefixItems" | "anyOf" | "oneOf" | "allOf", inner) => simplify(inner),
            _ => {}
        }
    }
}

fn elements<'a>(body: &'a mut Value, field: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    body.get_mut(field).and_then(Value::as_array_mut).into_iter().flatten()
}
