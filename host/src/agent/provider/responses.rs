//! OpenAI Responses, used without storing anything on the server.

use serde_json::{Value, json};

use super::wire::{Decoder, Origin, add_part, count, data_url, emit, list, text};
use super::{Delta, OnDelta, ProviderError, Request};
use crate::agent::{Message, Reply, StopReason, ToolCall, Usage};

pub(super) fn encode(request: Request<'_>, origin: &Origin) -> Value {
    let mut input = Vec::new();
    for message in request.messages {
        let add_pictures = |content: &mut Value| {
            for picture in message.pictures() {
                add_part(
                    content,
                    "input_text",
                    json!({"type": "input_image", "image_url": data_url(picture), "detail": "auto"}),
                );
            }
        };
        match message {
            Message::User(text) => input.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => add_assistant(&mut input, reply, origin),
            Message::Picture(_) => input.last_mut().into_iter().for_each(|words| add_pictures(&mut words["content"])),
            Message::Tool(result) => {
                let mut output = json!(result.text);
                add_pictures(&mut output);
                input.push(json!({"type": "function_call_output", "call_id": result.id, "output": output}));
            }
        }
    }
    let mut body = json!({
        "instructions": request.system,
        "input": input,
        "store": false,
        "include": ["reasoning.encrypted_content"],
    });
    if !request.tools.is_empty() {
        // Strict mode would make every optional parameter required.
        let tools = request.tools.iter().map(|tool| {
            json!({
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.input_schema,
                "strict": false,
            })
        });
        body["tools"] = tools.collect();
    }
    body
}

fn add_assistant(input: &mut Vec<Value>, reply: &Reply, origin: &Origin) {
    let mut calls = reply.calls.iter().map(|call| {
        let arguments = call.replayed().to_string();
        json!({"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments})
    });
    let items = list(origin.state(reply));
    if items.is_empty() && !reply.text.is_empty() {
        input.push(json!({"role": "assistant", "content": reply.text}));
    }
    for item in items {
        input.extend(if item["type"] == "function_call" { calls.next() } else { Some(item.clone()) });
    }
    input.extend(calls);
}

#[derive(Default)]
pub(super) struct Turn {
    streamed: String,
    items: Vec<Value>,
    end: Option<(StopReason, Usage)>,
    stop_detail: String,
}

impl Decoder for Turn {
    fn frame(&mut self, frame: &Value, on_delta: OnDelta<'_>) -> Result<bool, ProviderError> {
        match text(&frame["type"]) {
            "response.output_text.delta" | "response.refusal.delta" => {
                self.streamed.push_str(text(&frame["delta"]));
                emit(on_delta, Delta::Text, text(&frame["delta"]));
            }
            "response.reasoning_summary_text.delta" | "response.reasoning_text.delta" => {
                emit(on_delta, Delta::Reasoning, text(&frame["delta"]));
            }
            "response.reasoning_summary_part.done" => emit(on_delta, Delta::Reasoning, "\n"),
            "response.output_item.done" => self.items.push(frame["item"].clone()),
            "response.failed" => return Err(ProviderError::temporary("the server reported that the turn failed")),
            kind @ ("response.completed" | "response.incomplete") => {
                self.end(&frame["response"], kind == "response.completed", on_delta);
            }
            _ => {}
        }
        Ok(self.end.is_some())
    }

    fn finish(self: Box<Self>) -> Option<Reply> {
        let (stop, usage) = self.end?;
        let calls = self.items.iter().filter(|item| item["type"] == "function_call").map(|item| ToolCall {
            id: text(&item["call_id"]).to_owned(),
            ..ToolCall::new(text(&item["name"]), text(&item["arguments"]))
        });
        let mut reply =
            Reply { stop, stop_detail: self.stop_detail, usage, ..Reply::new(self.streamed, calls.collect()) };
        // A cut-off turn may end in reasoning with no item after it, which is rejected as input.
        if stop == StopReason::Complete {
            reply.state = self.items.into_iter().filter_map(replayable).collect();
        }
        Some(reply)
    }
}

impl Turn {
    fn end(&mut self, response: &Value, completed: bool, on_delta: OnDelta<'_>) {
        // Some servers give the items only as they finish, and others only here.
        if self.items.is_empty() {
            self.items = list(&response["output"]).to_vec();
        }
        let parts =
            || self.items.iter().filter(|item| item["type"] == "message").flat_map(|item| list(&item["content"]));
        let whole: String = parts().flat_map(|part| [text(&part["text"]), text(&part["refusal"])]).collect();
        if whole.len() > self.streamed.len() {
            emit(on_delta, Delta::Text, whole.strip_prefix(&self.streamed).unwrap_or_default());
            self.streamed = whole;
        }
        self.stop_detail = text(&response["incomplete_details"]["reason"]).replace("max_output_tokens", "");
        let refused = response["incomplete_details"]["reason"] == "content_filter"
            || parts().any(|part| part["type"] == "refusal");
        let stop = match (refused, completed && response["status"] != "incomplete") {
            (true, _) => StopReason::Refused,
            (false, true) => StopReason::Complete,
            (false, false) => StopReason::Length,
        };
        let usage = Usage {
            input_tokens: count(&response["usage"]["input_tokens"]),
            cached_tokens: count(&response["usage"]["input_tokens_details"]["cached_tokens"]),
            output_tokens: count(&response["usage"]["output_tokens"]),
        };
        self.end = Some((stop, usage));
    }
}

/// What to keep of an item. A call keeps only its place, since the history holds the call itself.
fn replayable(item: Value) -> Option<Value> {
    match text(&item["type"]) {
        "function_call" => Some(json!({"type": "function_call"})),
        // With nothing stored, reasoning that is only an id refers to nothing.
        "reasoning" if text(&item["encrypted_content"]).is_empty() && list(&item["content"]).is_empty() => None,
        "" => None,
        _ => Some(item),
    }
}
