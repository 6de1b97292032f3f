//! How far one process has come.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::Error;

const SIGKILL: u8 = 9;

/// How a process ended.
pub(in crate::sandbox) enum Fate {
    Exited(u8),
    /// By this signal.
    Killed(u8),
    /// It could not be run.
    Failed(Error),
}

#[derive(Default)]
pub(in crate::sandbox) struct Life {
    pub is_helper: bool,
    /// Each token is an event that happens once. This one reaches all descendants.
    killed: CancellationToken,
    started: CancellationToken,
    ended: CancellationToken,
    signal: AtomicU8,
    fate: Mutex<Option<Fate>>,
    /// How many of its waits are for another process, and how many such waits have ended.
    waits: AtomicUsize,
    wakings: AtomicUsize,
}

impl Life {
    pub(super) fn of_helper() -> Self {
        Self { is_helper: true, ..Self::default() }
    }

    pub(super) fn child(&self) -> Self {
        Self { killed: self.killed.child_token(), signal: SIGKILL.into(), ..Self::default() }
    }

    pub fn announce_start(&self) {
        self.started.cancel();
    }

    /// Waits until it has started, or has ended without. Says which.
    pub async fn start(&self) -> bool {
        self.ended.run_until_cancelled(self.started.cancelled()).await;
        self.started.is_cancelled()
    }

    pub fn kill(&self, signal: u8) {
        if !self.killed.is_cancelled() {
            self.signal.store(signal, Relaxed);
            self.killed.cancel();
        }
    }

    pub fn was_killed(&self) -> bool {
        self.killed.is_cancelled()
    }

    /// Waits until it is killed, and gives the signal.
    pub(super) async fn signal(&self) -> u8 {
        self.killed.cancelled().await;
        self.signal.load(Relaxed)
    }

    pub(super) fn end(&self, fate: Fate) {
        *self.fate.lock() = Some(fate);
        self.ended.cancel();
    }

    pub async fn ending(&self) {
        self.ended.cancelled().await;
    }

    pub fn take_fate(&self) -> Option<Fate> {
        self.fate.lock().take()
    }

    /// Counts it as waiting for another process, until the result is dropped.
    pub fn waiting(self: &Arc<Self>) -> impl Drop + use<> {
        struct Waiting(Arc<Life>);
        impl Drop for Waiting {
            fn drop(&mut self) {
                self.0.waits.fetch_sub(1, Relaxed);
                self.0.wakings.fetch_add(1, Relaxed);
            }
        }
        self.waits.fetch_add(1, Relaxed);
        Waiting(self.clone())
    }

    /// A number that stays the same during one wait for another process, if it is in one.
    pub(super) fn current_wait(&self) -> Option<usize> {
        (self.waits.load(Relaxed) > 0).then(|| self.wakings.load(Relaxed))
    }
}
