//! HTTP requests, to the hosts that the user has granted.
//!
//! ```no_run
//! use wasm_skill_sdk::http::Request;
//!
//! let response = Request::post("https://example.com/notes")
//!     .header("content-type", "application/json")
//!     .body(r#"{"text": "Hello"}"#)
//!     .send()?
//!     .error_for_status()?;
//! println!("{}", response.text()?);
//! # wasm_skill_sdk::Result::<()>::Ok(())
//! ```

use std::time::Duration;

use crate::{Context, Failure, Result, host};

/// A request to send.
#[derive(Clone, Debug)]
#[must_use = "a request does nothing until it is sent"]
pub struct Request(host::http::Request);

impl Request {
    /// A request with any method, no headers and no body.
    pub fn new(method: impl Into<String>, url: impl Into<String>) -> Self {
        Self(host::http::Request {
            method: method.into(),
            url: url.into(),
            headers: Vec::new(),
            body: Vec::new(),
            follow_redirects: true,
            timeout_ms: None,
        })
    }

    /// A `GET` request.
    pub fn get(url: impl Into<String>) -> Self {
        Self::new("GET", url)
    }

    /// A `POST` request.
    pub fn post(url: impl Into<String>) -> Self {
        Self::new("POST", url)
    }

    /// Adds a header.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.headers.push((name.into(), value.into()));
        self
    }

    /// Sets the body.
    pub fn body(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.0.body = body.into();
        self
    }

    /// Whether to follow redirects, as is the default. Each new address needs a grant too.
    pub fn follow_redirects(mut self, follow: bool) -> Self {
        self.0.follow_redirects = follow;
        self
    }

    /// Gives up after this long. By default only the call's own time limit applies.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.0.timeout_ms = Some(timeout.as_millis().try_into().unwrap_or(u32::MAX));
        self
    }

    /// Sends the request and reads the whole response. A status of 400 or more is still a response.
    pub fn send(&self) -> Result<Response, Failure> {
        let host::http::Response { status, url, headers, body } = host::ask("HTTP", || host::http::send(&self.0))?;
        Ok(Response { status, url, headers, body })
    }
}

/// What came back, with any compression undone. Tests can start from `Response::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Response {
    /// The status code.
    pub status: u16,
    /// The address that answered, after any redirects.
    pub url: String,
    /// The headers, as names and values.
    pub headers: Vec<(String, String)>,
    /// The whole body.
    pub body: Vec<u8>,
}

impl Response {
    /// The first header of this name, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    /// The body as UTF-8 text.
    pub fn text(&self) -> Result<&str> {
        str::from_utf8(&self.body).context(format_args!("the answer from {} is not UTF-8 text", self.url))
    }

    /// Turns a status of 400 or more into an error.
    pub fn error_for_status(self) -> Result<Self, Failure> {
        match self.status {
            ..400 => Ok(self),
            status => Err(Failure::Failed(format!("{} answered with status {status}", self.url))),
        }
    }
}
