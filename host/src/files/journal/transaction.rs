//! The backend of the user's files: the disk, with a way back from every change of one call.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;

use super::format::CallFile;
use super::recorder::Recorder;
use super::recover::Use;
use super::restore::Restoration;
use super::tree::{Latest, NodeId, Status};
use super::unfinished::Marker;
use super::{Conflict, Journal, RunState, Series};
use crate::files::Effects;
use crate::files::backend::{Backend, Disk, Edit, Operation};
use crate::files::state::{Found, State, hash};
use crate::files::tree_lock::TreeLock;
use crate::files::{ClientHome, Closing, FileError, Result, pace};
use crate::policy::Budget;
use crate::programs::WriteRoots;

/// How much is read when a call ends, to hash what it wrote. Files past that are known by their size and time.
const MAX_HASHED_BYTES: u64 = 256 << 20;

/// Whose changes these are.
pub(crate) struct Label {
    pub journal: Arc<Journal>,
    pub workspace: PathBuf,
    pub call: String,
    pub action: String,
    pub run: Option<Arc<RunState>>,
    pub author: Author,
    /// Whose share of the disk they count against.
    pub client: Option<Arc<ClientHome>>,
    /// Whether another process is to roll them back, should this one be killed.
    pub is_of_replica: bool,
}

pub(crate) enum Author {
    /// Wherever a guest writes is distrusted from then on.
    Guest(WriteRoots),
    /// An undo or a redo, whose own changes go into this series.
    Restore(Series),
}

impl Label {
    pub(super) fn series(&self) -> Series {
        if let Author::Restore(series) = self.author { series } else { Series::Done }
    }

    pub(super) fn is_restore(&self) -> bool {
        matches!(self.author, Author::Restore(_))
    }
}

pub(in crate::files) struct Transaction {
    label: Arc<Label>,
    budget: Arc<Budget>,
    /// Locked for the whole of each change, so that closing waits for one that is under way.
    stage: Mutex<Stage>,
    has_begun: AtomicBool,
}

enum Stage {
    /// Nothing has been written, and the journal has not been touched.
    Idle,
    Recording(Box<Recorder>),
    Closed,
}

impl Transaction {
    pub fn new(label: Arc<Label>, budget: Arc<Budget>) -> Self {
        Self { label, budget, stage: Mutex::new(Stage::Idle), has_begun: AtomicBool::new(false) }
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun.load(Relaxed)
    }

    /// Lets the changes stand or takes them back, and tells in `effects` what came of that.
    pub fn close(&self, closing: Closing, effects: &mut Effects) {
        let Some(mut recorder) = self.end() else { return };
        effects.set_aside.append(&mut recorder.set_aside);
        let is_stopped = closing == Closing::Stopped;
        let lock = is_stopped.then(|| TreeLock::take(&self.label.workspace, &Budget::unlimited()));
        recorder.notice_swaps();
        let (bytes, is_broken) = (recorder.bytes, recorder.is_broken);
        let (mut call, mut marker) = (recorder.call, recorder.marker);
        // Before the journal's lock is given up, unless there is a rollback to finish first.
        if let Some(Err(error)) = marker.take_if(|_| !is_stopped).map(Marker::clear) {
            let reason = format!("the call could not be marked as finished, and will be rolled back: {error}");
            effects.conflicts.push(Conflict { path: self.label.workspace.clone(), reason });
        }
        if is_stopped {
            self.roll_back(call, effects);
        } else if is_broken {
            effects.changes = call.tree.changes();
        } else {
            call.seal();
            effects.changes = call.tree.changes();
            call.discard_if_spent();
        }
        drop((marker.map(Marker::clear), lock));
        self.label.journal.evict_if_due(bytes, self.label.client.is_some());
    }

    /// Lets the changes stand with no way back, which frees the room that the journal took.
    pub(super) fn forget(&self) {
        self.end().iter().for_each(|recorder| recorder.call.discard());
    }

    fn end(&self) -> Option<Box<Recorder>> {
        match std::mem::replace(&mut *self.stage.lock(), Stage::Closed) {
            Stage::Recording(recorder) => Some(recorder),
            _ => None,
        }
    }

    /// Goes by the file, as an undo after a kill would, so that there is one way back and not two.
    fn roll_back(&self, call: CallFile, effects: &mut Effects) {
        let Label { journal, workspace, call: id, .. } = &*self.label;
        effects.changes = call.tree.changes();
        let (file, path) = call.into_parts();
        match CallFile::recover(file, path, Use::Restore) {
            Ok(mut call) => {
                let mut restoration = Restoration::new(journal, workspace, id, false, None);
                restoration.restore(&mut call);
                let mut undone = restoration.finish();
                (effects.rolled_back, effects.conflicts) = (undone.restored, undone.conflicts);
                effects.set_aside.append(&mut undone.set_aside);
                effects.changes = call.tree.changes();
                call.discard_if_spent();
            }
            Err(error) => {
                let reason = format!("the journal cannot be read: {error}");
                effects.conflicts.push(Conflict { path: workspace.clone(), reason });
            }
        }
    }

    fn recording<T>(&self, paths: &[&Path], change: impl FnOnce(&mut Recorder) -> Result<T>) -> Result<T> {
        let stage = &mut *pace::lock(&self.stage)?;
        if let Author::Guest(roots) = &self.label.author {
            paths.iter().try_for_each(|path| roots.before_change(path)).map_err(FileError::Unkept)?;
        }
        if matches!(stage, Stage::Idle) {
            self.has_begun.store(true, Relaxed);
            *stage = Stage::Recording(Box::new(Recorder::start(&self.label, &self.budget).map_err(FileError::Unkept)?));
        }
        match stage {
            Stage::Recording(recorder) if recorder.is_broken => {
                Err(FileError::Unkept(io::Error::other("a write to the journal has failed")))
            }
            Stage::Recording(recorder) => change(recorder),
            _ => Err(io::Error::other("the call has ended").into()),
        }
    }
}

impl Backend for Transaction {
    fn create_file(&self, path: &Path) -> Result<File> {
        self.recording(&[path], |recorder| recorder.create_file(path))
    }

    fn perform(&self, operation: &Operation) -> Result<()> {
        self.recording(&operation.paths(), |recorder| recorder.perform(operation))
    }

    fn edit(&self, path: &Path, file: &File, edit: &Edit) -> Result<()> {
        self.recording(&[path], |recorder| recorder.edit(path, file, edit))
    }
}

impl CallFile {
    /// Drops what ended as it began, and hashes the rest, so that saving the same content later is no edit.
    fn seal(&mut self) {
        let mut room = MAX_HASHED_BYTES;
        for id in 0..self.tree.nodes.len() {
            if self.tree.nodes[id].is_pending() && self.tree.nodes[id].is_present() {
                // Without its hash a node can still be undone, by size and time.
                let _ = self.seal_node(id, &mut room);
            }
        }
    }

    fn seal_node(&mut self, id: NodeId, room: &mut u64) -> io::Result<()> {
        let (node, path) = (&self.tree.nodes[id], self.tree.path(id));
        let found = Found::at(&path)?;
        if self.tree.is_home(id) && self.is_original(id, &path, &found)? {
            return self.set_status(id, Status::restored());
        }
        let is_rewritten = node.is_made() || node.is_kept_whole();
        if let State::File { size, .. } = found.state
            && is_rewritten
            && *node.expected() == found.state
            && size <= *room
        {
            *room -= size;
            let latest = Latest::Left { hash: Some(hash(Disk::open(&path, false)?)?), state: found.state };
            self.set_status(id, Status { latest, ..node.status.clone() })?;
        }
        Ok(())
    }
}
