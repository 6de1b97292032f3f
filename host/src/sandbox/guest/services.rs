//! Requests from an interpreter to its counterpart in the host.

use super::bindings::wasm_skill::runtime::services;
use super::{Failure, Guest, answer};

impl services::Host for Guest {
    async fn ask(&mut self, topic: String, payload: Vec<u8>) -> wasmtime::Result<Result<Vec<u8>, Failure>> {
        answer(self.call.launcher.answer(&self.call, &topic, payload).await)
    }
}
