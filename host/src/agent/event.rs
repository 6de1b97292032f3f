//! What happens while a request is answered.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;

use super::Usage;

/// One step of the work on a request. Text in it comes from a model, a server or a skill, and is untrusted.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum AgentEvent {
    /// The next piece of what the model says.
    #[non_exhaustive]
    Text {
        /// The piece.
        text: String,
    },
    /// The next piece of the model's reasoning.
    #[non_exhaustive]
    Reasoning {
        /// The piece.
        text: String,
    },
    /// The model finished a turn.
    #[non_exhaustive]
    Turn {
        /// How many tools it called.
        calls: usize,
        /// What the turn cost.
        usage: Usage,
    },
    /// A call is about to be run, or turned down.
    #[non_exhaustive]
    ToolCall {
        /// Unique in the conversation.
        id: String,
        /// The tool.
        name: String,
        /// An object, or the model's own text if that is not one.
        arguments: Value,
    },
    /// A call is over.
    #[non_exhaustive]
    ToolResult {
        /// The id of the call.
        id: String,
        /// The tool.
        name: String,
        /// What the model is told.
        text: String,
        /// Whether it failed or was not run.
        is_error: bool,
        /// The files that it changed.
        #[serde(serialize_with = "lossy_paths")]
        changed: Vec<PathBuf>,
        /// How long it took.
        elapsed_ms: u64,
    },
    /// The turn failed and will be asked for again. Text and reasoning since the last turn are void.
    #[non_exhaustive]
    Retry {
        /// 1 for the first retry.
        attempt: u32,
        /// The wait before it.
        delay_ms: u64,
        /// What went wrong.
        reason: String,
    },
    /// The history was replaced by a summary. Text and reasoning since the last turn are void.
    #[non_exhaustive]
    Compacted {
        /// Estimated tokens of the history before.
        tokens_before: u64,
        /// Estimated tokens of the history now.
        tokens_after: u64,
    },
    /// Something that the user should know, which does not stop the work.
    #[non_exhaustive]
    Warning {
        /// What it is.
        message: String,
    },
}

/// Where events go.
pub(super) type Observer<'a> = &'a (dyn Fn(AgentEvent) + Send + Sync);

fn lossy_paths<S: serde::Serializer>(paths: &[PathBuf], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}
