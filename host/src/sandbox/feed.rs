//! Stdin that comes from the embedding application as a stream.

use std::io;
use std::pin::Pin;
use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncReadExt};
use wasmtime_wasi::p2::{InputStream, Pollable, StreamError, StreamResult};

use crate::policy::Stop;

const READ_BYTES: usize = 64 << 10;

/// It is read only when a guest waits for it. A clone shares it.
#[derive(Clone)]
pub(crate) struct Feed(Arc<Shared>);

struct Shared {
    reader: tokio::sync::Mutex<Pin<Box<dyn AsyncRead + Send>>>,
    next: Mutex<Next>,
}

enum Next {
    /// Empty until the reader has given more.
    Bytes(Bytes),
    Failure(io::Error),
    End,
}

impl Feed {
    pub fn new(reader: impl AsyncRead + Send + 'static) -> Self {
        let (reader, next) = (tokio::sync::Mutex::new(Box::pin(reader) as _), Mutex::new(Next::Bytes(Bytes::new())));
        Self(Arc::new(Shared { reader, next }))
    }
}

impl InputStream for Feed {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let next = &mut *self.0.next.lock();
        if let Next::Bytes(bytes) = next {
            return Ok(bytes.split_to(size.min(bytes.len())));
        }
        match std::mem::replace(next, Next::End) {
            // Many programs take an error for the end, and would succeed on half of their input.
            Next::Failure(error) => Err(StreamError::Trap(Stop::Trap(format!("its stdin failed: {error}")).into())),
            _ => Err(StreamError::Closed),
        }
    }
}

#[async_trait::async_trait]
impl Pollable for Feed {
    async fn ready(&mut self) {
        let mut reader = self.0.reader.lock().await;
        if !matches!(&*self.0.next.lock(), Next::Bytes(bytes) if bytes.is_empty()) {
            return;
        }
        let mut buffer = BytesMut::with_capacity(READ_BYTES);
        let next = match reader.read_buf(&mut buffer).await {
            Ok(0) => Next::End,
            Ok(_) => Next::Bytes(buffer.freeze()),
            Err(error) => Next::Failure(error),
        };
        *self.0.next.lock() = next;
    }
}
