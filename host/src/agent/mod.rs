//! The agent loop: a model, the tools, and the conversation between them.
//!
//! An [`Agent`] holds a [`Provider`] and [`Settings`]. Each [`Conversation`] that it starts has its own
//! [`Tools`], and so its own session, catalog and grants. `examples/agent.rs` shows the whole path.

mod breaker;
mod calls;
mod compaction;
mod conversation;
mod error;
mod event;
mod flaws;
mod history;
mod message;
mod provider;
mod retry;
mod settings;
mod store;
mod tokens;

use std::fmt;
use std::sync::Arc;

pub use conversation::Conversation;
pub use error::AgentError;
pub use event::AgentEvent;
pub use message::{Message, Reply, StopReason, ToolCall, ToolResult, Usage};
pub use provider::{Delta, HttpProvider, Provider, ProviderError, Request};
pub use settings::{Effort, Settings};
pub use store::{SavedConversation, Store};

use crate::tools::Tools;
use history::History;
use provider::AnyProvider;

/// A model and the rules for using it. Cloning is cheap, and conversations do not affect one another.
#[derive(Clone)]
pub struct Agent {
    provider: Arc<dyn AnyProvider>,
    settings: Arc<Settings>,
}

impl Agent {
    /// An agent that reaches its model through an [`HttpProvider`].
    pub fn new(settings: Settings) -> Result<Self, AgentError> {
        Ok(Self::with_provider(HttpProvider::new(&settings)?, settings))
    }

    /// An agent with any provider. Of the settings, it reads `system_prompt`, `max_turns`, `max_retries` and
    /// `context_window`.
    pub fn with_provider(provider: impl Provider, settings: Settings) -> Self {
        Self { provider: Arc::new(provider), settings: Arc::new(settings) }
    }

    /// Starts a conversation that lives only in memory.
    pub fn start(&self, tools: Tools) -> Conversation {
        Conversation::new(self.clone(), tools, History::default())
    }

    /// Starts a conversation that is written to `store` as it goes.
    pub fn start_saved(&self, tools: Tools, store: &Store) -> Conversation {
        let log = store.create(tools.session().workspace());
        Conversation::new(self.clone(), tools, History::restore(log, Vec::new()))
    }

    /// Continues a saved conversation, and activates its skills again. No call in it is run again, and grants are
    /// those of `tools`: none are saved.
    pub async fn resume(&self, tools: Tools, store: &Store, id: &str) -> Result<Conversation, AgentError> {
        let (log, records) = store.open(id)?;
        let mut conversation = Conversation::new(self.clone(), tools, History::restore(log, records));
        conversation.reactivate().await;
        Ok(conversation)
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Agent").field("model", &self.settings.model).finish_non_exhaustive()
    }
}
