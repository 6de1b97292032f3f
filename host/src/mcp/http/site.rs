//! Answers the requests of one connection.

use std::convert::Infallible;
use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::{Method, Request, StatusCode, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use serde_json::json;
use tokio::net::TcpStream;
use tokio_util::sync::CancellationToken;

use super::clients::Clients;
use super::connections::{Connection, Connections};
use super::guard::Guard;
use super::{PATIENCE, Rejection};
use crate::mcp::server::Running;

const PATH: &str = "/mcp";
/// Where an MCP client learns who issues tokens (RFC 9728).
const RESOURCE: &str = "/.well-known/oauth-protected-resource";
const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Starting,
    Ready,
    Draining,
}

/// Which listener a connection came through.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Port {
    Mcp,
    Metrics,
}

pub(super) struct Site {
    pub running: Arc<Running>,
    pub guard: Guard,
    pub clients: Clients,
    pub connections: Arc<Connections>,
    pub phase: Mutex<Phase>,
    pub closing: CancellationToken,
}

impl Site {
    pub async fn talk(self: Arc<Self>, stream: TcpStream, port: Port, connection: Connection) {
        let Ok(address) = stream.local_addr() else { return };
        let _ = stream.set_nodelay(true);
        let service = hyper::service::service_fn(|request: Request<hyper::body::Incoming>| async {
            let response = match self.answer_operator(request.uri().path(), port) {
                Some(response) => response,
                None => self.answer(request.map(Body::new), address.ip(), &connection).await,
            };
            // So that a balancer's pooled connections move to another replica before this one is gone.
            let is_draining = *self.phase.lock() == Phase::Draining;
            Ok::<_, Infallible>((is_draining.then_some([(header::CONNECTION, "close")]), response).into_response())
        });
        let mut builder = hyper::server::conn::http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
        let mut served = pin!(builder.serve_connection(TokioIo::new(stream), service));
        let serve = async {
            if connection.closing.run_until_cancelled(served.as_mut()).await.is_none() {
                served.as_mut().graceful_shutdown();
                let _ = served.await;
            }
        };
        connection.dropped.run_until_cancelled(serve).await;
    }

    /// These need no token and no known `Host`, as a probe has neither.
    fn answer_operator(&self, path: &str, port: Port) -> Option<Response> {
        let phase = *self.phase.lock();
        Some(match (path, port) {
            ("/healthz", _) => "ok\n".into_response(),
            ("/readyz", _) if phase == Phase::Ready => "ready\n".into_response(),
            ("/readyz", _) => {
                let why = if phase == Phase::Starting { "starting" } else { "draining" };
                reject((StatusCode::SERVICE_UNAVAILABLE, why.into()))
            }
            ("/metrics", Port::Metrics) => {
                let text = self.running.metrics.text(self.running.host().load(), self.connections.count());
                ([(header::CONTENT_TYPE, OPEN_METRICS)], text).into_response()
            }
            (_, Port::Metrics) => reject((StatusCode::NOT_FOUND, "this port serves /metrics".into())),
            (_, Port::Mcp) => return None,
        })
    }

    async fn answer(&self, request: Request<Body>, reached: IpAddr, connection: &Connection) -> Response {
        let response = match self.guard.check(request.headers(), reached) {
            Ok(cors) => (cors, self.route(request, connection).await.unwrap_or_else(reject)).into_response(),
            Err(rejection) => reject(rejection),
        };
        self.running.metrics.count_response(response.status());
        response
    }

    async fn route(&self, request: Request<Body>, connection: &Connection) -> Result<Response, Rejection> {
        let path = request.uri().path().trim_end_matches('/');
        if let Some(issuer) = self.clients.issuer.as_ref().filter(|_| path.trim_end_matches(PATH) == RESOURCE) {
            let document = json!({"resource": issuer.audience, "authorization_servers": [issuer.name]});
            return Ok(axum::Json(document).into_response());
        }
        if path != PATH {
            return Err((StatusCode::NOT_FOUND, format!("MCP is served at {PATH}")));
        }
        // A browser asks this before it sends a token.
        if request.method() == Method::OPTIONS {
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
        let tenant = self.clients.authenticate(request.headers()).await?;
        connection.trust();
        tenant.answer(request, &self.closing).await
    }
}

fn reject((status, reason): Rejection) -> Response {
    let advice = match status {
        StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some([(header::RETRY_AFTER, "1")]),
        _ => None,
    };
    (status, advice, reason + "\n").into_response()
}
