//! File locks, taken on the real files so that guests and native programs meet them too.

use std::sync::Arc;

use fuser::Errno;

use super::{Result, Tree};
use crate::files::locks::{HeldRanges, Mode, Range};
use crate::files::{Open, OpenFile};

/// SQLite shares this byte of a database's `-shm` file for as long as it has that mapped.
const SHARED_MEMORY_IN_USE: u64 = 128;

/// The ranges of one process in one file. It has a descriptor of its own, as a process may lock through several.
pub(super) struct Holder {
    file: Arc<OpenFile>,
    ranges: HeldRanges,
}

/// One request about a range of bytes, or with no range about the whole file as `flock` means it.
#[derive(Clone, Copy)]
pub(super) struct Lock {
    pub node: u64,
    pub handle: u64,
    pub owner: u64,
    pub kind: i32,
    /// The first byte and the last.
    pub bytes: Option<(u64, u64)>,
}

impl Lock {
    fn mode(self) -> Mode {
        match self.kind {
            libc::F_RDLCK => Mode::Shared,
            libc::F_WRLCK => Mode::Exclusive,
            _ => Mode::Unlocked,
        }
    }

    fn range(self) -> Option<Range> {
        let (start, last) = self.bytes?;
        Some(Range { start, length: if last >= i64::MAX as u64 { 0 } else { last.saturating_sub(start) + 1 } })
    }
}

impl Tree {
    /// False if another holds it.
    pub(super) fn try_lock(&mut self, lock: Lock) -> Result<bool> {
        let Some(range) = lock.range() else {
            return self.handles.file(lock.handle)?.try_lock(lock.mode()).map_err(|_| Errno::ENOLCK);
        };
        let Holder { file, ranges } = self.holder(lock)?;
        // Memory that is mapped through this filesystem is not shared with anyone outside, so it must have one user.
        let needs_sole_use = range.start == SHARED_MEMORY_IN_USE && file.writable && file.path().ends_with("-shm");
        let mode = if needs_sole_use && lock.mode() == Mode::Shared { Mode::Exclusive } else { lock.mode() };
        file.try_lock_range(ranges, mode, range).map_err(|_| Errno::ENOLCK)
    }

    /// The first and last byte and the kind of a lock that stands in the way.
    pub(super) fn test_lock(&mut self, lock: Lock) -> Result<(u64, u64, i32)> {
        let range = lock.range().ok_or(Errno::EINVAL)?;
        let Some((mode, held)) = self.holder(lock)?.file.test_range(lock.mode(), range).map_err(|_| Errno::ENOLCK)?
        else {
            return Ok((0, 0, libc::F_UNLCK));
        };
        let last = if held.length == 0 { i64::MAX as u64 } else { held.start + held.length - 1 };
        Ok((held.start, last, if mode == Mode::Shared { libc::F_RDLCK } else { libc::F_WRLCK }))
    }

    fn holder(&mut self, lock: Lock) -> Result<&mut Holder> {
        let (key, given) = ((lock.node, lock.owner), self.handles.file(lock.handle)?);
        let is_enough = |holder: &Holder| holder.file.writable || lock.mode() != Mode::Exclusive || !given.writable;
        if !self.handles.lock_holders.get(&key).is_some_and(is_enough) {
            let reopen =
                |path: String| self.open_path(&path, Open { read: true, write: given.writable, ..Open::default() });
            let file = self.nodes.path(lock.node).and_then(reopen).ok();
            let is_same =
                |file: &Arc<OpenFile>| file.stat().is_ok_and(|own| given.stat().is_ok_and(|it| it.id == own.id));
            let file = file.filter(is_same).unwrap_or(given);
            self.handles.lock_holders.insert(key, Holder { file, ranges: HeldRanges::default() });
        }
        self.handles.lock_holders.get_mut(&key).ok_or(Errno::ENOLCK)
    }
}
