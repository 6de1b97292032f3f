//! Keeping what a change is about to destroy. What could not be restored afterwards is refused here.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::format::{Record, large_originals};
use super::originals::{SMALL_BYTES, Slice, changed_meanwhile, copy_to_new_file, sample};
use super::recorder::{Recorder, Tracked};
use super::set_aside::SetAside;
use super::tree::{NodeId, Site};
use crate::files::backend::Disk;
use crate::files::create::ENTRY_BYTES;
use crate::files::state::Found;
use crate::files::{FileError, Kind, Result, Stat, pace};

const NAMES_IN_A_RECORD: usize = 1000;

impl Recorder {
    /// Ahead of deleting or replacing it.
    pub(super) fn keep_whole(&mut self, Tracked { id, path, found }: &Tracked) -> Result<()> {
        let node = &self.call.tree.nodes[*id];
        let needs_copy = !node.is_made() && !node.is_kept_whole();
        if !node.is_made() && !self.label.is_restore() {
            self.check_owner_can_be_given_back(path, found)?;
        }
        if found.state.is_file() && (needs_copy || self.edited_by_others.contains(id)) {
            let file = Disk::open(path, false).map_err(|error| FileError::Unkept(io::Error::other(error)))?;
            // An earlier copy lacks the latest edit, and nothing of the file will be left.
            self.copied_aside.remove(&Stat::of_file(&file)?.id);
            return self.keep_content(*id, path, &file, found, 0);
        }
        match &found.target {
            Some(target) if needs_copy => self.keep_inline(*id, 0, String::new(), target.as_bytes()),
            _ => Ok(()),
        }
    }

    /// Ahead of a change to `file` that leaves only its first `spares` bytes as they are.
    pub(super) fn keep_content(
        &mut self,
        id: NodeId,
        path: &Path,
        file: &File,
        now: &Found,
        spares: u64,
    ) -> Result<()> {
        let size = now.state.size();
        let node = &self.call.tree.nodes[id];
        let relied_on = node.kept.as_ref().map(|kept| kept.spared);
        let is_made = node.is_made();
        if spares < size && self.edited_by_others.contains(&id) {
            self.set_aside_once(id, path, file, size)?;
        }
        let (spared, end) = match relied_on {
            _ if is_made => return Ok(()),
            Some(relied_on) if relied_on <= spares => return Ok(()),
            // A second cut takes all that is left, so that a file never has more than two pieces.
            Some(relied_on) => (0, relied_on),
            None if size <= SMALL_BYTES => (0, size),
            None => (spares, size),
        };
        let bytes = end - spared;
        pace::slow_above(bytes)?;
        let sample = if spared == 0 { String::new() } else { sample(file, spared).map_err(FileError::Unkept)? };
        if bytes <= SMALL_BYTES {
            let mut content = Vec::with_capacity(bytes as usize);
            if Slice::of(file, spared, bytes).read_to_end(&mut content).map_err(FileError::Unkept)? as u64 != bytes {
                return Err(FileError::Unkept(changed_meanwhile()));
            }
            return self.keep_inline(id, spared, sample, &content);
        }
        let name = format!("{id}-{spared}");
        let (copy, budget) = (large_originals(&self.call.path).join(&name), self.budget.clone());
        self.charge(ENTRY_BYTES)?;
        copy_to_new_file((file, spared, bytes), &copy, &budget, |bytes| self.charge(bytes)).map_err(unkept)?;
        let record = Record::Keep { node: id, spared, sample, bytes, apart: Some(name) };
        self.append(record, &[]).inspect_err(|_| drop(std::fs::remove_file(&copy)))
    }

    fn keep_inline(&mut self, node: NodeId, spared: u64, sample: String, content: &[u8]) -> Result<()> {
        self.append(Record::Keep { node, spared, sample, bytes: content.len() as u64, apart: None }, content)
    }

    /// Ahead of moving a folder: the names in it, so that its changes can be listed. Nothing is copied.
    pub(super) fn keep_listing(&mut self, folder: NodeId, path: &Path) -> Result<()> {
        if self.call.tree.nodes[folder].carried.is_some() {
            return Ok(());
        }
        let mut files = Vec::new();
        for entry in Disk::list(path)? {
            self.budget.check()?;
            let (name, kind) = entry?;
            if kind == Kind::File || name.to_str().is_none() {
                self.memory.grow((size_of::<String>() + name.len()) as u64)?;
                files.push(name.to_string_lossy().into_owned());
                continue;
            }
            let path = path.join(name);
            let child = self.track(&path)?;
            if kind == Kind::Folder {
                self.keep_listing(child.id, &path)?;
            }
        }
        // What the call made has a node of its own.
        files.retain(|name| !self.call.tree.at.contains_key(&Site { folder: Some(folder), name: name.clone() }));
        for names in files.chunks(NAMES_IN_A_RECORD).chain(files.is_empty().then_some(&[][..])) {
            self.append(Record::Carried { node: folder, names: names.to_vec() }, &[])?;
        }
        Ok(())
    }

    /// Two calls that take turns at one file would otherwise copy it at every turn.
    fn set_aside_once(&mut self, id: NodeId, path: &Path, file: &File, size: u64) -> Result<()> {
        let identity = Stat::of_file(file)?.id;
        if !self.copied_aside.contains(&identity) {
            pace::slow()?;
            self.charge(size.saturating_add(ENTRY_BYTES))?;
            let folder = SetAside::new(&self.label.journal, &self.label.workspace, &self.label.call);
            self.set_aside.push((path.into(), folder.copy(path, file, &self.budget).map_err(unkept)?));
            self.copied_aside.insert(identity);
        }
        self.edited_by_others.remove(&id);
        Ok(())
    }

    /// Only trying tells: it depends on the user's groups and capabilities, and on the filesystem.
    #[cfg(unix)]
    fn check_owner_can_be_given_back(&mut self, path: &Path, found: &Found) -> Result<()> {
        use rustix::process::{getegid, geteuid};
        let Some((stat, owner @ (user, group))) = found.stat.as_ref().zip(found.owner()) else { return Ok(()) };
        if owner == (geteuid().as_raw(), getegid().as_raw()) || self.restorable_owners.contains(&(stat.id.0, owner)) {
            return Ok(());
        }
        // In a folder that takes no new file, the change itself fails or makes room.
        let Ok(trial) = tempfile::tempfile_in(path.parent().unwrap_or(path)) else { return Ok(()) };
        let has_owner = Stat::of_file(&trial)?.owner == Some(owner);
        if !has_owner && std::os::unix::fs::fchown(&trial, Some(user), Some(group)).is_err() {
            let cause = format!("undo could not give it back to its owner {user}:{group}; write into it instead");
            return Err(FileError::Unkept(io::Error::other(cause)));
        }
        self.restorable_owners.insert((stat.id.0, owner));
        Ok(())
    }

    #[cfg(not(unix))]
    fn check_owner_can_be_given_back(&mut self, _: &Path, _: &Found) -> Result<()> {
        let _ = &self.restorable_owners;
        Ok(())
    }
}

fn unkept(error: FileError) -> FileError {
    match error {
        FileError::Io(cause) => FileError::Unkept(cause),
        other => other,
    }
}
