//! What the text that names a source may mean. Only the source itself can tell a branch from a skill or a folder.

use std::path::Path;

use url::Url;

use super::source::{Origin, Source};
use crate::Error;

const ARCHIVES: [&str; 2] = [".zip", ".skill"];
const FORGES: [(&str, &str); 2] = [("github:", "github.com"), ("gitlab:", "gitlab.com")];
/// The most names that are tried as one branch.
const MAX_BRANCH_NAMES: usize = 6;

/// An origin, and where to look in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub origin: Origin,
    pub subfolder: String,
    /// The one skill that it names.
    pub skill: Option<String>,
}

impl Address {
    /// The readings of `source`, of which the first that can be fetched is meant. A relative path starts at `base`.
    pub fn readings(source: &Source, base: &Path) -> Result<Vec<Self>, Error> {
        let Source { text, reference, subfolder, .. } = source;
        let mut readings = match base.join(text).canonicalize().ok().filter(|_| !text.is_empty()) {
            Some(path) if reference.is_none() => vec![Self::of(Origin::Local { path })],
            Some(path) => vec![Self::git(&path.to_string_lossy(), None, "")],
            None => Self::remote(text, base)?,
        };
        for reading in &mut readings {
            if let (Origin::Git { reference: slot, .. }, Some(_)) = (&mut reading.origin, reference) {
                slot.clone_from(reference);
            }
            reading.subfolder = subfolder.clone().unwrap_or(std::mem::take(&mut reading.subfolder));
        }
        Ok(readings)
    }

    fn remote(text: &str, base: &Path) -> Result<Vec<Self>, Error> {
        let (address, fragment) = text.split_once('#').map_or((text, None), |(address, at)| (address, Some(at)));
        let is_archive = ARCHIVES.iter().any(|end| address.to_lowercase().ends_with(end));
        if let Some(url) = Url::parse(address).ok().filter(|_| address.contains("://")) {
            if url.password().is_some() || (url.scheme().starts_with("http") && !url.username().is_empty()) {
                let remedy = "leave them out, and let a git credential helper give them";
                return Err(Error::Invalid(format!(
                    "the URL holds credentials, which the lock file would keep; {remedy}"
                )));
            } else if is_archive {
                return Err(Error::Invalid(format!("{text} is an archive; download it, and add the file")));
            }
            return Ok(Self::web_page(&url).unwrap_or_else(|| Self::repository_or_site(&url, address, fragment)));
        }
        let forge = FORGES.iter().find_map(|(prefix, host)| Some((*host, address.strip_prefix(prefix)?)));
        let (host, path) = forge.unwrap_or((FORGES[0].1, address));
        let parts: Vec<_> = path.trim_end_matches('/').splitn(3, '/').collect();
        let is_word = |word: &str| word.starts_with(char::is_alphanumeric) && !word.contains(['.', ':', ' ', '\\']);
        match parts[..] {
            [first, ..] if first.contains('@') && first.contains(':') => Ok(Self::at(address, fragment, "")),
            // GitLab has groups within groups.
            [_, _, ..] if host == FORGES[1].1 => {
                let (path, at) = path.split_once('@').map_or((path, None), |(path, at)| (path, Some(at)));
                Ok(Self::short(&clone_url(host, path), at, fragment, ""))
            }
            // A slip in a local path must not fetch a stranger's repository.
            [owner, name, ref rest @ ..]
                if is_word(owner) && !is_archive && (forge.is_some() || !base.join(owner).exists()) =>
            {
                let (name, at) = name.split_once('@').map_or((name, None), |(name, at)| (name, Some(at)));
                Ok(Self::short(&clone_url(host, &format!("{owner}/{name}")), at, fragment, rest.first().unwrap_or(&"")))
            }
            _ => Err(Error::NotFound(format!("there is no file or folder {text}; give one, a git URL or owner/repo"))),
        }
    }

    /// `owner/repo@at/rest#fragment`
    fn short(url: &str, at: Option<&str>, fragment: Option<&str>, rest: &str) -> Vec<Self> {
        let Some(at) = at else { return Self::at(url, fragment, rest) };
        let as_skill = Self { skill: Some(at.into()), ..Self::git(url, fragment, rest) };
        match fragment {
            Some(_) => vec![as_skill],
            None => [Self::on_branch(url, &format!("{at}/{rest}")), vec![as_skill]].concat(),
        }
    }

