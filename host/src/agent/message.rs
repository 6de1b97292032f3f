//! What a conversation is made of, in no provider's format.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::tools::Picture;

/// One entry of a conversation. Each call in a [`Reply`] is followed by its [`ToolResult`], in the same order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Message {
    /// What the user said.
    User(String),
    /// One turn of the model.
    Assistant(Reply),
    /// What a tool answered.
    Tool(ToolResult),
    /// A picture that goes with the [`Message::User`] before it.
    Picture(Picture),
}

impl Message {
    /// The pictures that it shows the model.
    pub fn pictures(&self) -> &[Picture] {
        match self {
            Self::Tool(result) => &result.pictures,
            Self::Picture(picture) => std::slice::from_ref(picture),
            Self::User(_) | Self::Assistant(_) => &[],
        }
    }
}

/// One whole turn of the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reply {
    /// What the model said, without its reasoning.
    pub text: String,
    /// The tools that it wants run.
    pub calls: Vec<ToolCall>,
    /// Why it stopped.
    pub stop: StopReason,
    /// What the provider said about a refusal or another unusual stop. It is shown to the user.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stop_detail: String,
    /// What the turn cost. All zero if the provider did not say.
    pub usage: Usage,
    /// Whatever the provider needs to see again with this turn, such as signed reasoning. Saved, and never read.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub state: Value,
}

impl Reply {
    /// A complete turn.
    pub fn new(text: impl Into<String>, calls: Vec<ToolCall>) -> Self {
        Self { text: text.into(), calls, ..Self::default() }
    }
}

/// Why the model stopped writing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StopReason {
    /// It finished its answer or its calls. Only such a turn has its calls run.
    #[default]
    Complete,
    /// The provider paused a long turn, and goes on when asked again.
    Paused,
    /// It reached the limit on output tokens.
    Length,
    /// The model or a content filter refused.
    Refused,
}

/// The model's request to run one tool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolCall {
    /// Ties the call to its result. The agent replaces one that is empty or was used before.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments as the model wrote them, which should be a JSON object.
    pub arguments: String,
}

impl ToolCall {
    /// A call with no id yet.
    pub fn new(name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self { id: String::new(), name: name.into(), arguments: arguments.into() }
    }

    /// The arguments as an object. No text at all means no arguments.
    pub(super) fn parse(&self) -> Result<Value, serde_json::Error> {
        let object = if self.arguments.trim().is_empty() { Map::new() } else { serde_json::from_str(&self.arguments)? };
        Ok(Value::Object(object))
    }

    /// The arguments to show a server again. Broken ones would fail every later request.
    pub(super) fn replayed(&self) -> Value {
        self.parse().unwrap_or_else(|_| Value::Object(Map::new()))
    }
}

/// The answer to one [`ToolCall`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolResult {
    /// The id of the call.
    pub id: String,
    /// What the model is told.
    pub text: String,
    /// Whether the call failed or was not run.
    pub is_error: bool,
    /// What the model is shown after the text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<Picture>,
}

/// Tokens, as the provider counted them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// All that the model read, cached or not.
    pub input_tokens: u64,
    /// The part of the input that came from the provider's cache.
    pub cached_tokens: u64,
    /// All that the model wrote, reasoning included.
    pub output_tokens: u64,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(other.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
    }
}
