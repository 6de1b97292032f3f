//! Grants of packages. One name belongs to different owners in different ecosystems, so a grant says which it means.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use crate::Error;

/// A family of packages that share one set of names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Ecosystem {
    /// Python's.
    Pypi,
    /// JavaScript's.
    Npm,
}

impl Ecosystem {
    pub(crate) const ALL: [Self; 2] = [Self::Pypi, Self::Npm];

    fn prefix(self) -> &'static str {
        match self {
            Self::Pypi => "pypi:",
            Self::Npm => "npm:",
        }
    }
}

/// Where a grant holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Only(Ecosystem),
    /// A bare name that someone typed. It holds in one ecosystem, and its use decides which.
    Undecided,
    /// A name with no prefix in a stored grant of format version 1.
    Everywhere,
}

/// Leave to install one package, with all that it needs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PackageGrant {
    /// A name, perhaps with versions, in the ecosystem's own syntax.
    requirement: String,
    scope: Scope,
}

impl PackageGrant {
    /// `requirement` is a name, perhaps with versions, in the ecosystem's own syntax.
    pub fn new(ecosystem: Ecosystem, requirement: impl Into<String>) -> Self {
        Self { requirement: requirement.into(), scope: Scope::Only(ecosystem) }
    }

    /// Reads what `--with` takes. Without a prefix, the way that versions are written tells the ecosystem.
    pub(crate) fn parse(text: &str) -> Self {
        let text = text.trim();
        if let Some(grant) = Self::with_prefix(text) {
            grant
        } else if text.contains('@') {
            Self::new(Ecosystem::Npm, text)
        } else if text.contains(['=', '<', '>', '[', ';']) {
            Self::new(Ecosystem::Pypi, text)
        } else {
            Self { requirement: text.into(), scope: Scope::Undecided }
        }
    }

    /// Reads an entry of a stored grant of format `version`.
    pub(super) fn from_stored(text: &str, version: u32) -> Result<Self, Error> {
        match Self::with_prefix(text) {
            Some(grant) => Ok(grant),
            None if version <= 1 => Ok(Self { requirement: text.into(), scope: Scope::Everywhere }),
            None => Err(Error::Invalid(format!("the package {text} names no ecosystem"))),
        }
    }

    /// As it is stored: once for each ecosystem, with the prefix.
    pub(super) fn explicit_forms(&self) -> Vec<String> {
        self.explicit().iter().map(ToString::to_string).collect()
    }

    fn with_prefix(text: &str) -> Option<Self> {
        let (prefix, requirement) = text.split_at(text.find(':')? + 1);
        let ecosystem = Ecosystem::ALL.into_iter().find(|it| it.prefix().eq_ignore_ascii_case(prefix))?;
        Some(Self::new(ecosystem, requirement.trim()))
    }

    /// The name, in one spelling, and what follows it.
    fn split(&self) -> (String, String) {
        let text = self.requirement.replace(' ', "");
        let end = text.char_indices().skip(1).find(|(_, c)| "=<>!~[(;@".contains(*c)).map_or(text.len(), |it| it.0);
        let (name, rest) = text.split_at(end);
        let is_python = self.scope == Scope::Only(Ecosystem::Pypi);
        (if is_python { name.to_lowercase().replace(['_', '.'], "-") } else { name.into() }, rest.into())
    }

    /// Whether this names other versions of the package that `earlier` names.
    pub(super) fn replaces(&self, earlier: &Self) -> bool {
        let ((name, versions), (earlier_name, _)) = (self.split(), earlier.split());
        self.scope == earlier.scope && name == earlier_name && versions.contains(|c: char| c.is_ascii_digit())
    }

    /// A name, perhaps with versions, and with no prefix.
    pub fn requirement(&self) -> &str {
        &self.requirement
    }

    pub(crate) fn is_undecided(&self) -> bool {
        self.scope == Scope::Undecided
    }

    /// Whether it holds in `ecosystem`, or may yet come to.
    pub fn may_serve(&self, ecosystem: Ecosystem) -> bool {
        !matches!(self.scope, Scope::Only(other) if other != ecosystem)
    }

