//! The holder of one token: its sessions, which no other token can name, and its share of the server.

use std::path::PathBuf;
use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use futures::StreamExt;
use http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

use super::{PATIENCE, Rejection};
use crate::mcp::server::{Conversation, Handler, Running};

const MAX_SESSIONS: usize = 1024;
/// Room for a notification that cancels a request.
const MAX_NOTIFICATION_BYTES: usize = 4 << 10;

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub request_bytes: usize,
    pub requests: usize,
}

pub(super) struct Tenant {
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    bounds: Bounds,
    requests: Arc<Semaphore>,
    /// Counted apart, because they stay open and must not crowd out calls.
    streams: Arc<Semaphore>,
    /// Ends the sessions and calls, for when the token is withdrawn.
    pub revoke: CancellationToken,
}

impl Tenant {
    pub fn new(running: &Arc<Running>, workspace: Option<PathBuf>, owner: String, bounds: Bounds) -> Self {
        let revoke = running.stopping.child_token();
        // `Guard` has checked the host and the origin, before the token.
        let config = StreamableHttpServerConfig::default().disable_allowed_hosts().with_sse_retry(None);
        let config = config.with_max_request_body_bytes(bounds.request_bytes).with_cancellation_token(revoke.clone());
        let running = running.clone();
        let conversation = move || Conversation::new(&running, workspace.clone(), Some(owner.clone()));
        let shared = Arc::new(conversation());
        let handler = move || Ok(Handler::over_http(conversation(), shared.clone()));
        let mut sessions = LocalSessionManager::default();
        // Older clients fail on the empty event that announces this.
        sessions.session_config.sse_retry = None;
        let sessions = Arc::new(sessions);
        Self {
            service: StreamableHttpService::new(handler, sessions.clone(), config),
            sessions,
            bounds,
            requests: Arc::new(Semaphore::new(bounds.requests)),
            streams: Arc::new(Semaphore::new(bounds.requests)),
            revoke,
        }
    }

    pub async fn answer(&self, request: Request<Body>, closing: &CancellationToken) -> Result<Response, Rejection> {
        let (mut head, body) = request.into_parts();
        let method = head.headers.get("mcp-method");
        let is_stream = head.method == Method::GET || method.is_some_and(|method| method == "subscriptions/listen");
        let opens_session =
            !head.headers.contains_key("mcp-session-id") && method.is_none_or(|method| method == "initialize");
        if opens_session && self.sessions.sessions.read().await.len() >= MAX_SESSIONS {
            let reason = format!("this token has {MAX_SESSIONS} sessions; end them with DELETE when they are done");
            return Err((StatusCode::TOO_MANY_REQUESTS, reason));
        }

        let places = if is_stream { &self.streams } else { &self.requests };
        let place = places.clone().try_acquire_owned().ok().map(Arc::new);
        let body = match &place {
            Some(_) => read(body, self.bounds.request_bytes).await?,
            // A busy client must still be able to cancel a call, or to leave.
            None if head.method == Method::DELETE => Bytes::new(),
            None => read(body, MAX_NOTIFICATION_BYTES).await.ok().filter(is_notification).ok_or_else(|| {
                let reason = format!("{} requests are under way; wait, or raise --max-requests", self.bounds.requests);
                (StatusCode::TOO_MANY_REQUESTS, reason)
            })?,
        };
        // The handler holds the place too, because a session's call goes on when its connection is lost.
        head.extensions.insert(place.clone());
        let is_delete = head.method == Method::DELETE;
        let mut response = self.service.handle(Request::from_parts(head, Body::from(body))).await;
        // Clients on the 1.x Python SDK take rmcp's 202 for a failure.
        if is_delete && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        let end = if is_stream { closing.clone() } else { CancellationToken::new() };
        Ok(response.map(|body| {
            let body = body.into_data_stream().take_until(end.cancelled_owned());
            Body::from_stream(body.inspect(move |_| _ = &place))
        }))
    }
}

async fn read(body: Body, limit: usize) -> Result<Bytes, Rejection> {
    match tokio::time::timeout(PATIENCE, Limited::new(body, limit).collect()).await {
        Ok(Ok(body)) => Ok(body.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            Err((StatusCode::PAYLOAD_TOO_LARGE, format!("a request may have {limit} bytes; raise --max-request-size")))
        }
        Ok(Err(error)) => Err((StatusCode::BAD_REQUEST, error.to_string())),
        Err(_) => Err((StatusCode::REQUEST_TIMEOUT, "the request's body did not arrive".into())),
    }
}

fn is_notification(body: &Bytes) -> bool {
    serde_json::from_slice::<Value>(body)
        .is_ok_and(|message| message["method"].is_string() && message.get("id").is_none())
}
