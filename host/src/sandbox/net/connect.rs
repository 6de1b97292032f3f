//! Connections, and the addresses that they may go to.

use std::io;
use std::net::IpAddr;
use std::sync::Arc;

use futures::future::BoxFuture;

/// Finds the addresses of the hosts that guests request. Its answers are checked against the grants.
pub trait Resolver: Send + Sync {
    /// The addresses of `name`.
    fn resolve(&self, name: String) -> BoxFuture<'_, io::Result<Vec<IpAddr>>>;
}

/// The connections of one host. Nothing is set up before the first request.
#[derive(Default)]
pub(crate) struct Network {
    resolver: Option<Arc<dyn Resolver>>,
}

impl Network {
    pub fn with_resolver(resolver: impl Resolver + 'static) -> Self {
        Self { resolver: Some(Arc::new(resolver)) }
    }
}

impl std::fmt::Debug for Network {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Network").finish_non_exhaustive()
    }
}
