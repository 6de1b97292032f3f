//! What a descriptor refers to.

use std::sync::Arc;

use bytes::Bytes;
use wasmtime_wasi::p2::{StreamError, StreamResult};

use super::SharedFile;
use super::pipe::{Reader, Writer};
use crate::sandbox::stdio::{CHUNK, Sink, Source};

/// A clone shares it. Nothing but `readable`, `writable` and what builds on them waits.
#[derive(Clone)]
pub(crate) enum Channel {
    Null,
    Zero,
    Random,
    Source(Source),
    Sink(Sink),
    Reader(Arc<Reader>),
    Writer(Arc<Writer>),
    File(Arc<SharedFile>),
    /// What a number that is not open refers to.
    Closed,
}

/// The start of `bytes`: at most `most` of them, and none after the first `until`.
pub(super) fn record(bytes: &[u8], most: usize, until: Option<u8>) -> &[u8] {
    let bytes = &bytes[..most.min(bytes.len())];
    until.and_then(|until| memchr::memchr(until, bytes)).map_or(bytes, |at| &bytes[..=at])
}

fn wrong_way() -> StreamError {
    StreamError::LastOperationFailed(wasmtime::format_err!("Bad file descriptor"))
}

impl Channel {
    /// No bytes mean none yet, and [`StreamError::Closed`] the end. None is taken after the first `until`.
    pub fn read(&self, most: usize, until: Option<u8>) -> StreamResult<Bytes> {
        // Where there is no looking ahead, only single bytes cannot pass `until`.
        let blind = if until.is_some() { most.min(1) } else { most.min(CHUNK) };
        match self {
            Self::Null => Err(StreamError::Closed),
            Self::Zero => Ok(vec![0; blind].into()),
            Self::Random => {
                let mut bytes = vec![0; blind];
                getrandom::fill(&mut bytes).map_err(|error| StreamError::trap(&error.to_string()))?;
                Ok(bytes.into())
            }
            Self::Source(source @ Source::Bytes(unread)) => {
                source.stream().read(record(&unread.peek(), most, until).len())
            }
            Self::Source(source) => source.stream().read(blind),
            Self::Reader(pipe) => pipe.read(most, until),
            Self::File(shared) if shared.file.readable => shared.read(most, until),
            Self::File(_) | Self::Sink(_) | Self::Writer(_) | Self::Closed => Err(wrong_way()),
        }
    }

    pub async fn readable(&self) {
        match self {
            Self::Source(source) => source.stream().ready().await,
            Self::Reader(pipe) => pipe.readable().await,
            _ => {}
        }
    }

    /// Waits for at least one byte.
    pub async fn next(&self, most: usize) -> StreamResult<Bytes> {
        loop {
            tokio::task::consume_budget().await;
            match self.read(most, None)? {
                bytes if bytes.is_empty() => self.readable().await,
                bytes => return Ok(bytes),
            }
        }
    }

    /// How much may be written now. [`StreamError::Closed`] means that nobody reads any more.
    pub fn room(&self) -> StreamResult<usize> {
        match self {
            Self::Null | Self::Zero | Self::Random => Ok(CHUNK),
            Self::Sink(sink) => sink.room().ok_or(StreamError::Closed),
            Self::Writer(pipe) => pipe.room(),
            Self::File(shared) if shared.file.writable => shared.room(),
            Self::File(_) | Self::Source(_) | Self::Reader(_) | Self::Closed => Err(wrong_way()),
        }
    }

    pub fn write(&self, bytes: Bytes) -> StreamResult<()> {
        match self {
            Self::Sink(sink) => sink.send(&bytes).map_err(|stop| StreamError::Trap(stop.into())),
            Self::Writer(pipe) => pipe.write(&bytes),
            Self::File(shared) if shared.file.writable => shared.write(bytes),
            _ => self.room().map(drop),
        }
    }

    pub async fn writable(&self) {
        match self {
            Self::Sink(sink) => sink.drained().await,
            Self::Writer(pipe) => pipe.writable().await,
            Self::File(shared) => shared.writable().await,
            _ => {}
        }
    }

    /// Waits for writes that have gone to another thread, and tells if one failed.
    pub async fn settle(&self) -> StreamResult<()> {
        match self {
            Self::File(shared) => {
                shared.writable().await;
                shared.room().map(drop)
            }
            // Otherwise stderr could overtake stdout on their way to one terminal.
            Self::Sink(sink) => {
                sink.drained().await;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Whether what it waits for is another process of the call.
    pub fn is_pipe(&self) -> bool {
        matches!(self, Self::Reader(_) | Self::Writer(_))
    }

    /// Whether the two write to one place.
    #[cfg(unix)]
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Sink(one), Self::Sink(other)) => one.is(other),
            (Self::Writer(one), Self::Writer(other)) => Arc::ptr_eq(one, other),
            (Self::File(one), Self::File(other)) => Arc::ptr_eq(one, other),
            _ => false,
        }
    }
}
