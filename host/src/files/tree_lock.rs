//! The sole right to rearrange a folder and all below it.
//!
//! Whether a link or a move is harmless depends on what lies around it, so no other call may rearrange that between the
//! check and the act. The lock is on the folders themselves: it needs no room on the disk, and holds between processes
//! whatever their state folders. Shared locks on the folders above make nested workspaces wait for each other.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use super::{Result, pace};
use crate::policy::Budget;

const FIRST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(2);

pub(super) struct TreeLock {
    _folders: Vec<File>,
}

impl TreeLock {
    /// Waits for as long as `budget` has time.
    pub fn take(root: &Path, budget: &Budget) -> Result<Self> {
        let mut pause = FIRST_PAUSE;
        loop {
            if let Some(lock) = Self::try_take(root) {
                return Ok(lock);
            }
            pace::slow()?;
            budget.check()?;
            std::thread::sleep(pause);
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    pub fn try_take(root: &Path) -> Option<Self> {
        let mut folders = Vec::new();
        for path in root.ancestors() {
            // No other call can have a folder as its root that cannot be opened, or lock one that takes no locks.
            let Some(folder) = open(path) else { continue };
            let locked = if path == root { folder.try_lock() } else { folder.try_lock_shared() };
            if matches!(locked, Err(TryLockError::WouldBlock)) {
                return None;
            }
            folders.push(folder);
        }
        Some(Self { _folders: folders })
    }
}

#[cfg(unix)]
fn open(folder: &Path) -> Option<File> {
    use rustix::fs::{Mode, OFlags};
    rustix::fs::open(folder, OFlags::RDONLY | OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).ok().map(File::from)
}

/// Windows cannot lock a folder.
#[cfg(not(unix))]
fn open(_: &Path) -> Option<File> {
    None
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn only_folders_that_overlap_exclude_each_other() {
        let root = tempfile::tempdir().unwrap();
        let [outer, inner, beside] = ["a", "a/b", "c"].map(|name| root.path().join(name));
        [&inner, &beside].iter().for_each(|folder| std::fs::create_dir_all(folder).unwrap());
        for (held, other, is_free) in [(&outer, &inner, false), (&inner, &outer, false), (&inner, &beside, true)] {
            let _held = TreeLock::take(held, &Budget::unlimited()).unwrap();
            assert_eq!(TreeLock::try_take(other).is_some(), is_free, "{held:?} and {other:?}");
        }
    }
}
