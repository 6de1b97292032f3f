//! The backend of one call in a dry run.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::compare::differences;
use super::layer::{Contents, Turn};
use super::overlay::{Overlay, Step, data_path};
use super::store::Seen;
use crate::files::Effects;
use crate::files::backend::{Backend, Disk, Edit, Listing, Operation, Purpose};
use crate::files::create::ENTRY_BYTES;
use crate::files::journal::{Label, copy_to_new_file};
use crate::files::{Closing, Kind, Result, Stat, pace};
use crate::policy::Budget;
use crate::policy::Refusal;
use crate::policy::Share;

/// About what a step takes beside its paths, in memory and in the manifest.
const STEP_BYTES: u64 = 256;

pub(in crate::files) struct Rehearsal {
    turn: Turn,
    call: Arc<str>,
    budget: Arc<Budget>,
    /// The layer's files that only this call's steps lead to. It copies any other, so that it can be rolled back.
    own_files: Mutex<HashSet<PathBuf>>,
    memory: Mutex<Share>,
}

impl Rehearsal {
    pub fn new(turn: Turn, label: &Label, budget: Arc<Budget>) -> Self {
        let call = Arc::<str>::from(label.call.as_str());
        let mut contents = turn.layer.contents.lock();
        contents.running.insert(call.clone());
        contents.manifest.ids.extend([&label.call].into_iter().chain(label.run.as_ref().map(|run| &run.id)).cloned());
        drop(contents);
        Self { turn, call, memory: Mutex::new(budget.memory.share()), budget, own_files: Mutex::default() }
    }

    pub fn close(&self, closing: Closing, effects: &mut Effects) {
        let layer = &self.turn.layer;
        let contents = &mut *layer.contents.lock();
        contents.running.remove(&self.call);
        let (own, others): (Vec<_>, Vec<_>) = contents.steps.iter().partition(|(call, _)| *call == self.call);
        let before = Overlay::of(&layer.folder, others.into_iter().map(|(_, step)| step));
        let changes = differences(&before, &contents.overlay, own.into_iter().map(|(_, step)| step));
        let stored = changes.and_then(|changes| {
            if closing == Closing::Stopped {
                contents.steps.retain(|(call, _)| *call != self.call);
                contents.overlay = before;
                effects.rolled_back = changes.into_iter().map(|change| change.path).collect();
            } else {
                effects.changes = changes;
            }
            contents.save(&layer.folder)
        });
        effects.dry_run = Some(layer.id.clone());
        if let Err(error) = stored {
            effects.refusals.push(Refusal::new("keep this dry run", format!("{error}; check WASM_SKILL_HOME"), None));
        }
    }

    /// Runs `change` with the layer to itself.
    fn changing<T>(&self, change: impl FnOnce(&mut Contents) -> Result<T>) -> Result<T> {
        let contents = &mut *pace::lock(&self.turn.layer.contents)?;
        if !contents.running.contains(&self.call) {
            return Err(io::Error::other("the call has ended").into());
        }
        change(contents)
    }

    fn looking<T>(&self, look: impl FnOnce(&Overlay) -> T) -> T {
        look(&self.turn.layer.contents.lock().overlay)
    }

    fn take(&self, contents: &mut Contents, step: Step) -> Result<()> {
        let paths = step.paths();
        let bytes = STEP_BYTES + 2 * paths.iter().map(|path| path.as_os_str().len() as u64).sum::<u64>();
        self.budget.written.spend(bytes)?;
        self.memory.lock().grow(bytes)?;
        for source in paths.iter().filter_map(|path| contents.overlay.source(path)) {
            if !contents.overlay.is_in_layer(&source) && !contents.manifest.seen.contains_key(&source.path) {
                contents.manifest.seen.insert(source.path.clone(), Seen::at(&source.path)?);
            }
        }
        contents.overlay.take(&step);
        contents.steps.push((self.call.clone(), step));
        Ok(())
    }

    fn new_data(&self, contents: &mut Contents) -> (u64, PathBuf) {
        contents.next_data += 1;
        (contents.next_data, data_path(&self.turn.layer.folder, contents.next_data))
    }

    /// Puts what `make` makes in the layer's folder at `path`, where nothing is.
    fn create<T>(&self, path: &Path, make: impl FnOnce(PathBuf) -> Result<T>) -> Result<T> {
        self.changing(|contents| {
            check_free(&contents.overlay, path)?;
            let (data, stored_at) = self.new_data(contents);
            let made = make(stored_at)?;
            self.take(contents, Step::Put { path: path.into(), data, mode: None })?;
            Ok(made)
        })
    }
}

impl Backend for Rehearsal {
    fn stat(&self, path: &Path) -> io::Result<Option<Stat>> {
        Ok(self.looking(|overlay| overlay.found(path))?.stat)
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.looking(|overlay| overlay.source(path)).is_some_and(|source| Disk.is_folder(&source.path))
    }

