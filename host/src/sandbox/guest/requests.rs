//! HTTP requests for the interpreters' event loops, which must run their timers meanwhile.

use std::task::{Context, Poll};

use futures::future::BoxFuture;

use super::bindings::wasm_skill::runtime::requests::{self, Event, Request, Response};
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
    /// One that the guest has yet to take.
    ended: Option<(u32, Result<Response, Error>)>,
}

impl Pending {
    /// Says whether one has ended.
    pub(super) fn advance(&mut self, context: &mut Context) -> bool {
        for index in 0..self.requests.len().min(AT_ONCE) {
            if self.ended.is_some() {
                break;
            } else if let Poll::Ready(result) = self.requests[index].1.as_mut().poll(context) {
                self.ended = Some((self.requests.remove(index).0, result));
            }
        }
        self.ended.is_some()
    }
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
        self.wait_for_events(Vec::new(), Some(timeout_ms), true).await?;
        let ended = self.pending.ended.take();
        ended.map(|(id, result)| Ok((id, answer(result)?))).transpose()
    }

    fn cancel(&mut self, id: u32) -> wasmtime::Result<()> {
        self.pending.requests.retain(|(other, _)| *other != id);
        self.pending.ended.take_if(|(other, _)| *other == id);
        Ok(())
    }

    async fn wait_for_any(&mut self, events: Vec<Event>, timeout_ms: Option<u32>) -> wasmtime::Result<Vec<u32>> {
        self.wait_for_events(events, timeout_ms, true).await
    }
}
