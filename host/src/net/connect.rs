//! Connections, and the addresses that they may go to.

use std::collections::VecDeque;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use reqwest::{Client, Proxy, redirect};

use super::Fault;
use super::route::Route;
use crate::policy::Endpoint;

/// Not `HTTPS_PROXY`: a proxy weakens the address rule, so using one has to be a choice.
const PROXY_VARIABLE: &str = "WASM_SKILL_PROXY";
const CONNECT_TIME: Duration = Duration::from_secs(30);
const KEPT_CLIENTS: usize = 16;
const IDLE_CONNECTIONS: usize = 4;

/// Finds the addresses of the hosts that guests request. Its answers are checked against the grants.
pub trait Resolver: Send + Sync {
    /// The addresses of `name`.
    fn resolve(&self, name: String) -> BoxFuture<'_, io::Result<Vec<IpAddr>>>;
}

/// The connections of one host. Nothing is set up before the first request.
pub(crate) struct Network {
    resolver: Option<Box<dyn Resolver>>,
    proxy: Option<String>,
    /// The one used last is at the back.
    clients: Mutex<VecDeque<(Destination, Client)>>,
}

/// Each has a client of its own, so a kept connection serves only requests that were allowed its address.
#[derive(Clone, PartialEq)]
pub(super) struct Destination {
    pub endpoint: Endpoint,
    pub route: Route,
    pub encrypted: bool,
}

impl Network {
    pub(super) fn new(resolver: Option<Box<dyn Resolver>>, proxy: Option<String>) -> Self {
        Self { resolver, proxy, clients: Mutex::default() }
    }

    pub fn with_resolver(resolver: impl Resolver + 'static) -> Self {
        Self { resolver: Some(Box::new(resolver)), ..Self::default() }
    }

    pub(super) fn has_proxy(&self) -> bool {
        self.proxy.is_some()
    }

    /// At least one address.
    pub(super) async fn look_up(&self, name: &str) -> Result<Vec<IpAddr>, Fault> {
        let found = match &self.resolver {
            Some(resolver) => resolver.resolve(name.into()).await,
            None => tokio::net::lookup_host((name, 0)).await.map(|found| found.map(|at| at.ip()).collect()),
        };
        match found {
            Ok(found) if found.is_empty() => Err(Fault::Lookup(name.into(), "it has no address".into())),
            Ok(found) => Ok(found.iter().map(IpAddr::to_canonical).collect()),
            Err(error) => Err(Fault::Lookup(name.into(), error.to_string())),
        }
    }

    pub(super) fn client(&self, to: &Destination) -> Result<Client, Fault> {
        let mut clients = self.clients.lock();
        let kept = clients.iter().position(|(known, _)| known == to).and_then(|index| clients.remove(index));
        let client = kept.map_or_else(|| self.new_client(to), |(_, client)| Ok(client))?;
        if clients.len() == KEPT_CLIENTS {
            clients.pop_front();
        }
        clients.push_back((to.clone(), client.clone()));
        Ok(client)
    }

    fn new_client(&self, to: &Destination) -> Result<Client, Fault> {
        let builder = crate::tls::client_builder().no_proxy().redirect(redirect::Policy::none());
        let builder = builder.connect_timeout(CONNECT_TIME).pool_max_idle_per_host(IDLE_CONNECTIONS);
        let builder = match &to.route {
            Route::Direct(addresses) if to.encrypted => builder.dns_resolver(Checked(addresses.clone())),
            // Plain HTTP needs no certificates, which are slow to load and may not be installed.
            Route::Direct(addresses) => builder.dns_resolver(Checked(addresses.clone())).tls_certs_only([]),
            Route::Proxy => builder.proxy(self.proxy()?),
        };
        builder.build().map_err(|error| Fault::of(&to.endpoint, error))
    }

    fn proxy(&self) -> Result<Proxy, Fault> {
        let url = self.proxy.as_deref().filter(|url| url.starts_with("http://") || url.starts_with("https://"));
        // The value is not quoted, as it may hold a password.
        url.and_then(|url| Proxy::all(url).ok())
            .ok_or_else(|| Fault::Invalid(format!("{PROXY_VARIABLE} must be a URL such as http://proxy.example:3128")))
    }
}

impl Default for Network {
    fn default() -> Self {
        Self::new(None, std::env::var(PROXY_VARIABLE).ok().filter(|url| !url.is_empty()))
    }
}

impl std::fmt::Debug for Network {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Network").finish_non_exhaustive()
    }
}

/// Answers every lookup with the addresses that were checked.
struct Checked(Vec<IpAddr>);

impl Resolve for Checked {
    fn resolve(&self, _name: Name) -> Resolving {
        let addresses: Addrs = Box::new(self.0.clone().into_iter().map(|address| SocketAddr::new(address, 0)));
        Box::pin(std::future::ready(Ok(addresses)))
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
    use tokio::net::TcpListener;

    use super::*;

    #[tokio::test]
    async fn the_proxy_route_goes_to_the_proxy() {
        let [proxy, target] = [TcpListener::bind("127.0.0.1:0").await, TcpListener::bind("127.0.0.1:0").await];
        let (proxy, target) = (proxy.unwrap(), target.unwrap());
        let url: url::Url = format!("http://{}/page", target.local_addr().unwrap()).parse().unwrap();
        let to = Destination { endpoint: Endpoint::of(&url).unwrap(), route: Route::Proxy, encrypted: false };
        let network = Network::new(None, Some(format!("http://{}", proxy.local_addr().unwrap())));
        let serve = async {
            let (mut stream, mut line) = (BufReader::new(proxy.accept().await.unwrap().0), String::new());
            stream.read_line(&mut line).await.unwrap();
            stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").await.unwrap();
            (line, stream)
        };
        let (response, (line, _)) = tokio::join!(network.client(&to).unwrap().get(url.clone()).send(), serve);
        assert_eq!((response.unwrap().status().as_u16(), line), (204, format!("GET {url} HTTP/1.1\r\n")));

        let problem = Network::new(None, Some("socks5://me:hunter2@proxy.test".into())).client(&to).unwrap_err();
        assert_eq!(problem.to_string(), "WASM_SKILL_PROXY must be a URL such as http://proxy.example:3128");
    }
}