    fn read_link(&self, path: &Path) -> io::Result<String> {
        Disk::read_link(&self.looking(|overlay| overlay.existing_source(path))?.path)
    }

    fn list(&self, path: &Path) -> io::Result<Listing> {
        Ok(Box::new(self.looking(|overlay| overlay.list(path))?.into_iter().map(Ok)))
    }

    fn open(&self, path: &Path, purpose: Purpose) -> Result<File> {
        let source = self.looking(|overlay| overlay.existing_source(path))?;
        if purpose == Purpose::Read || self.own_files.lock().contains(&source.path) {
            return Ok(Disk::open(&source.path, purpose != Purpose::Read)?);
        }
        // What the real call could not write fails here too.
        let original = Disk::open(&source.path, source.mode.is_none())?;
        let stat = Stat::of_file(&original)?;
        let length = if purpose == Purpose::Overwrite { 0 } else { stat.size };
        pace::slow()?;
        let (data, copy) = self.changing(|contents| Ok(self.new_data(contents)))?;
        self.budget.written.spend(ENTRY_BYTES)?;
        copy_to_new_file((&original, 0, length), &copy, &self.budget, |bytes| Ok(self.budget.written.spend(bytes)?))?;
        let step = Step::Put { path: path.into(), data, mode: Some(source.mode.unwrap_or(stat.mode)) };
        self.changing(|contents| self.take(contents, step))?;
        self.own_files.lock().insert(copy.clone());
        Ok(Disk::open(&copy, true)?)
    }

    fn create_file(&self, path: &Path) -> Result<File> {
        self.create(path, |stored_at| {
            Disk.create_file(&stored_at).inspect(|_| _ = self.own_files.lock().insert(stored_at))
        })
    }

    fn perform(&self, operation: &Operation) -> Result<()> {
        match operation {
            Operation::CreateFolder { path } => {
                self.create(path, |path| Disk.perform(&Operation::CreateFolder { path }))
            }
            Operation::CreateLink { path, target } => {
                self.create(path, |path| Disk.perform(&Operation::CreateLink { path, target: target.clone() }))
            }
            _ => self.changing(|contents| {
                check_possible(&contents.overlay, operation)?;
                if let Operation::HardLink { from, .. } = operation {
                    self.own_files.lock().remove(&contents.overlay.existing_source(from)?.path);
                }
                self.take(contents, Step::Perform(operation.clone()))
            }),
        }
    }

    fn edit(&self, path: &Path, file: &File, edit: &Edit) -> Result<()> {
        self.changing(|contents| {
            let source = contents.overlay.source(path);
            let is_still_there =
                || Ok::<_, io::Error>(contents.overlay.found(path)?.inode() == Some(Stat::of_file(file)?.id.1));
            let times = match *edit {
                Edit::SetTimes { accessed, modified } => Some((accessed, modified)),
                // A write ends a time that was set before it.
                _ => source.and_then(|it| it.modified).map(|_| (None, Some(std::time::SystemTime::now().into()))),
            };
            if let Some((accessed, modified)) = times
                && is_still_there()?
            {
                self.take(contents, Step::Perform(Operation::SetTimes { path: path.into(), accessed, modified }))?;
            }
            Ok(())
        })?;
        Disk.edit(path, file, edit)
    }
}

/// Fails as the disk would.
fn check_possible(overlay: &Overlay, operation: &Operation) -> io::Result<()> {
    let paths = operation.paths();
    if !overlay.found(paths[0])?.state.exists() {
        return Err(ErrorKind::NotFound.into());
    }
    let check_removable = |path: &Path| match overlay.found(path)?.stat {
        Some(stat) if stat.kind == Kind::Folder && !overlay.list(path)?.is_empty() => {
            Err(ErrorKind::DirectoryNotEmpty.into())
        }
        _ => check_folder_of(overlay, path),
    };
    match operation {
        Operation::HardLink { to, .. } => check_free(overlay, to),
        Operation::Remove { path } => check_removable(path),
        Operation::Rename { from, to } if to.starts_with(from) => Err(ErrorKind::InvalidInput.into()),
        Operation::Rename { from, to } => check_folder_of(overlay, from).and_then(|()| check_removable(to)),
        _ => Ok(()),
    }
}

fn check_free(overlay: &Overlay, path: &Path) -> io::Result<()> {
    if overlay.found(path)?.state.exists() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    check_folder_of(overlay, path)
}

fn check_folder_of(overlay: &Overlay, path: &Path) -> io::Result<()> {
    let folder = overlay.existing_source(path.parent().unwrap_or(path))?;
    if folder.mode.is_some() { Ok(()) } else { Disk::check_writable(&folder.path) }
}
