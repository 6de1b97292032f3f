//! How what is installed can differ from what the lock file says.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::Error;
use crate::files::ChangeKind;

/// Why replacing or removing a skill's folder takes force.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Clash {
    /// A skill of this name was installed from another source.
    #[error("{name} came from {origin}; pass --force to replace it")]
    #[non_exhaustive]
    OtherSource {
        /// The installed folder's name.
        name: String,
        /// Where that came from.
        origin: String,
    },
    /// The folder has changed since it was installed.
    #[error("{} has been edited; move it away, or pass --force to lose it", folder.display())]
    #[non_exhaustive]
    Edited {
        /// The skill's folder.
        folder: PathBuf,
    },
    /// The folder was put there in some other way.
    #[error("{} is not in the lock file; move it away, or pass --force to lose it", folder.display())]
    #[non_exhaustive]
    Unlocked {
        /// The skill's folder.
        folder: PathBuf,
    },
}

impl From<Clash> for Error {
    fn from(clash: Clash) -> Self {
        Self::Invalid(clash.to_string())
    }
}

/// One way in which the installed skills differ from the lock file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Drift {
    /// A locked skill is not installed.
    #[non_exhaustive]
    Missing {
        /// Its name in the lock file.
        name: String,
    },
    /// A locked skill has other content than is pinned.
    #[non_exhaustive]
    Changed {
        /// Its name in the lock file.
        name: String,
        /// Which files differ. There are none if the lock file does not list them.
        files: Vec<FileDrift>,
    },
    /// A skill is not in the lock file.
    #[non_exhaustive]
    Unlocked {
        /// Its folder, or what could not be read of it.
        path: PathBuf,
    },
}

/// One file of a skill that is not as it was installed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileDrift {
    /// Its path in the skill's folder.
    pub path: String,
    /// What became of it.
    pub kind: ChangeKind,
}

impl FileDrift {
    pub(super) fn between(pinned: &BTreeMap<String, String>, now: &BTreeMap<String, String>) -> Vec<Self> {
        let paths: BTreeSet<_> = pinned.keys().chain(now.keys()).filter(|_| !pinned.is_empty()).collect();
        let drift = |path: &String| {
            let kind = match (pinned.get(path), now.get(path)) {
                (None, _) => ChangeKind::Created,
                (_, None) => ChangeKind::Deleted,
                (before, after) if before == after => return None,
                _ => ChangeKind::Modified,
            };
            Some(Self { path: path.clone(), kind })
        };
        paths.into_iter().filter_map(drift).collect()
    }
}

impl fmt::Display for Drift {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing { name } => write!(f, "{name} is missing"),
            Self::Changed { name, .. } => write!(f, "{name} differs from the lock file"),
            Self::Unlocked { path } => write!(f, "{} is not in the lock file", path.display()),
        }
    }
}
