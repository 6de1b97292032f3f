//! Restores the pages that an interpreter wrote. That takes as long as a short script, and no call needs to wait for it.

use std::sync::Arc;

use tokio::sync::Semaphore;
use wasmtime::Store;

use crate::sandbox::guest::Occupant;

/// How many stores may wait to be cleaned. Each keeps its place in the pool meanwhile.
pub(super) const MAX_WAITING: u32 = 4;
/// No call is charged for a store that waits, so a larger one is cleaned at once.
const MAX_BYTES: u64 = 192 << 20;

#[derive(Clone)]
pub(in crate::sandbox) struct Cleaner(Arc<Semaphore>);

impl Cleaner {
    pub(super) fn new() -> Self {
        Self(Arc::new(Semaphore::new(MAX_WAITING as usize)))
    }

    pub fn dispose_of(&self, mut store: Store<Occupant>) {
        let is_small = store.data().memory.0.amount() <= MAX_BYTES;
        if let Some(place) = self.0.clone().try_acquire_owned().ok().filter(|_| is_small) {
            store.data_mut().leave();
            tokio::task::spawn_blocking(move || drop((store, place)));
        }
    }
}
