//! A call's stdin, stdout and stderr.

use std::io::Write;
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::sync::watch;
use wasmtime_wasi::cli::StdinStream;
use wasmtime_wasi::p2::{DynInputStream, InputStream, Pollable, StreamError, StreamResult};

use super::feed::Feed;
use super::{Cancel, Channel, Descriptors};
use crate::policy::{Budget, Meter, Share, Stop};

/// The most that a guest moves through a stream in one step.
pub(super) const CHUNK: usize = 1 << 20;

type Writer = Box<dyn Write + Send>;

/// Where a call's stdin comes from, and where its stdout and stderr go.
pub struct Io {
    stdin: Source,
    stdout: Option<Writer>,
    stderr: Option<Writer>,
    pub(crate) cancel: Option<Cancel>,
}

impl Io {
    /// An empty stdin, with stdout and stderr collected in the [`Outcome`](crate::Outcome).
    pub fn capture() -> Self {
        Self { stdin: Source::bytes(Vec::new()), stdout: None, stderr: None, cancel: None }
    }

    /// Gives the guest these bytes as its stdin.
    pub fn stdin(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.stdin = Source::bytes(bytes.into());
        self
    }

    /// Gives the guest `reader` as its stdin. It is read only when the guest asks, so it may be endless.
    /// If it fails, the call is stopped and rolled back.
    pub fn stdin_stream(mut self, reader: impl tokio::io::AsyncRead + Send + 'static) -> Self {
        self.stdin = Source::Stream(Feed::new(reader));
        self
    }

    /// Gives the guest this process's stdin, which is read only when the guest asks.
    pub fn inherit_stdin(mut self) -> Self {
        self.stdin = Source::Host;
        self
    }

    /// Streams stdout to `writer`, which may block.
    pub fn stdout(mut self, writer: impl Write + Send + 'static) -> Self {
        self.stdout = Some(Box::new(writer));
        self
    }

    /// Streams stderr to `writer`, which may block.
    pub fn stderr(mut self, writer: impl Write + Send + 'static) -> Self {
        self.stderr = Some(Box::new(writer));
        self
    }

    /// Lets `cancel` stop the call. Unlike dropping the call's future, that still gives its output and its effects.
    pub fn cancel_with(mut self, cancel: &Cancel) -> Self {
        self.cancel = Some(cancel.clone());
        self
    }

    pub(super) fn open(self, budget: &Budget) -> Stdio {
        let sink = |writer: Option<Writer>| {
            let target = writer.map_or_else(|| Target::Buffer(Mutex::default()), |w| Target::Relay(Relay::new(w)));
            Sink(Arc::new((target, Cost::Output(budget.output.clone()))))
        };
        let (stdout, stderr) = (sink(self.stdout), sink(self.stderr));
        let channels = [Channel::Source(self.stdin), Channel::Sink(stdout.clone()), Channel::Sink(stderr.clone())];
        Stdio { descriptors: Descriptors::standard(budget, channels), stdout, stderr }
    }
}

/// The streams of one call.
pub(crate) struct Stdio {
    /// Those of its first process.
    pub descriptors: Descriptors,
    pub stdout: Sink,
    pub stderr: Sink,
}

#[derive(Clone)]
pub(crate) enum Source {
    Bytes(Unread),
    Stream(Feed),
    Host,
}

impl Source {
    pub fn bytes(bytes: Vec<u8>) -> Self {
        Self::Bytes(Unread(Arc::new(Mutex::new(bytes.into()))))
    }

    /// Bytes that count as the call's memory for as long as they are held.
    pub fn counted(bytes: Vec<u8>, budget: &Budget) -> Result<Self, Stop> {
        struct Counted(Vec<u8>, #[expect(dead_code, reason = "it is held until it is dropped")] Share);
        impl AsRef<[u8]> for Counted {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }
        let mut held = budget.memory.share();
        held.grow(bytes.len() as u64)?;
        Ok(Self::Bytes(Unread(Arc::new(Mutex::new(Bytes::from_owner(Counted(bytes, held)))))))
    }

    pub fn stream(&self) -> DynInputStream {
        match self {
            Self::Bytes(pipe) => Box::new(pipe.clone()),
            Self::Stream(feed) => Box::new(feed.clone()),
            Self::Host => std::io::stdin().p2_stream(),
        }
    }
}

/// Input that nobody has read yet. A clone shares it.
#[derive(Clone)]
pub(crate) struct Unread(Arc<Mutex<Bytes>>);

impl Unread {
    pub fn peek(&self) -> Bytes {
        self.0.lock().clone()
    }

