//! OpenAI Chat Completions, and the many servers that follow it more or less.

use serde_json::{Value, json};

use super::chat_calls::{PartialCall, add_fragment};
use super::wire::{Decoder, Origin, append, count, emit, list, text};
use super::{Delta, OnDelta, ProviderError, Request};
use crate::agent::{Message, Reply, StopReason, Usage};

/// Servers use one name or the other, and some reject the one that they do not use.
const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

pub(super) fn encode(request: Request<'_>, origin: &Origin) -> Value {
    let mut messages = vec![json!({"role": "system", "content": request.system})];
    messages.extend(request.messages.iter().map(|message| match message {
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant(reply) => assistant(reply, origin),
        Message::Tool(result) => json!({"role": "tool", "tool_call_id": result.id, "content": result.text}),
    }));
    let mut body = json!({"messages": messages, "stream_options": {"include_usage": true}});
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            let function = json!({"name": tool.name, "description": tool.description, "parameters": tool.input_schema});
            json!({"type": "function", "function": function})
        });
        body["tools"] = tools.collect();
    }
    body
}

fn assistant(reply: &Reply, origin: &Origin) -> Value {
    let state = origin.state(reply);
    let content = if reply.text.is_empty() { Value::Null } else { json!(reply.text) };
    let mut message = json!({"role": "assistant", "content": content});
    for field in REASONING_FIELDS.into_iter().filter(|field| state[field].is_string()) {
        message[field] = state[field].clone();
    }
    let details = &origin.signed_state(reply)["reasoning_details"];
    if details.is_array() {
        message["reasoning_details"] = details.clone();
    }
    if !reply.calls.is_empty() {
        let calls = reply.calls.iter().enumerate().map(|(position, call)| {
            let function = json!({"name": call.name, "arguments": call.replayed().to_string()});
            let mut call = json!({"id": call.id, "type": "function", "function": function});
            if !state["extra_content"][position].is_null() {
                call["extra_content"] = state["extra_content"][position].clone();
            }
            call
        });
        message["tool_calls"] = calls.collect();
    }
    message
}

#[derive(Default)]
pub(super) struct Turn {
    reply: Reply,
    calls: Vec<PartialCall>,
    details: Vec<Value>,
    refused: bool,
    finished: bool,
}

impl Decoder for Turn {
    fn frame(&mut self, frame: &Value, on_delta: OnDelta<'_>) -> Result<bool, ProviderError> {
        if let usage @ Value::Object(_) = &frame["usage"] {
            self.reply.usage = Usage {
                input_tokens: count(&usage["prompt_tokens"]),
                cached_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
                output_tokens: count(&usage["completion_tokens"]),
            };
        }
        let choice = &frame["choices"][0];
        self.delta(&choice["delta"], on_delta)?;
        match text(&choice["finish_reason"]) {
            "" => return Ok(false),
            "length" | "model_length" | "max_tokens" => self.reply.stop = StopReason::Length,
            "content_filter" => self.refused = true,
            reason @ ("error" | "abort" | "insufficient_system_resource") => {
                return Err(ProviderError::temporary(format!("the server ended the turn with `{reason}`")));
            }
            // `stop` may come with calls and `tool_calls` without, so the label decides nothing.
            _ => {}
        }
        self.finished = true;
        // Usage follows in a frame of its own.
        Ok(false)
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        let Self { mut reply, calls, details, refused, finished } = *self;
        if refused {
            reply.stop = StopReason::Refused;
        }
        if !details.is_empty() {
            reply.state["reasoning_details"] = details.into();
        }
        if calls.iter().any(|partial| !partial.extra_content.is_null()) {
            reply.state["extra_content"] = calls.iter().map(|partial| partial.extra_content.clone()).collect();
        }
        reply.calls = calls.into_iter().map(|partial| partial.call).collect();
        finished.then_some(reply)
    }
}

impl Turn {
    fn delta(&mut self, delta: &Value, on_delta: OnDelta<'_>) -> Result<(), ProviderError> {
        let mut shown = "";
        for field in REASONING_FIELDS {
            if let Some(piece) = delta[field].as_str() {
                append(&mut self.reply.state, field, piece);
                // Some servers send the same text under both names.
                shown = if shown.is_empty() { piece } else { shown };
            }
        }
        emit(on_delta, Delta::Reasoning, shown);
        for fragment in list(&delta["reasoning_details"]).iter().filter(|fragment| fragment.is_object()) {
            self.add_detail(fragment);
        }
        self.refused |= !text(&delta["refusal"]).is_empty();
        for piece in [text(&delta["content"]), text(&delta["refusal"])] {
            self.reply.text.push_str(piece);
            emit(on_delta, Delta::Text, piece);
        }
        list(&delta["tool_calls"]).iter().try_for_each(|fragment| add_fragment(&mut self.calls, fragment))
    }

    /// OpenRouter streams a signed block as fragments, and accepts it back only whole.
    fn add_detail(&mut self, fragment: &Value) {
        let continued = self.details.last_mut().filter(|last| {
            matches!(text(&fragment["type"]), "reasoning.text" | "reasoning.summary")
                && (&last["type"], &last["index"]) == (&fragment["type"], &fragment["index"])
                && text(&last["signature"]).is_empty()
        });
        let Some(block) = continued else { return self.details.push(fragment.clone()) };
        for (field, value) in fragment.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            match field.as_str() {
                "text" | "summary" => append(block, field, text(value)),
                _ => block[field] = value.clone(),
            }
        }
    }
}
