//! An open file whose position several descriptors share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use bytes::Bytes;
use tokio::sync::watch;
use wasmtime_wasi::p2::{StreamError, StreamResult};

use crate::files::{FileError, OpenFile, pace};
use crate::sandbox::stdio::CHUNK;

/// A line is usually shorter, and what follows it is read in vain.
const RECORD_BYTES: usize = 1 << 10;

pub(crate) struct SharedFile {
    pub file: Arc<OpenFile>,
    position: AtomicU64,
    appends: AtomicBool,
    slow: watch::Sender<SlowWrites>,
}

/// Writes that went to another thread.
#[derive(Default)]
struct SlowWrites {
    running: usize,
    failure: Option<FileError>,
}

impl SharedFile {
    /// With no `position` it appends.
    pub fn new(file: Arc<OpenFile>, position: Option<u64>) -> Arc<Self> {
        let (appends, position) = (position.is_none().into(), position.unwrap_or(0).into());
        Arc::new(Self { file, position, appends, slow: watch::Sender::default() })
    }

    pub fn read(&self, most: usize, until: Option<u8>) -> StreamResult<Bytes> {
        let most = most.min(if until.is_some() { RECORD_BYTES } else { CHUNK });
        let mut bytes = self.file.read_at(self.position.load(Relaxed), most)?;
        if bytes.is_empty() && most > 0 {
            return Err(StreamError::Closed);
        }
        bytes.truncate(super::channel::record(&bytes, most, until).len());
        self.position.fetch_add(bytes.len() as u64, Relaxed);
        Ok(bytes.into())
    }

    #[cfg(unix)]
    pub fn unread(&self, count: usize) {
        self.position.store(self.position.load(Relaxed).saturating_sub(count as u64), Relaxed);
    }

    pub fn room(&self) -> StreamResult<usize> {
        let mut failure = None;
        self.slow.send_if_modified(|slow| {
            failure = slow.failure.take();
            false
        });
        failure.map_or_else(|| Ok(if self.slow.borrow().running > 0 { 0 } else { CHUNK }), |error| Err(error.into()))
    }

    pub fn write(self: &Arc<Self>, bytes: Bytes) -> StreamResult<()> {
        let (position, length) =
            ((!self.appends.load(Relaxed)).then(|| self.position.load(Relaxed)), bytes.len() as u64);
        match pace::hurried(|| self.file.write_at(position, &bytes)) {
            Err(FileError::Slow) => self.write_slowly(position, bytes)?,
            written => written?,
        }
        if let Some(position) = position {
            self.position.store(position.saturating_add(length), Relaxed);
        }
        Ok(())
    }

    fn write_slowly(self: &Arc<Self>, position: Option<u64>, bytes: Bytes) -> StreamResult<()> {
        // One for each process that was promised room.
        if bytes.len() > CHUNK || self.slow.borrow().running >= super::MAX_GUESTS as usize {
            return Err(StreamError::trap("it wrote more than the stream was ready for"));
        }
        self.slow.send_modify(|slow| slow.running += 1);
        let shared = self.clone();
        tokio::task::spawn_blocking(move || {
            let failure = shared.file.write_at(position, &bytes).err();
            shared.slow.send_modify(|slow| {
                slow.running -= 1;
                slow.failure = slow.failure.take().or(failure);
            });
        });
        Ok(())
    }

    pub async fn writable(&self) {
        // The sender lives in `self`, so the channel cannot close.
        let _ = self.slow.subscribe().wait_for(|slow| slow.running == 0).await;
    }
}

/// A guest's own handle on a file that it has shared.
///
/// WASI leaves the position to the guest, which does not see others move it. So a guest that goes on where it last
/// stood means the shared position, and one that names another place has moved it. Nor does WASI tell that a file was
/// opened to append. So sharers that start at a file's end stay at its end.
pub(in crate::sandbox) struct Sharer {
    pub shared: Arc<SharedFile>,
    believed: AtomicU64,
}

impl Sharer {
    pub fn new(shared: Arc<SharedFile>) -> Arc<Self> {
        Arc::new(Self { believed: u64::MAX.into(), shared })
    }

    pub fn stand_at(&self, position: u64) {
        if self.believed.swap(position, Relaxed) != position {
            self.shared.position.store(position, Relaxed);
            self.shared.appends.store(self.shared.file.writable && self.size() == Some(position), Relaxed);
        }
    }

    pub fn advance(&self, count: usize) {
        self.believed.fetch_add(count as u64, Relaxed);
    }

    /// The shared position, which the guest is about to take as its own.
    pub fn catch_up(&self) -> u64 {
        let end = self.shared.appends.load(Relaxed).then(|| self.size()).flatten();
        let position = end.unwrap_or(self.shared.position.load(Relaxed));
        self.believed.store(position, Relaxed);
        position
    }

    fn size(&self) -> Option<u64> {
        self.shared.file.stat().ok().map(|stat| stat.size)
    }

    /// Nobody cuts a file short to write on beyond its end.
    pub fn cut_at(&self, size: u64) {
        self.shared.position.fetch_min(size, Relaxed);
    }
}
