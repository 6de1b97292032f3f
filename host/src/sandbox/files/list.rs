//! Listing a folder.

use std::io::ErrorKind;

use super::find::Intent;
use super::walk::{Place, enter};
use super::{Files, Kind, Result};
use crate::policy::Access;

impl Files {
    /// A folder's entries in order of name. It leaves out what guests may not read, so that a walk of the whole
    /// tree does not fail, and names that are not UTF-8, which WASI cannot express.
    pub fn list(&self, path: &str) -> Result<Vec<(String, Kind)>> {
        let folder = match self.find(path, true, Intent::Read)? {
            Place::Entry(entry) => entry,
            Place::Passage(_) => return Ok(Vec::new()),
            Place::Device(_) => return Err(ErrorKind::NotADirectory.into()),
        };
        let view = self.view();
        let mut entries = Vec::new();
        for entry in enter(&folder)?.entries()? {
            let entry = entry?;
            let Ok(name) = entry.file_name().into_string() else { continue };
            if view.access(&folder.mount, &folder.host.join(&name)) > Access::None {
                let kind = match entry.file_type()?.into() {
                    // Some filesystems give no type with the name.
                    Kind::Other => entry.metadata().map_or(Kind::Other, |found| found.file_type().into()),
                    kind => kind,
                };
                entries.push((name, kind));
            }
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }
}
