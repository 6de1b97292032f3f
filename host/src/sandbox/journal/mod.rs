//! The undo journal: the original of everything that a call changes.
//!
//! Each call that writes gets one file (`format`), which its `recorder` fills and keeps locked while the call lives.
//! `restore` reads it back, for a rollback and for an undo alike.

mod checkpoint;
mod diff;
mod format;
mod recorder;
mod restore;
mod retention;
mod run;
mod spot;
mod state;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::time::{Duration, SystemTime};

pub use self::checkpoint::{Checkpoint, Undone};
pub use self::diff::{Comparison, Diff};
pub(crate) use self::recorder::{Label, Recorder};
pub use self::restore::Conflict;
pub use self::run::Run;
pub(crate) use self::run::RunState;

/// The journal's folder, which all workspaces and processes share.
pub(crate) struct Journal {
    dir: PathBuf,
    /// Bytes that this process has added since it last looked for something to evict.
    added: AtomicU64,
}

impl Journal {
    pub fn new(state_dir: &Path) -> Self {
        Self { dir: state_dir.join("journal"), added: AtomicU64::new(0) }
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
        self.dir.join(format!("{}.{started}.{}.{}", name.workspace, name.unit, name.call))
    }
}

/// What a file's name says, so that choosing and evicting need not open it.
#[derive(Clone, Debug)]
struct FileName {
    workspace: String,
    started: SystemTime,
    /// The id of what is undone as one: the run, or else the call.
    unit: String,
    call: String,
}

impl FileName {
    fn new(workspace: &Path, unit: &str, call: &str) -> Self {
        Self { workspace: workspace_key(workspace), started: SystemTime::now(), unit: unit.into(), call: call.into() }
    }

    fn parse(name: &str) -> Option<Self> {
        let [workspace, started, unit, call] = name.split('.').collect::<Vec<_>>()[..] else { return None };
        let started = SystemTime::UNIX_EPOCH + Duration::from_nanos(started.parse().ok()?);
        Some(Self { workspace: workspace.into(), started, unit: unit.into(), call: call.into() })
    }
}

fn workspace_key(workspace: &Path) -> String {
    blake3::hash(workspace.as_os_str().as_encoded_bytes()).to_hex()[..24].into()
}

/// Names a call or a run. It is short enough to type, and need not be hard to guess.
pub(crate) fn new_id() -> String {
    use std::hash::BuildHasher;
    format!("{:012x}", std::hash::RandomState::new().hash_one(SystemTime::now()) >> 16)
}
