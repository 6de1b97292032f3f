//! What a call did to files.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::journal::Conflict;
use crate::policy::Refusal;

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
