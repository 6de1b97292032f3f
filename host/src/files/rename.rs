//! Renaming. What moves must be writable where it is and where it lands, down to the last name in a folder.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::sync::Arc;

use super::backend::{Edit, Operation, Purpose, read_at};
use super::create::ENTRY_BYTES;
use super::link::climbs;
use super::walk::{Entry, MAX_PATH_DEPTH};
use super::{Files, Kind, Result, Stat, pace, path};
use crate::policy::{Access, Refusal};

const COPY_BYTES: usize = 256 << 10;

impl Files {
    pub fn rename(&self, from: &str, to: &str) -> Result<()> {
        // An editor saves by renaming a new file over the old one, and WASI gave it no way to copy the mode.
        self.rename_with(from, to, |source| !self.ledger.is_mode_chosen(source.id))
    }

    /// `takes_mode` says whether a file takes on the mode of the file that it replaces.
    pub(super) fn rename_with(&self, from: &str, to: &str, takes_mode: impl Fn(&Stat) -> bool) -> Result<()> {
        let (from, to) = (self.find_writable(from, false)?, self.find_writable(to, false)?);
        let _lock = self.lock_tree(&to)?;
        let (source, replaced) = (from.existing()?, to.stat()?);
        if from.host == to.host || replaced.as_ref().is_some_and(|old| old.id == source.id && old.links > 1) {
            return Ok(());
        }
        match (source.kind, replaced.as_ref().map(|stat| stat.kind)) {
            (Kind::Other, _) => return Err(self.refuse_special(&from)),
            (_, Some(Kind::Other)) => return Err(self.refuse_special(&to)),
            (Kind::File | Kind::Link, Some(Kind::Folder)) => return Err(ErrorKind::IsADirectory.into()),
            (Kind::Folder, Some(Kind::File | Kind::Link)) => return Err(ErrorKind::NotADirectory.into()),
            _ => self.check_makes_no_repository(&to, source.kind)?,
        }
        pace::slow_above(replaced.as_ref().map_or(0, |old| old.size))?;
        let kept_mode = replaced
            .filter(|old| old.kind == Kind::File && source.kind == Kind::File && takes_mode(&source))
            .map(|old| old.mode)
            .filter(|mode| *mode != source.mode);

        if !Arc::ptr_eq(&from.mount, &to.mount) {
            if source.kind != Kind::File {
                return Err(ErrorKind::CrossesDevices.into());
            }
            self.replace_with_copy(&to, &from, kept_mode)?;
            return self.remove(&from);
        }
        if source.kind != Kind::File {
            self.check_not_sheltering(&from, "move")?;
            self.check_not_sheltering(&to, "move a folder or link to")?;
        }
        match source.kind {
            Kind::Link => self.check_link(&to, &from.backend.read_link(&from.host)?)?,
            Kind::Folder => {
                pace::slow()?;
                let bytes = self.check_contents(&from, &from, &to, 0)?;
                self.ledger.will_list_move(&from, source.id, bytes)?;
            }
            _ => {}
        }
        self.perform(&to, &Operation::Rename { from: from.host, to: to.host.clone() })?;
        match kept_mode.filter(|_| source.links == 1) {
            Some(mode) => self.perform(&to, &Operation::SetMode { path: to.host.clone(), mode }),
            None => Ok(()),
        }
    }

    /// Checks what lies in the folder `old`, which is `depth` below `moved` and becomes `new`. Returns the size of all
    /// those paths, old and new.
    fn check_contents(&self, moved: &Entry, old: &Entry, new: &Entry, depth: usize) -> Result<u64> {
        if depth > MAX_PATH_DEPTH {
            return Err(ErrorKind::InvalidFilename.into());
        }
        let mut bytes = 0;
        for child in old.backend.list(&old.host)? {
            self.ledger.budget.check()?;
            let (name, kind) = child?;
            let (old, new) = (self.child(old, &name), self.child(new, &name));
            if let Some(end) = [&old, &new].into_iter().find(|end| kind == Kind::Other || end.access < Access::Write) {
                let reason = format!("that would move {}, which is protected", end.guest);
                let need = self.view().rules.explain(&end.host, Access::Write).1.filter(|_| kind != Kind::Other);
                return Err(self.ledger.refuse(Refusal::new(format!("move {}", moved.guest), reason, need)));
            }
            bytes += (old.host.as_os_str().len() + new.host.as_os_str().len() + 2 * size_of::<Entry>()) as u64;
            match kind {
                Kind::Folder => bytes += self.check_contents(moved, &old, &new, depth + 1)?,
                Kind::Link => {
                    let target = old.backend.read_link(&old.host)?;
                    let moves_along = !target.starts_with('/') && climbs(&target).is_some_and(|climbs| climbs <= depth);
                    if moves_along { self.check_link_is_not_searched(&new) } else { self.check_link(&new, &target) }?
                }
                _ => {}
            }
        }
        Ok(bytes)
    }

    fn child<'a>(&self, folder: &Entry<'a>, name: &OsStr) -> Entry<'a> {
        let (guest, host) = (path::join(&folder.guest, &name.to_string_lossy()), folder.host.join(name));
        let access = self.view().access(&folder.mount, &host);
        Entry { guest, host, access, mount: folder.mount.clone(), backend: folder.backend, seen: None }
    }

    /// Puts a copy of the file `source` at `entry` in one step, with `mode` or else the mode of the source.
    pub(super) fn replace_with_copy(&self, entry: &Entry, source: &Entry, mode: Option<u32>) -> Result<()> {
        pace::slow()?;
        let source = source.backend.open(&source.host, Purpose::Read)?;
        let stat = Stat::of_file(&source)?;
        self.ledger.make_room(&entry.into(), stat.size.saturating_add(ENTRY_BYTES))?;
        self.ledger.budget.written.spend(stat.size.saturating_add(ENTRY_BYTES))?;
        let random = getrandom::u64().map_err(|error| io::Error::other(error.to_string()))?;
        let (backend, copy) = (entry.backend, entry.host.with_file_name(format!(".wasm-skill-{random:016x}")));
        self.ledger.changing(&entry.into(), || {
            let file = backend.create_file(&copy)?;
            let place = || {
                backend.perform(&Operation::SetMode { path: copy.clone(), mode: mode.unwrap_or(stat.mode) })?;
                let (mut buffer, mut offset) = (vec![0; COPY_BYTES], 0);
                while let count @ 1.. = read_at(&source, offset, &mut buffer)?
                    && offset < stat.size
                {
                    self.ledger.budget.check()?;
                    backend.edit(&copy, &file, &Edit::Write(Some(offset), &buffer[..count]))?;
                    offset += count as u64;
                }
                backend.edit(&copy, &file, &Edit::SetTimes { accessed: None, modified: Some(stat.modified.into()) })?;
                backend.perform(&Operation::Rename { from: copy.clone(), to: entry.host.clone() })
            };
            place().inspect_err(|_| drop(backend.perform(&Operation::Remove { path: copy.clone() })))
        })
    }
}
