//! What a tool is, to a model and to an embedder.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Picture;

/// A tool of the embedder's own. It runs natively, outside the sandbox, and its arguments are a model's: check them.
pub trait Tool: Send + Sync + 'static {
    /// How it is offered to the model. Asked once, when the tool is added.
    fn definition(&self) -> ToolDefinition;

    /// Runs it. Dropping the future must cancel it.
    fn call(&self, arguments: Value) -> impl Future<Output = ToolOutput> + Send;
}

/// How a tool is offered to a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// Up to 64 ASCII letters, digits, `_` and `-`, which every provider accepts.
    pub name: String,
    /// What it does and when to use it.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
    /// Whether it changes nothing, and so may run beside other such tools.
    pub read_only: bool,
}

impl ToolDefinition {
    /// A tool that may change things.
    pub fn new(name: impl Into<String>, description: impl Into<String>, input_schema: Value) -> Self {
        Self { name: name.into(), description: description.into(), input_schema, read_only: false }
    }

    /// Declares that the tool changes nothing.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }
}

/// What a tool tells the model. A failure is an output too, so that the model can try something else.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ToolOutput {
    /// For the model. It may hold a script's control characters, so escape it before it reaches a terminal.
    pub text: String,
    /// Whether the tool failed.
    pub is_error: bool,
    /// The files that it created, changed or deleted.
    pub changed: Vec<PathBuf>,
    /// What the model is to see after the text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<Picture>,
    #[serde(skip)]
    pub(crate) refusals: Vec<crate::Refusal>,
}

impl ToolOutput {
    /// A success.
    pub fn ok(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_error: false, changed: Vec::new(), pictures: Vec::new(), refusals: Vec::new() }
    }

    /// A failure.
    pub fn error(text: impl Into<String>) -> Self {
        Self { is_error: true, ..Self::ok(text) }
    }

    /// Adds a picture.
    #[must_use]
    pub fn with_picture(mut self, picture: Picture) -> Self {
        self.pictures.push(picture);
        self
    }
}

/// Why a tool cannot be added under its name.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ToolNameError {
    /// Some provider would reject it.
    #[error("{0:?} cannot name a tool; use 1 to 64 ASCII letters, digits, `_` and `-`")]
    Invalid(String),
    /// Another tool has it.
    #[error("there is already a tool named {0:?}; choose another name")]
    Taken(String),
}
