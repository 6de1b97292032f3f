//! The record of what one call does with files. Every change passes through here.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::backend::Backend;
use super::data::Quota;
use super::journal::{Label, Transaction};
use super::leftovers::Written;
use super::preview::{Rehearsal, Turn};
use super::walk::Entry;
use super::{FileError, Result, path};
use crate::files::Effects;
use crate::policy::Budget;
use crate::policy::Refusal;
use crate::policy::Share;

/// A guest can provoke any number of these, and a person reads only the first few.
const MAX_REFUSALS: usize = 20;
const MAX_READS: usize = 10_000;
/// About what a collection takes for one item, beside its text.
const ITEM_BYTES: u64 = 64;

/// A path as the guest and the host know it.
#[derive(Clone)]
pub(super) struct Name {
    pub guest: String,
    pub host: PathBuf,
    /// False in the scratch space.
    pub real: bool,
}

impl From<&Entry<'_>> for Name {
    fn from(entry: &Entry) -> Self {
        Self { guest: entry.guest.clone(), host: entry.host.clone(), real: entry.is_granted() }
    }
}

pub(crate) struct Ledger {
    pub budget: Arc<Budget>,
    pub label: Arc<Label>,
    destination: Destination,
    notes: Mutex<Notes>,
    pub(super) quota: Quota,
    /// How often the client's share of the disk has refused a write since the last change.
    pub(super) shortages: AtomicU32,
    /// The locked files of stopped guests, which stay open until the rollback is done. None after that.
    pub(super) kept_locks: Mutex<Option<Vec<std::fs::File>>>,
}

/// Where changes to the user's files go.
enum Destination {
    Disk(Box<Transaction>),
    DryRun(Rehearsal),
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

struct Notes {
    refusals: Vec<Refusal>,
    refused_probes: Vec<Refusal>,
    read: BTreeSet<PathBuf>,
    scratch: Written,
    chosen_modes: HashSet<(u64, u64)>,
    /// What each moved folder has been charged, by its identity.
    moves: HashMap<(u64, u64), u64>,
    open_files: Vec<Weak<Mutex<Name>>>,
    /// For all of the above that a guest can make large.
    memory: Share,
}

impl Ledger {
    /// With a turn in a `dry_run`, the user's files stay as they are.
    pub fn new(budget: Arc<Budget>, label: Label, dry_run: Option<Turn>) -> Self {
        let label = Arc::new(label);
        let destination = match dry_run {
            Some(turn) => Destination::DryRun(Rehearsal::new(turn, &label, budget.clone())),
            None => Destination::Disk(Box::new(Transaction::new(label.clone(), budget.clone()))),
        };
        let notes = Notes {
            refusals: Vec::new(),
            refused_probes: Vec::new(),
            read: BTreeSet::new(),
            scratch: Written::default(),
            chosen_modes: HashSet::new(),
            moves: HashMap::new(),
            open_files: Vec::new(),
            memory: budget.memory.share(),
        };
        Self {
            budget,
            label,
            destination,
            notes: Mutex::new(notes),
            quota: Quota::default(),
            shortages: AtomicU32::new(0),
            kept_locks: Mutex::new(Some(Vec::new())),
        }
    }

    pub(super) fn backend(&self) -> &dyn Backend {
        match &self.destination {
            Destination::Disk(transaction) => &**transaction,
            Destination::DryRun(rehearsal) => rehearsal,
        }
    }

