//! Finding the calls of a replica that was killed, and rolling them back.
//!
//! Such a call has a marker, `running/WORKSPACE/JOURNAL FILE`, from before its first change until its changes stand. The
//! marker holds the workspace's path, and is locked while the call lives.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::restore::Restoration;
use super::{FileName, Journal, workspace_key};
use crate::Error;
use crate::files::journal::recover::Use;
use crate::files::tree_lock::TreeLock;
use crate::policy::Budget;
use crate::storage::create_private_file;

const RUNNING: &str = "running";

pub(super) struct Marker {
    path: PathBuf,
    _locked: File,
}

impl Marker {
    /// The caller holds the lock of the journal file `call`.
    pub fn set(journal: &Journal, workspace: &Path, call: &Path) -> io::Result<Self> {
        let path = journal.markers(workspace).join(call.file_name().unwrap_or_default());
        let mut file = create_private_file(&path)?;
        file.lock()?;
        file.write_all(workspace.to_string_lossy().as_bytes())?;
        Ok(Self { path, _locked: file })
    }

    /// From here on, the call's changes stand whatever happens.
    pub fn clear(self) -> io::Result<()> {
        fs::remove_file(&self.path)
    }
}

impl Journal {
    fn markers(&self, workspace: &Path) -> PathBuf {
        self.dir.join(RUNNING).join(workspace_key(workspace))
    }

    /// This is quick.
    pub fn has_unfinished(&self, workspace: &Path) -> bool {
        abandoned(&self.markers(workspace)).next().is_some()
    }

    /// The workspaces that have one.
    #[cfg(feature = "mcp")]
    pub fn with_unfinished(&self) -> Vec<PathBuf> {
        let folders = self.dir.join(RUNNING).read_dir().into_iter().flatten().flatten();
        let named = |marker| fs::read_to_string(marker).ok().filter(|path| !path.is_empty());
        folders.filter_map(|folder| abandoned(&folder.path()).find_map(named)).map(Into::into).collect()
    }

    /// Returns how many there were.
    pub fn roll_back_unfinished(&self, workspace: &Path) -> Result<u64, Error> {
        // Another replica that has found them waits here, and then finds none.
        let _lock = TreeLock::take(workspace, &Budget::unlimited());
        let named = |marker: PathBuf| Some((FileName::parse(marker.file_name()?.to_str()?)?, marker));
        let mut calls: Vec<_> = abandoned(&self.markers(workspace)).filter_map(named).collect();
        // A marker is not locked in its first instant, but its journal file is.
        calls.retain(|(name, _)| self.if_in_use(name).is_none());
        calls.sort_by_key(|(name, _)| std::cmp::Reverse(name.started));
        let mut count = 0;
        // Its call may have ended well since it was listed.
        for (name, marker) in calls.iter().filter(|(_, marker)| marker.exists()) {
            if let Some(mut call) = self.open(name, Use::Restore)? {
                let mut restoration = Restoration::new(self, workspace, &name.call, false, None);
                restoration.restore(&mut call);
                let undone = restoration.finish();
                call.discard_if_spent();
                let (restored, left_alone) = (undone.restored.len(), undone.conflicts.len());
                for (file, copy) in &undone.set_aside {
                    tracing::warn!(id = name.call, "what was in {} is now in {}", file.display(), copy.display());
                }
                tracing::warn!(id = name.call, restored, left_alone, "rolled back a call whose replica was killed");
                count += 1;
            }
            match fs::remove_file(marker) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed.map_err(Error::io(format_args!("remove {}", marker.display())))?,
            }
        }
        Ok(count)
    }
}

fn abandoned(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let markers = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    markers.filter(|marker| File::open(marker).is_ok_and(|file| file.try_lock_shared().is_ok()))
}
