//! Listing a folder.

use std::io::ErrorKind;

use super::find::Intent;
use super::walk::{Place, enter};
use super::{Files, Kind, Result, path};
use crate::policy::{Access, Refusal};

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
            let Ok(name) = entry.file_name().into_string() else {
                let action = format!("list {}", path::join(&folder.guest, &entry.file_name().to_string_lossy()));
                self.ledger.note(&Refusal::new(action, "its name is not UTF-8; rename it", None), false);
                continue;
            };
            let host = folder.host.join(&name);
            if view.access(&folder.mount, &host) == Access::None {
                // Told only if the call fails, as it may when it cannot delete a folder that looks empty.
                if let (reason, flag @ Some(_)) = view.rules.explain(&host, Access::Read) {
                    self.ledger
                        .note(&Refusal::new(format!("list {}", path::join(&folder.guest, &name)), reason, flag), true);
                }
            } else {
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
