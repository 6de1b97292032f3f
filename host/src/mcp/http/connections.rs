//! Who keeps a connection when there are too many. Those that have shown no token make room for each other.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

const MAX_STRANGERS: usize = 256;
/// More than the requests and streams that a server takes, so the one that is asked to close is most likely idle.
const MAX_TRUSTED: usize = 4096;
/// The least that a new connection gets to show its token.
const FIRST_MOMENT: Duration = Duration::from_millis(100);

/// Each by a number that grows with time.
#[derive(Default)]
pub(super) struct Connections {
    next: AtomicU64,
    strangers: Mutex<BTreeMap<u64, (Instant, CancellationToken)>>,
    trusted: Mutex<BTreeMap<u64, CancellationToken>>,
}

pub(super) struct Connection {
    all: Arc<Connections>,
    number: AtomicU64,
    /// It must close at once.
    pub dropped: CancellationToken,
    /// It must close after the response that it is sending.
    pub closing: CancellationToken,
}

impl Connections {
    /// Waits until a further stranger may come in.
    pub async fn make_room(&self) {
        loop {
            let due = {
                let mut strangers = self.strangers.lock();
                let is_full = strangers.len() >= MAX_STRANGERS;
                let Some(oldest) = strangers.first_entry().filter(|_| is_full) else { return };
                let due = oldest.get().0 + FIRST_MOMENT;
                if due <= Instant::now() {
                    return oldest.remove().1.cancel();
                }
                due
            };
            tokio::time::sleep_until(due.min(Instant::now() + FIRST_MOMENT / 10)).await;
        }
    }

    /// For when the process has no descriptor left.
    pub fn close_one(&self) {
        let stranger = self.strangers.lock().pop_first().map(|(_, (_, dropped))| dropped);
        stranger.or_else(|| Some(self.trusted.lock().pop_first()?.1)).inspect(|token| token.cancel());
    }

    pub fn open(self: &Arc<Self>, server_closing: &CancellationToken) -> Connection {
        let (number, dropped) = (self.next.fetch_add(1, Relaxed), CancellationToken::new());
        self.strangers.lock().insert(number, (Instant::now(), dropped.clone()));
        Connection { all: self.clone(), number: number.into(), dropped, closing: server_closing.child_token() }
    }

    pub fn count(&self) -> usize {
        let strangers = self.strangers.lock().len();
        strangers + self.trusted.lock().len()
    }
}

impl Connection {
    /// Notes a request with a valid token.
    pub fn trust(&self) {
        self.leave();
        let number = self.all.next.fetch_add(1, Relaxed);
        self.number.store(number, Relaxed);
        let mut trusted = self.all.trusted.lock();
        trusted.insert(number, self.closing.clone());
        if trusted.len() > MAX_TRUSTED {
            trusted.pop_first().inspect(|(_, closing)| closing.cancel());
        }
    }

    fn leave(&self) {
        let number = self.number.load(Relaxed);
        self.all.strangers.lock().remove(&number);
        self.all.trusted.lock().remove(&number);
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.leave();
    }
}
