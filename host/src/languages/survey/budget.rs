//! Keeps the work on one skill in proportion to the size of its scripts.
//!
//! Scripts share modules and declarations, so no order of work is linear for every skill. Whatever may be repeated is
//! therefore counted, in units of about one byte looked at.

use std::cell::Cell;

/// What a lookup in memory costs, beyond the length of its key.
pub(crate) const LOOKUP: usize = 32;
/// The same for a lookup on disk.
pub(crate) const DISK: usize = 256;

const BASE_WORK: usize = 16 << 20;
const WORK_PER_BYTE: usize = 32;
const MAX_WORK: usize = 256 << 20;
const MAX_LOADED_BYTES: usize = 64 << 20;
const MAX_FUEL: u64 = 1 << 30;

#[derive(Default)]
pub(crate) struct Budget {
    loaded_bytes: Cell<usize>,
    work: Cell<usize>,
    fuel: Cell<u64>,
    is_exhausted: Cell<bool>,
}

impl Budget {
    /// Whether the work may be done. After one refusal, none may.
    pub fn spend(&self, work: usize) -> bool {
        self.work.set(self.work.get().saturating_add(work));
        let allowed = (BASE_WORK + WORK_PER_BYTE * self.loaded_bytes.get()).min(MAX_WORK);
        if self.work.get() > allowed || self.loaded_bytes.get() > MAX_LOADED_BYTES || self.fuel.get() > MAX_FUEL {
            self.is_exhausted.set(true);
        }
        !self.is_exhausted()
    }

    /// A file that is read for the first time pays for more work.
    pub fn note_loaded(&self, bytes: usize) {
        self.loaded_bytes.set(self.loaded_bytes.get() + bytes);
    }

    /// Each parse has a bound of its own, so only their sum is limited here.
    pub fn note_fuel(&self, fuel: u64) {
        self.fuel.set(self.fuel.get() + fuel);
    }

    pub fn is_exhausted(&self) -> bool {
        self.is_exhausted.get()
    }

    #[cfg(test)]
    pub fn used(&self) -> u64 {
        self.work.get() as u64 + self.fuel.get()
    }
}
