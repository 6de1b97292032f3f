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
    /// Whether it began as no more than the name of the whole call before it.
    may_be_echo: bool,
}

impl PartialCall {
    /// Some servers name a call once more when it ends.
    pub(super) fn is_echo(&self) -> bool {
        self.may_be_echo && self.call.arguments.trim().is_empty()
    }

    /// Whether a fragment with a name, and these arguments, can only be another call.
    fn is_over(&self, name: &str, arguments: &Value) -> bool {
        let starts_anew = text(arguments).trim_start().starts_with('{') || text(arguments).is_empty();
        let own = self.call.arguments.trim_end();
        let is_whole = || own.ends_with('}') && serde_json::from_str::<serde::de::IgnoredAny>(own).is_ok();
        !name.is_empty() && !self.call.name.is_empty() && (self.call.name != name || (starts_anew && is_whole()))
    }
}

/// Adds one fragment to the call that it belongs to.
pub(super) fn add_fragment(calls: &mut Vec<PartialCall>, fragment: &Value) -> Result<(), ProviderError> {
    let (id, index, name) = (text(&fragment["id"]), fragment["index"].as_u64(), text(&fragment["function"]["name"]));
    let owner = owner(calls, id, index, name);
    // With an id, only new arguments make a new call.
    let arguments = &fragment["function"]["arguments"];
    let is_over = |at: &usize| {
        calls[*at].is_over(name, arguments) && (id.is_empty() || calls[*at].call.arguments != text(arguments))
    };
    let ended = owner.filter(is_over);
    let position = match owner.filter(|_| ended.is_none()) {
        Some(position) => position,
        None if calls.len() == MAX_CALLS => {
            return Err(ProviderError::Fatal(format!("the model made more than {MAX_CALLS} calls in one turn")));
        }
        None => {
            let may_be_echo = ended.is_some_and(|at| calls[at].call.name == name);
            calls.push(PartialCall { index, call: ToolCall::default(), extra_content: Value::Null, may_be_echo });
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
    by_index
}
