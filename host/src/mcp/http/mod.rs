//! The streamable HTTP transport.

mod clients;
mod connections;
mod guard;
mod list;
mod oidc;
mod replica;
mod serving;
mod site;
mod tenant;

use std::path::PathBuf;
use std::time::Duration;

use http::StatusCode;

use self::guard::Guard;
use self::list::Source;
pub use self::oidc::Issuer;
use self::tenant::Bounds;
use super::Server;
use super::server::GRACE;
use crate::Error;

/// How long a connection may take over a request's head, or stay idle.
const PATIENCE: Duration = Duration::from_secs(30);

/// A request that is turned away, and why.
type Rejection = (StatusCode, String);

/// Serves a [`Server`] at `/mcp`, to clients with a bearer token. There is no TLS.
///
/// `/healthz` and `/readyz` need no token. With more than one, each client gets its [share](crate::Shares) of the host.
pub struct Http {
    server: Server,
    source: Source,
    issuer: Option<Issuer>,
    guard: Guard,
    bounds: Bounds,
    is_replica: bool,
    metrics: Option<std::net::TcpListener>,
    drain: Duration,
    grace: Duration,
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

    /// For the users of an OpenID Connect provider, each with their own workspace.
    pub fn with_issuer(server: Server, issuer: Issuer) -> Self {
        Self::new(server, Source::default()).and_issuer(issuer)
    }

    fn new(server: Server, source: Source) -> Self {
        Self {
            server,
            source,
            issuer: None,
            guard: Guard::default(),
            bounds: Bounds { request_bytes: 4 << 20, requests: 64 },
            is_replica: false,
            metrics: None,
            drain: Duration::ZERO,
            grace: GRACE,
        }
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

    /// Also admits the users of an OpenID Connect provider.
    pub fn and_issuer(self, issuer: Issuer) -> Self {
        Self { issuer: Some(issuer), ..self }
    }

    /// Keeps conversations in the host's state folder, so that any server which shares that and the workspaces can serve
    /// any request. It is ready once it has [warmed up](crate::Host::warm_up). Default: off.
    pub fn replica(self, is_replica: bool) -> Self {
        Self { is_replica, ..self }
    }

    /// Serves Prometheus metrics at `/metrics` there, to anyone. Default: nowhere.
    pub fn metrics(self, listener: std::net::TcpListener) -> Self {
        Self { metrics: Some(listener), ..self }
    }

    /// How long it goes on serving after `shutdown`, while `/readyz` tells a balancer to stay away. Default: no time.
    pub fn drain(self, drain: Duration) -> Self {
        Self { drain, ..self }
    }

    /// How long calls get to finish once it has stopped listening. Default: five seconds.
    pub fn grace(self, grace: Duration) -> Self {
        Self { grace, ..self }
    }
}
