//! Where file operations land, once the rules have allowed them.
//!
//! Every path here is real: absolute, and with no link on the way. A link that turns up there is never followed.

mod disk;
#[cfg(test)]
pub(super) mod faults;
mod locate;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub(super) use self::disk::{Disk, read_at, write_at};
use super::{Kind, Moment, Result, Stat};

/// The names in a folder, in no order.
pub(super) type Listing = Box<dyn Iterator<Item = io::Result<(OsString, Kind)>>>;

/// A tree of files: the plain [`Disk`], the disk under a journal, or the private layer of a dry run.
pub(super) trait Backend: Send + Sync {
    /// `None` if nothing is there.
    fn stat(&self, path: &Path) -> io::Result<Option<Stat>> {
        Disk::stat(path)
    }

    /// A quick look on the way down. Whatever uses the path afterwards checks it again.
    fn is_folder(&self, path: &Path) -> bool {
        path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
    }

    fn read_link(&self, path: &Path) -> io::Result<String> {
        Disk::read_link(path)
    }

    fn list(&self, path: &Path) -> io::Result<Listing> {
        Disk::list(path)
    }

    /// Opens a regular file. Only [`Backend::edit`] may change it.
    fn open(&self, path: &Path, purpose: Purpose) -> Result<File> {
        Ok(Disk::open(path, purpose != Purpose::Read)?)
    }

    /// Makes an empty file where nothing is.
    fn create_file(&self, path: &Path) -> Result<File>;

    fn perform(&self, operation: &Operation) -> Result<()>;

    /// Changes `file`, which is open for writing and was last known at `path`.
    fn edit(&self, path: &Path, file: &File, edit: &Edit) -> Result<()>;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Read,
    Write,
    /// To be emptied at once.
    Overwrite,
}

/// A change to names or attributes. It happens whole or not at all.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Operation {
    CreateFolder {
        path: PathBuf,
    },
    CreateLink {
        path: PathBuf,
        target: String,
    },
    HardLink {
        from: PathBuf,
        to: PathBuf,
    },
    /// Of a file, a link or an empty folder.
    Remove {
        path: PathBuf,
    },
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    SetMode {
        path: PathBuf,
        mode: u32,
    },
    SetTimes {
        path: PathBuf,
        accessed: Option<Moment>,
        modified: Option<Moment>,
    },
    /// Only a restore does this.
    SetOwner {
        path: PathBuf,
        user: u32,
        group: u32,
    },
}

impl Operation {
    /// The one or two paths that it touches, in the order of its fields.
    pub fn paths(&self) -> Vec<&Path> {
        match self {
            Self::HardLink { from, to } | Self::Rename { from, to } => vec![from, to],
            Self::CreateFolder { path }
            | Self::CreateLink { path, .. }
            | Self::Remove { path }
            | Self::SetMode { path, .. }
            | Self::SetTimes { path, .. }
            | Self::SetOwner { path, .. } => vec![path],
        }
    }
}

/// A change to an open file. A write may fail halfway.
pub(super) enum Edit<'a> {
    /// At the offset, or else at the end.
    Write(Option<u64>, &'a [u8]),
    Resize(u64),
    SetTimes {
        accessed: Option<Moment>,
        modified: Option<Moment>,
    },
}

impl Edit<'_> {
    /// How many leading bytes of a file of `size` bytes stay as they are.
    pub fn spares(&self, size: u64) -> u64 {
        match *self {
            Self::Write(Some(offset), _) | Self::Resize(offset) => offset.min(size),
            Self::Write(None, _) | Self::SetTimes { .. } => size,
        }
    }
}
