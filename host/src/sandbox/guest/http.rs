//! Whole HTTP requests.

use super::bindings::wasm_skill::skill::http::{self, Request, Response};
use super::{Failure, Guest, answer};
use crate::policy::Refusal;

impl http::Host for Guest {
    async fn send(&mut self, request: Request) -> wasmtime::Result<Result<Response, Failure>> {
        let refusal = Refusal::new(format!("request {}", request.url), "the sandbox has no network", None);
        answer(Err(self.call.refuse(refusal)))
    }
}
