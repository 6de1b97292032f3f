//! Advisory locks on open files. They are the system's own, and nothing here waits.
//!
//! Ranges use open-file-description locks. Classic POSIX locks belong to a process, so calls in one host would not
//! exclude each other, and any call's `close` would release them all.

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::io;

use super::OpenFile;
use super::journal::databases::database_of;

/// Each separate range takes kernel memory, and slows every later lock on the file.
const MAX_RANGES: usize = 512;
/// One past the last byte that can be locked.
const END: u64 = 1 << 63;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Unlocked,
    Shared,
    Exclusive,
}

/// A length of 0 stands for all from `start` on.
#[derive(Clone, Copy)]
pub(crate) struct Range {
    pub start: u64,
    pub length: u64,
}

impl Range {
    fn end(self) -> io::Result<u64> {
        match self.start.checked_add(self.length) {
            Some(end) if end < END => Ok(if self.length == 0 { END } else { end }),
            _ => Err(io::Error::other("the range ends past the largest possible file")),
        }
    }
}

/// The ranges that one open file holds, as the mode that starts at each offset.
#[derive(Clone, Default)]
pub(crate) struct HeldRanges(BTreeMap<u64, Mode>);

impl HeldRanges {
    fn mode_before(&self, offset: u64) -> Mode {
        self.0.range(..offset).next_back().map_or(Mode::Unlocked, |(_, mode)| *mode)
    }

    fn with(&self, mode: Mode, range: Range) -> io::Result<Self> {
        let (start, end) = (range.start, range.end()?);
        let mut next = self.clone();
        next.0.retain(|offset, _| !(start..=end).contains(offset));
        if self.mode_before(start) != mode {
            next.0.insert(start, mode);
        }
        let after = self.mode_before(end + 1);
        if after != mode {
            next.0.insert(end, after);
        }
        if next.0.values().filter(|mode| **mode != Mode::Unlocked).count() > MAX_RANGES {
            return Err(io::Error::other(format!("a file can hold {MAX_RANGES} separate locks; unlock some first")));
        }
        Ok(next)
    }
}

/// Locks a range of one of the host's own open files exclusively. False if another holds some of it.
pub(super) fn try_lock_alone(file: &File, range: Range) -> io::Result<bool> {
    system::set(file, Mode::Exclusive, range)
}

impl OpenFile {
    /// False if another holds the file.
    pub fn try_lock(&self, mode: Mode) -> io::Result<bool> {
        // Only Unix turns one kind of lock into the other.
        #[cfg(not(unix))]
        let _ = self.file.unlock();
        let tried = match mode {
            Mode::Unlocked if cfg!(unix) => self.file.unlock().map_err(TryLockError::Error),
            Mode::Unlocked => Ok(()),
            Mode::Shared => self.file.try_lock_shared(),
            Mode::Exclusive => self.file.try_lock(),
        };
        match tried {
            Ok(()) => Ok(true),
            Err(TryLockError::WouldBlock) => Ok(false),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// False if another holds some of the range.
    pub fn try_lock_range(&self, held: &mut HeldRanges, mode: Mode, range: Range) -> io::Result<bool> {
        if mode == Mode::Exclusive && !self.writable {
            return Err(io::Error::other("an exclusive lock on a range needs a file that is open for writing"));
        }
        let next = held.with(mode, range)?;
        let is_taken = system::set(&self.file, mode, range)?;
        if is_taken {
            *held = next;
        }
        Ok(is_taken)
    }

    /// Another's lock that stands in the way.
    pub fn test_range(&self, mode: Mode, range: Range) -> io::Result<Option<(Mode, Range)>> {
        range.end()?;
        if mode == Mode::Unlocked { Ok(None) } else { system::test(&self.file, mode, range) }
    }

    /// Keeps this file's locks after it is closed, until the call has been rolled back.
    pub fn keep_locks(&self) {
        // A rollback locks a database itself, to find out whether others use it.
        if database_of(&self.host_path()).is_some() {
            return;
        }
        if let (Some(kept), Ok(copy)) = (&mut *self.ledger.kept_locks.lock(), self.file.try_clone()) {
            kept.push(copy);
        }
    }
}

#[cfg(any(target_os = "linux", target_os = "macos"))]
mod system {
    use std::os::fd::AsRawFd;

    use super::{File, Mode, Range, io};

    pub fn set(file: &File, mode: Mode, range: Range) -> io::Result<bool> {
        match fcntl(file, libc::F_OFD_SETLK, mode, range) {
            Ok(_) => Ok(true),
            Err(error) if matches!(error.raw_os_error(), Some(libc::EAGAIN | libc::EACCES)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    pub fn test(file: &File, mode: Mode, range: Range) -> io::Result<Option<(Mode, Range)>> {
        let found = fcntl(file, libc::F_OFD_GETLK, mode, range)?;
        let mode = [Mode::Shared, Mode::Exclusive].into_iter().find(|mode| lock_type(*mode) == found.l_type);
        Ok(mode.map(|mode| (mode, Range { start: found.l_start as u64, length: found.l_len as u64 })))
    }

    fn lock_type(mode: Mode) -> libc::c_short {
        match mode {
            Mode::Unlocked => libc::F_UNLCK as _,
            Mode::Shared => libc::F_RDLCK as _,
            Mode::Exclusive => libc::F_WRLCK as _,
        }
    }

    fn fcntl(file: &File, command: libc::c_int, mode: Mode, range: Range) -> io::Result<libc::flock> {
        // SAFETY: `flock` holds only integers, for which zero is a value.
        let mut lock: libc::flock = unsafe { std::mem::zeroed() };
        lock.l_type = lock_type(mode);
        lock.l_whence = libc::SEEK_SET as _;
        lock.l_start = range.start.try_into().map_err(io::Error::other)?;
        lock.l_len = range.length.try_into().map_err(io::Error::other)?;
        // SAFETY: the descriptor is open, and both commands use one `flock` and keep no pointer to it.
        match unsafe { libc::fcntl(file.as_raw_fd(), command, &raw mut lock) } {
            -1 => Err(io::Error::last_os_error()),
            _ => Ok(lock),
        }
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod system {
    use super::{File, Mode, Range, io};

    const UNSUPPORTED: &str = "ranges can be locked only on Linux and macOS; lock the whole file";

    pub fn set(_: &File, _: Mode, _: Range) -> io::Result<bool> {
        Err(io::Error::other(UNSUPPORTED))
    }

    pub fn test(_: &File, _: Mode, _: Range) -> io::Result<Option<(Mode, Range)>> {
        Err(io::Error::other(UNSUPPORTED))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn held_ranges_split_and_merge_as_single_bytes_would() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut held, mut bytes) = (HeldRanges::default(), [Mode::Unlocked; 40]);
        for _ in 0..2000 {
            let mode = [Mode::Unlocked, Mode::Shared, Mode::Exclusive][random.usize(..3)];
            let (start, length) = (random.usize(..30), random.usize(..8));
            held = held.with(mode, Range { start: start as u64, length: length as u64 }).unwrap();
            bytes[start..if length == 0 { 40 } else { start + length }].fill(mode);
            assert!((0..40).all(|offset| held.mode_before(offset as u64 + 1) == bytes[offset]));
            let runs = bytes.chunk_by(|a, b| a == b).filter(|run| run[0] != Mode::Unlocked).count();
            assert_eq!(held.0.values().filter(|mode| **mode != Mode::Unlocked).count(), runs);
        }
    }
}
