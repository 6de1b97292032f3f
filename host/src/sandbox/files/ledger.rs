//! The record of what one call does with files. Every change passes through here.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::rules::grant_flag;
use super::scratch::real_meaning;
use super::walk::Entry;
use super::{FileError, Result, path};
use crate::policy::{Access, Refusal};
use crate::programs::WriteRoots;
use crate::sandbox::journal::{Label, Recorder};
use crate::sandbox::{Budget, Effects, Leftover};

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
    pub label: Label,
    roots: WriteRoots,
    notes: Mutex<Notes>,
    /// Locked for the whole of each change, so that closing waits for one that is under way.
    journal: Mutex<Journaling>,
}

enum Journaling {
    /// Nothing has been written, and the journal has not been touched.
    Idle,
    Recording(Box<Recorder>),
    Closed,
}

/// How a call came to its end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Closing {
    Succeeded,
    /// By its own decision, so it keeps its changes.
    Failed,
    /// In the middle of its work, so its changes are rolled back.
    Stopped,
}

#[derive(Default)]
struct Notes {
    refusals: Vec<Refusal>,
    refused_probes: Vec<Refusal>,
    read: BTreeSet<PathBuf>,
    scratch: BTreeMap<String, PathBuf>,
    chosen_modes: HashSet<(u64, u64)>,
}

impl Ledger {
    pub fn new(budget: Arc<Budget>, label: Label, roots: WriteRoots) -> Self {
        Self { budget, label, roots, notes: Mutex::default(), journal: Mutex::new(Journaling::Idle) }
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
        // No operation spans the scratch space and the user's files.
        let Some(first) = names.first().filter(|name| name.real) else { return self.in_scratch(names, operation) };
        self.recorded(first, |recorder| {
            let mut kept = Vec::new();
            let ready = names.iter().try_for_each(|name| {
                self.budget.clock.left()?;
                self.roots.before_change(&name.host).map_err(|e| self.unkept(name, e.into()))?;
                kept.push(recorder.before_change(&name.host, &self.budget).map_err(|e| self.unkept(name, e))?);
                Ok(())
            });
            let result = ready.and_then(|()| Ok(operation()?));
            kept.into_iter().try_for_each(|index| recorder.after_change(index))?;
            result
        })
    }

    /// Runs an operation that changes the open `file`.
    pub(super) fn write(&self, name: &Name, file: &File, operation: impl FnOnce() -> io::Result<()>) -> Result<()> {
        if !name.real {
            return self.in_scratch(std::slice::from_ref(name), operation);
        }
        self.recorded(name, |recorder| {
            self.roots.before_change(&name.host).map_err(|e| self.unkept(name, e.into()))?;
            let kept = recorder.before_write(&name.host, file, &self.budget).map_err(|e| self.unkept(name, e))?;
            let result = operation();
            Ok(recorder.after_write(&kept, file).and(result)?)
        })
    }

    fn in_scratch<T>(&self, names: &[Name], operation: impl FnOnce() -> io::Result<T>) -> Result<T> {
        let result = operation()?;
        self.notes.lock().scratch.extend(names.iter().map(|name| (name.guest.clone(), name.host.clone())));
        Ok(result)
    }

    fn recorded<T>(&self, name: &Name, work: impl FnOnce(&mut Recorder) -> Result<T>) -> Result<T> {
        let journal = &mut *self.journal.lock();
        if matches!(journal, Journaling::Idle) {
            let recorder = Recorder::start(&self.label).map_err(|error| self.unkept(name, error.into()))?;
            *journal = Journaling::Recording(Box::new(recorder));
        }
        match journal {
            Journaling::Recording(recorder) => work(recorder),
            _ => Err(io::Error::other("the call has ended").into()),
        }
    }

    /// Tells the user why a change did not happen. The guest gets the system's own error.
    fn unkept(&self, name: &Name, error: FileError) -> FileError {
        if let FileError::Io(cause) = &error {
            let remedy = match cause.kind() {
                ErrorKind::Other | ErrorKind::QuotaExceeded | ErrorKind::InvalidData => "",
                _ => "; check that WASM_SKILL_HOME, or the user's data folder, is writable and has room",
            };
            let reason = format!("its original cannot be kept for undo: {cause}{remedy}");
            self.note(&Refusal::new(format!("change {}", name.guest), reason, None), false);
        }
        error
    }

    pub(super) fn mode_chosen(&self, file: (u64, u64)) {
        self.notes.lock().chosen_modes.insert(file);
    }

    /// Whether the guest gave this file its mode on purpose.
    pub(super) fn is_mode_chosen(&self, file: (u64, u64)) -> bool {
        self.notes.lock().chosen_modes.contains(&file)
    }

    /// Sums the call up. Nothing can be changed afterwards.
    pub fn close(&self, closing: Closing) -> Effects {
        let mut effects = Effects { id: self.label.call.clone(), ..Effects::default() };
        match std::mem::replace(&mut *self.journal.lock(), Journaling::Closed) {
            Journaling::Recording(recorder) if closing == Closing::Stopped => recorder.roll_back(&mut effects),
            Journaling::Recording(recorder) => recorder.commit(&mut effects),
            _ => {}
        }
        let mut notes = std::mem::take(&mut *self.notes.lock());
        if closing != Closing::Succeeded {
            notes.refused_probes.retain(|probe| !notes.refusals.contains(probe));
            notes.refusals.append(&mut notes.refused_probes);
        }
        // Hidden files are caches and settings, which nobody waits for.
        let is_result =
            |guest: &str, host: &Path| !guest.contains("/.") && host.symlink_metadata().is_ok_and(|m| m.is_file());
        let leftovers = notes.scratch.into_iter().filter(|(guest, host)| is_result(guest, host)).take(MAX_LEFTOVERS);
        let leftovers =
            leftovers.map(|(path, _)| Leftover { flag: grant_flag(&real_meaning(&path), Access::Write), path });
        Effects {
            read: Vec::from_iter(notes.read),
            refusals: notes.refusals,
            leftovers: leftovers.collect(),
            ..effects
        }
    }
}
