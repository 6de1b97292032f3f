//! Which versions bind when several sources name one package.

use std::collections::BTreeSet;
use std::path::Path;

use super::{Pypi, Requirement};
use crate::packages::{Set, Spec};

/// The versions that bind in one interpreter. They do not depend on what it imports, or in which order.
#[derive(Clone)]
pub(crate) struct Versions {
    /// The interpreter's and the user's.
    given: Vec<Requirement>,
    granted: BTreeSet<Requirement>,
    declared: BTreeSet<Requirement>,
    /// Those that gave way to an earlier one.
    pub overruled: Vec<Requirement>,
}

impl Versions {
    pub fn new(pypi: &Pypi, granted: &[Requirement]) -> Self {
        let granted: BTreeSet<_> = granted.iter().filter_map(Requirement::constraint).collect();
        let given = pypi.fixed_versions().chain(granted.iter().cloned()).collect();
        Self { given, granted, declared: BTreeSet::new(), overruled: Vec::new() }
    }

    /// Makes each of `requirements` bind as well, unless what binds already leaves it no version.
    pub fn add<'a>(&mut self, requirements: impl IntoIterator<Item = &'a Requirement>) {
        for constraint in requirements.into_iter().filter_map(Requirement::constraint) {
            if constraint.agrees_with(self.given.iter().chain(&self.declared)) {
                self.declared.insert(constraint);
            } else if !self.overruled.contains(&constraint) {
                self.overruled.push(constraint);
            }
        }
    }

    /// `wanted`, under these versions. pip treats granted and declared ones alike, so granting what a skill declares
    /// leads to the same folder.
    pub fn set(&self, wanted: &[Requirement]) -> Set<Requirement> {
        let constraints = &self.declared | &self.granted;
        Set { wanted: wanted.iter().cloned().collect(), constraints, granted: BTreeSet::new() }
    }
}

/// What is installed in `folder`, each as `name==version`.
pub(crate) fn versions_in(folder: &Path) -> Vec<Requirement> {
    let mut found = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        if let Some(stem) = entry.file_name().to_string_lossy().strip_suffix(".dist-info")
            && let Some((name, version)) = stem.rsplit_once('-')
        {
            found.extend(Requirement::parse(&format!("{name}=={version}")));
        }
    }
    found.sort();
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list(texts: &str) -> Vec<Requirement> {
        texts.split(' ').map(|text| Requirement::parse(text).unwrap()).collect()
    }

    #[test]
    fn every_version_binds_unless_an_earlier_one_rules_it_out() {
        let mut versions = Versions::new(&Pypi { fixed: &["native==2.0"] }, &list("a>=1 b==2 c"));
        versions.add(&list("a<2 b==1 c[x]==3 c==4 native<2 native>=1 d e==1;os_name=='nt'"));
        assert_eq!(Vec::from_iter(versions.declared), list("a<2 c==3 native>=1"));
        assert_eq!(versions.overruled, list("b==1 c==4 native<2"));
    }
}
