//! What the bindings for Python, Node and Java share: the host's API as JSON messages.
//!
//! A binding starts a [`Request`], and gets its messages in order: events, questions, and at last the result. It runs
//! its user's callbacks for those itself, on the thread or the event loop that made the request. So the host's threads
//! never run foreign code, and hold none of its objects.
//!
//! | `type` | Has | The binding |
//! |---|---|---|
//! | `event` | `event` | Tells the listener |
//! | `approval` | `id`, `request` | [Answers](Request::answer) `"allow"`, `"remember"` or `"deny"` |
//! | `tool` | `id`, `name`, `arguments` | Answers `{"text": ..., "isError": ...}` |
//! | `result` | `value` | Returns it |
//! | `error` | `error`, with `kind` and `message` | Raises it |
//!
//! Both sides ship in one package, so this protocol may change in any release.

mod caller;
mod failure;
mod grants;
mod objects;
mod operations;
mod request;
mod settings;
mod views;

pub use objects::release;
pub use request::{QueuedRequest, Request};
