//! One requirement, checked so that it can only name a package in the user's own index.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::sync::LazyLock;

use pep508_rs::pep440_rs::{Operator, VersionSpecifiers, release_specifiers_to_ranges};
use pep508_rs::{PackageName, VersionOrUrl};
use regex::Regex;

use super::markers;
use super::tables::{FIXED, NATIVE, WELL_KNOWN};
use crate::packages::Spec;

const MAX_BYTES: usize = 300;

/// What pep508_rs would panic on: a name or an extra that ends in punctuation, a number that may overflow, and `~=`
/// between strings.
static UNREADABLE: LazyLock<Regex> = LazyLock::new(|| {
    let strings = r"(os|sys|platform|implementation_name|python_implementation)[a-z_.]*";
    let pattern = format!(r"^[^;<>=!~(]*[-_.]([^-_.0-9A-Za-z]|$)|[0-9]{{19}}|;.*({strings}[ \t]*~=|~=[ \t]*{strings})");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A package's name, with optional extras and versions, as in PEP 508. Never a URL or a path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Requirement {
    /// In the normal form of PEP 503.
    name: String,
    extras: BTreeSet<String>,
    versions: VersionSpecifiers,
    /// Whether its marker, if it has one, holds for the sandbox's Python.
    applies: bool,
}

impl Spec for Requirement {
    fn parse(text: &str) -> Option<Self> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || " \t[]()-_.,;<>=!~*+'\"".contains(c);
        if text.len() > MAX_BYTES || !text.chars().all(is_plain) || UNREADABLE.is_match(text) {
            return None;
        }
        let read: pep508_rs::Requirement<url::Url> = text.parse().ok()?;
        let applies = read.evaluate_markers(&markers::GUEST, &[]);
        let versions = match read.version_or_url {
            Some(VersionOrUrl::Url(_)) => return None,
            Some(VersionOrUrl::VersionSpecifier(versions)) => versions,
            None => VersionSpecifiers::empty(),
        };
        let extras = read.extras.iter().map(ToString::to_string).collect();
        Some(Self { name: read.name.to_string(), extras, versions, applies })
    }

    fn name(&self) -> &str {
        &self.name
    }

    /// Extras bring in packages that the table does not vouch for.
    fn is_well_known(&self) -> bool {
        let is_listed = WELL_KNOWN.iter().any(|(_, package)| *package == self.name);
        !self.has_extras() && (is_listed || FIXED.iter().any(|(package, _)| *package == self.name))
    }

    fn to_grant(&self) -> String {
        self.to_string()
    }
}

impl Requirement {
    /// The package `name` of one of the tables, in any version.
    pub fn any_version_of(name: &str) -> Self {
        Self { name: name.to_owned(), extras: BTreeSet::new(), versions: VersionSpecifiers::empty(), applies: true }
    }

    /// The only version of the package `name` that can run, if there is such a rule for it.
    pub fn fixed_version_of(name: &str) -> Option<Self> {
        let (_, version) = FIXED.iter().find(|(fixed, _)| *fixed == name)?;
        Some(Self { versions: format!("=={version}").parse().ok()?, ..Self::any_version_of(name) })
    }

    /// The only version that can run, if this rules it out.
    pub fn rules_out_fixed(&self) -> Option<Self> {
        Self::fixed_version_of(&self.name).filter(|fixed| self.applies && !self.agrees_with([fixed]))
    }

    /// Why the only version that can run will not do, if this rules out all of its major version.
    pub fn misfit(&self) -> Option<String> {
        let fixed = self.rules_out_fixed()?;
        let major = *fixed.versions.first()?.version().release().first()?;
        let series = Self { versions: format!("=={major}.*").parse().ok()?, ..fixed.clone() };
        // A year promises nothing about what has changed.
        (major < 2000 && !self.agrees_with([&series]))
            .then(|| format!("{self} is asked for, and the sandbox has only {fixed}, which is another major version"))
    }

    /// Whether it is meant for the sandbox's Python.
    pub fn applies(&self) -> bool {
        self.applies
    }

    pub fn has_extras(&self) -> bool {
        !self.extras.is_empty()
    }

    /// Only its name and extras.
    pub fn in_any_version(&self) -> Self {
        Self { versions: VersionSpecifiers::empty(), ..self.clone() }
    }

