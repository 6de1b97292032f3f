//! Opening a file or folder.

use std::io::ErrorKind;
use std::sync::Arc;

use super::backend::Purpose;
use super::find::Intent;
use super::walk::{Entry, Place};
use super::{Device, FileError, Files, Kind, OpenFile, Result};
use crate::policy::Refusal;

/// How to open something. The fields are those of `open(2)`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Open {
    pub follow: bool,
    pub read: bool,
    pub write: bool,
    pub create: bool,
    pub exclusive: bool,
    pub truncate: bool,
    pub folder: bool,
}

pub(crate) enum Handle {
    File(Arc<OpenFile>),
    /// Only a path, walked anew on each use: an open folder could be moved to where other rules apply.
    Folder {
        path: String,
        /// Whether the guest's absolute paths arrive here too, without their leading slash.
        stands_for_root: bool,
    },
    Device(Device),
}

impl Files {
    pub fn open(&self, path: &str, how: Open) -> Result<Handle> {
        if how.write || how.create || how.truncate {
            return self.open_in_place(path, how, true);
        }
        self.or_borrowed(path, |path, _| self.open_in_place(path, how, false))
    }

    fn open_in_place(&self, path: &str, how: Open, writes: bool) -> Result<Handle> {
        let folder = |path| Ok(Handle::Folder { path, stands_for_root: false });
        let intent = if writes { Intent::Write } else { Intent::Read };
        let mut entry = match self.find(path, how.follow && !how.exclusive, intent)? {
            Place::Ancestor(guest) => return folder(guest),
            Place::Device(_) if how.folder => return Err(ErrorKind::NotADirectory.into()),
            Place::Device(device) => return Ok(Handle::Device(device)),
            Place::Entry(entry) => entry,
        };
        let found = entry.first_stat()?;
        let wants_folder = how.folder || path.ends_with('/');
        match found.as_ref().map(|stat| stat.kind) {
            Some(_) if how.create && how.exclusive => return Err(ErrorKind::AlreadyExists.into()),
            Some(Kind::Folder) if writes => return Err(ErrorKind::IsADirectory.into()),
            Some(Kind::Folder) => return folder(entry.guest),
            Some(Kind::Link) => return Err(FileError::Loop),
            Some(_) if wants_folder => return Err(ErrorKind::NotADirectory.into()),
            Some(Kind::Other | Kind::Device) => return Err(self.refuse_special(&entry)),
            None if !how.create || wants_folder => return Err(ErrorKind::NotFound.into()),
            Some(Kind::File) | None => {}
        }

        let mut slot = self.ledger.budget.open_files.share();
        slot.grow(1)?;
        let purpose = match how.truncate {
            true => Purpose::Overwrite,
            false if writes => Purpose::Write,
            false => Purpose::Read,
        };
        let open = || entry.backend.open(&entry.host, purpose);
        let file = match &found {
            None => self.create_file(&entry).or_else(|error| match error.is(ErrorKind::AlreadyExists) {
                // Another call got there first.
                true if !how.exclusive => open(),
                _ => Err(error),
            })?,
            Some(stat) if writes && stat.links > 1 => {
                open()?;
                self.unshare(&entry)?;
                open()?
            }
            Some(_) => open()?,
        };
        if how.read && found.is_some() && !how.truncate {
            self.ledger.read(&entry)?;
        }
        let file = OpenFile::new(file, &entry, how.read || !writes, how.write || how.truncate, &self.ledger, slot);
        // A dry run, like a file with several names, writes to a copy.
        if writes && found.is_some_and(|stat| self.ledger.is_mode_chosen(stat.id)) {
            self.ledger.mode_chosen(file.stat()?.id)?;
        }
        if how.truncate && file.stat()?.size > 0 {
            file.set_len(0)?;
        }
        Ok(Handle::File(Arc::new(file)))
    }

    pub(super) fn refuse_special(&self, entry: &Entry) -> FileError {
        let reason = "it is a pipe, socket or device, which would reach beyond the sandbox";
        self.ledger.refuse(Refusal::new(format!("use {}", entry.guest), reason, None))
    }
}
