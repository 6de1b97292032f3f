//! WASI streams over open files. Only regular files get this far, so only a slow write ever waits.

use std::sync::Arc;

use bytes::Bytes;
use tokio::task::JoinHandle;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use crate::files::{FileError, OpenFile, pace};
use crate::sandbox::stdio::CHUNK;

pub(super) struct FileReader {
    pub file: Arc<OpenFile>,
    pub position: u64,
}

impl InputStream for FileReader {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let bytes = self.file.read_at(self.position, size.min(CHUNK))?;
        if bytes.is_empty() && size > 0 {
            return Err(StreamError::Closed);
        }
        self.position += bytes.len() as u64;
        Ok(bytes.into())
    }
}

pub(super) struct FileWriter {
    file: Arc<OpenFile>,
    /// `None` appends.
    position: Option<u64>,
    /// A write that went to another thread, and then why it failed.
    slow_write: Option<JoinHandle<Result<(), FileError>>>,
    failure: Option<FileError>,
}

impl FileWriter {
    pub fn new(file: Arc<OpenFile>, position: Option<u64>) -> Self {
        Self { file, position, slow_write: None, failure: None }
    }
}

#[async_trait::async_trait]
impl OutputStream for FileWriter {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        if bytes.len() > self.check_write()? {
            return Err(StreamError::trap("it wrote more than the stream was ready for"));
        }
        let (position, length) = (self.position, bytes.len() as u64);
        match pace::hurried(|| self.file.write_at(position, &bytes)) {
            Err(FileError::Slow) => {
                let file = self.file.clone();
                self.slow_write = Some(tokio::task::spawn_blocking(move || file.write_at(position, &bytes)));
            }
            written => written?,
        }
        self.position = position.map(|position| position.saturating_add(length));
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        self.check_write().map(drop)
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        match self.failure.take() {
            Some(error) => Err(error.into()),
            None => Ok(if self.slow_write.is_some() { 0 } else { CHUNK }),
        }
    }

    async fn cancel(&mut self) {
        self.ready().await;
    }
}

#[async_trait::async_trait]
impl Pollable for FileWriter {
    async fn ready(&mut self) {
        if let Some(write) = &mut self.slow_write {
            self.failure = write.await.unwrap_or_else(|error| Err(std::io::Error::from(error).into())).err();
            self.slow_write = None;
        }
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
impl Pollable for FileReader {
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