    pub fn take(&self, most: usize) -> Bytes {
        let mut bytes = self.0.lock();
        let count = most.min(bytes.len());
        bytes.split_to(count)
    }
}

impl InputStream for Unread {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        if self.peek().is_empty() { Err(StreamError::Closed) } else { Ok(self.take(size)) }
    }
}

#[async_trait::async_trait]
impl Pollable for Unread {
    async fn ready(&mut self) {}
}

#[derive(Clone)]
pub(crate) struct Sink(Arc<(Target, Cost)>);

enum Target {
    Buffer(Mutex<Vec<u8>>),
    Relay(Arc<Relay>),
}

enum Cost {
    Output(Arc<Meter>),
    Memory(Mutex<Share>),
}

impl Sink {
    /// Collects a child's output for its parent. Nobody else sees it, so it counts as memory and not as output.
    pub fn collector(budget: &Budget) -> Self {
        Self(Arc::new((Target::Buffer(Mutex::default()), Cost::Memory(Mutex::new(budget.memory.share())))))
    }

    /// How much may be sent now, unless its reader has left.
    pub fn room(&self) -> Option<usize> {
        let Target::Relay(relay) = &self.0.0 else { return Some(CHUNK) };
        let queue = relay.queue.borrow();
        (!queue.closed).then_some(if queue.busy { 0 } else { CHUNK })
    }

    /// Whether the two are one stream.
    #[cfg(unix)]
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    pub fn send(&self, bytes: &[u8]) -> Result<(), Stop> {
        let (target, cost) = &*self.0;
        match cost {
            Cost::Output(meter) => meter.spend(bytes.len() as u64)?,
            Cost::Memory(share) => share.lock().grow(bytes.len() as u64)?,
        }
        match target {
            Target::Buffer(buffer) => buffer.lock().extend_from_slice(bytes),
            Target::Relay(relay) => relay.send(bytes),
        }
        Ok(())
    }

    /// Waits until all that was sent has been written.
    pub async fn drained(&self) {
        if let Target::Relay(relay) = &self.0.0 {
            // The sender lives in `relay`, so the channel cannot close.
            let _ = relay.queue.subscribe().wait_for(|queue| !queue.busy).await;
        }
    }

    /// What was collected, which is nothing for a streamed sink.
    pub fn take(&self) -> Vec<u8> {
        match &self.0.0 {
            Target::Buffer(buffer) => std::mem::take(&mut buffer.lock()),
            Target::Relay(_) => Vec::new(),
        }
    }
}

/// Writes on another thread, so that a reader who stops reading cannot hold a call past its time limit.
struct Relay {
    writer: Mutex<Writer>,
    queue: watch::Sender<Queue>,
}

#[derive(Default)]
struct Queue {
    bytes: Vec<u8>,
    busy: bool,
    closed: bool,
}

impl Relay {
    fn new(writer: Writer) -> Arc<Self> {
        Arc::new(Self { writer: Mutex::new(writer), queue: watch::Sender::default() })
    }

    fn send(self: &Arc<Self>, bytes: &[u8]) {
        self.queue.send_modify(|queue| {
            queue.bytes.extend_from_slice(bytes);
            if !std::mem::replace(&mut queue.busy, true) {
                let relay = self.clone();
                tokio::task::spawn_blocking(move || relay.drain());
            }
        });
    }

    fn drain(&self) {
        let mut writer = self.writer.lock();
        let (mut bytes, mut failed) = (Vec::new(), false);
        loop {
            self.queue.send_modify(|queue| {
                bytes = std::mem::take(&mut queue.bytes);
                queue.busy = !bytes.is_empty();
                queue.closed |= failed;
            });
            if bytes.is_empty() {
                return;
            }
            failed = writer.write_all(&bytes).and_then(|()| writer.flush()).is_err();
        }
    }
}
