//! Taking a dry run's steps for real.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::overlay::{Step, data_path};
use super::store::{Manifest, Progress, Stored, open_lock};
use crate::Error;
use crate::files::backend::{Disk, Operation, read_at};
use crate::files::journal::Journal;
use crate::files::state::Found;
use crate::files::{Files, Handle, Open, Result, path};

const CHUNK_BYTES: usize = 256 << 10;

impl Stored {
    pub fn is_applied(&self) -> bool {
        self.manifest.progress == Progress::Applied
    }

    pub fn action(&self) -> &str {
        &self.manifest.action
    }

    /// The real paths that its calls were granted for writing, and how much they could write in all.
    pub fn allowance(&self) -> (impl Iterator<Item = &PathBuf>, u64) {
        (self.manifest.writable.iter(), self.manifest.max_write)
    }

    /// Waits until no call is adding to it, and takes back what a killed attempt to apply it has left.
    pub fn lock(&mut self, journal: &Journal, workspace: &Path) -> Result<File, Error> {
        let locked = open_lock(&self.folder).and_then(|lock| {
            lock.lock()?;
            Ok((Manifest::read(&self.folder)?, lock))
        });
        let (manifest, lock) = locked.map_err(Error::io(format_args!("read the dry run {}", self.id)))?;
        self.manifest = manifest;
        if self.manifest.progress == Progress::Applying
            && let Some(conflict) = journal.roll_back_killed(workspace, &self.id)?.first()
        {
            let remedy = format!("see `wasm-skill undo {}`", self.id);
            return Err(Error::Invalid(format!("an earlier apply was cut short, and {conflict}; {remedy}")));
        }
        Ok(lock)
    }

    /// The paths that it would change, and that are no longer as it found them.
    pub fn outdated_paths(&self) -> Result<Vec<PathBuf>, Error> {
        let mut outdated = Vec::new();
        for (path, seen) in &self.manifest.seen {
            if !seen.still_holds(path).map_err(Error::io(format_args!("compare {}", path.display())))? {
                outdated.push(path.clone());
            }
        }
        Ok(outdated)
    }

    /// The caller rolls `files` back on an error.
    pub fn take_steps(&mut self, files: &Files) -> Result<(), Error> {
        self.set_progress(Progress::Applying)?;
        for step in &self.manifest.steps {
            let paths = step.paths().into_iter().map(path::from_host).collect::<Result<Vec<_>, _>>()?;
            let (first, last) = (&paths[0], &paths[paths.len() - 1]);
            let taken = match step {
                Step::Put { data, .. } => put(files, first, &data_path(&self.folder, *data)),
                Step::Perform(operation) => perform(files, operation, first, last),
            };
            taken.map_err(|error| error.about("change", last))?;
        }
        Ok(())
    }

    /// Ends what [`Stored::take_steps`] began.
    pub fn conclude(&mut self, is_applied: bool) -> Result<(), Error> {
        if !is_applied {
            return self.set_progress(Progress::Pending);
        }
        (self.manifest.steps, self.manifest.seen) = Default::default();
        self.set_progress(Progress::Applied)?;
        // What stays is evicted in its turn.
        let _ = fs::remove_dir_all(self.folder.join("data"));
        Ok(())
    }

    fn set_progress(&mut self, progress: Progress) -> Result<(), Error> {
        self.manifest.progress = progress;
        self.manifest.write(&self.folder).map_err(Error::io(format_args!("update the dry run {}", self.id)))
    }
}

fn perform(files: &Files, operation: &Operation, first: &str, last: &str) -> Result<()> {
    match operation {
        Operation::HardLink { .. } => files.hard_link(first, false, last),
        Operation::Remove { path } if Found::at(path)?.state.is_folder() => files.remove_dir(first),
        Operation::Remove { .. } => files.remove_file(first),
        // A mode that went with the rename is a step of its own.
        Operation::Rename { .. } => files.rename_with(first, last, |_| false),
        Operation::SetMode { mode, .. } => files.set_mode(first, *mode),
        Operation::SetTimes { accessed, modified, .. } => {
            files.set_times(first, false, accessed.map(Into::into), modified.map(Into::into))
        }
        _ => Err(ErrorKind::InvalidData.into()),
    }
}

/// Writes only what differs, so that an append stays an append.
fn put(files: &Files, path: &str, data: &Path) -> Result<()> {
    let found = Found::at(data)?;
    if let Some(target) = &found.target {
        return files.symlink(target, path);
    } else if found.state.is_folder() {
        return files.create_dir(path);
    }
    let source = Disk::open(data, false).map_err(|_| io::Error::other("the dry run has lost its content"))?;
    let Handle::File(file) = files.open(path, Open { read: true, write: true, create: true, ..Open::default() })?
    else {
        return Err(ErrorKind::IsADirectory.into());
    };
    let (mut buffer, mut offset) = (vec![0; CHUNK_BYTES], 0);
    while let count @ 1.. = read_at(&source, offset, &mut buffer)? {
        let there = file.read_at(offset, count)?;
        let same = if buffer[..count].starts_with(&there) { there.len() } else { 0 };
        file.write_at(Some(offset + same as u64), &buffer[same..count])?;
        offset += count as u64;
    }
    if file.stat()?.size > offset {
        file.set_len(offset)?;
    }
    Ok(())
}
