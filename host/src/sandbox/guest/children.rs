//! Children that run beside their parent.

use std::collections::HashMap;
use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures::future::BoxFuture;

use super::bindings::wasm_skill::skill0_2_0::children::{self, Ending, Event, Launch};
use super::{Failure, Guest, answer};
use crate::files::path;
use crate::policy::Share;
use crate::sandbox::process::{Channel, Descriptors, Fate, Life, spawn};

/// About what the host keeps of a child until its parent has asked how it ended, and of an event during a wait.
const RECORD_BYTES: u64 = 1 << 10;

pub(super) type Children = HashMap<u32, (Arc<Life>, Share)>;

impl children::Host for Guest {
    async fn spawn(&mut self, launch: Launch) -> wasmtime::Result<Result<u32, Failure>> {
        let (call, parent) = (&self.call, &self.process);
        let descriptors = Descriptors::empty(&call.budget);
        for (number, own) in launch.descriptors {
            match parent.descriptors.get(own) {
                Channel::Closed if own > 2 => return Ok(Err(super::descriptors::not_open(own))),
                Channel::Closed => {}
                channel => descriptors.set(number, channel)?,
            }
        }
        let mut held = call.budget.memory.share();
        held.grow(RECORD_BYTES)?;
        let args = std::iter::once(launch.program).chain(launch.args).collect();
        let child = spawn(call, parent, args, launch.env, path::join(&parent.cwd, &launch.cwd), descriptors).await;
        answer(child.map(|(pid, life)| {
            self.children.insert(pid, (life, held));
            pid
        }))
    }

    async fn poll(&mut self, child: u32) -> wasmtime::Result<Result<Option<Ending>, Failure>> {
        let Some((life, _)) = self.children.get(&child) else {
            return Ok(Err(Failure::NotFound(format!("there is no child with the number {child}"))));
        };
        let Some(fate) = life.take_fate() else {
            // The parent may ask in a tight loop.
            tokio::task::yield_now().await;
            return Ok(Ok(None));
        };
        self.children.remove(&child);
        answer(match fate {
            Fate::Exited(status) => Ok(Some(Ending::Exited(status))),
            Fate::Killed(signal) => Ok(Some(Ending::Killed(signal))),
            Fate::Failed(error) => Err(error),
        })
    }

    async fn kill(&mut self, child: u32, signal: u8) -> wasmtime::Result<()> {
        if let Some((life, _)) = self.children.get(&child) {
            life.kill(signal);
            life.ending().await;
        }
        Ok(())
    }

    async fn wait(&mut self, events: Vec<Event>, timeout_ms: Option<u32>) -> wasmtime::Result<Vec<u32>> {
        self.wait_for_events(events, timeout_ms, false).await
    }
}

impl Guest {
    /// With `or_response`, the guest's requests advance meanwhile, and the end of one ends the wait.
    pub(super) async fn wait_for_events(
        &mut self,
        events: Vec<Event>,
        timeout_ms: Option<u32>,
        or_response: bool,
    ) -> wasmtime::Result<Vec<u32>> {
        let mut held = self.call.budget.memory.share();
        held.grow(RECORD_BYTES * events.len() as u64)?;
        let mut waits: Vec<_> = events.into_iter().map(|event| self.happening(event)).collect();
        // An event loop that has a timer may well go on only when a child does.
        let _waiting = (!waits.is_empty() && timeout_ms != Some(0)).then(|| self.process.life.waiting());
        let pending = &mut self.pending;
        let any = poll_fn(|context| {
            let has_happened =
                |(index, wait): (u32, &mut BoxFuture<()>)| wait.as_mut().poll(context).is_ready().then_some(index);
            let happened: Vec<u32> = (0..).zip(&mut waits).filter_map(has_happened).collect();
            let has_response = or_response && pending.advance(context);
            if happened.is_empty() && !has_response { Poll::Pending } else { Poll::Ready(happened) }
        });
        // Tokio would otherwise report nothing once the task has used up its turn, whatever has happened.
        let mut any = std::pin::pin!(tokio::task::unconstrained(any));
        Ok(match timeout_ms {
            None => any.await,
            Some(0) => {
                tokio::task::yield_now().await;
                futures::future::poll_immediate(&mut any).await.unwrap_or_default()
            }
            Some(time) => tokio::time::timeout(Duration::from_millis(time.into()), any).await.unwrap_or_default(),
        })
    }

    fn happening(&self, event: Event) -> BoxFuture<'static, ()> {
        match event {
            Event::Readable(number) => {
                let channel = self.process.descriptors.get(number);
                Box::pin(async move { channel.readable().await })
            }
            Event::Writable(number) => {
                let channel = self.process.descriptors.get(number);
                Box::pin(async move { channel.writable().await })
            }
            Event::Ended(child) => match self.children.get(&child).map(|(life, _)| life.clone()) {
                Some(life) => Box::pin(async move { life.ending().await }),
                None => Box::pin(async {}),
            },
        }
    }
}
