//! Whole HTTP requests.

use std::time::Duration;

use super::bindings::wasm_skill::skill0_1_0::http::{self, Request, Response};
use super::{Failure, Guest, answer};
use crate::Error;
use crate::net::{self, Fault};
use crate::sandbox::Call;

impl http::Host for Guest {
    async fn send(&mut self, request: Request) -> wasmtime::Result<Result<Response, Failure>> {
        answer(send(&self.call, request).await)
    }
}

pub(super) async fn send(call: &Call, request: Request) -> Result<Response, Error> {
    let patience = request.timeout_ms.map_or(Duration::MAX, |ms| Duration::from_millis(ms.into()));
    let result = tokio::time::timeout(patience, Box::pin(exchange(call, request))).await;
    Ok(result.unwrap_or(Err(Fault::TimedOut))?)
}

async fn exchange(call: &Call, given: Request) -> Result<Response, Fault> {
    let headers: Vec<_> = given.headers.iter().map(|(name, value)| (name.as_str(), value.as_bytes())).collect();
    let mut request = net::Request::new(&given.method, &given.url, &headers)?;
    let mut held = call.budget.memory.share();
    held.grow(given.body.len() as u64)?;
    request.body = given.body.into();
    let mut response = if given.follow_redirects {
        net::follow(call.as_caller(), request).await?
    } else {
        net::send(call.as_caller(), request).await?
    };
    let body = response.read_all(&call.budget).await?;
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    let headers = response.headers.iter().map(|(name, value)| (name.to_string(), text(value.as_bytes()))).collect();
    Ok(Response { status: response.status.as_u16(), url: response.url.to_string(), headers, body })
}
