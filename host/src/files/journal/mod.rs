//! The undo journal: a way back from everything that a call changes.
//!
//! A call's changes go through its `transaction`, whose `recorder` builds a `tree` of what was touched and writes it to
//! one file (`format`), which stays locked while the call lives. A rollback, an undo and a redo all read such a file
//! back (`recover`), `plan`, and `restore`.

mod changes;
mod compare;
pub(super) mod databases;
mod format;
mod history;
mod inspect;
mod keep;
mod originals;
mod plan;
mod put_back;
mod recorder;
mod recover;
mod repositories;
mod restore;
mod retention;
mod risks;
mod run;
mod set_aside;
mod transaction;
mod tree;
mod undo;
mod unfinished;
mod version1;
mod writer;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, SystemTime};

pub use self::history::Checkpoint;
pub(super) use self::originals::copy_to_new_file;
pub use self::restore::Conflict;
pub use self::run::Run;
pub(crate) use self::run::RunState;
pub(super) use self::transaction::Transaction;
pub(crate) use self::transaction::{Author, Label};
pub use self::undo::Undone;
use crate::policy::Shares;

/// The journal's folder, which all workspaces and processes share.
pub(crate) struct Journal {
    dir: PathBuf,
    /// Bytes that this process has added since it last looked for something to evict.
    added: AtomicU64,
    is_evicting: AtomicBool,
    evictor: OnceLock<retention::Evictor>,
    shares: Shares,
}

/// The two histories of a workspace.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Series {
    /// Calls, which an undo reverses.
    Done,
    /// Undos, which a redo reverses.
    Undone,
}

impl Series {
    fn opposite(self) -> Self {
        if self == Self::Done { Self::Undone } else { Self::Done }
    }

    /// Starts the name of each of its files.
    fn key(self, workspace: &Path) -> String {
        workspace_key(workspace) + if self == Self::Undone { "-undone" } else { "" }
    }
}

impl Journal {
    #[cfg(test)]
    pub fn new(state_dir: &Path) -> Self {
        Self::bounded(state_dir, Shares::default())
    }

    pub fn bounded(state_dir: &Path, shares: Shares) -> Self {
        Self {
            dir: state_dir.join("journal"),
            added: AtomicU64::new(0),
            is_evicting: AtomicBool::new(false),
            evictor: OnceLock::new(),
            shares,
        }
    }

    /// Every file in the journal, oldest first.
    fn files(&self) -> io::Result<Vec<FileName>> {
        let entries = match self.dir.read_dir() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut names: Vec<_> =
            entries.filter_map(|entry| FileName::parse(entry.ok()?.file_name().to_str()?)).collect();
        names.sort_by_key(|name| name.started);
        Ok(names)
    }

    fn path(&self, name: &FileName) -> PathBuf {
        let started = name.started.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos();
        self.dir.join(format!("{}.{started}.{}.{}", name.series, name.unit, name.call))
    }
}

/// What a file's name says, so that choosing and evicting need not open it.
#[derive(Clone, Debug)]
struct FileName {
    /// A [`Series::key`].
    series: String,
    started: SystemTime,
    /// The id of what is undone as one: the run, or else the call.
    unit: String,
    call: String,
}

impl FileName {
    fn new(workspace: &Path, series: Series, unit: &str, call: &str) -> Self {
        Self { series: series.key(workspace), started: SystemTime::now(), unit: unit.into(), call: call.into() }
    }

    fn parse(name: &str) -> Option<Self> {
        let [series, started, unit, call] = name.split('.').collect::<Vec<_>>()[..] else { return None };
        let started = SystemTime::UNIX_EPOCH + Duration::from_nanos(started.parse().ok()?);
        Some(Self { series: series.into(), started, unit: unit.into(), call: call.into() })
    }
}

pub(super) fn workspace_key(workspace: &Path) -> String {
    blake3::hash(workspace.as_os_str().as_encoded_bytes()).to_hex()[..24].into()
}

/// Names a call or a run. It is short enough to type, and need not be hard to guess.
pub(crate) fn new_id() -> String {
    use std::hash::BuildHasher;
    format!("{:012x}", std::hash::RandomState::new().hash_one(SystemTime::now()) >> 16)
}
