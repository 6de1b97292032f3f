//! The private `/tmp` and `$HOME` of one session.

#[cfg(unix)]
mod folder;

use std::io;
use std::path::PathBuf;

use parking_lot::Mutex;
#[cfg(not(unix))]
use tempfile::TempDir as Folder;

#[cfg(unix)]
use self::folder::{Folder, Sweep};

pub(super) const TMP: &str = "/tmp";
pub(crate) const HOME: &str = "/home/wasm-skill";

/// Made on first use, and deleted on drop. On Unix, a new one also clears those that killed hosts left.
#[derive(Default)]
pub(crate) struct Scratch {
    root: Mutex<Option<Folder>>,
    #[cfg(unix)]
    _sweep: Sweep,
}

impl Scratch {
    /// The real folder behind [`TMP`] or [`HOME`].
    pub(super) fn folder(&self, guest_path: &str) -> io::Result<PathBuf> {
        let mut slot = self.root.lock();
        let root = match &mut *slot {
            Some(root) => root,
            empty => empty.insert(create()?),
        };
        Ok(root.path().join(if guest_path == TMP { "tmp" } else { "home" }))
    }
}

fn create() -> io::Result<Folder> {
    #[cfg(unix)]
    let root = Folder::create()?;
    #[cfg(not(unix))]
    let root = Folder::with_prefix(crate::policy::protected::SCRATCH_PREFIX)?;
    std::fs::create_dir(root.path().join("tmp"))?;
    std::fs::create_dir(root.path().join("home"))?;
    Ok(root)
}

/// The real path that a guest path would mean without the sandbox.
pub(super) fn real_meaning(guest_path: &str) -> PathBuf {
    let in_home = std::path::Path::new(guest_path).strip_prefix(HOME).ok();
    in_home.and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or_else(|| guest_path.into())
}
