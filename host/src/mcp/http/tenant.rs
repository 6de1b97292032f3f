//! One client: its sessions, which no other can name, and its share of the server's requests.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::response::Response;
use bytes::Bytes;
use futures::StreamExt;
use http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

use super::replica::{Routed, SharedSessions};
use super::{PATIENCE, Rejection};
use crate::mcp::server::{Conversation, Handler, Identity, Running};

pub(super) const MAX_SESSIONS: usize = 1024;
pub(super) const SESSION: &str = "mcp-session-id";
/// Room for a notification that cancels a request.
const MAX_NOTIFICATION_BYTES: usize = 4 << 10;
/// Of all clients together, and as many streams.
const SERVER_REQUESTS: usize = 1024;
/// How long a client stays in memory after its last request. A replica loses nothing by forgetting it.
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const LIFETIME_IN_REPLICA: Duration = Duration::from_secs(5 * 60);

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub request_bytes: usize,
    pub requests: usize,
}

/// What all clients draw on.
#[derive(Clone)]
pub(super) struct Crowd {
    bounds: Bounds,
    places: Places,
}

#[derive(Clone)]
struct Places {
    count: usize,
    requests: Arc<Semaphore>,
    /// Counted apart, because they stay open and must not crowd out calls.
    streams: Arc<Semaphore>,
}

impl Places {
    fn new(count: usize) -> Self {
        Self { count, requests: Arc::new(Semaphore::new(count)), streams: Arc::new(Semaphore::new(count)) }
    }

    fn of(&self, is_stream: bool) -> &Arc<Semaphore> {
        if is_stream { &self.streams } else { &self.requests }
    }

    fn taken(&self, is_stream: bool) -> usize {
        self.count - self.of(is_stream).available_permits()
    }
}

impl Crowd {
    pub fn new(bounds: Bounds) -> Self {
        Self { bounds, places: Places::new(SERVER_REQUESTS.max(2 * bounds.requests)) }
    }
}

pub(super) struct Tenant {
    running: Arc<Running>,
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    /// In a replica, these take the place of `sessions`.
    shared_sessions: Option<SharedSessions>,
    crowd: Crowd,
    places: Places,
    last_use: Mutex<Instant>,
    /// Ends the sessions and calls, for when the token is withdrawn.
    pub revoke: CancellationToken,
}

impl Tenant {
    pub fn new(running: &Arc<Running>, identity: Identity, crowd: Crowd) -> Self {
        let (revoke, is_replica) = (running.stopping.child_token(), running.service().is_replica);
        // `Guard` has checked the host and the origin, before the token.
        let config = StreamableHttpServerConfig::default().disable_allowed_hosts().with_sse_retry(None);
        let config = config.with_max_request_body_bytes(crowd.bounds.request_bytes);
        let config = config.with_cancellation_token(revoke.clone()).with_legacy_session_mode(!is_replica);
        let client = is_replica.then(|| running.client(&identity));
        let shared_sessions =
            client.flatten().map(|client| SharedSessions::new(running.clone(), identity.clone(), client.home.clone()));
        let own_running = running.clone();
        let conversation = move || Conversation::new(&own_running, Some(identity.clone()), None);
        let shared = Arc::new(conversation());
        let handler = move || Ok(Handler::over_http(conversation(), shared.clone()));
        let mut sessions = LocalSessionManager::default();
        // Older clients fail on the empty event that announces this.
        sessions.session_config.sse_retry = None;
        let sessions = Arc::new(sessions);
        Self {
            running: running.clone(),
            service: StreamableHttpService::new(handler, sessions.clone(), config),
            sessions,
            shared_sessions,
            places: Places::new(crowd.bounds.requests),
            crowd,
            last_use: Mutex::new(Instant::now()),
            revoke,
        }
    }

    pub fn note_use(&self) {
        *self.last_use.lock() = Instant::now();
    }

    /// Frees what has been idle, and says whether all of it has.
    pub fn tidy(&self) -> bool {
        self.shared_sessions.iter().for_each(SharedSessions::unload_idle);
        let lifetime = if self.shared_sessions.is_some() { LIFETIME_IN_REPLICA } else { LIFETIME };
        self.last_use.lock().elapsed() > lifetime && self.places.taken(false) + self.places.taken(true) == 0
    }

    pub async fn answer(&self, request: Request<Body>, closing: &CancellationToken) -> Result<Response, Rejection> {
        let (mut head, body) = request.into_parts();
        let method = head.headers.get("mcp-method");
        let is_stream = head.method == Method::GET || method.is_some_and(|method| method == "subscriptions/listen");
        let opens_session = !head.headers.contains_key(SESSION) && method.is_none_or(|method| method == "initialize");
        if opens_session && self.sessions.sessions.read().await.len() >= MAX_SESSIONS {
            return Err(too_many_sessions());
        }

        let (place, body) = match self.take_place(is_stream) {
            Ok(place) => (Some(Arc::new(place)), read(body, self.crowd.bounds.request_bytes).await?),
            // A busy client must still be able to cancel a call, or to leave.
            Err(_) if head.method == Method::DELETE => (None, Bytes::new()),
            Err(busy) => (None, read(body, MAX_NOTIFICATION_BYTES).await.ok().filter(is_notification).ok_or(busy)?),
        };
        let new_session = match &self.shared_sessions {
            Some(sessions) => match sessions.route(&mut head, &body).await? {
                Routed::Answered(response) => return Ok(response),
                Routed::Open(id) => Some(id),
                Routed::Serve => None,
            },
            None => None,
        };
        // The handler holds the place too, because a session's call goes on when its connection is lost.
        head.extensions.insert(place.clone());
        let is_delete = head.method == Method::DELETE;
        let mut response = self.service.handle(Request::from_parts(head, Body::from(body))).await;
        // Clients on the 1.x Python SDK take rmcp's 202 for a failure.
        if is_delete && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::NO_CONTENT;
        }
        if let Some(id) = new_session {
            response.headers_mut().insert(SESSION, id);
        }
        let end = if is_stream { closing.clone() } else { CancellationToken::new() };
        Ok(response.map(|body| {
            let body = body.into_data_stream().take_until(end.cancelled_owned());
            Body::from_stream(body.inspect(move |_| _ = &place))
        }))
    }

    /// A client's first request may take any of the server's places, and its further ones only the first half.
    fn take_place(&self, is_stream: bool) -> Result<[OwnedSemaphorePermit; 2], Rejection> {
        let own = self.places.of(is_stream).clone().try_acquire_owned().map_err(|_| {
            let reason = format!("{} requests are under way; wait, or raise --max-requests", self.places.count);
            (StatusCode::TOO_MANY_REQUESTS, reason)
        })?;
        let all = &self.crowd.places;
        let is_crowded = self.places.taken(is_stream) > 1 && all.taken(is_stream) >= all.count / 2;
        let is_overloaded = !self.running.service().has_one_client && self.running.host().load().is_overloaded;
        let place = all.of(is_stream).clone().try_acquire_owned().ok().filter(|_| !is_crowded && !is_overloaded);
        Ok([own, place.ok_or_else(|| (StatusCode::SERVICE_UNAVAILABLE, "the server is busy; try again".to_owned()))?])
    }
}

pub(super) fn too_many_sessions() -> Rejection {
    let reason = format!("this token has {MAX_SESSIONS} sessions; end them with DELETE when they are done");
    (StatusCode::TOO_MANY_REQUESTS, reason)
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
