//! Putting secrets where their placeholders are, at the last moment.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::HeaderValue;
use memchr::memmem;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::connect::Destination;
use super::scrub::Scrubber;
use super::{Fault, Request};
use crate::policy::{Grants, Need, Refusal, SecretGrant, SecretValue};

const ESCAPED_IN_QUERY: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// The secrets of one call, as they apply to one destination.
pub(super) struct Secrets<'a> {
    known: Vec<(&'a SecretGrant, SecretValue)>,
    to: &'a Destination,
    /// Basic credentials as they were sent, and as the guest wrote them.
    logins: Vec<(String, String)>,
}

impl<'a> Secrets<'a> {
    pub fn new(grants: &'a Grants, to: &'a Destination) -> Self {
        Self { known: grants.known_secrets().collect(), to, logins: Vec::new() }
    }

    /// Whether this host is given any secret, and so could repeat one.
    pub fn are_shared(&self) -> bool {
        self.known.iter().any(|(secret, _)| secret.host.matches(&self.to.endpoint))
    }

    /// Why each placeholder in `request` that stays a placeholder does so.
    pub fn withheld(&self, request: &Request) -> Vec<Refusal> {
        let endpoint = &self.to.endpoint;
        let by_name: BTreeMap<_, _> =
            self.known.iter().map(|(secret, _)| (&secret.name, secret.placeholder())).collect();
        let refusals = by_name.into_iter().filter_map(|(name, placeholder)| {
            let is_in = |bytes: &[u8]| memmem::find(bytes, placeholder.as_bytes()).is_some();
            let in_header = |value: &HeaderValue| is_in(value.as_bytes()) || login(value).is_some_and(|it| is_in(&it));
            let in_place =
                request.headers.values().any(in_header) || is_in(request.url.query().unwrap_or("").as_bytes());
            let is_granted = self.known.iter().any(|(secret, _)| secret.name == *name && secret.host.matches(endpoint));
            let (reason, need) = if in_place && !is_granted {
                let secret = endpoint.to_grant().map(|host| SecretGrant { name: name.clone(), host });
                ("it is granted for another host", secret.map(Need::Secret))
            } else if in_place && !self.is_private() {
                ("plain HTTP would expose it, so use https", None)
            } else if is_in(request.url.path().as_bytes()) || is_in(&request.body) {
                ("a secret goes only into a header or the query, never into the path or the body", None)
            } else {
                return None;
            };
            Some(Refusal::new(format!("send the secret {name} to {endpoint}"), reason, need))
        });
        refusals.collect()
    }

    /// After this, `request` must reach nothing but the connection.
    pub fn reveal(&mut self, request: &mut Request) -> Result<(), Fault> {
        if !self.are_shared() || !self.is_private() {
            return Ok(());
        }
        if let Some(query) = request.url.query() {
            let query = self.fill(query.as_bytes(), |value| utf8_percent_encode(value, ESCAPED_IN_QUERY).to_string());
            request.url.set_query(Some(&String::from_utf8_lossy(&query)));
        }
        for (name, value) in &mut request.headers {
            let mut filled = self.fill(value.as_bytes(), str::to_owned);
            if let Some(written) = login(value) {
                let sent = BASE64_STANDARD.encode(self.fill(&written, str::to_owned));
                let written = BASE64_STANDARD.encode(written);
                if sent != written {
                    filled = format!("Basic {sent}").into();
                    self.logins.push((sent, written));
                }
            }
            *value = HeaderValue::from_bytes(&filled).map_err(|_| {
                Fault::Invalid(format!("the secret for the header {name} holds a line break or a control character"))
            })?;
        }
        Ok(())
    }

    /// Covers the secrets of other hosts too: one host of a service may serve what another was sent.
    pub fn scrubber(self) -> Result<Scrubber, Fault> {
        let values = self.known.iter().map(|(secret, value)| (value.expose().to_owned(), secret.placeholder()));
        Scrubber::new(values.chain(self.logins).collect())
    }

    fn is_private(&self) -> bool {
        self.to.encrypted || self.to.route.stays_on_this_machine()
    }

    fn fill(&self, text: &[u8], encode: impl Fn(&str) -> String) -> Vec<u8> {
        let granted = self.known.iter().filter(|(secret, _)| secret.host.matches(&self.to.endpoint));
        granted.fold(text.to_vec(), |text, (secret, value)| {
            let (placeholder, value) = (secret.placeholder(), encode(value.expose()));
            let (mut filled, mut done) = (Vec::new(), 0);
            for start in memmem::find_iter(&text, &placeholder) {
                filled.extend([&text[done..start], value.as_bytes()].concat());
                done = start + placeholder.len();
            }
            [&filled, &text[done..]].concat()
        })
    }
}

/// The `user:password` in a header of the Basic scheme.
fn login(value: &HeaderValue) -> Option<Vec<u8>> {
    let (scheme, encoded) = value.to_str().ok()?.split_once(' ')?;
    BASE64_STANDARD.decode(encoded.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::route::Route;

    /// The header as it would be sent, and the reasons for holding the secret back. Nothing is sent.
    fn prepared(url: &str, route: Route) -> (String, Vec<String>) {
        let grants = Grants::new().secret_value("KEY", "api.test", "hunter2").unwrap();
        let mut request = Request::new("GET", url, &[("key", b"wasm-skill-secret-KEY-placeholder")]).unwrap();
        let to = Destination { endpoint: request.endpoint.clone(), route, encrypted: url.starts_with("https") };
        let mut secrets = Secrets::new(&grants, &to);
        let reasons = secrets.withheld(&request).into_iter().map(|refusal| refusal.reason).collect();
        secrets.reveal(&mut request).unwrap();
        (request.headers["key"].to_str().unwrap().into(), reasons)
    }

    #[test]
    fn plain_http_carries_a_secret_only_to_loopback() {
        let direct = |list: &str| Route::Direct(list.split(' ').map(|address| address.parse().unwrap()).collect());
        assert_eq!(prepared("http://api.test", direct("127.0.0.1 ::1")), ("hunter2".into(), vec![]));
        for route in [direct("11.0.0.1"), direct("10.0.0.1"), direct("127.0.0.1 11.0.0.1"), Route::Proxy] {
            assert_eq!(prepared("https://api.test", route.clone()), ("hunter2".into(), vec![]));
            let (header, reasons) = prepared("http://api.test", route);
            assert_eq!(header, "wasm-skill-secret-KEY-placeholder");
            assert_eq!(reasons, ["plain HTTP would expose it, so use https"]);
        }
    }
}
