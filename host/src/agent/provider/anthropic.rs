//! Anthropic Messages.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::wire::{Decoder, Origin, add_part, append, count, emit, list, text};
use super::{Delta, OnDelta, ProviderError, Request};
use crate::agent::{Message, Reply, StopReason, ToolCall, Usage};
use crate::tools::{Picture, portable_name};

/// How many blocks before a cache mark the server searches for an earlier one.
const LOOKBACK: usize = 20;

pub(super) fn encode(request: Request<'_>, origin: &Origin) -> Value {
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    for message in request.messages {
        let (role, blocks) = match message {
            Message::User(text) => ("user", vec![json!({"type": "text", "text": text})]),
            Message::Assistant(reply) => ("assistant", assistant(reply, origin)),
            Message::Picture(picture) => ("user", vec![image(picture)]),
            Message::Tool(result) => {
                let mut block = json!({
                    "type": "tool_result",
                    "tool_use_id": portable_name(&result.id),
                    "content": result.text,
                    "is_error": result.is_error,
                });
                result.pictures.iter().for_each(|picture| add_part(&mut block["content"], "text", image(picture)));
                ("user", vec![block])
            }
        };
        match turns.last_mut() {
            Some((last, content)) if *last == role => content.extend(blocks),
            _ => turns.push((role, blocks)),
        }
    }
    // One cache mark keeps the tools and system prompt across conversations. The top-level one follows this one.
    let cache = json!({"type": "ephemeral"});
    // After a turn of many calls, the end of the previous request is out of that mark's reach.
    if let [.., (_, previous), (_, reply), (_, results)] = &mut turns[..]
        && reply.len() + results.len() >= LOOKBACK
        && let Some(block) = previous.last_mut().filter(|block| matches!(text(&block["type"]), "text" | "tool_result"))
    {
        block["cache_control"] = cache.clone();
    }
    let mut body = json!({
        "system": [{"type": "text", "text": request.system, "cache_control": cache}],
        "messages": Value::from_iter(turns.into_iter().map(|(role, content)| json!({"role": role, "content": content}))),
        "cache_control": cache,
    });
    if !request.tools.is_empty() {
        let tools = request.tools.iter();
        body["tools"] = tools
            .map(|tool| json!({"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}))
            .collect();
    }
    body
}

fn image(picture: &Picture) -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": picture.media_type(), "data": picture.base64()}})
}

fn assistant(reply: &Reply, origin: &Origin) -> Vec<Value> {
    let mut calls = reply.calls.iter().map(
        |call| json!({"type": "tool_use", "id": portable_name(&call.id), "name": call.name, "input": call.replayed()}),
    );
    let kept = list(origin.signed_state(reply));
    let mut blocks = Vec::new();
    if kept.is_empty() && !reply.text.trim().is_empty() {
        blocks.push(json!({"type": "text", "text": reply.text}));
    }
    for block in kept {
        blocks.extend(if block["type"] == "tool_use" { calls.next() } else { Some(block.clone()) });
    }
    blocks.extend(calls);
    blocks
}

#[derive(Default)]
pub(super) struct Turn {
    /// By index: each block, and the JSON of its input so far.
    blocks: BTreeMap<u64, (Value, String)>,
    usage: Value,
    stop: Option<StopReason>,
    stop_detail: String,
}

impl Decoder for Turn {
    fn frame(&mut self, frame: &Value, on_delta: OnDelta<'_>) -> Result<bool, ProviderError> {
        match text(&frame["type"]) {
            "message_start" => self.add_usage(&frame["message"]["usage"]),
            "content_block_start" if frame["content_block"].is_object() => {
                let block = &frame["content_block"];
                emit(on_delta, Delta::Reasoning, text(&block["thinking"]));
                emit(on_delta, Delta::Text, text(&block["text"]));
                self.blocks.insert(count(&frame["index"]), (block.clone(), String::new()));
            }
            "content_block_delta" => self.delta(count(&frame["index"]), &frame["delta"], on_delta)?,
            "message_delta" => {
                self.add_usage(&frame["usage"]);
                self.stop = stop(text(&frame["delta"]["stop_reason"]))?.or(self.stop);
                let details = ["category", "explanation"].map(|field| text(&frame["delta"]["stop_details"][field]));
                self.stop_detail += details.join(": ").trim_matches([':', ' ']);
            }
            "message_stop" => return Ok(true),
            _ => {}
        }
        Ok(false)
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        let cached_tokens = count(&self.usage["cache_read_input_tokens"]);
        let fresh =
            count(&self.usage["input_tokens"]).saturating_add(count(&self.usage["cache_creation_input_tokens"]));
        let usage = Usage {
            input_tokens: fresh.saturating_add(cached_tokens),
            cached_tokens,
            output_tokens: count(&self.usage["output_tokens"]),
        };
        let mut reply = Reply { stop: self.stop?, stop_detail: self.stop_detail, usage, ..Reply::default() };
        let mut kept = Vec::new();
        for (mut block, mut input) in self.blocks.into_values() {
            match text(&block["type"]) {
                "tool_use" => {
                    if input.is_empty() && block["input"].is_object() {
                        input = block["input"].to_string();
                    }
                    let id = text(&block["id"]).to_owned();
                    reply.calls.push(ToolCall { id, ..ToolCall::new(text(&block["name"]), input) });
                    kept.push(json!({"type": "tool_use"}));
                }
                // Blank text, and thinking that was cut off before its signature, are rejected as input.
                "text" if text(&block["text"]).trim().is_empty() => reply.text.push_str(text(&block["text"])),
                "thinking" if reply.stop != StopReason::Complete && text(&block["signature"]).is_empty() => {}
                _ => {
                    reply.text.push_str(text(&block["text"]));
                    if let Ok(input) = serde_json::from_str(&input) {
                        block["input"] = input;
                    }
                    kept.push(block);
                }
            }
        }
        reply.state = kept.into();
        Some(reply)
    }
}

impl Turn {
    fn delta(&mut self, index: u64, delta: &Value, on_delta: OnDelta<'_>) -> Result<(), ProviderError> {
        let Some((block, input)) = self.blocks.get_mut(&index) else {
            return Err(ProviderError::temporary("the server continued a block that it had not started"));
        };
        match text(&delta["type"]) {
            "text_delta" => {
                append(block, "text", text(&delta["text"]));
                emit(on_delta, Delta::Text, text(&delta["text"]));
            }
            "thinking_delta" => {
                append(block, "thinking", text(&delta["thinking"]));
                emit(on_delta, Delta::Reasoning, text(&delta["thinking"]));
            }
            "signature_delta" => append(block, "signature", text(&delta["signature"])),
            "input_json_delta" => input.push_str(text(&delta["partial_json"])),
            _ => {}
        }
        Ok(())
    }

    /// Later counts are totals, and replace earlier ones.
    fn add_usage(&mut self, usage: &Value) {
        for (field, tokens) in usage.as_object().into_iter().flatten().filter(|(_, tokens)| count(tokens) > 0) {
            self.usage[field] = tokens.clone();
        }
    }
}

fn stop(reason: &str) -> Result<Option<StopReason>, ProviderError> {
    Ok(Some(match reason {
        "" => return Ok(None),
        "model_context_window_exceeded" => {
            return Err(ProviderError::overflow("it filled up during a turn", None));
        }
        // Anthropic says to discard such a turn, and not to run its calls.
        "schema_enforcement_failed" | "server_timeout" => {
            return Err(ProviderError::temporary(format!("the server ended the turn with `{reason}`")));
        }
        "max_tokens" => StopReason::Length,
        "pause_turn" => StopReason::Paused,
        "refusal" => StopReason::Refused,
        _ => StopReason::Complete,
    }))
}