    /// As JSON output has it, where only npm's packages have a prefix.
    pub(crate) fn short_form(&self) -> String {
        if self.scope == Scope::Only(Ecosystem::Npm) { self.to_string() } else { self.requirement.clone() }
    }

    /// Completes "may ...".
    pub(super) fn describe(&self) -> String {
        let purpose = match self.scope {
            Scope::Only(Ecosystem::Pypi) => " for Python",
            Scope::Only(Ecosystem::Npm) => "",
            Scope::Undecided => " for Python or from npm",
            Scope::Everywhere => return Self::parse(&self.requirement).describe().replace(" or from ", " and from "),
        };
        format!("install the package {}{purpose}", self.short_form())
    }

    /// The same, as grants that each name their ecosystem. What is still undecided is Python's.
    fn explicit(&self) -> Vec<Self> {
        let within = |ecosystem| Self::new(ecosystem, &self.requirement);
        match self.scope {
            Scope::Only(_) => vec![self.clone()],
            Scope::Undecided => vec![within(Ecosystem::Pypi)],
            Scope::Everywhere => {
                let spelled = Self::parse(&self.requirement);
                Ecosystem::ALL.into_iter().filter(|it| spelled.may_serve(*it)).map(within).collect()
            }
        }
    }

    pub(super) fn covers(&self, asked: &Self) -> bool {
        let in_scope = match asked.scope {
            Scope::Only(ecosystem) => self.may_serve(ecosystem),
            Scope::Undecided | Scope::Everywhere => true,
        };
        // What is granted is the name. Versions matter only where both have some.
        let ((name, versions), (asked_name, asked_versions)) = (self.split(), asked.split());
        let has_name = name == asked_name || self.requirement == asked.requirement;
        in_scope && has_name && (versions.is_empty() || asked_versions.is_empty() || versions == asked_versions)
    }
}

/// What `--with` takes.
impl Display for PackageGrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Scope::Only(ecosystem) = self.scope {
            f.write_str(ecosystem.prefix())?;
        }
        f.write_str(&self.requirement)
    }
}

/// The packages of one [`Grants`](super::Grants).
#[derive(Clone, Debug, Default, Eq)]
pub(crate) struct PackageGrants(BTreeSet<PackageGrant>);

impl PackageGrants {
    pub fn iter(&self) -> impl Iterator<Item = &PackageGrant> {
        self.0.iter()
    }

    /// The requirements that hold in `ecosystem`, or may yet come to.
    pub fn within(&self, ecosystem: Ecosystem) -> impl Iterator<Item = &str> {
        self.iter().filter(move |grant| grant.may_serve(ecosystem)).map(PackageGrant::requirement)
    }

    pub fn has_undecided(&self) -> bool {
        self.iter().any(PackageGrant::is_undecided)
    }

    /// Gives each bare name the ecosystem that `meaning` knows for it.
    pub fn decided(&self, meaning: impl Fn(&str) -> Option<Ecosystem>) -> Self {
        let mut decided = Self::default();
        for grant in self.iter() {
            let ecosystem = if grant.is_undecided() { meaning(&grant.requirement) } else { None };
            decided.0.insert(ecosystem.map_or_else(|| grant.clone(), |it| PackageGrant::new(it, &grant.requirement)));
        }
        decided
    }

    pub(super) fn short_forms(&self) -> BTreeSet<String> {
        self.iter().map(PackageGrant::short_form).collect()
    }
}

/// An approver may compare a request for Python's `tool` with `Grants::new().allow_package("tool")`.
impl PartialEq for PackageGrants {
    fn eq(&self, other: &Self) -> bool {
        self.short_forms() == other.short_forms()
    }
}

impl Extend<PackageGrant> for PackageGrants {
    fn extend<I: IntoIterator<Item = PackageGrant>>(&mut self, more: I) {
        self.0.extend(more);
    }
}

impl FromIterator<PackageGrant> for PackageGrants {
    fn from_iter<I: IntoIterator<Item = PackageGrant>>(grants: I) -> Self {
        Self(grants.into_iter().collect())
    }
}
