//! Which hosts a network grant names.

use std::fmt;
use std::net::{IpAddr, Ipv6Addr};
use std::str::FromStr;

use url::{Host, Url};

use crate::Error;

/// `HOST[:PORT]` as a user grants it, in one canonical spelling. Without a port it means every port.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostPattern {
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Hosts {
    /// `*`
    Any,
    /// `*.example.com`, held as `.example.com`.
    Below(String),
    One(Host),
}

/// The host and port that a request goes to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Endpoint {
    pub host: Host,
    pub port: u16,
}

impl Endpoint {
    /// `None` for a URL without a host.
    pub fn of(url: &Url) -> Option<Self> {
        Some(Self { host: canonical(url.host()?.to_owned()), port: url.port_or_known_default()? })
    }

    /// The endpoint that `address` is at this port.
    pub fn at(address: IpAddr, port: u16) -> Self {
        let host = match address.to_canonical() {
            IpAddr::V4(address) => Host::Ipv4(address),
            IpAddr::V6(address) => Host::Ipv6(address),
        };
        Self { host, port }
    }

    pub fn to_grant(&self) -> Option<HostPattern> {
        HostPattern::only(&self.host, Some(self.port))
    }

    /// Its address, unless it is a name.
    pub fn address(&self) -> Option<IpAddr> {
        address(&self.host)
    }

    pub fn is_localhost(&self) -> bool {
        is_localhost(&self.host)
    }
}

impl HostPattern {
    /// The grant of just this host, if one can name it. A URL's host may be `*`, which as a grant would mean all.
    pub(crate) fn only(host: &Host, port: Option<u16>) -> Option<Self> {
        let hosts = Hosts::One(self::host(&host.to_string())?);
        (port != Some(0)).then_some(Self { hosts, port })
    }

    pub(crate) fn matches(&self, endpoint: &Endpoint) -> bool {
        self.has_port(endpoint.port)
            && match (&self.hosts, &endpoint.host) {
                (Hosts::Any, _) => true,
                (Hosts::Below(suffix), Host::Domain(name)) => name.ends_with(suffix),
                (Hosts::Below(_), _) => false,
                (Hosts::One(host), other) => host == other,
            }
    }

    /// Whether a grant of this gives all that a grant of `other` would. No wildcard opens a private address.
    pub fn covers(&self, other: &Self) -> bool {
        (self.port.is_none() || self.port == other.port)
            && match (&self.hosts, &other.hosts) {
                (Hosts::Any, _) => other.address().is_none() && !other.is_localhost(),
                (Hosts::Below(suffix), Hosts::Below(name) | Hosts::One(Host::Domain(name))) => name.ends_with(suffix),
                (own, other) => own == other,
            }
    }

    pub(crate) fn has_port(&self, port: u16) -> bool {
        self.port.is_none_or(|own| own == port)
    }

    /// The address that it names, if it names one.
    pub(crate) fn address(&self) -> Option<IpAddr> {
        if let Hosts::One(host) = &self.hosts { address(host) } else { None }
    }

    pub(crate) fn is_localhost(&self) -> bool {
        matches!(&self.hosts, Hosts::One(host) if is_localhost(host))
    }

    /// Whether it takes in the hosts of any number of owners, as `*` and `*.com` do.
    pub fn is_open_ended(&self) -> bool {
        match &self.hosts {
            Hosts::Any => true,
            Hosts::Below(suffix) => !suffix[1..].contains('.'),
            Hosts::One(_) => false,
        }
    }
}

impl FromStr for HostPattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let invalid = |remedy: &str| Error::Invalid(format!("{text:?} is not a host to grant: {remedy}"));
        if text.contains(['/', '@']) {
            return Err(invalid("give HOST or HOST:PORT, with no scheme, user, path or address range"));
        }
        if let Ok(address) = text.parse::<Ipv6Addr>() {
            return Ok(Self { hosts: Hosts::One(canonical(Host::Ipv6(address))), port: None });
        }
        let (name, port) = match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((name, port)) => {
                let port = port.parse().ok().filter(|port| *port != 0);
                (name, Some(port.ok_or_else(|| invalid("a port is a number from 1 to 65535"))?))
            }
            None => (text, None),
        };
        let hosts = match name.strip_prefix("*.") {
            _ if name == "*" => Some(Hosts::Any),
            Some(parent) => host(parent).filter(|host| address(host).is_none()).map(|p| Hosts::Below(format!(".{p}"))),
            None => host(name).map(Hosts::One),
        };
        let remedy = "give one name such as example.com, a wildcard such as *.example.com, or an IP address";
        Ok(Self { hosts: hosts.ok_or_else(|| invalid(remedy))?, port })
    }
}

