//! Putting originals back, without overwriting what anyone else has done since.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use cap_fs_ext::DirExt;
use cap_std::fs::OpenOptions;
use serde::{Deserialize, Serialize};

use super::format::{CallFile, Entry, Latest};
use super::spot::{Found, Spot};
use super::state::State;
use super::{FileName, Journal, Undone, new_id};
use crate::sandbox::files::{Stat, chmod, make_link};
use crate::storage::create_private_file;

/// A change that a kill cut short is taken to have ended this soon after it began.
const CUT_SHORT: Duration = Duration::from_secs(1);

/// Always the same, so that the next undo clears away what a killed one left.
const PARTIAL: &str = ".wasm-skill-restoring";

/// A path that was not restored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conflict {
    /// Its path on the host.
    pub path: PathBuf,
    /// Why it was left as it is.
    pub reason: String,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "did not restore {}: {}", self.path.display(), self.reason)
    }
}

/// One undo or rollback, of any number of calls.
pub(super) struct Restoration<'a> {
    journal: &'a Journal,
    force: bool,
    restored: BTreeSet<PathBuf>,
    conflicts: BTreeMap<PathBuf, String>,
    set_aside: Vec<(PathBuf, PathBuf)>,
}

impl<'a> Restoration<'a> {
    pub fn new(journal: &'a Journal, force: bool) -> Self {
        Self { journal, force, restored: BTreeSet::new(), conflicts: BTreeMap::new(), set_aside: Vec::new() }
    }

    /// Restores all that it can of one call.
    pub fn apply(&mut self, call: &mut CallFile) {
        let mut todo: Vec<_> =
            (0..call.entries.len()).filter(|i| call.entries[*i].latest != Latest::Restored).collect();
        todo.sort_by(|a, b| call.entries[*b].original.path.cmp(&call.entries[*a].original.path));
        // Children go before their folder and come back after it, and a folder may end up read-only.
        self.step(call, &mut todo, Self::clear);
        self.step(call, &mut todo, |_, call, index| put_back(call, &call.entries[index]).map(|()| true));
        self.step(call, &mut todo, Self::conclude);
    }

    /// Forgets the conflicts so far, ahead of another try. Returns whether there were any.
    pub fn retry(&mut self) -> bool {
        !std::mem::take(&mut self.conflicts).is_empty()
    }

    pub fn finish(mut self) -> Undone {
        self.restored.retain(|path| !self.conflicts.contains_key(path));
        Undone {
            id: String::new(),
            action: String::new(),
            restored: self.restored.into_iter().collect(),
            conflicts: self.conflicts.into_iter().map(|(path, reason)| Conflict { path, reason }).collect(),
            set_aside: self.set_aside,
        }
    }

    /// Runs `step` on each entry, and leaves those that it passes on in `todo`, in the opposite order.
    fn step(
        &mut self,
        call: &mut CallFile,
        todo: &mut Vec<usize>,
        step: impl Fn(&mut Self, &mut CallFile, usize) -> io::Result<bool>,
    ) {
        todo.retain(|&index| {
            step(self, call, index).unwrap_or_else(|error| {
                let reason = match error.kind() {
                    ErrorKind::DirectoryNotEmpty => "it holds files that were added or edited since".into(),
                    ErrorKind::NotFound => "its folder has been moved or deleted since".into(),
                    _ => error.to_string(),
                };
                self.conflicts.insert(call.entries[index].original.path.clone(), reason);
                false
            })
        });
        todo.reverse();
    }