    /// `#REF`, or `#REF@SKILL`.
    fn at(url: &str, fragment: Option<&str>, subfolder: &str) -> Vec<Self> {
        let split = fragment.and_then(|fragment| fragment.rsplit_once('@'));
        let with_skill = split.map(|(reference, skill): (&str, &str)| Self {
            skill: Some(skill.into()),
            ..Self::git(url, Some(reference).filter(|reference| !reference.is_empty()), subfolder)
        });
        [Self::git(url, fragment, subfolder)].into_iter().chain(with_skill).collect()
    }

    /// `path` is a branch, which may have slashes, and then a folder.
    fn on_branch(url: &str, path: &str) -> Vec<Self> {
        let names: Vec<_> = path.trim_matches('/').split('/').collect();
        let split = |at| Self::git(url, Some(&names[..at].join("/")), &names[at..].join("/"));
        (1..=names.len().min(MAX_BRANCH_NAMES)).map(split).collect()
    }

    /// The address that a browser shows for a folder or a `SKILL.md`, on GitHub or any GitLab, or for a site's list.
    fn web_page(url: &Url) -> Option<Vec<Self>> {
        let path = percent_encoding::percent_decode_str(url.path()).decode_utf8().ok()?;
        let (path, site) = (path.trim_end_matches("/SKILL.md").trim_matches('/'), url.origin().ascii_serialization());
        if !url.scheme().starts_with("http") {
            return None;
        } else if let Some((repository, rest)) = path.split_once("/-/tree/").or_else(|| path.split_once("/-/blob/")) {
            return Some(Self::on_branch(&format!("{site}/{repository}.git"), rest));
        }
        match (url.host_str()?, &path.splitn(4, '/').collect::<Vec<_>>()[..]) {
            ("github.com", [owner, name, "tree" | "blob", rest]) => {
                Some(Self::on_branch(&clone_url("github.com", &format!("{owner}/{name}")), rest))
            }
            _ => {
                let (above, below) = path.split_once(".well-known/")?;
                let skill = below.split('/').nth(1).filter(|name| *name != "index.json").map(Into::into);
                let site = format!("{site}/{above}").trim_end_matches('/').to_owned();
                Some(vec![Self { skill, ..Self::of(Origin::Site { site }) }])
            }
        }
    }

    fn repository_or_site(url: &Url, address: &str, fragment: Option<&str>) -> Vec<Self> {
        let is_forge = FORGES.iter().any(|(_, host)| url.host_str() == Some(host));
        let may_be_site = url.scheme().starts_with("http") && !is_forge && !address.ends_with(".git");
        let site = Self::of(Origin::Site { site: address.trim_end_matches('/').into() });
        Self::at(address, fragment, "").into_iter().chain((may_be_site && fragment.is_none()).then_some(site)).collect()
    }

    fn git(url: &str, reference: Option<&str>, subfolder: &str) -> Self {
        let origin = Origin::Git { git: url.into(), reference: reference.map(Into::into) };
        Self { subfolder: subfolder.into(), ..Self::of(origin) }
    }

    fn of(origin: Origin) -> Self {
        Self { origin, subfolder: String::new(), skill: None }
    }
}

fn clone_url(host: &str, repository: &str) -> String {
    format!("https://{host}/{}.git", repository.trim_end_matches('/').trim_end_matches(".git"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_has_its_readings_in_order() {
        for (text, expected) in [
            ("o/r@pdf", "github.com/o/r.git#pdf  | github.com/o/r.git  pdf"),
            ("github:o/r#v1@pdf", "github.com/o/r.git#v1@pdf  | github.com/o/r.git#v1  pdf"),
            ("o/r@pdf#v1", "github.com/o/r.git#v1  pdf"),
            ("https://github.com/o/r/tree/fix/x", "github.com/o/r.git#fix x | github.com/o/r.git#fix/x "),
            ("gitlab:g/sub/r", "gitlab.com/g/sub/r.git "),
            ("https://git.test/g/s/r/-/blob/main/SKILL.md", "git.test/g/s/r.git#main "),
            ("https://a.test/docs/.well-known/skills/pdf/SKILL.md", "a.test/docs  pdf"),
            ("https://a.test/", "a.test/  | a.test "),
        ] {
            let readings = Address::readings(&Source::new(text), Path::new("/nowhere")).unwrap();
            let shown = |it: &Address| format!("{} {} {}", it.origin, it.subfolder, it.skill.as_deref().unwrap_or(""));
            let shown = readings.iter().map(shown).collect::<Vec<_>>().join("| ").replace("https://", "");
            assert_eq!(shown.trim_end(), expected.trim_end(), "{text}");
        }
    }
}
