//! Deciding whether a request may leave, and for which addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use super::addresses::is_public;
use super::{Fault, Network};
use crate::policy::{Endpoint, Grants, Need, Refusal};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Route {
    /// To one of these checked addresses. The name is not looked up again.
    Direct(Vec<IpAddr>),
    /// Through the user's proxy, which looks the name up for itself.
    Proxy,
}

impl Route {
    pub async fn find(network: &Network, grants: &Grants, endpoint: &Endpoint) -> Result<Self, Fault> {
        let refuse = |reason: String, lacking: &Endpoint| {
            Fault::Refused(Refusal::new(format!("connect to {endpoint}"), reason, lacking.to_grant().map(Need::Host)))
        };
        // Before the lookup, which would itself carry the name out.
        if !grants.hosts().any(|pattern| pattern.matches(endpoint)) {
            return Err(refuse("that host is not granted".into(), endpoint));
        }
        let found = match endpoint.address() {
            Some(address) => vec![address],
            None if endpoint.is_localhost() => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
            None => match network.look_up(&endpoint.host.to_string()).await {
                // Behind a proxy, the local resolver often knows no outside names.
                Err(_) if network.has_proxy() => return Ok(Self::Proxy),
                found => found?,
            },
        };
        let mut allowed: Vec<_> = found.iter().copied().filter(|at| may_reach(grants, *at, endpoint.port)).collect();
        if allowed.is_empty() {
            let local = Endpoint::at(found[0], endpoint.port);
            return Err(refuse(format!("{} is not a public address, and no grant names it", local.host), &local));
        }
        if network.has_proxy() && found.iter().copied().all(is_public) {
            return Ok(Self::Proxy);
        }
        // Resolvers rotate their answers, and equal routes share connections.
        allowed.sort();
        allowed.dedup();
        Ok(Self::Direct(allowed))
    }

    pub fn stays_on_this_machine(&self) -> bool {
        matches!(self, Self::Direct(addresses) if addresses.iter().all(IpAddr::is_loopback))
    }
}

fn may_reach(grants: &Grants, address: IpAddr, port: u16) -> bool {
    let mut at_port = grants.hosts().filter(|pattern| pattern.has_port(port));
    is_public(address)
        || at_port.any(|pattern| pattern.address() == Some(address) || pattern.is_localhost() && address.is_loopback())
}

/// Finding a route opens no connection, so these tests can name any address.
#[cfg(test)]
mod tests {
    use std::io;

    use futures::future::BoxFuture;

    use super::*;
    use crate::Resolver;

    struct Answers(&'static str);

    impl Resolver for Answers {
        fn resolve(&self, _name: String) -> BoxFuture<'_, io::Result<Vec<IpAddr>>> {
            Box::pin(async { Ok(self.0.split_whitespace().map(|address| address.parse().unwrap()).collect()) })
        }
    }

    async fn route(network: &Network, granted: &str) -> Result<Route, String> {
        let grants = granted.split(' ').try_fold(Grants::new(), Grants::allow_net).unwrap();
        let endpoint = Endpoint::of(&"https://api.test".parse().unwrap()).unwrap();
        Route::find(network, &grants, &endpoint).await.map_err(|fault| fault.to_string())
    }

    fn direct(address: &str) -> Result<Route, String> {
        Ok(Route::Direct(vec![address.parse().unwrap()]))
    }

    #[tokio::test]
    async fn a_local_address_needs_a_grant_of_its_own() {
        for (answer, address) in
            [("10.0.0.7", "10.0.0.7"), ("::ffff:169.254.0.9", "169.254.0.9"), ("fe80::1", "fe80::1")]
        {
            let network = Network::new(Some(Box::new(Answers(answer))), None);
            for granted in ["api.test", "*", "api.test localhost", "api.test 10.0.0.8", "api.test 10.0.0.7:80"] {
                assert!(route(&network, granted).await.unwrap_err().contains("not a public address"), "{granted}");
            }
            assert_eq!(route(&network, &format!("api.test {address}")).await, direct(address));
        }
    }

    #[tokio::test]
    async fn of_a_mixed_answer_only_the_public_address_is_used_and_no_proxy() {
        for proxy in [None, Some("http://proxy.test".into())] {
            let network = Network::new(Some(Box::new(Answers("192.168.0.1 11.0.0.1"))), proxy);
            assert_eq!(route(&network, "api.test").await, direct("11.0.0.1"));
        }
    }

    #[tokio::test]
    async fn a_proxy_gets_only_granted_names_that_are_not_known_to_be_local() {
        let behind_proxy = |answer| Network::new(Some(Box::new(Answers(answer))), Some("http://proxy.test".into()));
        assert_eq!(route(&behind_proxy("11.0.0.1"), "api.test").await, Ok(Route::Proxy));
        assert_eq!(route(&behind_proxy(""), "api.test").await, Ok(Route::Proxy));
        assert!(route(&behind_proxy(""), "other.test").await.unwrap_err().contains("not granted"));
        assert!(route(&behind_proxy("10.0.0.7"), "api.test").await.unwrap_err().contains("not a public address"));
        assert_eq!(route(&behind_proxy("10.0.0.7"), "api.test 10.0.0.7").await, direct("10.0.0.7"));
    }
}
