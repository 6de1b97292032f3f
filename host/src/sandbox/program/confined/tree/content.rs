//! Open files and folders.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::sync::Arc;

use fuser::{Errno, FileAttr, FileType, OpenAccMode, OpenFlags};

use super::attributes::file_type;
use super::locks::Holder;
use super::{Result, Tree};
use crate::files::{Handle, Open, OpenFile};
use crate::policy::Share;

#[derive(Default)]
pub(super) struct Handles {
    last: u64,
    /// Each with its node.
    files: HashMap<u64, (u64, Arc<OpenFile>)>,
    folders: HashMap<u64, Listing>,
    /// By node and owner.
    pub lock_holders: HashMap<(u64, u64), Holder>,
}

/// A folder's names, as they were when it was last read from its start.
struct Listing {
    names: Vec<(String, FileType)>,
    memory: Share,
    _slot: Share,
}

impl Handles {
    pub fn file(&self, handle: u64) -> Result<Arc<OpenFile>> {
        self.files.get(&handle).map(|(_, file)| file.clone()).ok_or(Errno::EBADF)
    }

    pub fn any_of(&self, node: u64) -> Option<&Arc<OpenFile>> {
        self.files.values().find_map(|(own, file)| (*own == node).then_some(file))
    }

    pub fn close(&mut self, handle: u64) {
        self.folders.remove(&handle);
        if let Some((node, _)) = self.files.remove(&handle)
            && !self.lock_holders.is_empty()
            && self.any_of(node).is_none()
        {
            self.lock_holders.retain(|(locked, _), _| *locked != node);
        }
    }

    fn add(&mut self, node: u64, file: Arc<OpenFile>) -> u64 {
        self.last += 1;
        self.files.insert(self.last, (node, file));
        self.last
    }
}

impl Tree {
    pub(super) fn open(&mut self, node: u64, flags: OpenFlags) -> Result<u64> {
        let how = how(flags);
        let file = match self.nodes.path(node) {
            // Someone else has just deleted it. On this error the kernel looks again, and may create it.
            Ok(path) => {
                self.open_path(&path, how).map_err(|it| if it == Errno::ENOENT { Errno::ESTALE } else { it })?
            }
            // Through /proc/self/fd, a file can be opened again after it has been deleted.
            Err(gone) => self.handles.any_of(node).filter(|_| !how.truncate).ok_or(gone)?.clone(),
        };
        if how.write {
            self.follow(node, self.checked(file.stat())?.id.1);
        }
        Ok(self.handles.add(node, file))
    }

    /// A file with several names, or any in a dry run, is copied before its first change. Its readers go along.
    pub(super) fn follow(&mut self, node: u64, inode: u64) {
        if self.nodes.follow(node, inode)
            && self.handles.any_of(node).is_some()
            && let Ok(copy) = self.nodes.path(node).and_then(|path| self.open_path(&path, Open::default()))
        {
            let readers = self.handles.files.values_mut().filter(|(own, file)| *own == node && !file.writable);
            readers.for_each(|(_, file)| *file = copy.clone());
        }
    }

    pub(super) fn create(&mut self, parent: u64, name: &OsStr, mode: u32, flags: OpenFlags) -> Result<(FileAttr, u64)> {
        let (name, path) = self.name_to_change(parent, name)?;
        let file = match self.open_path(&path, Open { create: true, exclusive: true, ..how(flags) }) {
            Ok(file) => self.give_mode(&path, mode).map(|()| file)?,
            Err(error) if error == Errno::EEXIST && flags.0 & libc::O_EXCL == 0 => self.open_path(&path, how(flags))?,
            Err(error) => return Err(error),
        };
        let attributes = self.enter(name, &path)?;
        Ok((attributes, self.handles.add(attributes.ino.0, file)))
    }

    pub(super) fn open_path(&self, path: &str, how: Open) -> Result<Arc<OpenFile>> {
        if how.write || how.truncate {
            self.check_not_installed(path)?;
        }
        match self.checked(self.files.open(path, how))? {
            Handle::File(file) => Ok(file),
            _ => Err(Errno::EISDIR),
        }
    }

    pub(super) fn read(&self, handle: u64, offset: u64, length: u32) -> Result<Vec<u8>> {
        self.checked(self.handles.file(handle)?.read_at(offset, length as usize))
    }

    /// With no offset, at the end.
    pub(super) fn write(&self, handle: u64, offset: Option<u64>, bytes: &[u8]) -> Result<()> {
        self.checked(self.handles.file(handle)?.write_at(offset, bytes))
    }

    pub(super) fn sync(&self, handle: u64) -> Result<()> {
        self.checked(self.handles.file(handle)?.sync())
    }

    pub(super) fn open_folder(&mut self) -> Result<u64> {
        let budget = &self.files.ledger.budget;
        let (memory, mut slot) = (budget.memory.share(), budget.open_files.share());
        slot.grow(1).map_err(|stop| self.errno(stop.into()))?;
        self.handles.last += 1;
        self.handles.folders.insert(self.handles.last, Listing { names: Vec::new(), memory, _slot: slot });
        Ok(self.handles.last)
    }

    /// The names from `offset` on.
    pub(super) fn list(&mut self, node: u64, handle: u64, offset: usize) -> Result<&[(String, FileType)]> {
        if offset == 0 {
            let found = self.checked(self.files.list(&self.nodes.path(node)?))?;
            let mut names = Vec::from([".", ".."].map(|name| (name.to_owned(), FileType::Directory)));
            names.extend(found.into_iter().map(|(name, kind)| (name, file_type(kind))));
            let bytes: usize = names.iter().map(|entry| size_of_val(entry) + entry.0.len()).sum();
            let mut memory = self.files.ledger.budget.memory.share();
            memory.grow(bytes as u64).map_err(|stop| self.errno(stop.into()))?;
            let listing = self.handles.folders.get_mut(&handle).ok_or(Errno::EBADF)?;
            (listing.names, listing.memory) = (names, memory);
        }
        Ok(self.handles.folders.get(&handle).ok_or(Errno::EBADF)?.names.get(offset..).unwrap_or_default())
    }
}

fn how(flags: OpenFlags) -> Open {
    Open {
        read: flags.acc_mode() != OpenAccMode::O_WRONLY,
        write: flags.acc_mode() != OpenAccMode::O_RDONLY,
        truncate: flags.0 & libc::O_TRUNC != 0,
        ..Open::default()
    }
}
