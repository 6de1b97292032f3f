//! What is kept on record of each call.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::Change;

use crate::files::journal::Conflict;

use super::Ending;

use crate::policy::Refusal;
use crate::policy::Stop;

/// One call of a function, a script, a shell command or a file tool.
///
/// A guest or a model chose much of the text in it. The value of a granted secret is never there.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CallRecord {
    /// The version of this format.
    pub version: u32,
    /// Names the call, also for undo.
    pub id: String,
    /// The agent run that it was part of.
    pub run: Option<String>,
    /// The dry run that it was part of. Its `changes` were then not made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dry_run: Option<String>,
    /// When it began, in RFC 3339 and UTC.
    pub time: String,
    /// The workspace's real path.
    pub workspace: PathBuf,
    /// The skill whose grants it had.
    pub skill: Option<String>,
    /// That skill's folder.
    pub folder: Option<PathBuf>,
    /// The digest of that folder's content.
    pub digest: Option<String>,
    /// The function, script or tool, or `bash`.
    pub target: String,
    /// A function's or tool's object, or a script's list. Long ones are cut short.
    pub arguments: Value,
    /// The real files that it opened to read.
    pub read: Vec<PathBuf>,
    /// The real files and folders that it left different.
    pub changes: Vec<Change>,
    /// What it had changed before it was stopped, and is now as it was.
    pub rolled_back: Vec<PathBuf>,
    /// What that rollback left alone.
    pub conflicts: Vec<Conflict>,
    /// How many paths the four lists above leave out. Each holds at most 1,000.
    pub paths_left_out: usize,
    /// Each `host:port` to which a request was let through.
    pub hosts: Vec<String>,
    /// The command line of each host program that ran outside the sandbox. Undo does not cover these.
    pub programs: Vec<Vec<String>>,
    /// The command line of each host program that ran confined. Its changes are among the call's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub confined: Vec<Vec<String>>,
    /// What the policy did not allow.
    pub refusals: Vec<Refusal>,
    /// The time that counted against its limit, in microseconds.
    pub duration_us: u64,
    /// The most guest memory that it held at once, in bytes.
    pub memory: u64,
    /// How it ended.
    pub outcome: Verdict,
    /// The status that the `wasm-skill` command exits with for it.
    pub exit_code: u8,
    /// Why it was stopped, or could not start.
    pub message: Option<String>,
}

/// How a recorded call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Verdict {
    /// It returned a value, or exited with 0.
    Succeeded,
    /// It returned an error, or exited with another status.
    Failed,
    /// It passed a limit.
    Limit,
    /// The guest crashed.
    Trapped,
    /// Its caller gave it up.
    Cancelled,
    /// The host could not carry it out.
    Error,
}

impl From<&Ending> for Verdict {
    fn from(ending: &Ending) -> Self {
        match ending {
            Ending::Returned(_) | Ending::Exited(0) => Self::Succeeded,
            Ending::Failed(_) | Ending::Exited(_) => Self::Failed,
            Ending::Stopped(Stop::Trap(_)) => Self::Trapped,
            Ending::Stopped(Stop::Cancelled) => Self::Cancelled,
            Ending::Stopped(_) => Self::Limit,
        }
    }
}
