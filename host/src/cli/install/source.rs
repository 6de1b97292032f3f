//! Where skills come from, as users write it and as the lock file keeps it.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wasm_skill::Error;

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

/// An origin, and the folder in it to look in.
#[derive(Debug, PartialEq)]
pub struct Source {
    pub origin: Origin,
    pub subfolder: String,
}

impl Source {
    pub fn parse(text: &str, reference: Option<String>, subfolder: Option<String>) -> Result<Self, Error> {
        let mut source = match Path::new(text).canonicalize() {
            Ok(path) if reference.is_none() => Self { origin: Origin::Local { path }, subfolder: String::new() },
            Ok(path) => Self::git(&path.to_string_lossy(), None, ""),
            Err(_) => Self::remote(text)?,
        };
        if let Origin::Git { reference: slot, .. } = &mut source.origin {
            *slot = reference.or(slot.take());
        }
        source.subfolder = subfolder.unwrap_or(source.subfolder);
        Ok(source)
    }

    fn remote(text: &str) -> Result<Self, Error> {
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
            [owner, name, ref rest @ ..] if is_word(owner) && !is_archive && !Path::new(owner).exists() => {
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
