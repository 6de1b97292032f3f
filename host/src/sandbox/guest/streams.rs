//! WASI streams over channels.

use std::sync::Arc;

use bytes::Bytes;
use wasmtime_wasi::p2::{DynInputStream, DynOutputStream, InputStream, OutputStream, Pollable};
use wasmtime_wasi::p2::{StreamError, StreamResult};

use super::Guest;
use crate::files::FileError;
use crate::sandbox::process::{Channel, Descriptors, Life, Sharer};

/// Ends a guest that writes to a pipe which nobody reads, as `SIGPIPE` would.
#[derive(Debug, thiserror::Error)]
#[error("it wrote to a pipe that nobody reads")]
pub(in crate::sandbox) struct BrokenPipe;

/// Where a stream leads.
pub(super) enum Target {
    Channel(Channel),
    /// Whatever has this number at the time.
    Number(u32),
    Sharer(Arc<Sharer>),
}

struct Stream {
    target: Target,
    descriptors: Descriptors,
    life: Arc<Life>,
    is_output: bool,
    survives_broken_pipe: bool,
}

impl Guest {
    pub(super) fn input(&self, target: Target) -> DynInputStream {
        Box::new(self.stream(target, false))
    }

    pub(super) fn output(&self, target: Target) -> DynOutputStream {
        Box::new(self.stream(target, true))
    }

    fn stream(&self, target: Target, is_output: bool) -> Stream {
        let (descriptors, life) = (self.process.descriptors.clone(), self.process.life.clone());
        Stream { target, descriptors, life, is_output, survives_broken_pipe: self.survives_broken_pipe }
    }
}

impl Stream {
    fn channel(&self) -> Channel {
        match &self.target {
            Target::Channel(channel) => channel.clone(),
            Target::Number(number) => self.descriptors.get(*number),
            Target::Sharer(sharer) => Channel::File(sharer.shared.clone()),
        }
    }

    fn advance(&self, count: usize) {
        if let Target::Sharer(sharer) = &self.target {
            sharer.advance(count);
        }
    }
}

impl InputStream for Stream {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        self.channel().read(size, None).inspect(|bytes| self.advance(bytes.len()))
    }
}

#[async_trait::async_trait]
impl OutputStream for Stream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let count = bytes.len();
        self.check_write()?;
        self.channel().write(bytes).inspect(|()| self.advance(count))
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        let channel = self.channel();
        channel.room().map_err(|error| match error {
            StreamError::Closed if channel.is_pipe() && !self.survives_broken_pipe => {
                StreamError::Trap(BrokenPipe.into())
            }
            other => other,
        })
    }

    async fn cancel(&mut self) {
        if let channel @ Channel::File(_) = self.channel() {
            channel.writable().await;
        }
    }
}

#[async_trait::async_trait]
impl Pollable for Stream {
    async fn ready(&mut self) {
        let channel = self.channel();
        let _waiting = channel.is_pipe().then(|| self.life.waiting());
        let ready = async { if self.is_output { channel.writable().await } else { channel.readable().await } };
        // A guest that only looks must not be told "not yet" because the task has used up its turn.
        tokio::task::unconstrained(ready).await;
    }
}

impl From<FileError> for StreamError {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Stopped(stop) => Self::Trap(stop.into()),
            other => Self::LastOperationFailed(other.into()),
        }
    }
}
