//! The streamable HTTP transport.

mod clients;
mod guard;
mod tenant;

use std::convert::Infallible;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::{Method, Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::clients::{Clients, Source};
use self::guard::Guard;
use self::tenant::Bounds;
use super::Server;
use super::server::GRACE;
use crate::Error;

const PATH: &str = "/mcp";
const MAX_CONNECTIONS: usize = 512;
/// How long a connection may take over a request's head, or stay idle.
const PATIENCE: Duration = Duration::from_secs(30);

/// A request that is turned away, and why.
type Rejection = (StatusCode, String);

/// Serves a [`Server`] at `/mcp`, to clients with a bearer token. There is no TLS.
pub struct Http {
    server: Server,
    source: Source,
    guard: Guard,
    bounds: Bounds,
}

impl Http {
    /// For one token, which works in the server's workspace.
    pub fn with_token(server: Server, token: &str) -> Result<Self, Error> {
        Ok(Self::new(server, Source::token(token)?))
    }

    /// For the clients in a JSON file, each with its own token and workspace. The file is read again when it changes.
    pub fn with_clients(server: Server, file: impl Into<PathBuf>) -> Result<Self, Error> {
        Ok(Self::new(server, Source::file(&file.into())?))
    }

    fn new(server: Server, source: Source) -> Self {
        Self { server, source, guard: Guard::default(), bounds: Bounds { request_bytes: 4 << 20, requests: 64 } }
    }

    /// Accepts a name in the `Host` header, at any port. Default: `localhost` and the address that a client reached.
    pub fn accept_host(mut self, name: &str) -> Result<Self, Error> {
        self.guard.accept_host(name)?;
        Ok(self)
    }

    /// Accepts requests from the web pages of an origin, such as `https://app.example.com`. Default: from none.
    pub fn accept_origin(mut self, origin: &str) -> Result<Self, Error> {
        self.guard.accept_origin(origin)?;
        Ok(self)
    }

    /// Bounds the size of a request. Default: 4 MiB.
    pub fn max_request_bytes(mut self, bytes: u64) -> Self {
        self.bounds.request_bytes = bytes.try_into().unwrap_or(usize::MAX);
        self
    }

    /// Bounds the requests that one token has under way, and likewise its streams of notifications. Default: 64.
    pub fn max_requests(mut self, requests: u16) -> Self {
        self.bounds.requests = requests.into();
        self
    }

    /// Serves until `shutdown` is ready. Calls then get five seconds to finish, and are cancelled after that.
    pub async fn serve(self, listener: std::net::TcpListener, shutdown: impl Future<Output = ()>) -> Result<(), Error> {
        let listener = listener.set_nonblocking(true).and_then(|()| TcpListener::from_std(listener));
        let listener = listener.map_err(Error::io("listen"))?;
        let running = self.server.start().await?;
        let clients = Clients::new(self.source, running.clone(), self.bounds);
        let site = Arc::new(Site { guard: self.guard, clients, closing: CancellationToken::new() });

        let (mut connections, mut shutdown) = (JoinSet::new(), pin!(shutdown));
        loop {
            tokio::select! {
                () = &mut shutdown => break,
                Some(_) = connections.join_next() => {}
                accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                    Ok((stream, _)) => _ = connections.spawn(site.clone().talk(stream)),
                    // Out of file descriptors, most likely, until a connection ends.
                    Err(_) => tokio::time::sleep(Duration::from_millis(100)).await,
                },
            }
        }
        drop(listener);
        site.closing.cancel();
        let _ = tokio::time::timeout(GRACE, async { while connections.join_next().await.is_some() {} }).await;
        connections.shutdown().await;
        drop(site);
        running.stop().await;
        Ok(())
    }
}

struct Site {
    guard: Guard,
    clients: Clients,
    closing: CancellationToken,
}

impl Site {
    async fn talk(self: Arc<Self>, stream: TcpStream) {
        let Ok(address) = stream.local_addr() else { return };
        let _ = stream.set_nodelay(true);
        let service = hyper::service::service_fn(|request: Request<hyper::body::Incoming>| {
            let site = self.clone();
            async move { Ok::<_, Infallible>(site.answer(request.map(Body::new), address.ip()).await) }
        });
        let mut builder = hyper::server::conn::http1::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
        let mut connection = pin!(builder.serve_connection(TokioIo::new(stream), service));
        if self.closing.run_until_cancelled(connection.as_mut()).await.is_none() {
            connection.as_mut().graceful_shutdown();
            let _ = connection.await;
        }
    }

    async fn answer(&self, request: Request<Body>, reached: std::net::IpAddr) -> Response {
        let cors = match self.guard.check(request.headers(), reached) {
            Ok(cors) => cors,
            Err(rejection) => return reject(rejection),
        };
        (cors, self.route(request).await.unwrap_or_else(reject)).into_response()
    }

    async fn route(&self, request: Request<Body>) -> Result<Response, Rejection> {
        if request.uri().path().trim_end_matches('/') != PATH {
            return Err((StatusCode::NOT_FOUND, format!("MCP is served at {PATH}")));
        }
        // A browser asks this before it sends a token.
        if request.method() == Method::OPTIONS {
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
        let tenant = self.clients.authenticate(request.headers()).await?;
        tenant.answer(request, &self.closing).await
    }
}

fn reject((status, reason): Rejection) -> Response {
    let advice = match status {
        StatusCode::UNAUTHORIZED => Some([(http::header::WWW_AUTHENTICATE, "Bearer")]),
        StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => Some([(http::header::RETRY_AFTER, "1")]),
        _ => None,
    };
    (status, advice, reason + "\n").into_response()
}
