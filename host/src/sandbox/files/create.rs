//! Making new files and folders.

use std::io::ErrorKind;

use cap_std::fs::{File, OpenOptions};

use super::walk::Entry;
use super::{Files, Result};

/// What a new name is charged, so that empty files cannot fill the disk.
pub(super) const ENTRY_BYTES: u64 = 4096;

impl Files {
    pub fn create_dir(&self, path: &str) -> Result<()> {
        // `mkdir -p` tries each folder from the root down, and those that exist need no grant.
        if self.view().walk(&super::path::join(&self.workspace, path), false).is_ok() && self.stat(path, false).is_ok()
        {
            return Err(ErrorKind::AlreadyExists.into());
        }
        let entry = self.find_writable(path, false)?;
        self.create(&entry, || entry.dir.create_dir(&entry.name))
    }

    pub(super) fn create_file(&self, entry: &Entry) -> Result<File> {
        self.create(entry, || {
            entry.dir.open_with(&entry.name, OpenOptions::new().read(true).write(true).create_new(true))
        })
    }

    pub(super) fn create<T>(&self, entry: &Entry, create: impl FnOnce() -> std::io::Result<T>) -> Result<T> {
        if entry.metadata()?.is_some() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.ledger.budget.written.spend(ENTRY_BYTES)?;
        self.ledger.change(&[entry.into()], create)
    }
}
