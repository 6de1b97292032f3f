//! Listing and undoing what the journal holds for one workspace.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::Serialize;

use super::format::CallFile;
use super::restore::Restoration;
use super::{Conflict, FileName, Journal, workspace_key};
use crate::Error;
use crate::event::Events;
use crate::sandbox::{Change, ChangeKind};

/// A call or a run whose changes can be undone.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checkpoint {
    /// The id of the call or the run.
    pub id: String,
    /// When it first changed something.
    pub time: SystemTime,
    /// What it was asked to do.
    pub action: String,
    /// What it changed, in order of their paths.
    pub changes: Vec<Change>,
}

/// What came of an undo.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Undone {
    /// The id of the call or the run.
    pub id: String,
    /// What that was asked to do.
    pub action: String,
    /// The paths that are as they were.
    pub restored: Vec<PathBuf>,
    /// The paths that were left alone. Their originals stay in the journal.
    pub conflicts: Vec<Conflict>,
    /// Each file that was overwritten although it may have been edited, with the copy that was made first.
    pub set_aside: Vec<(PathBuf, PathBuf)>,
}

/// The files of one call or run, oldest first.
pub(super) struct Unit {
    id: String,
    files: Vec<FileName>,
}

impl Journal {
    /// Newest first.
    pub fn checkpoints(&self, workspace: &Path) -> Result<Vec<Checkpoint>, Error> {
        self.units(workspace)?.iter().filter_map(|unit| self.summary(unit).transpose()).collect()
    }

    /// Undoes the call or run whose id starts with `id`, or the last one.
    pub fn undo(&self, workspace: &Path, id: Option<&str>, force: bool, events: &Events) -> Result<Undone, Error> {
        let wait = |file: &File| {
            if file.try_lock().is_err() {
                events.status("waiting for a call that is still writing");
            }
            file.lock()
        };
        for name in self.units(workspace)?.iter().flat_map(|unit| &unit.files) {
            // A file that cannot be opened has no call behind it.
            let _ = File::open(self.path(name)).and_then(|file| wait(&file));
        }
        let (unit, Checkpoint { id, action, .. }) = self.choose(workspace, id)?;
        let mut restoration = Restoration::new(self, force);
        // Calls of a run that overlapped can stand in each other's way the first time.
        for is_first in [true, false] {
            if is_first || (unit.files.len() > 1 && restoration.retry()) {
                for name in unit.files.iter().rev() {
                    let Some(mut call) = self.open(name, wait)? else { continue };
                    restoration.apply(&mut call);
                    call.discard_if_spent();
                }
            }
        }
        Ok(Undone { id, action, ..restoration.finish() })
    }

    pub(super) fn choose(&self, workspace: &Path, id: Option<&str>) -> Result<(Unit, Checkpoint), Error> {
        let mut units = self.units(workspace)?;
        if let Some(id) = id {
            let named = |other: &str| !id.is_empty() && other.starts_with(id);
            let calls = units.iter().flat_map(|unit| &unit.files).filter(|f| f.call != f.unit && named(&f.call));
            let calls: Vec<_> = calls.map(|file| Unit { id: file.call.clone(), files: vec![file.clone()] }).collect();
            units.retain(|unit| named(&unit.id));
            units.extend(calls);
            if units.len() > 1 {
                return Err(Error::Invalid(format!("{} ids start with {id}; give more of it", units.len())));
            }
        }
        for unit in units {
            if let Some(checkpoint) = self.summary(&unit)? {
                return Ok((unit, checkpoint));
            }
        }
        let whose = id.map_or("no call".into(), |id| format!("no call or run with the id {id}"));
        Err(Error::NotFound(format!("{whose} has changes to undo in the workspace {}", workspace.display())))
    }

    /// The unit's calls, one open file at a time.
    pub(super) fn calls<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = Result<CallFile, Error>> + 'a {
        unit.files.iter().filter_map(|name| self.open(name, |_| Ok(())).transpose())
    }

    /// Newest first.
    fn units(&self, workspace: &Path) -> Result<Vec<Unit>, Error> {
        let key = workspace_key(workspace);
        let files = self.files().map_err(Error::io(format_args!("read the undo journal {}", self.dir.display())))?;
        let mut units: BTreeMap<String, Vec<FileName>> = BTreeMap::new();
        for file in files.into_iter().filter(|file| file.workspace == key && !file.is_pin()) {
            units.entry(file.unit.clone()).or_default().push(file);
        }
        let mut units: Vec<_> = units.into_iter().map(|(id, files)| Unit { id, files }).collect();
        units.sort_by_key(|unit| std::cmp::Reverse(unit.files.last().map(|file| file.started)));
        Ok(units)
    }

    /// `None` if it has nothing to undo.
    fn summary(&self, unit: &Unit) -> Result<Option<Checkpoint>, Error> {
        let (mut action, mut existence) = (String::new(), BTreeMap::new());
        for call in self.calls(unit) {
            let call = call?;
            for Change { path, kind } in call.changes() {
                existence.entry(path).or_insert((kind != ChangeKind::Created, true)).1 = kind != ChangeKind::Deleted;
            }
            action = call.action;
        }
        let change = |(path, (before, after))| Some(Change { path, kind: ChangeKind::between(before, after)? });
        let changes: Vec<_> = existence.into_iter().filter_map(change).collect();
        Ok((!changes.is_empty()).then(|| Checkpoint {
            id: unit.id.clone(),
            time: unit.files[0].started,
            action,
            changes,
        }))
    }

    /// `None` if another process has undone or evicted it.
    fn open(&self, name: &FileName, prepare: impl FnOnce(&File) -> io::Result<()>) -> Result<Option<CallFile>, Error> {
        let path = self.path(name);
        match CallFile::open(path.clone(), prepare) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some).map_err(Error::io(format_args!("read the undo journal's {}", path.display()))),
        }
    }
}
