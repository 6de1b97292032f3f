//! Where skills come from, as users write it and as the lock file keeps it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::Error;

const ARCHIVES: [&str; 2] = [".zip", ".skill"];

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
}

/// Where to get skills from, and which of them.
#[derive(Clone)]
pub struct Source {
    text: String,
    reference: Option<String>,
    subfolder: Option<String>,
    pub(super) skills: Vec<String>,
}

impl Source {
    /// A git URL, `owner/repo[/FOLDER]` on GitHub, a folder, or a `.zip` or `.skill` file. It is checked when used.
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

/// An origin, and the folder in it to look in.
pub struct Address {
    pub origin: Origin,
    pub subfolder: String,
}

impl Address {
    /// A relative path starts at `base`.
    pub fn parse(source: &Source, base: &Path) -> Result<Self, Error> {
        let Source { text, reference, subfolder, .. } = source.clone();
        let mut source = match base.join(&text).canonicalize().ok().filter(|_| !text.is_empty()) {
            Some(path) if reference.is_none() => Self { origin: Origin::Local { path }, subfolder: String::new() },
            Some(path) => Self::git(&path.to_string_lossy(), None, ""),
            None => Self::remote(&text, base)?,
        };
        if let Origin::Git { reference: slot, .. } = &mut source.origin {
            *slot = reference.or(slot.take());
        }
        source.subfolder = subfolder.unwrap_or(source.subfolder);
        Ok(source)
    }

    fn remote(text: &str, base: &Path) -> Result<Self, Error> {
        let (address, reference) = text.split_once('#').map_or((text, None), |(address, at)| (address, Some(at)));
        let is_archive = ARCHIVES.iter().any(|end| address.to_lowercase().ends_with(end));
        if let Some(url) = url::Url::parse(address).ok().filter(|_| address.contains("://")) {
            if url.password().is_some() || (url.scheme().starts_with("http") && !url.username().is_empty()) {
                let remedy = "leave them out, and let a git credential helper give them";
                return Err(Error::Invalid(format!(
                    "the URL holds credentials, which the lock file would keep; {remedy}"
                )));
            } else if is_archive {
                return Err(Error::Invalid(format!("{text} is an archive; download it, and add the file")));
            }
            return Ok(Self::web_page(&url).unwrap_or_else(|| Self::git(address, reference, "")));
        }
        let parts: Vec<_> = address.trim_end_matches('/').splitn(3, '/').collect();
        let is_word = |word: &str| word.starts_with(char::is_alphanumeric) && !word.contains(['.', ':', ' ', '\\']);
        match parts[..] {
            [first, ..] if first.contains('@') && first.contains(':') => Ok(Self::git(address, reference, "")),
            // A slip in a local path must not fetch a stranger's repository.
            [owner, name, ref rest @ ..] if is_word(owner) && !is_archive && !base.join(owner).exists() => {
                let (name, at) = name.split_once('@').map_or((name, None), |(name, at)| (name, Some(at)));
                let url = format!("https://github.com/{owner}/{}.git", name.trim_end_matches(".git"));
                Ok(Self::git(&url, reference.or(at), rest.first().unwrap_or(&"")))
            }
            _ => Err(Error::NotFound(format!("there is no file or folder {text}; give one, a git URL or owner/repo"))),
        }
    }

    /// The address that a browser shows for a folder or a `SKILL.md` on GitHub.
    fn web_page(url: &url::Url) -> Option<Self> {
        let path = percent_encoding::percent_decode_str(url.path()).decode_utf8().ok()?;
        let parts: Vec<_> = path.trim_end_matches("/SKILL.md").trim_matches('/').splitn(5, '/').collect();
        match (url.host_str()?, &parts[..]) {
            ("github.com", [owner, name, "tree" | "blob", reference, rest @ ..]) => {
                let url = format!("https://github.com/{owner}/{name}.git");
                Some(Self::git(&url, Some(reference), rest.first().unwrap_or(&"")))
            }
            _ => None,
        }
    }

    fn git(url: &str, reference: Option<&str>, subfolder: &str) -> Self {
        Self {
            origin: Origin::Git { git: url.into(), reference: reference.map(Into::into) },
            subfolder: subfolder.into(),
        }
    }
}

impl Origin {
    /// What a skill at the top is called if its front matter does not say.
    pub fn name(&self) -> String {
        let path = match self {
            Self::Git { git, .. } => Path::new(git.rsplit(':').next().unwrap_or(git)),
            Self::Local { path } => path,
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
        }
    }
}
