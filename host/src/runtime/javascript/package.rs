//! A package of the registry: how one is named, declared and granted.

use std::fmt;
use std::path::Path;

use super::manifests::Manifests;
use super::tables::{self, WELL_KNOWN};
use crate::runtime::survey::Sources;

/// Tells a grant for npm from one for Python. A grant without it holds for both.
const PREFIX: &str = "npm:";

const MAX_BYTES: usize = 214;

/// Neither part can be taken for an option, a path or an address.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Package {
    name: String,
    /// A range or a tag, or empty for any version.
    versions: String,
}

impl Package {
    /// Reads `marked`, `npm:marked` or `@scope/name@^2`.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix(PREFIX).unwrap_or(text);
        let (name, versions) = text.rsplit_once('@').filter(|(name, _)| !name.is_empty()).unwrap_or((text, ""));
        Self::new(name, versions)
    }

    pub fn new(name: &str, versions: &str) -> Option<Self> {
        let made_of = |text: &str, more: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || more.contains(c));
        let is_word = |word: &str| word.starts_with(|c: char| c.is_ascii_alphanumeric()) && made_of(word, "-_.");
        let is_name = match name.strip_prefix('@').and_then(|scoped| scoped.split_once('/')) {
            Some((scope, rest)) => is_word(scope) && is_word(rest),
            None => is_word(name),
        };
        let versions = versions.trim();
        let is_file = |text: &str| [".tgz", ".tar", ".gz"].iter().any(|end| text.to_ascii_lowercase().ends_with(end));
        let is_range = made_of(versions, " .^~<>=|*+-") && !versions.starts_with('.') && !is_file(versions);
        let fits = name.len().max(versions.len()) <= MAX_BYTES;
        (is_name && is_range && fits && !is_file(name)).then(|| Self { name: name.into(), versions: versions.into() })
    }

    /// What the skill declares of the package `name`, nearest to its folder `from`. An error says why it is refused.
    pub fn declared(sources: &Sources, from: &Path, name: &str) -> Option<Result<Self, String>> {
        Manifests::default().declared(sources, from, name)
    }

    /// The user's grant for the package `name`. A version in it binds, whatever the skill declares.
    pub fn granted<'a>(grants: impl IntoIterator<Item = &'a String>, name: &str) -> Option<Self> {
        let matching = grants.into_iter().filter_map(|text| Self::parse(text)).filter(|grant| grant.name == name);
        matching.max_by_key(|grant| !grant.versions.is_empty())
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn versions(&self) -> Option<&str> {
        Some(self.versions.as_str()).filter(|versions| !versions.is_empty())
    }

    pub fn is_well_known(&self) -> bool {
        tables::lists(WELL_KNOWN, &self.name)
    }

    /// What `--with` takes to allow any version of it.
    pub fn grant(&self) -> String {
        format!("{PREFIX}{}", self.name)
    }
}

impl fmt::Display for Package {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.versions().map_or(Ok(()), |versions| write!(f, "@{versions}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_and_ranges_are_read() {
        for text in ["marked", "marked@latest", "@a/b.js", "@a/b@>=1.2 <3 || ^4.0.0-rc.1"] {
            assert_eq!(Package::parse(text).unwrap().to_string(), text);
            assert_eq!(Package::parse(&format!("npm:{text}")), Package::parse(text));
        }
    }

    #[test]
    fn nothing_but_the_registry_can_be_named() {
        for text in ["", "-g", "../a", "a/b", "@a", "@a/../b", "a.tgz", "https://example.com/a", "a==1"] {
            assert_eq!(Package::parse(text), None, "{text}");
        }
        for versions in ["..", "~/a", "a.TGZ", "file:a", "user/repo", "git+ssh://example.com/a", "npm:b@1", "1\n2"] {
            assert_eq!(Package::new("a", versions), None, "{versions}");
        }
    }
}