    /// Checks that the path is the call's to take back, and removes what no rename can replace.
    fn clear(&mut self, call: &mut CallFile, index: usize) -> io::Result<bool> {
        let entry = &call.entries[index];
        let (path, original) = (entry.original.path.clone(), entry.original.state.clone());
        let found = Found::at(&path)?;
        if call.is_original(entry, &found)? {
            return call.set_latest(index, Latest::Restored).map(|()| false);
        }
        if !is_as_left(entry, &found)? {
            if !self.force && !was_cut_short(entry, &found) {
                return Err(io::Error::other(match (&entry.latest, &found.state) {
                    (Latest::Shared, _) => "something else edited it while the call ran",
                    (_, State::Absent) => "it has been deleted since",
                    _ => "it has been edited since",
                }));
            }
            self.set_aside(&path, &found)?;
        }
        let in_the_way = original == State::Absent || original.is_folder() != found.state.is_folder();
        if in_the_way && found.state != State::Absent {
            let Spot { dir, name } = Spot::reach(&path)?;
            match if found.state.is_folder() { dir.remove_dir(name) } else { dir.remove_file_or_symlink(name) } {
                // What is left in a folder that the call made is someone else's, so even `force` keeps it.
                Err(error)
                    if self.force && original == State::Absent && error.kind() == ErrorKind::DirectoryNotEmpty =>
                {
                    return call.set_latest(index, Latest::Restored).map(|()| false);
                }
                removed => removed?,
            }
            call.set_latest(index, Latest::Left { state: State::Absent, hash: None })?;
        }
        Ok(true)
    }

    fn conclude(&mut self, call: &mut CallFile, index: usize) -> io::Result<bool> {
        let original = &call.entries[index].original;
        if let State::Folder { mode } = original.state {
            let Spot { dir, name } = Spot::reach(&original.path)?;
            chmod(&dir, name.as_ref(), mode)?;
        }
        self.restored.insert(original.path.clone());
        call.set_latest(index, Latest::Restored).map(|()| false)
    }

    /// Copies a file that may be someone's work into the journal, where it ages like any original.
    fn set_aside(&mut self, path: &Path, found: &Found) -> io::Result<()> {
        if matches!(found.state, State::File { .. }) {
            let name = FileName { workspace: "set-aside".into(), ..FileName::new(path, &new_id(), "copy") };
            let copy = self.journal.path(&name);
            io::copy(&mut found.content()?.1, &mut create_private_file(&copy)?)?;
            self.set_aside.push((path.into(), copy));
        }
        Ok(())
    }
}

/// Whether the path is still as the call left it. With a hash, a later `touch` or checkout does not count as an edit.
pub(super) fn is_as_left(entry: &Entry, found: &Found) -> io::Result<bool> {
    Ok(match (&entry.latest, &found.state) {
        (Latest::Left { state, hash: Some(hash) }, State::File { .. }) => {
            state.mode() == found.state.mode() && *hash == found.content_hash()?
        }
        (Latest::Left { state, .. }, now) => state == now,
        _ => false,
    })
}

fn was_cut_short(entry: &Entry, found: &Found) -> bool {
    let Latest::Changing(began) = entry.latest else { return false };
    found.metadata().is_none_or(|metadata| Stat::from(metadata).changed < SystemTime::from(began) + CUT_SHORT)
}

/// A file or a link takes its place in one step, so a kill or a full disk leaves no half of it.
fn put_back(call: &CallFile, entry: &Entry) -> io::Result<()> {
    let original = &entry.original;
    if matches!(original.state, State::Absent | State::Other) {
        return Ok(());
    }
    let Spot { dir, name } = Spot::reach(&original.path)?;
    if original.state.is_folder() {
        let is_there = dir.symlink_metadata(&name).is_ok_and(|metadata| metadata.is_dir());
        return if is_there { Ok(()) } else { dir.create_dir(&name) };
    }
    let _ = dir.remove_file_or_symlink(PARTIAL);
    let mut content = call.content(entry)?;
    let mut make = || {
        let State::File { mode, modified, .. } = original.state else {
            return make_link(&dir, &io::read_to_string(content.by_ref())?, PARTIAL);
        };
        let mut file = dir.open_with(PARTIAL, OpenOptions::new().write(true).create_new(true))?.into_std();
        #[cfg(unix)]
        if let Some((user, group)) = original.owner {
            // Only root can give a file away, and anyone else's restored file is better than none.
            let _ = std::os::unix::fs::fchown(&file, Some(user), Some(group));
        }
        chmod(&dir, PARTIAL.as_ref(), mode)?;
        io::copy(&mut content, &mut file)?;
        file.set_modified(modified.into())
    };
    make().and_then(|()| dir.rename(PARTIAL, &dir, &name)).inspect_err(|_| drop(dir.remove_file_or_symlink(PARTIAL)))
}
