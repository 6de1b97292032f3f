//! Listing a folder.

use std::io::ErrorKind;

use super::find::Intent;
use super::walk::Place;
use super::{Files, Kind, Result, pace, path};
use crate::policy::{Access, Refusal};

impl Files {
    /// A folder's entries in order of name. It leaves out what guests may not read, so that a walk of the whole
    /// tree does not fail, and names that are not UTF-8, which WASI cannot express.
    pub fn list(&self, path: &str) -> Result<Vec<(String, Kind)>> {
        let folder = match self.find(path, true, Intent::Read)? {
            Place::Entry(entry) => entry,
            Place::Ancestor(_) => return Ok(Vec::new()),
            Place::Device(_) => return Err(ErrorKind::NotADirectory.into()),
        };
        if folder.existing()?.kind != Kind::Folder {
            return Err(ErrorKind::NotADirectory.into());
        }
        let (view, budget) = (self.view(), &self.ledger.budget);
        let (mut entries, mut memory) = (Vec::new(), budget.memory.share());
        for (index, entry) in folder.backend.list(&folder.host)?.enumerate() {
            if index >= pace::QUICK_NAMES {
                pace::slow()?;
                budget.check()?;
            }
            let (name, kind) = entry?;
            let action = || format!("list {}", path::join(&folder.guest, &name.to_string_lossy()));
            let host = folder.host.join(&name);
            let Some(text) = name.to_str() else {
                self.ledger.note(&Refusal::new(action(), "its name is not UTF-8; rename it", None), false);
                continue;
            };
            if view.access(&folder.mount, &host) > Access::None {
                memory.grow((size_of::<(String, Kind)>() + text.len()) as u64)?;
                entries.push((text.to_owned(), kind));
            } else if let (reason, need @ Some(_)) = view.rules.explain(&host, Access::Read) {
                // Told only if the call fails, as it may when it cannot delete a folder that looks empty.
                self.ledger.note(&Refusal::new(action(), reason, need), true);
            }
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }
}
