//! HTTP requests for the interpreters' event loops, which must run their timers meanwhile.

use std::future::poll_fn;
use std::task::Poll;
use std::time::Duration;

use futures::future::BoxFuture;

use super::bindings::wasm_skill::runtime::requests::{self, Request, Response};
use super::{Failure, Guest, answer, http};
use crate::Error;

/// Later requests wait their turn.
const AT_ONCE: usize = 16;
/// About what a request takes on the host, apart from its own text.
const OVERHEAD_BYTES: usize = 8 << 10;

#[derive(Default)]
pub(super) struct Pending {
    started: u32,
    /// Oldest first. They advance only while the guest waits.
    requests: Vec<(u32, BoxFuture<'static, Result<Response, Error>>)>,
}

impl requests::Host for Guest {
    fn start(&mut self, request: Request) -> wasmtime::Result<u32> {
        let headers: usize = request.headers.iter().map(|(name, value)| 48 + name.len() + value.len()).sum();
        let mut held = self.call.budget.memory.share();
        held.grow((OVERHEAD_BYTES + request.method.len() + request.url.len() + headers + request.body.len()) as u64)?;
        let (call, pending) = (self.call.clone(), &mut self.pending);
        let exchange = async move {
            drop(held);
            http::send(&call, request).await
        };
        pending.started = pending.started.wrapping_add(1);
        pending.requests.push((pending.started, Box::pin(exchange)));
        Ok(pending.started)
    }

    async fn next(&mut self, timeout_ms: u32) -> wasmtime::Result<Option<(u32, Result<Response, Failure>)>> {
        let requests = &mut self.pending.requests;
        let ended = poll_fn(|context| {
            for index in 0..requests.len().min(AT_ONCE) {
                if let Poll::Ready(result) = requests[index].1.as_mut().poll(context) {
                    return Poll::Ready((requests.remove(index).0, result));
                }
            }
            Poll::Pending
        });
        let ended = tokio::time::timeout(Duration::from_millis(timeout_ms.into()), ended).await.ok();
        ended.map(|(id, result)| Ok((id, answer(result)?))).transpose()
    }

    fn cancel(&mut self, id: u32) -> wasmtime::Result<()> {
        self.pending.requests.retain(|(other, _)| *other != id);
        Ok(())
    }
}
