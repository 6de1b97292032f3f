//! What the three protocols have in common.
//!
//! Frames are read as plain JSON values, not into structs: servers that claim one protocol differ in which fields
//! they leave out or set to null, and add new ones all the time.

use serde_json::{Value, json};

use super::{Delta, OnDelta, ProviderError, Request, anthropic, chat, responses};
use crate::agent::Reply;
use crate::tools::Picture;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Protocol {
    ChatCompletions,
    Responses,
    Anthropic,
}

impl Protocol {
    /// The fields of the body that carry the conversation.
    pub(super) fn encode(self, request: Request<'_>, origin: &Origin) -> Value {
        match self {
            Self::ChatCompletions => chat::encode(request, origin),
            Self::Responses => responses::encode(request, origin),
            Self::Anthropic => anthropic::encode(request, origin),
        }
    }

    pub(super) fn decoder(self) -> Box<dyn Decoder> {
        match self {
            Self::ChatCompletions => Box::<chat::Turn>::default(),
            Self::Responses => Box::<responses::Turn>::default(),
            Self::Anthropic => Box::<anthropic::Turn>::default(),
        }
    }
}

/// Builds one turn from the frames of its stream.
pub(super) trait Decoder: Send {
    /// Takes the next frame, and says whether it is the protocol's last.
    fn frame(&mut self, frame: &Value, on_delta: OnDelta<'_>) -> Result<bool, ProviderError>;

    /// The turn, unless the server never said that it was finished.
    fn finish(self: Box<Self>) -> Option<Reply>;
}

/// Who made a turn, and after which prompt. Reasoning goes back only to where it will be accepted.
pub(super) struct Origin {
    model: String,
    prompt: String,
}

impl Origin {
    pub(super) fn new(url: &str, model: &str, request: Request<'_>) -> Self {
        let digest = |value: Value| blake3::hash(value.to_string().as_bytes()).to_hex()[..16].to_owned();
        let tools: Vec<_> =
            request.tools.iter().map(|tool| json!([tool.name, tool.description, tool.input_schema])).collect();
        Self { model: digest(json!([url, model])), prompt: digest(json!([request.system, tools])) }
    }

    pub(super) fn stamp(&self, reply: &mut Reply) {
        if !reply.state.is_null() {
            reply.state = json!({"model": self.model, "prompt": self.prompt, "data": reply.state.take()});
        }
    }

    /// A turn's state if this model made it, or else null.
    pub(super) fn state<'a>(&self, reply: &'a Reply) -> &'a Value {
        if reply.state["model"] == *self.model { &reply.state["data"] } else { &Value::Null }
    }

    /// The same, for state whose signature also covers the system prompt and the tools.
    pub(super) fn signed_state<'a>(&self, reply: &'a Reply) -> &'a Value {
        if reply.state["prompt"] == *self.prompt { self.state(reply) } else { &Value::Null }
    }
}

pub(super) fn data_url(picture: &Picture) -> String {
    format!("data:{};base64,{}", picture.media_type(), picture.base64())
}

/// Content is plain text for as long as it can be, since some servers take nothing else.
pub(super) fn add_part(content: &mut Value, text_type: &str, part: Value) {
    if content.is_string() {
        *content = json!([{"type": text_type, "text": content.take()}]);
    }
    content.as_array_mut().into_iter().zip([part]).for_each(|(parts, part)| parts.push(part));
}

/// A string field, where absent, null and empty all mean the same.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

/// Adds to a string field of an object.
pub(super) fn append(object: &mut Value, field: &str, piece: &str) {
    match &mut object[field] {
        Value::String(whole) => whole.push_str(piece),
        other => *other = piece.into(),
    }
}

/// Passes on a piece, unless it is empty.
pub(super) fn emit(on_delta: OnDelta<'_>, kind: fn(String) -> Delta, piece: &str) {
    if !piece.is_empty() {
        on_delta(kind(piece.to_owned()));
    }
}

/// A JSON merge patch (RFC 7386): objects merge, null removes, and anything else replaces.
pub(super) fn merge(target: &mut Value, patch: &Value) {
    let (Some(fields), Some(changes)) = (target.as_object_mut(), patch.as_object()) else {
        return target.clone_from(patch);
    };
    for (name, change) in changes {
        if change.is_null() {
            fields.shift_remove(name);
        } else {
            merge(fields.entry(name).or_insert(Value::Null), change);
        }
    }
}
