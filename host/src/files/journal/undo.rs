//! Undo and redo.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use serde::Serialize;

use super::history::Unit;
use super::recover::Use;
use super::restore::Restoration;
use super::{Author, Checkpoint, Conflict, FileName, Journal, Label, RunState, Series, Transaction, new_id};
use crate::Error;
use crate::event::Events;
use crate::files::tree_lock::TreeLock;
use crate::policy::Budget;

/// What came of an undo or a redo.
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
    /// For a person: what this did not cover, such as the work of a program outside the sandbox.
    pub warnings: Vec<String>,
}

impl Journal {
    /// Reverses the unit of `series` whose id starts with `id`, or its last one. Also returns when that began.
    pub fn reverse(
        self: &Arc<Self>,
        workspace: &Path,
        series: Series,
        id: Option<&str>,
        force: bool,
        events: &Events,
    ) -> Result<(Undone, SystemTime), Error> {
        let (_lock, unit, Checkpoint { id, action, time, .. }) = self.take_turn(workspace, series, id, events)?;
        let later = self.later_checkpoints(workspace, series, &unit)?;
        let label = Label {
            journal: self.clone(),
            workspace: workspace.into(),
            call: new_id(),
            action: action.clone(),
            run: Some(Arc::new(RunState::new(&id, &action))),
            author: Author::Restore(series.opposite()),
            client: None,
            is_of_replica: false,
        };
        let way_back = Transaction::new(Arc::new(label), Arc::new(Budget::unlimited()));
        let mut restoration = Restoration::new(self, workspace, &id, force, Some(way_back));
        let mut result = self.restore_unit(&unit, &mut restoration);
        // Calls of a run that overlapped can stand in each other's way the first time.
        if result.is_ok() && unit.files.len() > 1 && restoration.retry() {
            result = self.restore_unit(&unit, &mut restoration);
        }
        let mut undone = Undone { id, action, ..restoration.finish() };
        undone.warnings.extend(later);
        result.map(|()| (undone, time))
    }

    /// Takes back what a call with exactly this id left unfinished, with no way to redo it.
    pub(in crate::files) fn roll_back_killed(&self, workspace: &Path, id: &str) -> Result<Vec<Conflict>, Error> {
        let _lock = TreeLock::take(workspace, &Budget::unlimited());
        let mut restoration = Restoration::new(self, workspace, id, false, None);
        for unit in self.units(workspace, Series::Done)?.iter().filter(|unit| unit.id == id) {
            self.restore_unit(unit, &mut restoration)?;
        }
        Ok(restoration.finish().conflicts)
    }

    fn restore_unit(&self, unit: &Unit, restoration: &mut Restoration) -> Result<(), Error> {
        for name in unit.files.iter().rev() {
            if let Some(mut call) = self.open(name, Use::Restore)? {
                restoration.restore(&mut call);
                call.discard_if_spent();
            }
        }
        Ok(())
    }

    /// Waits for the calls that are writing, and then for other restores.
    fn take_turn(
        &self,
        workspace: &Path,
        series: Series,
        id: Option<&str>,
        events: &Events,
    ) -> Result<(TreeLock, Unit, Checkpoint), Error> {
        loop {
            for name in self.units(workspace, Series::Done)?.iter().flat_map(|unit| &unit.files) {
                if let Some(file) = self.if_in_use(name) {
                    events.status("waiting for a call that is still writing");
                    let _ = file.lock_shared();
                }
            }
            let lock = TreeLock::try_take(workspace).map(Ok).unwrap_or_else(|| {
                events.status("waiting for another program that has locked the workspace");
                TreeLock::take(workspace, &Budget::unlimited())
            });
            let lock = lock.map_err(|error| error.about("lock", &workspace.to_string_lossy()))?;
            let (unit, checkpoint) = self.choose(workspace, series, id)?;
            // A call that began meanwhile may need the lock to end, so it cannot be waited for here.
            if unit.files.iter().all(|name| self.if_in_use(name).is_none()) {
                return Ok((lock, unit, checkpoint));
            }
        }
    }

    pub(super) fn if_in_use(&self, name: &FileName) -> Option<File> {
        File::open(self.path(name)).ok().filter(|file| file.try_lock_shared().is_err())
    }

    /// A line on those that an undo by id passes over.
    fn later_checkpoints(&self, workspace: &Path, series: Series, chosen: &Unit) -> Result<Option<String>, Error> {
        let ended = chosen.files.last().map(|file| file.started);
        let mut later = Vec::new();
        for mut unit in self.units(workspace, series)?.into_iter().filter(|_| series == Series::Done) {
            unit.files.retain(|file| Some(file.started) > ended);
            if !unit.files.is_empty() && self.summary(&unit)?.is_some() {
                later.push(unit.id);
            }
        }
        let more = if later.len() > 1 { format!(" and {} more", later.len() - 1) } else { String::new() };
        Ok(later.first().map(|last| format!("the changes of the later call {last}{more} stay")))
    }
}
