//! A request as a guest wrote it, with placeholders and no secret.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use http::Method;
use http::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use percent_encoding::percent_decode_str;
use url::Url;

use super::Fault;
use crate::policy::Endpoint;

/// For the method, the URL and the headers together.
const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 256;

/// The host frames the message and negotiates compression. A `Host` of the guest's choice would reach other sites
/// behind the same address.
const HOSTS_OWN: [&str; 13] = [
    "accept-encoding",
    "connection",
    "content-length",
    "expect",
    "host",
    "http2-settings",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

#[derive(Clone)]
pub(crate) struct Request {
    pub(super) method: Method,
    /// Has no user or password.
    pub(super) url: Url,
    pub(super) endpoint: Endpoint,
    pub(super) headers: HeaderMap,
    pub body: Bytes,
}

impl Request {
    /// A request with no body yet.
    pub fn new(method: &str, url: &str, headers: &[(&str, &[u8])]) -> Result<Self, Fault> {
        let header_bytes: usize = headers.iter().map(|(name, value)| name.len() + value.len()).sum();
        if method.len() + url.len() + header_bytes > MAX_HEAD_BYTES || headers.len() > MAX_HEADERS {
            let limit = format!("{MAX_HEADERS} headers, and {} KiB for them and the URL", MAX_HEAD_BYTES >> 10);
            return Err(Fault::Invalid(format!("a request may have {limit}; send large data in the body")));
        }
        let method = Method::from_bytes(method.as_bytes())
            .map_err(|_| Fault::Invalid(format!("{method:?} is not an HTTP method")))?;
        // One makes a raw tunnel, and the other exists to echo headers.
        if ["CONNECT", "TRACE"].iter().any(|name| method.as_str().eq_ignore_ascii_case(name)) {
            return Err(Fault::Invalid(format!("the sandbox does not send {method} requests")));
        }
        let mut url = Url::parse(url).map_err(|error| {
            Fault::Invalid(format!("{url:?} is not a URL ({error}); give one such as https://example.com/page"))
        })?;
        let endpoint = endpoint(&url)?;
        let mut kept = HeaderMap::new();
        for (name, value) in headers {
            let invalid = || Fault::Invalid(format!("the header {name:?} holds a character that HTTP does not allow"));
            let name = HeaderName::try_from(*name).map_err(|_| invalid())?;
            if !HOSTS_OWN.contains(&name.as_str()) {
                kept.append(name, HeaderValue::from_bytes(value).map_err(|_| invalid())?);
            }
        }
        move_login(&mut url, &mut kept);
        Ok(Self { method, url, endpoint, headers: kept, body: Bytes::new() })
    }

    pub(super) fn go_to(&mut self, mut url: Url) -> Result<(), Fault> {
        self.endpoint = endpoint(&url)?;
        move_login(&mut url, &mut self.headers);
        self.url = url;
        Ok(())
    }
}

fn endpoint(url: &Url) -> Result<Endpoint, Fault> {
    let endpoint = Endpoint::of(url).filter(|_| matches!(url.scheme(), "http" | "https"));
    endpoint.ok_or_else(|| Fault::Invalid(format!("only http and https URLs can be requested, not {}:", url.scheme())))
}

/// Turns `user:password@` into the header that it stands for.
fn move_login(url: &mut Url, headers: &mut HeaderMap) {
    let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    if login != ":" {
        let login = BASE64_STANDARD.encode(percent_decode_str(&login).collect::<Vec<u8>>());
        if let Ok(value) = HeaderValue::try_from(format!("Basic {login}")) {
            headers.entry(AUTHORIZATION).or_insert(value);
        }
        // These fail only for a URL without a host.
        let _ = (url.set_username(""), url.set_password(None));
    }
}
