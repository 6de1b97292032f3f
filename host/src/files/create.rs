//! Making new files and folders.

use std::fs::File;
use std::io::ErrorKind;

use super::backend::Operation;
use super::find::Intent;
use super::rules::{git_part, is_git_directory, is_skill_file};
use super::tree_lock::TreeLock;
use super::walk::{Entry, Halt};
use super::{Files, Kind, Result, path};
use crate::policy::{Need, Refusal};

/// What a new name is charged, so that empty files cannot fill the disk.
pub(super) const ENTRY_BYTES: u64 = 4096;

impl Files {
    pub fn create_dir(&self, path: &str) -> Result<()> {
        self.claim(path, true);
        // `mkdir -p` tries the folders on the way. One that exists needs no grant, and one that is missing is made next.
        match self.walk(&path::join(&self.workspace, path), false) {
            Ok(_) if self.stat_in_place(path, false).is_ok() => return Err(ErrorKind::AlreadyExists.into()),
            Err(Halt::NotInScratch(guest)) => {
                self.explain_absence(&path::tidy(&guest), Intent::Probe);
                return Err(ErrorKind::NotFound.into());
            }
            _ => {}
        }
        let entry = self.find_writable(path, false)?;
        let _lock = self.lock_for_name(&entry)?;
        self.create(&entry, Kind::Folder, || {
            self.perform(&entry, &Operation::CreateFolder { path: entry.host.clone() })
        })
    }

    pub(super) fn create_file(&self, entry: &Entry) -> Result<File> {
        let _lock = self.lock_for_name(entry)?;
        self.create(entry, Kind::File, || {
            self.ledger.changing(&entry.into(), || entry.backend.create_file(&entry.host))
        })
    }

    /// The caller holds the tree's lock, if the name needs it.
    pub(super) fn create<T>(&self, entry: &Entry, kind: Kind, create: impl FnOnce() -> Result<T>) -> Result<T> {
        if entry.stat()?.is_some() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        self.check_makes_no_repository(entry, kind)?;
        self.ledger.make_room(&entry.into(), ENTRY_BYTES)?;
        self.ledger.spending(ENTRY_BYTES, create)
    }

    /// Keeps other calls from rearranging the folder that `entry` was granted in.
    pub(super) fn lock_tree(&self, entry: &Entry) -> Result<Option<TreeLock>> {
        if !entry.is_granted() {
            return Ok(None);
        }
        TreeLock::take(&entry.mount.root()?, &self.ledger.budget).map(Some)
    }

    /// Most names mean the same wherever their folder goes and whatever lies beside them, and need no lock.
    fn lock_for_name(&self, entry: &Entry) -> Result<Option<TreeLock>> {
        match entry.host.file_name() {
            Some(name) if git_part(name).is_some() || is_skill_file(name) => self.lock_tree(entry),
            _ => Ok(None),
        }
    }

    /// Git obeys the `config` in any folder that looks like a repository, so no guest adds the last piece of one.
    pub(super) fn check_makes_no_repository(&self, entry: &Entry, kind: Kind) -> Result<()> {
        let Some((folder, new)) = entry.host.parent().zip(entry.host.file_name().and_then(git_part)) else {
            return Ok(());
        };
        let rules = &self.view().rules;
        if !entry.is_granted() || rules.is_named(folder) || rules.is_named(&entry.host) {
            return Ok(());
        }
        // Git replaces its HEAD at each checkout.
        if rules.is_history(&entry.host) && entry.stat()?.is_some_and(|old| old.kind == Kind::File) {
            return Ok(());
        }
        let has = |part: &str| match part == new {
            true => new != "HEAD" || kind != Kind::Folder,
            false => !matches!(entry.backend.stat(&folder.join(part)), Ok(None)),
        };
        if !is_git_directory(has) {
            return Ok(());
        }
        let reason = "git would take its folder for a repository, and obey what is in it";
        let need = Need::Write(folder.into());
        Err(self.ledger.refuse(Refusal::new(format!("create {}", entry.guest), reason, Some(need))))
    }
}
