//! Temporary folders that do not outlive a killed host for long.
//!
//! Each is locked while it is in use, and the kernel lets go of the lock however its holder ends. In the system's
//! temporary folder one user's have a parent of their own, so that finding them never means listing all of it.

use std::fs::{self, DirBuilder, File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;

use super::{PLAIN_PREFIX, SCRATCH_PREFIX, STAGING_PREFIX};

/// Other hosts may remove the empty parent, or a folder that is not locked yet.
const ATTEMPTS: usize = 16;

/// A folder that is locked, and deleted on drop.
pub(crate) struct TempFolder {
    path: PathBuf,
    handle: File,
}

impl TempFolder {
    /// A folder that no guest can see into. A [`Sweep`] clears those of killed hosts.
    pub fn hidden() -> io::Result<Self> {
        Self::create(SCRATCH_PREFIX)
    }

    /// A folder that can be a workspace. Those of killed hosts are cleared first.
    pub fn plain() -> io::Result<Self> {
        let parent = parent(PLAIN_PREFIX);
        if is_ours(&parent) {
            Self::abandoned(&parent, PLAIN_PREFIX).for_each(drop);
        }
        Self::create(PLAIN_PREFIX)
    }

    /// A hidden folder in `parent`, for files that are renamed into place. Those of killed hosts are cleared first.
    pub fn staging(parent: &Path) -> io::Result<Self> {
        Self::abandoned_staging(parent).for_each(drop);
        for _ in 1..ATTEMPTS {
            if let Ok(folder) = Self::create_in(parent, STAGING_PREFIX) {
                return Ok(folder);
            }
        }
        Self::create_in(parent, STAGING_PREFIX)
    }

    /// The staging folders that killed hosts left in `parent`.
    pub fn abandoned_staging(parent: &Path) -> impl Iterator<Item = Self> + use<> {
        Self::abandoned(parent, STAGING_PREFIX)
    }

    fn abandoned(parent: &Path, prefix: &'static str) -> impl Iterator<Item = Self> + use<> {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        let named = entries.filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix));
        named.filter_map(|entry| Self::claim(entry.path()))
    }

    fn create(prefix: &str) -> io::Result<Self> {
        let parent = parent(prefix);
        for _ in 0..ATTEMPTS {
            let _ = DirBuilder::new().mode(0o700).create(&parent);
            if is_ours(&parent)
                && let Ok(folder) = Self::create_in(&parent, prefix)
                && is_ours(&parent)
            {
                return Ok(folder);
            }
        }
        // Another user can take the parent's name, and must not stop us by that.
        let folder = Self::create_in(&std::env::temp_dir(), prefix)?;
        tracing::warn!("cannot use {}, so private files stay if this process is killed; remove it", parent.display());
        Ok(folder)
    }

    fn create_in(parent: &Path, prefix: &str) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        let path = builder.prefix(prefix).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?.keep();
        let handle = open(&path)?;
        // On a filesystem without locks nobody else can lock it either, so nobody clears it.
        if matches!(handle.try_lock(), Err(TryLockError::WouldBlock)) || !is_at(&handle, &path) {
            return Err(ErrorKind::NotFound.into());
        }
        Ok(Self { path, handle })
    }

    /// The folder at `path`, unless it is in use.
    fn claim(path: PathBuf) -> Option<Self> {
        let handle = open(&path).ok()?;
        handle.try_lock().ok()?;
        (is_at(&handle, &path) && is_ours(&path)).then(|| Self { path, handle })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn remove(&self) -> io::Result<()> {
        empty(&Dir::from_std_file(self.handle.try_clone()?))?;
        fs::remove_dir(&self.path)
    }
}

impl Drop for TempFolder {
    fn drop(&mut self) {
        if let Err(error) = self.remove() {
            tracing::warn!("cannot delete {}: {error}", self.path.display());
        }
        for parent in [SCRATCH_PREFIX, PLAIN_PREFIX].map(parent) {
            if self.path.parent() == Some(&parent) {
                // This fails while it holds others.
                let _ = fs::remove_dir(parent);
            }
        }
    }
}

/// Deletes the hidden folders of killed hosts, on its own thread so that no call pays for it. Dropping waits for it.
pub(crate) struct Sweep(Option<JoinHandle<()>>);

impl Default for Sweep {
    fn default() -> Self {
        let parent = parent(SCRATCH_PREFIX);
        if !is_ours(&parent) || fs::remove_dir(&parent).is_ok() {
            return Self(None);
        }
        let mut abandoned = TempFolder::abandoned(&parent, SCRATCH_PREFIX).peekable();
        if abandoned.peek().is_none() {
            return Self(None);
        }
        Self(thread::Builder::new().name("wasm-skill-sweep".into()).spawn(|| abandoned.for_each(drop)).ok())
    }
}

impl Drop for Sweep {
    fn drop(&mut self) {
        if let Some(thread) = self.0.take() {
            let _ = thread.join();
        }
    }
}

fn user() -> u32 {
    rustix::process::geteuid().as_raw()
}

fn parent(prefix: &str) -> PathBuf {
    std::env::temp_dir().join(format!("{prefix}of-{}", user()))
}

/// Whether it is a real folder in which only this user can write.
fn is_ours(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == user() && found.mode() & 0o022 == 0)
}

fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_DIRECTORY | libc::O_NOFOLLOW).open(path)
}

fn is_at(handle: &File, path: &Path) -> bool {
    match (handle.metadata(), path.symlink_metadata()) {
        (Ok(held), Ok(named)) => (held.dev(), held.ino()) == (named.dev(), named.ino()),
        _ => false,
    }
}

/// Deletes all that is in `root`. Each folder is first moved to the top, so no depth uses up the stack or open files.
fn empty(root: &Dir) -> io::Result<()> {
    // An earlier attempt may have been killed, and have left its own names.
    let attempt = getrandom::u64().map_err(io::Error::other)?;
    let name = |number: u64| format!("{attempt:x}-{number}");
    let take_out = |folder: &Dir, entry: cap_std::fs::DirEntry, moved: &mut u64| {
        let found = entry.file_name();
        if !folder.symlink_metadata(&found)?.is_dir() {
            return folder.remove_file(found);
        }
        folder.set_permissions(&found, cap_std::fs::Permissions::from_std(Permissions::from_mode(0o700)))?;
        *moved += 1;
        folder.rename(found, root, name(*moved))
    };

    let (mut moved, mut removed) = (0, 0);
    for entry in root.entries()?.collect::<Vec<_>>() {
        take_out(root, entry?, &mut moved)?;
    }
    while removed < moved {
        removed += 1;
        let folder = root.open_dir_nofollow(name(removed))?;
        for entry in folder.entries()? {
            take_out(&folder, entry?, &mut moved)?;
        }
        root.remove_dir(name(removed))?;
    }
    Ok(())
}
