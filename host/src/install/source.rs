//! Where skills come from, as users write it and as the lock file keeps it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Origin {
    Git {
        git: String,
        #[serde(rename = "ref", skip_serializing_if = "Option::is_none")]
        reference: Option<String>,
    },
    /// A folder or an archive.
    Local { path: PathBuf },
    /// The address under which `.well-known` lists skills.
    Site { site: String },
}

/// Where to get skills from, and which of them.
#[derive(Clone)]
pub struct Source {
    pub(super) text: String,
    pub(super) reference: Option<String>,
    pub(super) subfolder: Option<String>,
    pub(super) skills: Vec<String>,
}

impl Source {
    /// A git URL, `owner/repo[@SKILL][/FOLDER]` on GitHub, a site, a folder, or a `.zip` or `.skill` file.
    ///
    /// It is checked when used.
    pub fn new(source: impl Into<String>) -> Self {
        Self { text: source.into(), reference: None, subfolder: None, skills: Vec::new() }
    }

    /// Sets the branch, tag or commit. With one, a folder is read as a repository. Default: the default branch.
    pub fn reference(mut self, reference: impl Into<String>) -> Self {
        self.reference = Some(reference.into());
        self
    }

    /// Looks only in this folder of the source.
    pub fn subfolder(mut self, subfolder: impl Into<String>) -> Self {
        self.subfolder = Some(subfolder.into());
        self
    }

    /// Picks a skill by name, beside those picked before. Default: all that do not lie inside another.
    pub fn skill(mut self, name: impl Into<String>) -> Self {
        self.skills.push(name.into());
        self
    }
}

impl Origin {
    /// What a skill at the top is called if its front matter does not say.
    pub fn name(&self) -> String {
        let path = match self {
            Self::Git { git, .. } => Path::new(git.rsplit(':').next().unwrap_or(git)),
            Self::Local { path } => path,
            Self::Site { .. } => Path::new("site"),
        };
        path.file_stem().unwrap_or("skill".as_ref()).to_string_lossy().into_owned()
    }

    /// Whether the two differ at most in their ref.
    pub fn is_same_place(&self, other: &Self) -> bool {
        let plain = |url: &str| url.trim_end_matches('/').trim_end_matches(".git").to_owned();
        match (self, other) {
            (Self::Git { git: one, .. }, Self::Git { git: other, .. }) => plain(one) == plain(other),
            _ => self == other,
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Git { git, reference: None } => write!(f, "{git}"),
            Self::Git { git, reference: Some(reference) } => write!(f, "{git}#{reference}"),
            Self::Local { path } => write!(f, "{}", path.display()),
            Self::Site { site } => write!(f, "{site}"),
        }
    }
}
