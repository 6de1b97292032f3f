//! Copies of someone's edits that were about to be overwritten. Only the user deletes them.

use std::fs::File;
use std::io::ErrorKind::NotADirectory;
use std::path::{Component, Path, PathBuf};

use super::Journal;
use super::originals::copy_to_new_file;
use crate::files::Result;
use crate::policy::Budget;

/// The folder for those of one call or run. In it, each copy has the path that it had in the workspace.
pub(super) struct SetAside<'a> {
    folder: PathBuf,
    workspace: &'a Path,
}

impl<'a> SetAside<'a> {
    pub fn new(journal: &Journal, workspace: &'a Path, id: &str) -> Self {
        Self { folder: journal.dir.with_file_name("set-aside").join(id), workspace }
    }

    /// Copies `file`, which is at `path`, and says where to.
    pub fn copy(&self, path: &Path, file: &File, budget: &Budget) -> Result<PathBuf> {
        let copy = self.free_path(path);
        copy_to_new_file((file, 0, file.metadata()?.len()), &copy, budget, |_| Ok(()))?;
        Ok(copy)
    }

    /// Of a link, the copy is a file that holds its target.
    pub fn note_link(&self, path: &Path, target: &str) -> Result<PathBuf> {
        let copy = self.free_path(path);
        crate::storage::write_atomically(&copy, target.as_bytes())?;
        Ok(copy)
    }

    fn free_path(&self, path: &Path) -> PathBuf {
        let names = path.strip_prefix(self.workspace).unwrap_or(path).components();
        let inside: PathBuf = names.filter(|name| matches!(name, Component::Normal(_))).collect();
        let is_taken = |copy: &Path| copy.symlink_metadata().map_or_else(|e| e.kind() == NotADirectory, |_| true);
        let mut copy = self.folder.join(&inside);
        for number in 2.. {
            if !is_taken(&copy) || self.folder.parent().is_none_or(|all| !all.is_dir()) {
                break;
            }
            copy = self.folder.with_extension(number.to_string()).join(&inside);
        }
        copy
    }
}
