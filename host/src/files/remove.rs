//! Deleting.

use std::io::ErrorKind;

use super::backend::Operation;
use super::walk::Entry;
use super::{Files, Kind, Result, pace};

impl Files {
    /// Deletes a file or a link.
    pub fn remove_file(&self, path: &str) -> Result<()> {
        let entry = self.find_writable(path, false)?;
        let stat = entry.existing()?;
        match stat.kind {
            Kind::Folder => Err(ErrorKind::IsADirectory.into()),
            Kind::Other => Err(self.refuse_special(&entry)),
            _ => pace::slow_above(stat.size).and_then(|()| self.remove(&entry)),
        }
    }

    /// Deletes an empty folder.
    pub fn remove_dir(&self, path: &str) -> Result<()> {
        let entry = self.find_writable(path, false)?;
        if entry.existing()?.kind != Kind::Folder {
            return Err(ErrorKind::NotADirectory.into());
        }
        self.remove(&entry)
    }

    pub(super) fn remove(&self, entry: &Entry) -> Result<()> {
        self.perform(entry, &Operation::Remove { path: entry.host.clone() })
    }
}
