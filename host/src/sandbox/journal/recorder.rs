//! Keeping originals while a call runs, and following what it makes of them.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use cap_std::fs::Metadata;

use super::format::{CallFile, ENTRY_BYTES, Latest};
use super::restore::Restoration;
use super::spot::Found;
use super::state::State;
use super::{FileName, Journal, RunState};
use crate::sandbox::files::{FileError, Stat};
use crate::sandbox::{Budget, Effects};

type FileId = (u64, u64);

/// Whose changes these are.
pub(crate) struct Label {
    pub journal: Arc<Journal>,
    pub workspace: PathBuf,
    pub call: String,
    pub action: String,
    pub run: Option<Arc<RunState>>,
}

/// The journal of a call that has begun to write.
pub(crate) struct Recorder {
    journal: Arc<Journal>,
    run: Option<Arc<RunState>>,
    file: CallFile,
    by_path: HashMap<PathBuf, usize>,
    /// An open file keeps its identity when it is renamed or linked, and a write changes all its names.
    by_file: HashMap<FileId, Vec<usize>>,
    file_of: HashMap<usize, FileId>,
}

impl Recorder {
    pub fn start(label: &Label) -> io::Result<Self> {
        let Label { journal, run, .. } = label;
        let (unit, action) = run.as_ref().map_or((&label.call, &label.action), |run| (&run.id, &run.action));
        let name = FileName::new(&label.workspace, unit, &label.call);
        run.iter().try_for_each(|run| run.pin(journal, &name))?;
        Ok(Self {
            file: CallFile::create(journal.path(&name), action)?,
            journal: journal.clone(),
            run: run.clone(),
            by_path: HashMap::new(),
            by_file: HashMap::new(),
            file_of: HashMap::new(),
        })
    }

    /// Makes `path` safe to create, replace or delete. [`Recorder::after_change`] takes what this returns.
    pub fn before_change(&mut self, path: &Path, budget: &Budget) -> Result<usize, FileError> {
        let found = Found::at(path)?;
        if let Some(&index) = self.by_path.get(path) {
            self.begin(index, &found.state)?;
            return Ok(index);
        }
        let cost = ENTRY_BYTES + if let State::File { size, .. } = found.state { size } else { 0 };
        budget.written.spend(cost)?;
        self.run.iter().try_for_each(|run| run.make_room(cost, budget.limits.written))?;
        let index = self.file.keep(path, &found, changing())?;
        self.by_path.insert(path.into(), index);
        Ok(index)
    }

    /// Notes what came of a change, which may have failed.
    pub fn after_change(&mut self, index: usize) -> io::Result<()> {
        let found = Found::at(&self.file.entries[index].original.path)?;
        if let Some(id) = self.file_of.remove(&index) {
            self.by_file.entry(id).or_default().retain(|other| *other != index);
        }
        if let Some(metadata) = found.metadata().filter(|metadata| metadata.is_file()) {
            let id = Stat::from(metadata).id;
            self.by_file.entry(id).or_default().push(index);
            self.file_of.insert(index, id);
        }
        self.settle(index, found.state)
    }

    /// Makes `file`, which was opened at `path`, safe to write.
    pub fn before_write(&mut self, path: &Path, file: &File, budget: &Budget) -> Result<Vec<usize>, FileError> {
        let metadata = Metadata::from_file(file)?;
        let Stat { id, links, .. } = Stat::from(&metadata);
        if links > 0 && self.by_file.get(&id).is_none_or(Vec::is_empty) {
            if Found::at(path)?.metadata().is_none_or(|named| Stat::from(named).id != id) {
                return Err(io::Error::other("another program has moved it since it was opened").into());
            }
            let index = self.before_change(path, budget)?;
            self.after_change(index)?;
        }
        let names = self.by_file.get(&id).cloned().unwrap_or_default();
        names.iter().try_for_each(|index| self.begin(*index, &State::of(&metadata)))?;
        Ok(names)
    }

    pub fn after_write(&mut self, names: &[usize], file: &File) -> io::Result<()> {
        let state = State::of(&Metadata::from_file(file)?);
        names.iter().try_for_each(|index| self.settle(*index, state.clone()))
    }

    /// Lets the changes stand, and tells them in `effects`.
    pub fn commit(mut self, effects: &mut Effects) {
        for index in 0..self.file.entries.len() {
            // Without its hash an entry can still be undone, by size and time.
            let _ = self.seal(index);
        }
        self.finish(effects);
    }

    /// Takes the changes back, and tells in `effects` which of them stay.
    pub fn roll_back(mut self, effects: &mut Effects) {
        let mut restoration = Restoration::new(&self.journal, false);
        restoration.apply(&mut self.file);
        let undone = restoration.finish();
        (effects.rolled_back, effects.conflicts) = (undone.restored, undone.conflicts);
        self.finish(effects);
    }

    fn finish(self, effects: &mut Effects) {
        effects.changes = self.file.changes();
        self.file.discard_if_spent();
        self.journal.evict_if_due(self.file.end);
    }

    fn seal(&mut self, index: usize) -> io::Result<()> {
        let entry = &self.file.entries[index];
        let found = Found::at(&entry.original.path)?;
        let latest = match &entry.latest {
            _ if self.file.is_original(entry, &found)? => Latest::Restored,
            Latest::Left { state: state @ State::File { .. }, .. } if *state == found.state => {
                Latest::Left { hash: Some(found.content_hash()?), state: found.state }
            }
            _ => return Ok(()),
        };
        self.file.set_latest(index, latest)
    }

    fn begin(&mut self, index: usize, now: &State) -> io::Result<()> {
        let latest = match &self.file.entries[index].latest {
            Latest::Left { state, .. } if state != now => Latest::Shared,
            Latest::Shared => return Ok(()),
            _ => changing(),
        };
        self.file.set_latest(index, latest)
    }

    fn settle(&mut self, index: usize, state: State) -> io::Result<()> {
        match self.file.entries[index].latest {
            Latest::Shared => Ok(()),
            _ => self.file.set_latest(index, Latest::Left { state, hash: None }),
        }
    }
}

fn changing() -> Latest {
    Latest::Changing(SystemTime::now().into())
}