/// Reads a host as the URL standard does, so that a grant and a request agree on every spelling.
fn host(text: &str) -> Option<Host> {
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_'))
    };
    match canonical(Host::parse(text).ok()?) {
        Host::Domain(name) if !name.split('.').all(is_label) => None,
        host => Some(host),
    }
}

fn canonical(host: Host) -> Host {
    match host {
        Host::Domain(name) => Host::Domain(name.strip_suffix('.').unwrap_or(&name).into()),
        Host::Ipv6(address) => address.to_ipv4_mapped().map_or(host, Host::Ipv4),
        Host::Ipv4(_) => host,
    }
}

fn address(host: &Host) -> Option<IpAddr> {
    match host {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some((*address).into()),
        Host::Ipv6(address) => Some((*address).into()),
    }
}

fn is_localhost(host: &Host) -> bool {
    matches!(host, Host::Domain(name) if name == "localhost")
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hosts {
            Hosts::Any => write!(f, "*")?,
            Hosts::Below(suffix) => write!(f, "*{suffix}")?,
            Hosts::One(host) => write!(f, "{host}")?,
        }
        self.port.iter().try_for_each(|port| write!(f, ":{port}"))
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.host, self.port)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grant_for_an_endpoint_is_never_a_wildcard() {
        let grant = |url: &str| Endpoint::of(&url.parse().unwrap()).unwrap().to_grant().map(|it| it.to_string());
        assert_eq!(grant("https://Example.com./").unwrap(), "example.com:443");
        assert_eq!(grant("http://[::1]:81/").unwrap(), "[::1]:81");
        assert_eq!([grant("http://*/"), grant("http://*.com/"), grant("http://example.com:0/")], [None, None, None]);
    }

    fn allows(pattern: &str, url: &str) -> bool {
        pattern.parse::<HostPattern>().unwrap().matches(&Endpoint::of(&url.parse().unwrap()).unwrap())
    }

    #[test]
    fn a_grant_covers_every_spelling_of_its_host() {
        for (pattern, url) in [
            ("example.com", "https://EXAMPLE.com./x"),
            ("Example.COM.", "http://example.com:8080"),
            ("example.com:443", "https://example.com"),
            ("bücher.example", "https://xn--bcher-kva.example"),
            ("*.example.com", "https://a.b.example.com"),
            ("*:443", "https://anything.example"),
            ("127.0.0.1", "http://2130706433"),
            ("127.0.0.1", "http://0x7f.1"),
            ("127.0.0.1:80", "http://[::ffff:127.0.0.1]"),
            ("::1", "http://[0:0:0:0:0:0:0:1]:81"),
            ("[::1]:81", "http://[::1]:81"),
        ] {
            assert!(allows(pattern, url), "{pattern} {url}");
        }
    }

    #[test]
    fn a_grant_covers_nothing_that_only_looks_alike() {
        for (pattern, url) in [
            ("example.com", "https://www.example.com"),
            ("example.com", "https://example.com.evil.test"),
            ("example.com", "https://example.com@evil.test"),
            ("example.com", "https://evil.test\\@example.com"),
            ("example.com:443", "http://example.com"),
            ("*.example.com", "https://example.com"),
            ("*.example.com", "https://notexample.com"),
            ("localhost", "http://127.0.0.1"),
        ] {
            assert!(!allows(pattern, url), "{pattern} {url}");
        }
    }

    #[test]
    fn what_is_not_a_host_is_an_error() {
        let bad =
            ["", ":80", "a:", "a:0", "a:65536", "https://a", "10.0.0.0/8", "a,b", "a b", "a*.b", "*.0.1", "*.", "a..b"];
        for text in bad {
            assert!(text.parse::<HostPattern>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_pattern_reads_back_from_its_text() {
        for text in ["*", "*:443", "*.example.com:8443", "example.com", "127.0.0.1:80", "[::1]", "[::1]:80"] {
            assert_eq!(text.parse::<HostPattern>().unwrap().to_string(), text);
        }
    }

    #[test]
    fn fuzzed_patterns_read_back_as_they_are_shown() {
        crate::fuzz::text(
            5_000,
            &["*.example.com:443", "[::1]:80", "127.0.0.1", "https://Bücher.example/", "*"],
            |text| {
                let Ok(pattern) = text.parse::<HostPattern>() else { return };
                assert_eq!(pattern.to_string().parse::<HostPattern>().unwrap(), pattern);
            },
        );
    }
}