    /// Only its name and versions, if it limits those.
    pub fn constraint(&self) -> Option<Self> {
        (self.applies && !self.versions.is_empty()).then(|| Self { extras: BTreeSet::new(), ..self.clone() })
    }

    /// Whether some version could satisfy both this and those of `others` that have its name.
    pub fn agrees_with<'a>(&'a self, others: impl IntoIterator<Item = &'a Self>) -> bool {
        let mut all: Vec<_> = others.into_iter().filter(|other| other.name == self.name).collect();
        if all.is_empty() {
            return true;
        }
        all.push(self);
        let specifiers: VersionSpecifiers = all.iter().flat_map(|it| it.versions.iter().cloned()).collect();
        // Ranges leave out all but the release's numbers, so an exact version is tested as it is.
        let mut exact = specifiers.iter().filter(|it| *it.operator() == Operator::Equal).peekable();
        if exact.peek().is_some() {
            return exact.any(|it| specifiers.contains(it.version()));
        }
        !release_specifiers_to_ranges(specifiers.clone()).is_empty()
    }

    /// Whether the names alone show that this package holds the top-level `module`.
    pub fn provides(&self, module: &str) -> bool {
        match WELL_KNOWN.iter().find(|(known, _)| *known == module) {
            Some((_, package)) => *package == self.name,
            None => PackageName::new(module.to_owned()).is_ok_and(|name| name.as_ref() == self.name),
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
        let remedy =
            if cfg!(target_os = "linux") { "; if your own Python has it, pass --with host:python3" } else { "" };
        Some(format!("the Python package {package} {what} native code and cannot run in the sandbox{remedy}"))
    }
}

impl Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if self.has_extras() {
            write!(f, "[{}]", Vec::from_iter(self.extras.iter().map(String::as_str)).join(","))?;
        }
        f.write_str(&Vec::from_iter(self.versions.iter().map(ToString::to_string)).join(","))
    }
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
            ("tomli; python_version < '3.11'", "tomli"),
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
            "a- ==1",
            "a[x_]",
            "a.*",
            "a==1.18446744073709551615.*",
            "a; os_name ~= 'posix'",
            "a; 'posix' ~= os_name",
        ] {
            assert_eq!(Requirement::parse(text), None, "{text}");
        }
    }

    #[test]
    fn markers_are_read_for_the_guest() {
        for (marker, applies) in [
            ("python_version >= '3.14'", true),
            ("python_version ~= '3.9'", true),
            ("python_full_version == '3.10.*'", false),
            ("python_full_version == '3.14.*' and os_name == \"posix\"", true),
            ("sys_platform == 'linux' or platform_machine in 'x86_64, arm64'", false),
            ("extra == 'test'", false),
        ] {
            assert_eq!(Requirement::parse(&format!("a; {marker}")).unwrap().applies(), applies, "{marker}");
        }
    }

    #[test]
    fn only_another_major_version_of_a_fixed_package_is_a_misfit() {
        for (text, is_ruled_out, is_misfit) in [
            ("numpy>=1.20", false, false),
            ("numpy==2.0.1", true, false),
            ("numpy>=1,<2.1", true, false),
            ("numpy<2", true, true),
            ("numpy==1.26.4; python_version < '3.13'", false, false),
            ("regex==2024.11.6", true, false),
        ] {
            let asked = Requirement::parse(text).unwrap();
            assert_eq!(
                (asked.rules_out_fixed().is_some(), asked.misfit().is_some()),
                (is_ruled_out, is_misfit),
                "{text}"
            );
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
        let samples = [
            "a[b,c]~=1.2; (os_name != 'nt' or '3.9' ~= python_version) and 'x' in sys_platform or extra == 'e'",
            "requests[socks] >=2.0, <3 ; python_version >= '3.8'",
            "a.b-c==1.*",
            "a @ https://example.com/a.whl",
        ];
        crate::fuzz::text(20_000, &samples, |text| {
            let Some(read) = Requirement::parse(text).map(|requirement| requirement.to_string()) else { return };
            assert!(read.starts_with(char::is_alphanumeric) && !read.contains(['/', '\\', '@', ':', '\n', '\r']));
        });
    }
}
