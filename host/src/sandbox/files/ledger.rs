//! The record of what one call does with files. Every change passes through here.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::rules::grant_flag;
use super::scratch::real_meaning;
use super::walk::Entry;
use super::{FileError, Result, path};
use crate::policy::{Access, Refusal};
use crate::sandbox::{Budget, Change, ChangeKind, Effects, Leftover};

/// A guest can provoke any number of these, and a person reads only the first few.
const MAX_REFUSALS: usize = 20;
const MAX_LEFTOVERS: usize = 5;
const MAX_READS: usize = 10_000;

/// A path as the guest and the host know it.
#[derive(Clone)]
pub(super) struct Name {
    pub guest: String,
    pub host: PathBuf,
    /// False in the scratch space.
    pub real: bool,
}

impl Name {
    pub fn join(&self, relative: &Path) -> Self {
        let guest = path::join(&self.guest, &relative.to_string_lossy());
        Self { guest, host: self.host.join(relative), real: self.real }
    }
}

impl From<&Entry> for Name {
    fn from(entry: &Entry) -> Self {
        Self { guest: entry.guest.clone(), host: entry.host.clone(), real: entry.is_granted() }
    }
}

pub(crate) struct Ledger {
    pub budget: Arc<Budget>,
    notes: Mutex<Notes>,
}

#[derive(Default)]
struct Notes {
    refusals: Vec<Refusal>,
    refused_probes: Vec<Refusal>,
    read: BTreeSet<PathBuf>,
    /// Whether each existed before the call.
    changed: BTreeMap<PathBuf, bool>,
    scratch: BTreeMap<String, PathBuf>,
    chosen_modes: HashSet<(u64, u64)>,
}

impl Ledger {
    pub fn new(budget: Arc<Budget>) -> Self {
        Self { budget, notes: Mutex::default() }
    }

    /// Notes a refusal. That of a mere `probe` is told only if the call fails.
    pub fn note(&self, refusal: &Refusal, probe: bool) {
        let notes = &mut *self.notes.lock();
        let list = if probe { &mut notes.refused_probes } else { &mut notes.refusals };
        if list.len() < MAX_REFUSALS && !list.contains(refusal) {
            list.push(refusal.clone());
        }
    }

    pub(super) fn refuse(&self, refusal: Refusal) -> FileError {
        self.note(&refusal, false);
        FileError::Refused(refusal)
    }

    pub(super) fn read(&self, entry: &Entry) {
        let read = &mut self.notes.lock().read;
        if entry.is_granted() && read.len() < MAX_READS {
            read.insert(entry.host.clone());
        }
    }

    /// Runs an operation that may create, replace or delete each of `names`.
    pub(super) fn change<T>(&self, names: &[Name], operation: impl FnOnce() -> io::Result<T>) -> Result<T> {
        let existed: Vec<_> = names.iter().map(|name| name.host.symlink_metadata().is_ok()).collect();
        let result = operation()?;
        let notes = &mut *self.notes.lock();
        for (name, existed) in names.iter().zip(existed) {
            if name.real {
                notes.changed.entry(name.host.clone()).or_insert(existed);
            } else {
                notes.scratch.insert(name.guest.clone(), name.host.clone());
            }
        }
        Ok(result)
    }

    /// Runs an operation that changes the open `file`.
    pub(super) fn write(
        &self,
        name: &Name,
        _file: &std::fs::File,
        operation: impl FnOnce() -> io::Result<()>,
    ) -> Result<()> {
        self.change(std::slice::from_ref(name), operation)
    }

    pub(super) fn mode_chosen(&self, file: (u64, u64)) {
        self.notes.lock().chosen_modes.insert(file);
    }

    /// Whether the guest gave this file its mode on purpose.
    pub(super) fn is_mode_chosen(&self, file: (u64, u64)) -> bool {
        self.notes.lock().chosen_modes.contains(&file)
    }

    /// Sums the call up.
    pub fn close(&self, succeeded: bool) -> Effects {
        let mut notes = std::mem::take(&mut *self.notes.lock());
        if !succeeded {
            notes.refused_probes.retain(|probe| !notes.refusals.contains(probe));
            notes.refusals.append(&mut notes.refused_probes);
        }
        let changes = notes.changed.into_iter().filter_map(|(path, existed)| {
            let kind = match (existed, path.symlink_metadata().is_ok()) {
                (false, false) => return None,
                (false, true) => ChangeKind::Created,
                (true, true) => ChangeKind::Modified,
                (true, false) => ChangeKind::Deleted,
            };
            Some(Change { path, kind })
        });
        // Hidden files are caches and settings, which nobody waits for.
        let is_result =
            |guest: &str, host: &Path| !guest.contains("/.") && host.symlink_metadata().is_ok_and(|m| m.is_file());
        let leftovers = notes.scratch.into_iter().filter(|(guest, host)| is_result(guest, host)).take(MAX_LEFTOVERS);
        let leftovers =
            leftovers.map(|(path, _)| Leftover { flag: grant_flag(&real_meaning(&path), Access::Write), path });
        Effects { changes: changes.collect(), refusals: notes.refusals, leftovers: leftovers.collect() }
    }
}
