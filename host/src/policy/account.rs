//! What one client is using of a host's memory and cores.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use bytesize::ByteSize;

use super::turns::{Cores, Turns};
use super::{Shares, Stop};

/// A client that holds no more than this may use the server's last quarter. It is enough for a short script.
const LITTLE_MEMORY: u64 = 64 << 20;

/// What all clients draw on.
pub(crate) struct Commons {
    pub shares: Shares,
    pub memory: AtomicU64,
    cores: Arc<Cores>,
}

impl Commons {
    pub fn new(shares: Shares) -> Self {
        Self { shares, memory: AtomicU64::new(0), cores: Arc::default() }
    }
}

pub(crate) struct Account {
    commons: Arc<Commons>,
    /// Changed only by [`Places`](super::Places), under its lock.
    pub(super) running: AtomicU32,
    memory: AtomicU64,
    pub turns: Turns,
}

impl Account {
    pub fn new(commons: Arc<Commons>) -> Self {
        let turns = Turns::new(commons.cores.clone());
        Self { commons, running: AtomicU32::new(0), memory: AtomicU64::new(0), turns }
    }

    /// `least` is what one call is allowed, which no share may undercut.
    pub(super) fn take_memory(&self, bytes: u64, least: u64) -> Result<(), Stop> {
        let Commons { shares, memory: all, .. } = &*self.commons;
        let add = |held: &AtomicU64, limit| {
            held.fetch_update(Relaxed, Relaxed, |held| held.checked_add(bytes).filter(|sum| *sum <= limit))
        };
        let share = shares.memory.max(least);
        let own = add(&self.memory, share).map_err(|_| {
            Stop::Crowded(format!(
                "this client's calls would hold over {} together; run fewer at once",
                ByteSize(share)
            ))
        })?;
        let limit = if own + bytes <= LITTLE_MEMORY { shares.total_memory } else { shares.total_memory / 4 * 3 };
        add(all, limit).map(drop).map_err(|_| {
            self.memory.fetch_sub(bytes, Relaxed);
            Stop::Crowded("the server is short of memory; try again soon, or raise --total-memory".into())
        })
    }

    pub(super) fn return_memory(&self, bytes: u64) {
        self.memory.fetch_sub(bytes, Relaxed);
        self.commons.memory.fetch_sub(bytes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn greedy_clients_leave_memory_for_a_small_call() {
        let shares = Shares { memory: 400 << 20, total_memory: 800 << 20, ..Shares::default() };
        let commons = Arc::new(Commons::new(shares));
        let [first, second, small] = [(); 3].map(|()| Account::new(commons.clone()));
        first.take_memory(400 << 20, 0).unwrap();
        assert!(first.take_memory(1, 0).unwrap_err().to_string().contains("this client"));
        second.take_memory(200 << 20, 0).unwrap();
        assert!(second.take_memory(1, 0).unwrap_err().to_string().contains("the server"));
        small.take_memory(LITTLE_MEMORY, 0).unwrap();
        first.return_memory(400 << 20);
        second.take_memory(200 << 20, 0).unwrap();
        assert_eq!(commons.memory.load(Relaxed), (400 << 20) + LITTLE_MEMORY);
    }
}
