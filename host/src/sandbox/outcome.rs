//! How a call ended, and what it did.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::files::journal::Conflict;
use crate::policy::Refusal;

/// What came of a call that started.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// How it ended.
    pub ending: Ending,
    /// What it wrote to stdout, if that was captured.
    pub stdout: Vec<u8>,
    /// What it wrote to stderr, if that was captured.
    pub stderr: Vec<u8>,
    /// What it did to files.
    pub effects: Effects,
    /// The time that counted against its limit.
    pub time: Duration,
    /// The most guest memory that it held at once, in bytes.
    pub memory: u64,
}

impl Outcome {
    /// Whether the function returned a value or the script exited with 0.
    pub fn success(&self) -> bool {
        self.exit_code() == 0
    }

    /// The status that the `wasm-skill` command exits with for this outcome.
    pub fn exit_code(&self) -> u8 {
        self.ending.exit_code()
    }
}

/// How a call ended.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Ending {
    /// The function returned this value.
    Returned(Value),
    /// The function returned this error.
    Failed(Value),
    /// The guest exited with this status.
    Exited(u8),
    /// The host stopped it.
    Stopped(Stop),
}

impl Ending {
    pub(crate) fn exit_code(&self) -> u8 {
        match self {
            Self::Returned(_) => 0,
            Self::Failed(_) => 1,
            Self::Exited(status) => *status,
            Self::Stopped(stop) => stop.exit_code(),
        }
    }
}

/// Why the host stopped a call. Each limit holds the bound that was passed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// It ran out of time.
    #[error("stopped at the time limit of {}; raise it with --timeout", humantime::format_duration(*.0))]
    Time(Duration),
    /// It asked for too much memory.
    #[error("stopped at the memory limit of {}; raise it with --max-memory", ByteSize(*.0))]
    Memory(u64),
    /// It printed too much.
    #[error("stopped at the output limit of {}; raise it with --max-output", ByteSize(*.0))]
    Output(u64),
    /// It wrote too much to files.
    #[error("stopped at the write limit of {}; raise it with --max-write", ByteSize(*.0))]
    Written(u64),
    /// It held too many files open.
    #[error("stopped at the limit of {0} open files; raise it with --max-open-files")]
    OpenFiles(u64),
    /// Its children nested too deeply.
    #[error("stopped at the depth limit of {0} nested programs; raise it with --max-depth")]
    Depth(u32),
    /// The guest crashed.
    #[error("the guest trapped: {0}")]
    Trap(String),
}

impl Stop {
    pub(crate) fn exit_code(&self) -> u8 {
        match self {
            Self::Time(_) => 124,
            Self::Output(_) | Self::Written(_) | Self::OpenFiles(_) | Self::Depth(_) => 126,
            Self::Trap(_) => 134,
            Self::Memory(_) => 137,
        }
    }
}

/// What a call did to files, and what it was refused.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Effects {
    /// The call's id, in the log and for [`Session::undo`](crate::Session::undo).
    pub id: String,
    /// The real files that it opened to read, up to 10,000.
    pub read: Vec<PathBuf>,
    /// The real files and folders that are different now, in order of their paths.
    pub changes: Vec<Change>,
    /// What it had changed before the host stopped it, and is now as it was.
    pub rolled_back: Vec<PathBuf>,
    /// What that rollback left alone.
    pub conflicts: Vec<Conflict>,
    /// Each file that it overwrote although someone else had edited it meanwhile, with the copy that was made first.
    pub set_aside: Vec<(PathBuf, PathBuf)>,
    /// The id of the dry run that it was part of. Its `changes` have then not been made.
    pub dry_run: Option<String>,
    /// What the policy did not allow.
    pub refusals: Vec<Refusal>,
    /// The `wasm-skill grant` command with which the user could lift those refusals for good.
    pub grant_command: Option<String>,
    /// Files that it left in the private `/tmp` or `$HOME`, which vanish with the session.
    pub leftovers: Vec<Leftover>,
}

/// A real file or folder that a call changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Change {
    /// Its path on the host.
    pub path: PathBuf,
    /// What became of it.
    pub kind: ChangeKind,
}

/// What became of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// It did not exist before.
    Created,
    /// Its content, mode or type is different.
    Modified,
    /// It no longer exists.
    Deleted,
}

impl ChangeKind {
    /// `None` for a path that came and went.
    pub(crate) fn between(existed: bool, exists: bool) -> Option<Self> {
        match (existed, exists) {
            (false, false) => None,
            (false, true) => Some(Self::Created),
            (true, true) => Some(Self::Modified),
            (true, false) => Some(Self::Deleted),
        }
    }
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Created => "created",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
        })
    }
}

/// A file in the session's private scratch space.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Leftover {
    /// Its path as the guest saw it.
    pub path: String,
    /// The command-line flag that would have put it on the real disk.
    pub flag: String,
}

impl fmt::Display for Leftover {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is in the sandbox's private space and is not kept; to keep it, pass {}", self.path, self.flag)
    }
}
