//! WASI streams over open files. They never wait: only regular files get this far.

use std::sync::Arc;

use bytes::Bytes;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use crate::sandbox::files::{FileError, OpenFile};
use crate::sandbox::stdio::CHUNK;

pub(super) struct FileStream {
    pub file: Arc<OpenFile>,
    /// `None` appends.
    pub position: Option<u64>,
}

impl InputStream for FileStream {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let position = self.position.get_or_insert(0);
        let bytes = self.file.read_at(*position, size.min(CHUNK))?;
        if bytes.is_empty() && size > 0 {
            return Err(StreamError::Closed);
        }
        *position += bytes.len() as u64;
        Ok(bytes.into())
    }
}

impl OutputStream for FileStream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.file.write_at(self.position, &bytes)?;
        self.position = self.position.map(|position| position + bytes.len() as u64);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(CHUNK)
    }
}

/// `/dev/zero` and `/dev/urandom`.
pub(super) struct Endless {
    pub random: bool,
}

impl InputStream for Endless {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let mut bytes = vec![0; size.min(CHUNK)];
        if self.random {
            getrandom::fill(&mut bytes).map_err(|error| StreamError::trap(&error.to_string()))?;
        }
        Ok(bytes.into())
    }
}

#[async_trait::async_trait]
impl Pollable for FileStream {
    async fn ready(&mut self) {}
}

#[async_trait::async_trait]
impl Pollable for Endless {
    async fn ready(&mut self) {}
}

impl From<FileError> for StreamError {
    fn from(error: FileError) -> Self {
        match error {
            FileError::Stopped(stop) => Self::Trap(stop.into()),
            other => Self::LastOperationFailed(other.into()),
        }
    }
}
