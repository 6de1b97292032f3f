//! What a session reports while it works.

use std::sync::Arc;

use serde::Serialize;

use crate::sandbox::CallRecord;

/// Something that happened in a session. Text in an event may come from a skill, and is untrusted.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Event {
    /// The host began slow work of its own, such as compiling or installing.
    #[non_exhaustive]
    Status {
        /// What it is doing.
        message: String,
    },
    /// A skill was activated for the first time in this session.
    #[non_exhaustive]
    Activated {
        /// The skill's name.
        skill: String,
    },
    /// A call has ended, in whatever way. The audit log gets the same record.
    #[non_exhaustive]
    Finished {
        /// What it did.
        record: Box<CallRecord>,
    },
    /// A guest logged a line.
    #[non_exhaustive]
    Log {
        /// The skill that the guest belongs to.
        skill: Option<String>,
        /// How much the line matters.
        level: LogLevel,
        /// The line.
        message: String,
    },
    /// A guest reported how far it has come.
    #[non_exhaustive]
    Progress {
        /// The skill that the guest belongs to.
        skill: Option<String>,
        /// Steps finished.
        done: u64,
        /// Steps in all, if known.
        total: Option<u64>,
        /// What the guest is doing.
        message: String,
    },
}

/// How much a guest's log line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum LogLevel {
    /// Of use to the skill's author.
    Debug,
    /// Of use to whoever waits.
    Info,
    /// Something may be wrong.
    Warn,
    /// Something is wrong.
    Error,
}

type Listener = Arc<dyn Fn(&Event) + Send + Sync>;

/// Whoever listens to a session.
#[derive(Clone, Default)]
pub(crate) struct Events(Vec<Listener>);

impl Events {
    pub fn listen(&mut self, listener: impl Fn(&Event) + Send + Sync + 'static) {
        self.0.push(Arc::new(listener));
    }

    pub fn emit(&self, event: &Event) {
        self.0.iter().for_each(|listener| listener(event));
    }

    pub fn status(&self, message: impl Into<String>) {
        self.emit(&Event::Status { message: message.into() });
    }
}
