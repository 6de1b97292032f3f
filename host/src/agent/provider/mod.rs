//! Where the model's turns come from.

mod anthropic;
mod chat;
mod chat_calls;
mod concessions;
mod endpoint;
mod failure;
mod http;
mod presets;
mod quirks;
mod responses;
mod schemas;
mod sse;
mod thinking;
mod wire;

use std::time::Duration;

use futures::future::BoxFuture;

pub use self::http::HttpProvider;
use super::{Message, Reply};
use crate::tools::ToolDefinition;

/// A source of model turns. Implement it to use a model that [`HttpProvider`] cannot reach.
///
/// The agent does the retrying, compacting and checking of calls. Dropping the future must cancel the work.
pub trait Provider: Send + Sync + 'static {
    /// Gets one whole turn, and passes its pieces to `on_delta` as they come.
    fn complete(
        &self,
        request: Request<'_>,
        on_delta: &(dyn Fn(Delta) + Send + Sync),
    ) -> impl Future<Output = Result<Reply, ProviderError>> + Send;
}

/// A [`Provider`] in a form that can be boxed.
pub(super) trait AnyProvider: Send + Sync {
    fn turn<'a>(&'a self, request: Request<'a>, on_delta: OnDelta<'a>) -> BoxFuture<'a, Result<Reply, ProviderError>>;
}

impl<P: Provider> AnyProvider for P {
    fn turn<'a>(&'a self, request: Request<'a>, on_delta: OnDelta<'a>) -> BoxFuture<'a, Result<Reply, ProviderError>> {
        Box::pin(self.complete(request, on_delta))
    }
}

pub(super) type OnDelta<'a> = &'a (dyn Fn(Delta) + Send + Sync);

/// All that the model is to read.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The system prompt.
    pub system: &'a str,
    /// The tools on offer. Their names match `[a-zA-Z0-9_-]{1,64}`.
    pub tools: &'a [ToolDefinition],
    /// The conversation so far.
    pub messages: &'a [Message],
}

/// A piece of a turn in progress.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delta {
    /// Part of what the model says.
    Text(String),
    /// Part of its reasoning.
    Reasoning(String),
    /// Something for the user to know, such as that the model could not be shown a picture.
    Warning(String),
}

/// Why a provider gave no turn, sorted by what the agent should do about it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ProviderError {
    /// The same request may work later, so the agent tries again.
    #[error("{message}")]
    #[non_exhaustive]
    Temporary {
        /// What went wrong.
        message: String,
        /// How long the server asked to be left alone.
        retry_after: Option<Duration>,
        /// Whether the server is busy or limits the rate, which is worth a longer wait.
        is_rate_limit: bool,
    },
    /// The request does not fit the model's context, so the agent compacts the history.
    #[error("the conversation does not fit the model's context: {message}")]
    #[non_exhaustive]
    Overflow {
        /// What the server said.
        message: String,
        /// The size of the context in tokens, if the server gave it.
        context_window: Option<u64>,
    },
    /// Trying again would not help.
    #[error("{0}")]
    Fatal(String),
}

impl ProviderError {
    /// A [`ProviderError::Temporary`] with no delay of the server's.
    pub fn temporary(message: impl Into<String>) -> Self {
        Self::Temporary { message: message.into(), retry_after: None, is_rate_limit: false }
    }

    /// A [`ProviderError::Temporary`] that is tried again after `delay`.
    pub fn retry_after(message: impl Into<String>, delay: Duration) -> Self {
        Self::Temporary { message: message.into(), retry_after: Some(delay), is_rate_limit: false }
    }

    /// A [`ProviderError::Overflow`].
    pub fn overflow(message: impl Into<String>, context_window: Option<u64>) -> Self {
        Self::Overflow { message: message.into(), context_window }
    }
}
