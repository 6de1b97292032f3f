//! Puts Chat Completions tool calls together from their fragments.

use serde_json::Value;

use super::ProviderError;
use super::wire::text;
use crate::agent::ToolCall;

const MAX_CALLS: usize = 1024;

pub(super) struct PartialCall {
    /// A label, never a position: it may be absent, start at 1, or be 0 for every call.
    index: Option<u64>,
    pub(super) call: ToolCall,
    /// Gemini's thought signature.
    pub(super) extra_content: Value,
}

/// Adds one fragment to the call that it belongs to.
pub(super) fn add_fragment(calls: &mut Vec<PartialCall>, fragment: &Value) -> Result<(), ProviderError> {
    let (id, index, name) = (text(&fragment["id"]), fragment["index"].as_u64(), text(&fragment["function"]["name"]));
    let position = match owner(calls, id, index, name) {
        Some(position) => position,
        None if calls.len() == MAX_CALLS => {
            return Err(ProviderError::Fatal(format!("the model made more than {MAX_CALLS} calls in one turn")));
        }
        None => {
            calls.push(PartialCall { index, call: ToolCall::default(), extra_content: Value::Null });
            calls.len() - 1
        }
    };
    let PartialCall { call, extra_content, .. } = &mut calls[position];
    if !id.is_empty() {
        id.clone_into(&mut call.id);
    }
    if !name.is_empty() {
        name.clone_into(&mut call.name);
    }
    match &fragment["function"]["arguments"] {
        Value::Null => {}
        Value::String(piece) => call.arguments.push_str(piece),
        whole => call.arguments.push_str(&whole.to_string()),
    }
    if !fragment["extra_content"].is_null() {
        extra_content.clone_from(&fragment["extra_content"]);
    }
    Ok(())
}

/// The call that a fragment continues, or none if it starts one.
fn owner(calls: &[PartialCall], id: &str, index: Option<u64>, name: &str) -> Option<usize> {
    let by_index = calls.iter().rposition(|partial| index.is_none() || partial.index == index);
    if !id.is_empty() {
        // A name under a new index starts a call even if the server gives every call one id.
        let by_id = calls.iter().rposition(|partial| partial.call.id == id && (name.is_empty() || by_index.is_some()));
        return by_index.filter(|&position| calls[position].call.id == id).or(by_id);
    }
    if name.is_empty() {
        return by_index.or(calls.len().checked_sub(1));
    }
    // With neither id nor index, a name after whole arguments is the only sign of a new call.
    by_index.filter(|&position| {
        let call = &calls[position].call;
        index.is_some() || call.name.is_empty() || (call.name == name && !call.arguments.trim_end().ends_with('}'))
    })
}
