//! Keeps web pages out: by their `Origin`, and by the `Host` of one whose name was pointed at this machine.

use std::net::IpAddr;

use http::header::{self, HeaderMap, HeaderValue};
use http::{StatusCode, uri::Authority};
use url::{Host, Url};

use super::Rejection;
use crate::Error;

#[derive(Default)]
pub(super) struct Guard {
    hosts: Vec<Host>,
    origins: Vec<String>,
}

impl Guard {
    pub fn accept_host(&mut self, name: &str) -> Result<(), Error> {
        let invalid = || Error::Invalid(format!("{name:?} is not a host; give a name such as skills.example.com"));
        self.hosts.push(host(name).filter(|_| !name.contains('*')).ok_or_else(invalid)?);
        Ok(())
    }

    pub fn accept_origin(&mut self, origin: &str) -> Result<(), Error> {
        let url = Url::parse(origin).ok().filter(|url| url.origin().is_tuple() && url.path() == "/");
        let invalid = || Error::Invalid(format!("{origin:?} is not an origin; give one such as https://example.com"));
        self.origins.push(url.filter(|_| !origin.contains('*')).ok_or_else(invalid)?.origin().ascii_serialization());
        Ok(())
    }

    /// The headers that let an allowed page read the response.
    pub fn check(&self, headers: &HeaderMap, reached: IpAddr) -> Result<HeaderMap, Rejection> {
        let forbid = |what: &str, flag: &str| {
            (StatusCode::FORBIDDEN, format!("this {what} is not allowed; to allow it, start the server with {flag}"))
        };
        let is_ours = |address: IpAddr| address.is_loopback() || address == reached.to_canonical();
        let known = headers.get(header::HOST).and_then(|value| host(value.to_str().ok()?)).is_some_and(|host| {
            self.hosts.contains(&host)
                || match host {
                    Host::Domain(name) => name == "localhost",
                    Host::Ipv4(address) => is_ours(address.into()),
                    Host::Ipv6(address) => is_ours(address.into()),
                }
        });
        if !known {
            return Err(forbid("Host", "--accept-host NAME"));
        }
        let mut cors = HeaderMap::new();
        for origin in headers.get_all(header::ORIGIN) {
            if !self.origins.iter().any(|allowed| allowed == origin) {
                return Err(forbid("Origin", "--accept-origin ORIGIN"));
            }
            cors.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin.clone());
            cors.insert(header::ACCESS_CONTROL_ALLOW_METHODS, HeaderValue::from_static("GET, POST, DELETE"));
            cors.insert(header::ACCESS_CONTROL_ALLOW_HEADERS, HeaderValue::from_static("authorization, *"));
            cors.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, HeaderValue::from_static("mcp-session-id"));
            cors.insert(header::VARY, HeaderValue::from_static("origin"));
        }
        Ok(cors)
    }
}

fn host(authority: &str) -> Option<Host> {
    Host::parse(authority.parse::<Authority>().ok().filter(|_| !authority.contains('@'))?.host()).ok()
}
