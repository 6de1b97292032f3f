//! The calls and runs that the journal holds for one workspace.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::SystemTime;

use super::format::CallFile;
use super::recover::Use;
use super::{FileName, Journal, Series, version1};
use crate::Error;
use crate::files::{Change, ChangeKind};

/// A call or a run whose changes can be undone, or a dry run whose changes can be applied.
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
    /// Whether it is a dry run, and has changed nothing yet.
    pub dry_run: bool,
}

/// What is undone as one: the files of a call or a run, oldest first.
pub(super) struct Unit {
    pub id: String,
    pub files: Vec<FileName>,
}

impl Journal {
    /// Newest first.
    pub fn checkpoints(&self, workspace: &Path) -> Result<Vec<Checkpoint>, Error> {
        self.units(workspace, Series::Done)?.iter().filter_map(|unit| self.summary(unit).transpose()).collect()
    }

    /// When a call that can be undone last began to change something.
    pub fn last_change(&self, workspace: &Path) -> Result<Option<SystemTime>, Error> {
        Ok(self.units(workspace, Series::Done)?.first().and_then(|unit| Some(unit.files.last()?.started)))
    }

    /// The call or run whose id starts with `id`, or the last one.
    pub(super) fn choose(
        &self,
        workspace: &Path,
        series: Series,
        id: Option<&str>,
    ) -> Result<(Unit, Checkpoint), Error> {
        let mut units = self.units(workspace, series)?;
        if let Some(id) = id {
            let named = |other: &str| !id.is_empty() && other.starts_with(id);
            let calls = units.iter().flat_map(|unit| &unit.files).filter(|f| f.call != f.unit && named(&f.call));
            let calls: Vec<_> = calls.map(|file| Unit { id: file.call.clone(), files: vec![file.clone()] }).collect();
            units.retain(|unit| named(&unit.id));
            units.extend(calls);
            if units.iter().any(|unit| unit.id != units[0].id) {
                return Err(Error::Invalid(format!("{} ids start with {id}; give more of it", units.len())));
            }
        }
        for unit in units {
            if let Some(checkpoint) = self.summary(&unit)? {
                return Ok((unit, checkpoint));
            }
        }
        let whose = id.map_or("no call".into(), |id| format!("no call or run with the id {id}"));
        let what = if series == Series::Done { "has changes to undo" } else { "has been undone" };
        Err(Error::NotFound(format!("{whose} {what} in the workspace {}", workspace.display())))
    }

    /// The unit's calls, one open file at a time.
    pub(super) fn calls<'a>(&'a self, unit: &'a Unit) -> impl Iterator<Item = Result<CallFile, Error>> + 'a {
        unit.files.iter().filter_map(|name| self.open(name, Use::Look).transpose())
    }

    /// Newest first.
    pub(super) fn units(&self, workspace: &Path, series: Series) -> Result<Vec<Unit>, Error> {
        let key = series.key(workspace);
        let files = self.files().map_err(Error::io(format_args!("read the undo journal {}", self.dir.display())))?;
        let mut units: BTreeMap<String, Vec<FileName>> = BTreeMap::new();
        for file in files.into_iter().filter(|file| file.series == key && !file.is_pin()) {
            units.entry(file.unit.clone()).or_default().push(file);
        }
        let mut units: Vec<_> = units.into_iter().map(|(id, files)| Unit { id, files }).collect();
        units.sort_by_key(|unit| std::cmp::Reverse(unit.files.last().map(|file| file.started)));
        Ok(units)
    }

    /// `None` if it has nothing to undo.
    pub(super) fn summary(&self, unit: &Unit) -> Result<Option<Checkpoint>, Error> {
        let (mut action, mut existence) = (String::new(), BTreeMap::new());
        for call in self.calls(unit) {
            let call = call?;
            for Change { path, kind } in call.tree.changes() {
                existence.entry(path).or_insert((kind != ChangeKind::Created, true)).1 = kind != ChangeKind::Deleted;
            }
            action = Some(call.action).filter(|text| !text.is_empty()).unwrap_or(action);
        }
        let change = |(path, (before, after))| Some(Change { path, kind: ChangeKind::between(before, after)? });
        let changes: Vec<_> = existence.into_iter().filter_map(change).collect();
        let (id, time) = (unit.id.clone(), unit.files[0].started);
        Ok((!changes.is_empty()).then_some(Checkpoint { id, time, action, changes, dry_run: false }))
    }

    /// `None` if another process has undone or evicted it. For a restore, this waits for the file's lock.
    pub(super) fn open(&self, name: &FileName, purpose: Use) -> Result<Option<CallFile>, Error> {
        let path = self.path(name);
        let open = || loop {
            let file = File::options().read(true).write(true).open(&path)?;
            if CallFile::header(&file)?.is_some_and(|(header, _)| header.version == 1) {
                version1::migrate(&file, &path)?;
                continue;
            }
            if purpose == Use::Restore {
                file.lock()?;
            }
            return CallFile::recover(file, path.clone(), purpose);
        };
        match open() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            opened => opened.map(Some).map_err(Error::io(format_args!("read the undo journal's {}", path.display()))),
        }
    }
}
