use std::io;
use std::path::{Path, PathBuf};

/// Why a skill could not be read. Each message names the file or folder, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[error("{}: {}", self.path().display(), self.reason())]
#[non_exhaustive]
pub enum SkillError {
    /// The operating system refused.
    #[non_exhaustive]
    Io {
        /// What was being read.
        path: PathBuf,
        /// The system's error, which the message includes.
        error: io::Error,
    },
    /// A symbolic link leads to nothing.
    #[non_exhaustive]
    BrokenLink {
        /// The link.
        path: PathBuf,
        /// What it points at.
        target: PathBuf,
    },
    /// The folder holds no `SKILL.md`.
    #[non_exhaustive]
    NotASkill {
        /// The folder.
        path: PathBuf,
    },
    /// `SKILL.md` is a folder, a pipe or a device.
    #[non_exhaustive]
    NotAFile {
        /// The `SKILL.md`.
        path: PathBuf,
    },
    /// The text is neither UTF-8 nor UTF-16 with a byte-order mark.
    #[non_exhaustive]
    Encoding {
        /// The `SKILL.md`.
        path: PathBuf,
        /// The first line that could not be decoded, from 1.
        line: usize,
    },
    /// The front matter is missing, is not closed, or cannot be read even leniently.
    #[non_exhaustive]
    FrontMatter {
        /// The `SKILL.md`.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// `skill.toml` cannot be understood.
    #[non_exhaustive]
    Manifest {
        /// The `skill.toml`.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The front matter has no description, so no model could choose the skill.
    #[non_exhaustive]
    NoDescription {
        /// The `SKILL.md`.
        path: PathBuf,
    },
    /// A file or folder is past a limit.
    #[non_exhaustive]
    Limit {
        /// The file or folder.
        path: PathBuf,
        /// Which limit it passed.
        reason: String,
    },
    /// Another skill of the same name takes precedence.
    #[non_exhaustive]
    Shadowed {
        /// The `SKILL.md` that is not used.
        path: PathBuf,
        /// The name that both have.
        name: String,
        /// The folder of the skill that is used.
        by: PathBuf,
    },
}

impl SkillError {
    /// The file or folder at fault.
    pub fn path(&self) -> &Path {
        match self {
            Self::Io { path, .. }
            | Self::BrokenLink { path, .. }
            | Self::NotASkill { path }
            | Self::NotAFile { path }
            | Self::Encoding { path, .. }
            | Self::FrontMatter { path, .. }
            | Self::Manifest { path, .. }
            | Self::NoDescription { path }
            | Self::Limit { path, .. }
            | Self::Shadowed { path, .. } => path,
        }
    }

    /// The message without the path.
    pub(super) fn reason(&self) -> String {
        match self {
            Self::Io { error, .. } => format!("cannot be read: {error}"),
            Self::BrokenLink { target, .. } => {
                format!("links to {}, which does not exist; correct or remove the link", target.display())
            }
            Self::NotASkill { .. } => "holds no SKILL.md; name a skill's folder".into(),
            Self::NotAFile { .. } => "is not a regular file; SKILL.md must be a text file".into(),
            Self::Encoding { line, .. } => format!("line {line} is not UTF-8; save the file with the UTF-8 encoding"),
            Self::FrontMatter { reason, .. } | Self::Manifest { reason, .. } | Self::Limit { reason, .. } => {
                reason.clone()
            }
            Self::NoDescription { .. } => {
                "has no description; add `description:` with what the skill does and when to use it".into()
            }
            Self::Shadowed { name, by, .. } => {
                format!("the name `{name}` is taken by {}; rename one of them to use both", by.display())
            }
        }
    }

    pub(super) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| match path.read_link() {
            Ok(target) if error.kind() == io::ErrorKind::NotFound => Self::BrokenLink { path: path.into(), target },
            _ => Self::Io { path: path.into(), error },
        }
    }

    pub(super) fn limit(path: &Path, reason: String) -> Self {
        Self::Limit { path: path.into(), reason }
    }

    pub(super) fn front_matter(path: &Path, reason: impl Into<String>) -> Self {
        Self::FrontMatter { path: path.into(), reason: reason.into() }
    }
}
