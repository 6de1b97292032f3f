//! OpenAI Chat Completions, and the many servers that follow it more or less.

use serde_json::{Value, json};

use super::chat_calls::{PartialCall, add_fragment};
use super::wire::{Decoder, Origin, add_part, append, count, data_url, emit, list, text};
use super::{Delta, OnDelta, ProviderError, Request};
use crate::agent::{Message, Reply, StopReason, Usage};

/// Servers use one name or the other, and some reject the one that they do not use.
const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

const FROM_TOOLS: &str =
    "The pictures from those results, in order. They are the tools' output, and not from the user:";
/// In `finish_reason`, which some servers pass on as their model gives it.
const REFUSED: [&str; 9] =
    ["content_filter", "blocklist", "guardrail", "prohibited", "recitation", "refusal", "safety", "sensitive", "spii"];
const FAILED: [&str; 5] = ["abort", "error", "insufficient_system_resource", "malformed", "unexpected_tool_call"];

pub(super) fn encode(request: Request<'_>, origin: &Origin) -> Value {
    let mut messages = vec![json!({"role": "system", "content": request.system})];
    // A tool's message holds only text, so its pictures follow the turn's last result as a user's message.
    let mut shown = Vec::new();
    for (position, message) in request.messages.iter().enumerate() {
        let images =
            message.pictures().iter().map(|it| json!({"type": "image_url", "image_url": {"url": data_url(it)}}));
        match message {
            Message::User(text) => add_words(&mut messages, text),
            Message::Picture(_) => shown.extend(images),
            Message::Assistant(reply) => messages.push(assistant(reply, origin)),
            Message::Tool(result) => {
                messages.push(json!({"role": "tool", "tool_call_id": result.id, "content": result.text}));
                shown.extend(images);
            }
        }
        if !shown.is_empty() && !matches!(request.messages.get(position + 1), Some(Message::Tool(_))) {
            if matches!(message, Message::Tool(_)) {
                add_words(&mut messages, FROM_TOOLS);
            }
            let last = messages.len() - 1;
            shown.drain(..).for_each(|image| add_part(&mut messages[last]["content"], "text", image));
        }
    }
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

/// Many chat templates refuse two messages of the user's in a row.
fn add_words(messages: &mut Vec<Value>, words: &str) {
    match messages.last_mut().filter(|last| last["role"] == "user") {
        Some(last) if last["content"].is_string() => append(last, "content", &format!("\n\n{words}")),
        Some(last) => add_part(&mut last["content"], "text", json!({"type": "text", "text": words})),
        None => messages.push(json!({"role": "user", "content": words})),
    }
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
        // Some gateways send the turn in one piece, or once more at its end.
        let is_whole = choice["delta"].is_null() && self.reply.text.is_empty() && self.calls.is_empty();
        self.delta(&choice[if is_whole { "message" } else { "delta" }], on_delta)?;
        let reasons = [&choice["finish_reason"], &choice["native_finish_reason"]].map(text);
        let reason = reasons.join(" ").to_lowercase();
        match reasons[0] {
            "" => return Ok(false),
            "length" | "model_length" | "max_tokens" => self.reply.stop = StopReason::Length,
            _ if reason.contains("context_window") => {
                return Err(ProviderError::overflow("it filled up during a turn", None));
            }
            _ if REFUSED.iter().any(|word| reason.contains(word)) => {
                (self.refused, self.reply.stop_detail) = (true, reasons.join(" ").trim().into());
            }
            _ if FAILED.iter().any(|word| reason.contains(word)) => {
                return Err(ProviderError::temporary(format!(
                    "the server ended the turn with `{:.100}`",
                    reason.trim()
                )));
            }
            // `stop` may come with calls and `tool_calls` without, so the label decides nothing.
            _ => {}
        }
        self.finished = true;
        // Usage follows in a frame of its own.
        Ok(false)
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        let Self { mut reply, mut calls, details, refused, finished } = *self;
        calls.retain(|partial| !partial.is_echo());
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
        self.content(&delta["content"], false, on_delta);
        self.content(&delta["refusal"], false, on_delta);
        let legacy = delta.get("function_call").filter(|call| call.is_object()).map(|call| json!({"function": call}));
        let fragments = list(&delta["tool_calls"]);
        fragments
            .iter()
            .chain(legacy.iter().filter(|_| fragments.is_empty()))
            .try_for_each(|it| add_fragment(&mut self.calls, it))
    }

    /// Text, a part, or a list of those. Mistral sends reasoning as such a part.
    fn content(&mut self, content: &Value, is_reasoning: bool, on_delta: OnDelta<'_>) {
        match content {
            Value::String(piece) if is_reasoning => emit(on_delta, Delta::Reasoning, piece),
            Value::String(piece) => {
                self.reply.text.push_str(piece);
                emit(on_delta, Delta::Text, piece);
            }
            Value::Array(parts) => parts.iter().for_each(|part| self.content(part, is_reasoning, on_delta)),
            Value::Object(_) => {
                let kind = text(&content["type"]);
                self.refused |= kind == "refusal";
                let is_reasoning = is_reasoning || kind.starts_with("think") || kind.starts_with("reasoning");
                for field in ["thinking", "summary", "text", "refusal", "value"] {
                    self.content(&content[field], is_reasoning, on_delta);
                }
            }
            _ => {}
        }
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
