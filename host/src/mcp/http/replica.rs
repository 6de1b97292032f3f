//! The sessions of one client, where any replica may get any of its requests.
//!
//! The MCP library serves each request on its own then. A session is a folder, and its id is that folder's name.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::response::{IntoResponse, Response};
use http::{HeaderValue, Method, StatusCode, request::Parts};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::Value;

use super::Rejection;
use super::tenant::{MAX_SESSIONS, SESSION, too_many_sessions};
use crate::files::ClientHome;
use crate::mcp::server::stored::{self, Stored, WITHOUT_SESSION};
use crate::mcp::server::{Conversation, Identity, Running};

const ID_BYTES: usize = 16;
/// After this long, a conversation leaves memory. At the limit on sessions, it also makes room for a new one.
const IDLE: Duration = Duration::from_secs(5 * 60);
/// Those in memory only save the work of building them again.
const MAX_LOADED: usize = 16;
const MAX_REQUEST_ID: usize = 256;

pub(super) struct SharedSessions {
    running: Arc<Running>,
    identity: Identity,
    home: Arc<ClientHome>,
    loaded: Mutex<HashMap<String, (Arc<Conversation>, Instant)>>,
}

/// What to do with a request.
pub(super) enum Routed {
    /// Serve it. Its conversation is among its extensions.
    Serve,
    /// Serve it, and tell the client this id of its new session.
    Open(HeaderValue),
    Answered(Response),
}

#[derive(Default, Deserialize)]
struct Message {
    method: String,
    #[serde(default)]
    params: Params,
}

#[derive(Default, Deserialize)]
struct Params {
    #[serde(rename = "requestId")]
    request_id: Option<Value>,
}

impl SharedSessions {
    pub fn new(running: Arc<Running>, identity: Identity, home: Arc<ClientHome>) -> Self {
        Self { running, identity, home, loaded: Mutex::default() }
    }

    pub async fn route(&self, head: &mut Parts, body: &[u8]) -> Result<Routed, Rejection> {
        let message: Message = serde_json::from_slice(body).unwrap_or_default();
        let Some(id) = head.headers.remove(SESSION) else {
            if message.method == "initialize" {
                return self.open().await.map(Routed::Open);
            }
            let stored = self.stored(WITHOUT_SESSION)?;
            if !stored.touch().map_err(unavailable)? {
                aside(&stored, Stored::begin).await?;
            }
            head.extensions.insert(self.load(WITHOUT_SESSION, stored));
            return Ok(Routed::Serve);
        };

        let unknown = || (StatusCode::NOT_FOUND, "there is no such session; start a new one".to_owned());
        let is_id = |id: &&str| id.len() == 2 * ID_BYTES && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        let id = id.to_str().ok().filter(is_id).ok_or_else(unknown)?;
        let stored = self.stored(id)?;
        if !stored.touch().map_err(unavailable)? {
            return Err(unknown());
        }
        if head.method == Method::DELETE {
            self.loaded.lock().remove(id);
            aside(&stored, Stored::end).await?;
            return Ok(Routed::Answered(StatusCode::NO_CONTENT.into_response()));
        }
        let request = message.params.request_id.map(|id| id.to_string()).filter(|id| id.len() <= MAX_REQUEST_ID);
        if let Some(request) = request.filter(|_| message.method == "notifications/cancelled") {
            aside(&stored, |stored| stored.cancel(request)).await?;
        }
        head.extensions.insert(self.load(id, stored));
        Ok(Routed::Serve)
    }

    pub fn unload_idle(&self) {
        self.loaded.lock().retain(|_, (_, used)| used.elapsed() < IDLE);
    }

    async fn open(&self) -> Result<HeaderValue, Rejection> {
        let mut random = [0; ID_BYTES];
        getrandom::fill(&mut random).map_err(|error| unavailable(io::Error::other(error.to_string())))?;
        let (id, home) = (format!("{:032x}", u128::from_le_bytes(random)), self.home.folder().map_err(unavailable)?);
        let begin = move |stored: &Stored| {
            let is_full =
                || stored::folders_in(&home).filter(|it| !it.ends_with(WITHOUT_SESSION)).count() >= MAX_SESSIONS;
            if is_full() {
                stored::end_idle(&home, IDLE);
            }
            if is_full() { Ok(false) } else { stored.begin().map(|()| true) }
        };
        let has_begun = aside(&self.stored(&id)?, begin).await?;
        HeaderValue::from_str(&id).ok().filter(|_| has_begun).ok_or_else(too_many_sessions)
    }

    fn stored(&self, name: &str) -> Result<Stored, Rejection> {
        Stored::new(self.home.clone(), name).map_err(unavailable)
    }

    fn load(&self, name: &str, stored: Stored) -> Arc<Conversation> {
        let loaded = &mut *self.loaded.lock();
        if loaded.len() >= MAX_LOADED && !loaded.contains_key(name) {
            let oldest = loaded.iter().min_by_key(|(_, (_, used))| *used).map(|(name, _)| name.clone());
            oldest.inspect(|name| drop(loaded.remove(name)));
        }
        let new = || Arc::new(Conversation::new(&self.running, Some(self.identity.clone()), Some(stored)));
        let (conversation, used) = loaded.entry(name.into()).or_insert_with(|| (new(), Instant::now()));
        *used = Instant::now();
        conversation.clone()
    }
}

async fn aside<T: Send + 'static>(
    stored: &Stored,
    work: impl FnOnce(&Stored) -> io::Result<T> + Send + 'static,
) -> Result<T, Rejection> {
    let stored = stored.clone();
    tokio::task::spawn_blocking(move || work(&stored))
        .await
        .unwrap_or_else(|error| Err(error.into()))
        .map_err(unavailable)
}

fn unavailable(error: io::Error) -> Rejection {
    tracing::warn!("cannot keep a conversation in the state folder: {error}");
    (StatusCode::SERVICE_UNAVAILABLE, "the server cannot use its state folder; see its log".into())
}
