//! Advisory file locks.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use wasmtime::component::Resource;

use super::bindings::wasm_skill::locks::locks as wit;
use super::{Failure, Guest};
use crate::files::locks::{HeldRanges, Mode, Range};
use crate::files::{Handle, OpenFile};

const FIRST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

type Answer<T> = wasmtime::Result<Result<T, Failure>>;

/// What one guest has locked.
#[derive(Default)]
pub(in crate::sandbox) struct Locks {
    /// The handle of the latest `stat`.
    pub(super) last_examined: Option<u32>,
    /// By handle. The guest's table owns the files, so that closing one ends its locks.
    files: HashMap<u32, (Weak<OpenFile>, HeldRanges)>,
}

impl Locks {
    /// Lets the locks end with the guest, because it came to its own end.
    pub fn end_with_guest(&mut self) {
        self.files.clear();
    }

    fn ranges(&mut self, number: u32, file: &Arc<OpenFile>) -> &mut HeldRanges {
        let fresh = || (Arc::downgrade(file), HeldRanges::default());
        let entry = self.files.entry(number).or_insert_with(fresh);
        // The number of a closed file is used again.
        if entry.0.as_ptr() != Arc::as_ptr(file) {
            *entry = fresh();
        }
        &mut entry.1
    }
}

/// A guest that is stopped midway leaves half-made changes, which nobody who waits for its locks should see.
impl Drop for Locks {
    fn drop(&mut self) {
        for file in self.files.values().filter_map(|(file, _)| file.upgrade()) {
            file.keep_locks();
        }
    }
}

impl Guest {
    fn lockable(&self, number: u32) -> Result<Arc<OpenFile>, Failure> {
        match self.table.get(&Resource::<Handle>::new_borrow(number)) {
            Ok(Handle::File(file)) => Ok(file.clone()),
            _ => Err(Failure::Failed("only a regular file that is open can be locked".into())),
        }
    }

    /// Tries again and again, since a wait in the kernel would hold a thread and could not be ended.
    async fn wait_for(
        &mut self,
        number: u32,
        timeout_ms: Option<u32>,
        attempt: impl Fn(&OpenFile, &mut HeldRanges) -> io::Result<bool>,
    ) -> Result<bool, Failure> {
        let file = self.lockable(number)?;
        let held = self.locks.ranges(number, &file);
        let timeout = timeout_ms.map_or(Duration::MAX, |milliseconds| Duration::from_millis(milliseconds.into()));
        let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
        while !attempt(&file, held).map_err(|error| failed(&file, &error))? {
            let left = timeout.saturating_sub(started.elapsed());
            if left.is_zero() {
                return Ok(false);
            }
            tokio::time::sleep(pause.min(left)).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        Ok(true)
    }
}

impl wit::Host for Guest {
    fn last_examined(&mut self) -> wasmtime::Result<Option<u32>> {
        Ok(self.locks.last_examined.filter(|number| self.lockable(*number).is_ok()))
    }

    async fn lock_file(&mut self, file: u32, mode: wit::Mode, timeout_ms: Option<u32>) -> Answer<bool> {
        Ok(self.wait_for(file, timeout_ms, |file, _| file.try_lock(mode.into())).await)
    }

    async fn lock_range(
        &mut self,
        file: u32,
        mode: wit::Mode,
        range: wit::Range,
        timeout_ms: Option<u32>,
    ) -> Answer<bool> {
        Ok(self.wait_for(file, timeout_ms, |file, held| file.try_lock_range(held, mode.into(), range.into())).await)
    }

    fn test_range(&mut self, file: u32, mode: wit::Mode, range: wit::Range) -> Answer<Option<wit::Conflict>> {
        Ok(self.lockable(file).and_then(|file| {
            let found = file.test_range(mode.into(), range.into()).map_err(|error| failed(&file, &error))?;
            Ok(found.map(|(mode, Range { start, length })| wit::Conflict {
                mode: if mode == Mode::Shared { wit::Mode::Shared } else { wit::Mode::Exclusive },
                range: wit::Range { start, length },
            }))
        }))
    }
}

fn failed(file: &OpenFile, error: &io::Error) -> Failure {
    Failure::Failed(format!("cannot lock {}: {error}", file.path()))
}

impl From<wit::Mode> for Mode {
    fn from(mode: wit::Mode) -> Self {
        match mode {
            wit::Mode::Unlocked => Self::Unlocked,
            wit::Mode::Shared => Self::Shared,
            wit::Mode::Exclusive => Self::Exclusive,
        }
    }
}

impl From<wit::Range> for Range {
    fn from(wit::Range { start, length }: wit::Range) -> Self {
        Self { start, length }
    }
}
