//! Deleting.

use std::io::ErrorKind;

use cap_fs_ext::DirExt;

use super::{Files, Kind, Result};

impl Files {
    /// Deletes a file or a link.
    pub fn remove_file(&self, path: &str) -> Result<()> {
        let entry = self.find_writable(path, false)?;
        match entry.existing()?.file_type().into() {
            Kind::Folder => Err(ErrorKind::IsADirectory.into()),
            Kind::Other => Err(self.refuse_special(&entry)),
            _ => self.ledger.change(&[(&entry).into()], || entry.dir.remove_file_or_symlink(&entry.name)),
        }
    }

    /// Deletes an empty folder.
    pub fn remove_dir(&self, path: &str) -> Result<()> {
        let entry = self.find_writable(path, false)?;
        if !entry.existing()?.is_dir() {
            return Err(ErrorKind::NotADirectory.into());
        }
        self.ledger.change(&[(&entry).into()], || entry.dir.remove_dir(&entry.name))
    }
}
