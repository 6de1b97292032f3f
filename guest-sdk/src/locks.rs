//! Advisory file locks, which `std::fs` lacks under WASI. Other calls and native programs see them.
//!
//! A lock belongs to one [`File`]. It excludes every other one, and ends when that file is dropped.
//!
//! ```no_run
//! use wasm_skill_sdk::locks::{self, Mode};
//!
//! let guard = std::fs::File::create("state.lock")?;
//! locks::lock(&guard, Mode::Exclusive, None)?;
//! std::fs::write("state.json", "{}")?;
//! # wasm_skill_sdk::Result::<()>::Ok(())
//! ```

use std::fs::File;
use std::time::Duration;

use crate::Failure;
use crate::host::{self, locks as raw, types};

/// How a file or a range is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Mode {
    /// Not at all. Asking for this gives a lock back.
    Unlocked,
    /// Together with other readers.
    Shared,
    /// Alone.
    Exclusive,
}

/// Another's lock on a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conflict {
    /// How it is held.
    pub mode: Mode,
    /// Its first byte.
    pub start: u64,
    /// 0 stands for all from `start` on.
    pub length: u64,
}

/// Locks a whole file, as `flock` does. False means that another still held it after `timeout`.
///
/// A timeout of zero tries once. With none, it waits until the call's time is up.
pub fn lock(file: &File, mode: Mode, timeout: Option<Duration>) -> Result<bool, Failure> {
    host::ask("locking a file", || raw::lock_file(number(file)?, to_raw(mode), milliseconds(timeout)))
}

/// Like [`lock`], for `length` bytes as `fcntl` and SQLite lock them. A length of 0 stands for all from `start` on.
///
/// An exclusive lock needs a file that is open for writing.
pub fn lock_range(
    file: &File,
    mode: Mode,
    start: u64,
    length: u64,
    timeout: Option<Duration>,
) -> Result<bool, Failure> {
    let range = raw::Range { start, length };
    host::ask("locking a file", || raw::lock_range(number(file)?, to_raw(mode), range, milliseconds(timeout)))
}

/// A lock that would keep [`lock_range`] waiting.
pub fn test_range(file: &File, mode: Mode, start: u64, length: u64) -> Result<Option<Conflict>, Failure> {
    let range = raw::Range { start, length };
    let found = host::ask("testing a lock", || raw::test_range(number(file)?, to_raw(mode), range))?;
    Ok(found.map(|raw::Conflict { mode, range }| Conflict {
        mode: if mode == raw::Mode::Shared { Mode::Shared } else { Mode::Exclusive },
        start: range.start,
        length: range.length,
    }))
}

fn number(file: &File) -> Result<raw::File, types::Failure> {
    let examined = file.metadata().is_ok_and(|metadata| metadata.is_file()).then(raw::last_examined);
    examined.flatten().ok_or_else(|| types::Failure::Failed("only a regular file can be locked".into()))
}

fn to_raw(mode: Mode) -> raw::Mode {
    match mode {
        Mode::Unlocked => raw::Mode::Unlocked,
        Mode::Shared => raw::Mode::Shared,
        Mode::Exclusive => raw::Mode::Exclusive,
    }
}

fn milliseconds(timeout: Option<Duration>) -> Option<u32> {
    timeout.map(|timeout| timeout.as_millis().try_into().unwrap_or(u32::MAX))
}
