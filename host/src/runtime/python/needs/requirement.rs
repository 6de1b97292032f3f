//! One requirement, checked so that it can only name a package in the user's own index.

use std::fmt::{self, Display};

use super::tables::{NATIVE, WELL_KNOWN};

const MAX_BYTES: usize = 300;

/// A package's name, with optional extras, versions and an environment marker, as in PEP 508. Never a URL or a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Requirement {
    /// In the normal form of PEP 503.
    name: String,
    /// The extras and versions, without spaces.
    versions: String,
    marker: Option<String>,
}

impl Requirement {
    /// `None` unless `text` is a plain requirement.
    pub fn parse(text: &str) -> Option<Self> {
        let made_of = |text: &str, more: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || more.contains(c));
        let (spec, marker) = text.split_once(';').map_or((text, None), |(spec, marker)| (spec, Some(marker.trim())));
        let spec = spec.trim();
        let (name, versions) = spec.split_at(spec.find(|c| " \t[(<>=!~".contains(c)).unwrap_or(spec.len()));
        let versions: String = versions.split([' ', '\t', '(', ')']).collect();
        let after_extras = versions.strip_prefix('[').and_then(|rest| rest.split_once(']')).map(|(_, rest)| rest);
        let constraints = after_extras.unwrap_or(&versions);
        let is_plain = text.len() <= MAX_BYTES
            && name.starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.ends_with(|c: char| c.is_ascii_alphanumeric())
            && made_of(name, "-_.")
            && ![".whl", ".zip", ".gz", ".tar"].iter().any(|ending| name.ends_with(ending))
            && made_of(&versions, "[]-_.,<>=!~*+")
            && (constraints.is_empty() || constraints.starts_with(['<', '>', '=', '!', '~']))
            && !spec.contains(" -")
            && marker.is_none_or(|marker| !marker.is_empty() && made_of(marker, " _.<>=!~'\"()"));
        is_plain.then(|| Self { name: normalise(name), versions, marker: marker.map(str::to_owned) })
    }

    /// The package `name` of one of the tables, in any version.
    pub(super) fn any_version_of(name: &str) -> Self {
        Self { name: name.to_owned(), versions: String::new(), marker: None }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it applies to some platforms or Python versions only.
    pub fn is_conditional(&self) -> bool {
        self.marker.is_some()
    }

    /// Whether it needs no grant. Extras bring in packages that the table does not vouch for.
    pub fn is_well_known(&self) -> bool {
        !self.versions.starts_with('[') && WELL_KNOWN.iter().any(|(_, package)| *package == self.name)
    }

    /// Whether it may be installed. A grant covers a package by its name.
    pub fn is_allowed_by(&self, grants: &[Self]) -> bool {
        self.is_well_known() || grants.iter().any(|grant| grant.name == self.name)
    }

    /// Whether the names alone show that this package holds the top-level `module`.
    pub fn provides(&self, module: &str) -> bool {
        match WELL_KNOWN.iter().find(|(known, _)| *known == module) {
            Some((_, package)) => *package == self.name,
            None => normalise(module) == self.name,
        }
    }

    /// Whether it may hold a module of another name. What the tables' packages hold is known.
    pub fn could_hold_anything(&self) -> bool {
        !self.is_well_known() && self.native_cause().is_none()
    }

    /// Why it cannot run, if it is known to need native code.
    pub fn native_cause(&self) -> Option<String> {
        let (_, package, native) = NATIVE.iter().find(|(_, package, _)| *package == self.name)?;
        let what = if package == native { "is".to_owned() } else { format!("needs {native}, which is") };
        Some(format!("the Python package {package} {what} native code and cannot run in the sandbox"))
    }
}

impl Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name, self.versions)?;
        self.marker.iter().try_for_each(|marker| write!(f, "; {marker}"))
    }
}

fn normalise(name: &str) -> String {
    let parts: Vec<_> = name.split(['-', '_', '.']).filter(|part| !part.is_empty()).collect();
    parts.join("-").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_requirements_get_one_spelling() {
        for (text, normal) in [
            ("PyYAML", "pyyaml"),
            (" ruamel.yaml >= 0.18 , <1 ", "ruamel-yaml>=0.18,<1"),
            ("httpx[http2] (==0.27.*)", "httpx[http2]==0.27.*"),
            ("tomli; python_version < '3.11'", "tomli; python_version < '3.11'"),
        ] {
            assert_eq!(Requirement::parse(text).unwrap().to_string(), normal);
        }
    }

    #[test]
    fn anything_that_chooses_a_source_is_rejected() {
        for text in [
            "",
            "-e .",
            "--index-url=http://localhost/simple",
            "./local",
            "/opt/wheel",
            "local.whl",
            "a b",
            "a @ http://localhost/a.tar.gz",
            "a@file:///a",
            "git+https://localhost/a",
            "a==1 --config-settings=x=y",
            "a==1\n--pre",
            "a; os_name == 'posix' --pre",
            "a[x]y",
        ] {
            assert_eq!(Requirement::parse(text), None, "{text}");
        }
    }

    #[test]
    fn extras_of_a_well_known_package_need_a_grant() {
        assert!(Requirement::parse("Requests>=2").unwrap().is_well_known());
        assert!(!Requirement::parse("requests[socks]").unwrap().is_well_known());
        assert!(!Requirement::parse("request").unwrap().is_well_known());
    }

    #[test]
    fn fuzzed_requirements_are_never_options_paths_or_addresses() {
        let samples =
            ["requests[socks] >=2.0, <3 ; python_version >= '3.8'", "a.b-c==1.*", "a @ https://example.com/a.whl"];
        crate::fuzz::text(5_000, &samples, |text| {
            let Some(read) = Requirement::parse(text).map(|requirement| requirement.to_string()) else { return };
            assert!(read.starts_with(char::is_alphanumeric) && !read.contains(['/', '\\', '@', ':', '\n', '\r']));
        });
    }
}