    /// Refuses, in a dry run, what would have an effect beyond files.
    pub fn check_not_dry_run(&self, action: impl FnOnce() -> String) -> Result<(), Refusal> {
        if matches!(self.destination, Destination::Disk(_)) {
            return Ok(());
        }
        let refusal = Refusal::new(action(), "a dry run cannot preview that; run it without --dry-run", None);
        self.note(&refusal, false);
        Err(refusal)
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

    pub(super) fn read(&self, entry: &Entry) -> Result<()> {
        let notes = &mut *self.notes.lock();
        if entry.is_granted() && notes.read.len() < MAX_READS && notes.read.insert(entry.host.clone()) {
            notes.memory.grow(ITEM_BYTES + entry.host.as_os_str().len() as u64)?;
        }
        Ok(())
    }

    /// Charges `bytes` for a change, unless that is put off to another thread.
    pub(super) fn spending<T>(&self, bytes: u64, change: impl FnOnce() -> Result<T>) -> Result<T> {
        self.budget.written.spend(bytes)?;
        let result = change();
        if matches!(result, Err(FileError::Slow)) {
            self.budget.written.refund(bytes);
        }
        result
    }

    /// Runs a change to `name`. If the journal refuses it, the user is told why, and the guest gets the system's error.
    pub(super) fn changing<T>(&self, name: &Name, change: impl FnOnce() -> Result<T>) -> Result<T> {
        let result = change().inspect(|_| self.shortages.store(0, Relaxed));
        if let Err(error @ FileError::Unkept(cause)) = &result {
            let remedy = match cause.kind() {
                ErrorKind::Other | ErrorKind::QuotaExceeded | ErrorKind::InvalidData => "",
                _ => "; check that WASM_SKILL_HOME, or the user's data folder, is writable and has room",
            };
            self.note(&Refusal::new(format!("change {}", name.guest), format!("{error}{remedy}"), None), false);
        } else if result.is_ok() && !name.real {
            self.notes.lock().scratch.note(&name.guest, &name.host);
        }
        result
    }

    /// Charges for the `bytes` that it takes to list what moves with a folder, when the call is summed up.
    pub(super) fn will_list_move(&self, folder: &Entry, id: (u64, u64), bytes: u64) -> Result<()> {
        let notes = &mut *self.notes.lock();
        if folder.is_granted() {
            let charged = notes.moves.entry(id).or_default();
            notes.memory.grow(bytes.saturating_sub(*charged))?;
            *charged = bytes.max(*charged);
        }
        Ok(())
    }

    /// The name of an open file, which [`Ledger::moved`] keeps right.
    pub(super) fn follow(&self, name: Name) -> Arc<Mutex<Name>> {
        let name = Arc::new(Mutex::new(name));
        let open_files = &mut self.notes.lock().open_files;
        open_files.retain(|other| other.strong_count() > 0);
        open_files.push(Arc::downgrade(&name));
        name
    }

    pub(super) fn moved(&self, from: &Path, to: &Entry) {
        for name in self.notes.lock().open_files.iter().filter_map(Weak::upgrade) {
            let name = &mut *name.lock();
            if let Ok(inside) = name.host.strip_prefix(from) {
                name.guest = path::tidy(&path::join(&to.guest, &inside.to_string_lossy()));
                name.host = to.host.iter().chain(inside).collect();
            }
        }
    }

    pub(super) fn mode_chosen(&self, file: (u64, u64)) -> Result<()> {
        let notes = &mut *self.notes.lock();
        if notes.chosen_modes.insert(file) {
            notes.memory.grow(ITEM_BYTES)?;
        }
        Ok(())
    }

    /// Whether the guest gave this file its mode on purpose.
    pub(super) fn is_mode_chosen(&self, file: (u64, u64)) -> bool {
        self.notes.lock().chosen_modes.contains(&file)
    }

    /// The guest paths of some files that the call has left in the private home folder.
    #[cfg(unix)]
    pub fn left_in_home(&self) -> Vec<String> {
        let written = self.notes.lock().scratch.clone();
        written.leftovers().into_iter().map(|left| left.path).filter(|path| path.starts_with(super::HOME)).collect()
    }

    /// Whether [`Ledger::close`] may take long.
    pub fn has_work_to_close(&self) -> bool {
        match &self.destination {
            Destination::Disk(transaction) => transaction.has_begun(),
            Destination::DryRun(_) => true,
        }
    }

    /// Sums the call up. Nothing can be changed afterwards.
    pub fn close(&self, closing: Closing) -> Effects {
        self.budget.end();
        let mut effects = Effects { id: self.label.call.clone(), ..Effects::default() };
        match &self.destination {
            Destination::Disk(transaction) => transaction.close(closing, &mut effects),
            Destination::DryRun(rehearsal) => rehearsal.close(closing, &mut effects),
        }
        *self.kept_locks.lock() = None;
        let notes = &mut *self.notes.lock();
        effects.refusals.append(&mut notes.refusals);
        if closing != Closing::Succeeded {
            notes.refused_probes.retain(|probe| !effects.refusals.contains(probe));
            effects.refusals.append(&mut notes.refused_probes);
        }
        effects.read = Vec::from_iter(std::mem::take(&mut notes.read));
        effects.leftovers = std::mem::take(&mut notes.scratch).leftovers();
        effects
    }
}
