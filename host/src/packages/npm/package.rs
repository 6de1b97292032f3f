//! A package of the registry: how one is named.

use std::fmt;

use crate::packages::Spec;

/// Installed without a grant.
const WELL_KNOWN: &str = "\
    ajv ajv-formats axios chalk commander csv-parse dayjs docx dotenv gray-matter js-yaml jszip lodash markdown-it \
    marked minimist papaparse pdf-lib pptxgenjs semver turndown uuid yaml zod";

const MAX_BYTES: usize = 214;

/// Neither part can be taken for an option, a path or an address.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Package {
    name: String,
    /// A range or a tag, or empty for any version.
    versions: String,
}

impl Spec for Package {
    /// Reads `marked`, `npm:marked` or `@scope/name@^2`.
    fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix("npm:").unwrap_or(text);
        let (name, versions) = text.rsplit_once('@').filter(|(name, _)| !name.is_empty()).unwrap_or((text, ""));
        Self::new(name, versions)
    }

    fn name(&self) -> &str {
        &self.name
    }

    fn is_well_known(&self) -> bool {
        WELL_KNOWN.split(' ').any(|name| name == self.name)
    }

    /// Any version, since one in a grant would bind for the skill's other folders too.
    fn to_grant(&self) -> String {
        self.name.clone()
    }
}

impl Package {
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

    pub fn versions(&self) -> Option<&str> {
        Some(self.versions.as_str()).filter(|versions| !versions.is_empty())
    }

    /// The versions that are in both ranges. `None` if this is one version already, or if either is a tag.
    pub fn narrowed_by(&self, other: &Self) -> Option<Self> {
        let is_range = |text: &&str| !text.starts_with(char::is_alphabetic) && !text.contains(" - ");
        let (ours, theirs) = (self.versions().filter(is_range)?, other.versions().filter(is_range)?);
        let is_exact = ours.split('.').count() == 3 && ours.chars().all(|c| c.is_ascii_digit() || c == '.');
        if is_exact || ours == theirs {
            return None;
        }
        let mut alternatives = Vec::new();
        for one in ours.split("||") {
            alternatives.extend(theirs.split("||").map(|another| format!("{} {}", one.trim(), another.trim())));
        }
        Self::new(&self.name, &alternatives.join(" || "))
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
