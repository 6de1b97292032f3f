//! Well-formed turns in each protocol, and what each protocol demands of a history.

use serde_json::{Value, json};

use super::server::Response;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Chat,
    Responses,
    Anthropic,
}

pub const PROTOCOLS: [Protocol; 3] = [Protocol::Chat, Protocol::Responses, Protocol::Anthropic];

impl Protocol {
    pub fn provider(self) -> &'static str {
        match self {
            Self::Chat => "openai-compatible",
            Self::Responses => "openai-responses",
            Self::Anthropic => "anthropic",
        }
    }

    pub fn say(self, text: &str) -> Response {
        Response::events(self.content(text, &[])).then(self.finish(false))
    }

    /// Calls with the ids `c0`, `c1` and so on.
    pub fn call(self, calls: &[(&str, Value)]) -> Response {
        Response::events(self.content("", calls)).then(self.finish(false))
    }

    /// A turn's frames, up to but without those that finish it.
    pub fn content(self, text: &str, calls: &[(&str, Value)]) -> Vec<Value> {
        let mut frames = match self {
            Self::Chat => vec![delta(json!({"role": "assistant", "content": text}))],
            Self::Responses if text.is_empty() => Vec::new(),
            Self::Responses => vec![
                json!({"type": "response.output_text.delta", "delta": text}),
                item(
                    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]}),
                ),
            ],
            Self::Anthropic => {
                block(0, json!({"type": "text", "text": ""}), &[json!({"type": "text_delta", "text": text})])
            }
        };
        for (index, (name, arguments)) in calls.iter().enumerate() {
            let id = format!("c{index}");
            let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
            let (head, tail) = arguments.split_at(arguments.floor_char_boundary(arguments.len() / 2));
            frames.extend(match self {
                Self::Chat => vec![
                    fragment(json!({"index": index, "id": id, "function": {"name": name, "arguments": head}})),
                    fragment(json!({"index": index, "function": {"arguments": tail}})),
                ],
                Self::Responses => {
                    vec![item(json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments}))]
                }
                Self::Anthropic => block(
                    index + 1,
                    json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                    &[head, tail].map(|part| json!({"type": "input_json_delta", "partial_json": part})),
                ),
            });
        }
        frames
    }

    pub fn finish(self, cut_off: bool) -> Vec<Value> {
        match (self, cut_off) {
            (Self::Chat, _) => finish_reason(if cut_off { "length" } else { "stop" }),
            (Self::Anthropic, _) => stop_reason(if cut_off { "max_tokens" } else { "end_turn" }),
            (Self::Responses, false) => vec![json!({"type": "response.completed", "response": {"output": []}})],
            (Self::Responses, true) => {
                vec![
                    json!({"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}}),
                ]
            }
        }
    }

    pub fn history(self, body: &Value) -> &[Value] {
        body[if self == Self::Responses { "input" } else { "messages" }].as_array().unwrap()
    }

    /// The text of each tool result in a request. Panics unless each call has a unique id and valid arguments, and is
    /// answered, in order, before anything else is said.
    pub fn results(self, body: &Value) -> Vec<String> {
        let parts = self.history(body).iter().flat_map(|message| {
            let inner =
                message["tool_calls"].as_array().or(message["content"].as_array().filter(|_| self == Self::Anthropic));
            inner.map_or(vec![message], |parts| parts.iter().collect())
        });
        let first = |part: &Value, pointers: &[&str]| pointers.iter().find_map(|at| part.pointer(at)).cloned().unwrap();
        let (mut ids, mut results) = (Vec::new(), Vec::new());
        for part in parts {
            match part["type"].as_str().or(part["role"].as_str()).unwrap() {
                "function" | "function_call" | "tool_use" => {
                    let arguments = first(part, &["/function/arguments", "/arguments", "/input"]);
                    assert!(arguments.as_str().map_or(arguments.clone(), |text| text.parse().unwrap()).is_object());
                    let id = first(part, &["/call_id", "/id"]);
                    assert!(id != "" && !ids.contains(&id), "{body}");
                    ids.push(id);
                }
                "tool" | "function_call_output" | "tool_result" => {
                    assert_eq!(
                        first(part, &["/tool_call_id", "/call_id", "/tool_use_id"]),
                        ids[results.len()],
                        "{body}"
                    );
                    results.push(
                        first(part, &["/content/0/text", "/output/0/text", "/content", "/output"])
                            .as_str()
                            .unwrap()
                            .to_owned(),
                    );
                }
                _ => assert_eq!(ids.len(), results.len(), "a call has no result: {body}"),
            }
        }
        assert_eq!(ids.len(), results.len(), "a call has no result: {body}");
        results
    }
}

pub fn delta(delta: Value) -> Value {
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]})
}

pub fn fragment(call: Value) -> Value {
    delta(json!({"tool_calls": [call]}))
}

pub fn finish_reason(reason: &str) -> Vec<Value> {
    vec![json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}), json!("[DONE]")]
}

pub fn item(item: Value) -> Value {
    json!({"type": "response.output_item.done", "item": item})
}

pub fn block(index: usize, start: Value, deltas: &[Value]) -> Vec<Value> {
    let mut frames = vec![json!({"type": "content_block_start", "index": index, "content_block": start})];
    frames.extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
    frames.push(json!({"type": "content_block_stop", "index": index}));
    frames
}

pub fn stop_reason(reason: &str) -> Vec<Value> {
    vec![json!({"type": "message_delta", "delta": {"stop_reason": reason}}), json!({"type": "message_stop"})]
}
