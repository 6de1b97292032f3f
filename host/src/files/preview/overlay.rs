//! Where each path really is, after some steps of a dry run.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::files::backend::{Disk, Operation};
use crate::files::state::{Found, State};
use crate::files::{Kind, Moment};

/// One change of a dry run.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Step {
    /// `path` becomes the file, empty folder or link that has the number `data` in the layer's folder.
    Put { path: PathBuf, data: u64, mode: Option<u32> },
    /// Never one that creates a folder or a link.
    Perform(Operation),
}

impl Step {
    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Self::Put { path, .. } => vec![path],
            Self::Perform(operation) => operation.paths(),
        }
    }
}

/// Something on the disk, and the attributes that it is shown with.
#[derive(Clone, PartialEq)]
pub(super) struct Source {
    pub path: PathBuf,
    pub mode: Option<u32>,
    pub modified: Option<Moment>,
}

pub(super) struct Overlay {
    folder: PathBuf,
    /// `None` is a deletion. What is not here is where the nearest entry above it says.
    entries: BTreeMap<PathBuf, Option<Source>>,
}

impl Overlay {
    pub fn of<'a>(folder: &Path, steps: impl IntoIterator<Item = &'a Step>) -> Self {
        let mut overlay = Self { folder: folder.into(), entries: BTreeMap::new() };
        steps.into_iter().for_each(|step| overlay.take(step));
        overlay
    }

    pub fn take(&mut self, step: &Step) {
        match step {
            Step::Put { path, data, mode } => {
                self.replace(path, Some(Source { path: data_path(&self.folder, *data), mode: *mode, modified: None }));
            }
            Step::Perform(Operation::Remove { path }) => drop(self.replace(path, None)),
            Step::Perform(Operation::HardLink { from, to }) => drop(self.replace(to, self.source(from))),
            Step::Perform(Operation::Rename { from, to }) => {
                let source = self.source(from);
                let inside = self.replace(from, None);
                self.replace(to, source);
                for (path, entry) in inside {
                    self.entries.insert(to.iter().chain(path.iter().skip(from.iter().count())).collect(), entry);
                }
            }
            Step::Perform(Operation::SetMode { path, mode }) => {
                self.entries.insert(path.clone(), self.source(path).map(|it| Source { mode: Some(*mode), ..it }));
            }
            Step::Perform(Operation::SetTimes { path, modified: modified @ Some(_), .. }) => {
                self.entries.insert(path.clone(), self.source(path).map(|it| Source { modified: *modified, ..it }));
            }
            Step::Perform(_) => {}
        }
    }

    /// `None` if `path` has been deleted. The source need not exist.
    pub fn source(&self, path: &Path) -> Option<Source> {
        let plain = |path| Source { path, mode: None, modified: None };
        match path.ancestors().find_map(|above| self.entries.get_key_value(above)) {
            None => Some(plain(path.into())),
            Some((above, entry)) if above == path => entry.clone(),
            Some((above, entry)) => Some(plain(entry.as_ref()?.path.join(path.strip_prefix(above).ok()?))),
        }
    }

    pub fn existing_source(&self, path: &Path) -> io::Result<Source> {
        self.source(path).ok_or_else(|| ErrorKind::NotFound.into())
    }

    pub fn is_in_layer(&self, source: &Source) -> bool {
        source.path.starts_with(&self.folder)
    }

    pub fn found(&self, path: &Path) -> io::Result<Found> {
        let Some(source) = self.source(path) else { return Ok(Found::NOTHING) };
        let mut found = Found::at(&source.path)?;
        if let Some(stat) = found.stat.as_mut().filter(|stat| stat.kind != Kind::Link) {
            stat.mode = source.mode.unwrap_or(stat.mode);
            stat.modified = source.modified.map_or(stat.modified, Into::into);
            // A write goes to a copy here in any case.
            stat.links = 1;
            found.state = State::of(stat);
        }
        Ok(found)
    }

    pub fn list(&self, folder: &Path) -> io::Result<BTreeMap<OsString, Kind>> {
        let mut names = Disk::list(&self.existing_source(folder)?.path)?.collect::<io::Result<BTreeMap<_, _>>>()?;
        for path in self.below(folder).filter(|path| path.parent() == Some(folder)) {
            let name = path.file_name().unwrap_or_default();
            match self.found(path)?.stat {
                Some(stat) => names.insert(name.into(), stat.kind),
                None => names.remove(name),
            };
        }
        Ok(names)
    }

    /// The paths in `folder`, at any depth, that a step has touched.
    pub fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        let later = self.entries.range(folder.to_owned()..).map(|(path, _)| path);
        later.take_while(move |path| path.starts_with(folder)).filter(move |path| *path != folder)
    }

    /// Returns the entries that lay below `path`.
    fn replace(&mut self, path: &Path, entry: Option<Source>) -> Vec<(PathBuf, Option<Source>)> {
        let below: Vec<_> = self.below(path).cloned().collect();
        self.entries.insert(path.into(), entry);
        below.iter().filter_map(|path| self.entries.remove_entry(path)).collect()
    }
}

pub(super) fn data_path(folder: &Path, number: u64) -> PathBuf {
    folder.join("data").join(number.to_string())
}
