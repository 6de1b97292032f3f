//! An answer as a guest may see it: decoded, scrubbed and bounded.

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use url::Url;

use super::scrub::Scrubber;
use super::{Fault, Request};
use crate::policy::Endpoint;
use crate::policy::Share;
use crate::policy::{Budget, Stop};

pub(crate) struct Response {
    pub status: StatusCode,
    /// With placeholders.
    pub url: Url,
    pub headers: HeaderMap,
    endpoint: Endpoint,
    /// `None` once it has ended.
    body: Option<reqwest::Response>,
    scrubber: Scrubber,
    received: u64,
    limit: u64,
    _connection: Share,
}

impl Response {
    pub(super) fn new(
        request: Request,
        mut answer: reqwest::Response,
        scrubber: Scrubber,
        connection: Share,
        limit: u64,
    ) -> Self {
        let status = answer.status();
        let has_body = request.method != Method::HEAD && !matches!(status.as_u16(), 100..200 | 204 | 304);
        let mut headers = std::mem::take(answer.headers_mut());
        for value in headers.values_mut() {
            *value = HeaderValue::from_bytes(&scrubber.whole(value.as_bytes())).unwrap_or(HeaderValue::from_static(""));
        }
        headers.remove(TRANSFER_ENCODING);
        if has_body && !scrubber.is_idle() {
            headers.remove(CONTENT_LENGTH);
        }
        let Request { url, endpoint, .. } = request;
        let body = has_body.then_some(answer);
        Self { status, url, headers, endpoint, body, scrubber, received: 0, limit, _connection: connection }
    }

    /// The next part of the body, which is never empty.
    pub async fn part(&mut self) -> Result<Option<Bytes>, Fault> {
        while let Some(body) = &mut self.body {
            if self.received.saturating_add(body.content_length().unwrap_or(0)) > self.limit {
                return Err(Stop::Memory(self.limit).into());
            }
            let part = match body.chunk().await.map_err(|error| Fault::of(&self.endpoint, error))? {
                Some(part) if self.scrubber.is_idle() => part,
                Some(part) => self.scrubber.part(&part).into(),
                None => {
                    self.body = None;
                    self.scrubber.rest().into()
                }
            };
            self.received += part.len() as u64;
            if !part.is_empty() {
                return Ok(Some(part));
            }
        }
        Ok(None)
    }

    /// The whole body, which counts as the call's memory while it is gathered.
    pub async fn read_all(&mut self, budget: &Budget) -> Result<Vec<u8>, Fault> {
        let (mut whole, mut held, has_body) = (Vec::new(), budget.memory.share(), self.body.is_some());
        while let Some(part) = self.part().await? {
            held.grow(part.len() as u64)?;
            whole.extend_from_slice(&part);
            // Decompression can go on for long without ever having to wait.
            tokio::task::consume_budget().await;
        }
        if has_body {
            self.headers.insert(CONTENT_LENGTH, whole.len().into());
        }
        Ok(whole)
    }
}
