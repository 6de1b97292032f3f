//! The private `/tmp` and `$HOME` of one session.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use cap_std::ambient_authority;
use cap_std::fs::Dir;
use parking_lot::Mutex;
use tempfile::TempDir;

use crate::policy::protected::SCRATCH_PREFIX;

pub(super) const TMP: &str = "/tmp";
pub(crate) const HOME: &str = "/home/wasm-skill";

/// Made on first use, and deleted on drop.
#[derive(Default)]
pub(crate) struct Scratch(Mutex<Option<TempDir>>);

impl Scratch {
    /// The real folder behind [`TMP`] or [`HOME`].
    pub(super) fn open(&self, guest_path: &str) -> io::Result<(Arc<Dir>, PathBuf)> {
        let mut slot = self.0.lock();
        let root = match &mut *slot {
            Some(root) => root,
            empty => empty.insert(create()?),
        };
        let path = root.path().join(if guest_path == TMP { "tmp" } else { "home" });
        Ok((Arc::new(Dir::open_ambient_dir(&path, ambient_authority())?), path))
    }
}

fn create() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    let root = builder.prefix(SCRATCH_PREFIX).tempdir()?;
    std::fs::create_dir(root.path().join("tmp"))?;
    std::fs::create_dir(root.path().join("home"))?;
    Ok(root)
}

/// The real path that a guest path would mean without the sandbox.
pub(super) fn real_meaning(guest_path: &str) -> PathBuf {
    let in_home = std::path::Path::new(guest_path).strip_prefix(HOME).ok();
    in_home.and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or_else(|| guest_path.into())
}
