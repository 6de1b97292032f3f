//! Why a request got no answer.

use std::path::PathBuf;

use super::ProviderError;

/// A failure of the agent. After any of them the conversation can go on.
///
/// A tool's failure is not one of these: it goes back to the model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AgentError {
    /// The settings name no model, or no server.
    #[error("no model is configured")]
    NoModel,
    /// A setting is wrong.
    #[error("{0}")]
    Settings(String),
    /// The request has no text.
    #[error("the request is empty")]
    EmptyRequest,
    /// The provider failed, and trying again did not or would not help.
    #[error(transparent)]
    Provider(#[from] ProviderError),
    /// The model was still calling tools after this many turns.
    #[error("the model had not answered after {0} turns; raise the limit with --max-turns")]
    TurnLimit(u32),
    /// The model reached its limit on output tokens.
    #[error("the model's reply was cut off at its output limit; raise it with --max-tokens")]
    CutOff,
    /// The model or a content filter refused.
    #[error("the model or its provider refused to answer")]
    Refused,
    /// The model said nothing and called nothing.
    #[error("the model ended its turn without an answer")]
    NoAnswer,
    /// The model kept writing a tool call as text, which was not run.
    #[error("the model wrote a tool call as text, which was not run. Turn on the server's tool calling")]
    CallAsText,
    /// A skill that the user picked could not be activated.
    #[error("{0}")]
    Activation(String),
    /// A saved conversation cannot be used.
    #[error("{}: {problem}", path.display())]
    #[non_exhaustive]
    Saved {
        /// Its file.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
}
