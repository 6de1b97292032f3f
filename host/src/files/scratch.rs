//! The private `/tmp` and `$HOME` of one session.

use std::io;
use std::path::PathBuf;

use parking_lot::Mutex;

use crate::storage::{Sweep, TempFolder};

pub(super) const TMP: &str = "/tmp";
pub(crate) const HOME: &str = "/home/wasm-skill";

/// Made on first use, and deleted on drop. On Unix, a new one also clears those that killed hosts left.
#[derive(Default)]
pub(crate) struct Scratch {
    root: Mutex<Option<TempFolder>>,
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

fn create() -> io::Result<TempFolder> {
    let root = TempFolder::hidden()?;
    std::fs::create_dir(root.path().join("tmp"))?;
    std::fs::create_dir(root.path().join("home"))?;
    Ok(root)
}

/// The real path that a guest path would mean without the sandbox.
pub(super) fn real_meaning(guest_path: &str) -> PathBuf {
    let in_home = std::path::Path::new(guest_path).strip_prefix(HOME).ok();
    in_home.and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or_else(|| guest_path.into())
}
