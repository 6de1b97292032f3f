//! Which versions bind when several sources name one package.

use std::collections::BTreeSet;
use std::path::Path;

use super::Requirement;
use crate::packages::{Set, Spec};

/// The versions that bind in one interpreter. They do not depend on what it imports, or in which order.
#[derive(Clone)]
pub(crate) struct Versions {
    granted: BTreeSet<Requirement>,
    declared: BTreeSet<Requirement>,
    /// Those that gave way to an earlier one.
    pub overruled: Vec<Requirement>,
    /// Those that gave way to the only version that the interpreter can run.
    pub unserved: BTreeSet<Requirement>,
}

impl Versions {
    pub fn new(granted: &[Requirement]) -> Self {
        let granted = granted.iter().filter_map(Requirement::constraint);
        let (mut unserved, granted): (BTreeSet<_>, _) = granted.partition(|grant| grant.rules_out_fixed().is_some());
        unserved.retain(|grant| grant.agrees_with(&granted));
        Self { granted, declared: BTreeSet::new(), overruled: Vec::new(), unserved }
    }

    /// Makes each of `requirements` bind as well, unless what binds already leaves it no version.
    pub fn add<'a>(&mut self, requirements: impl IntoIterator<Item = &'a Requirement>) {
        for constraint in requirements.into_iter().filter_map(Requirement::constraint) {
            if constraint.agrees_with(&self.granted) && constraint.rules_out_fixed().is_some() {
                self.unserved.insert(constraint);
            } else if constraint.agrees_with(self.granted.iter().chain(&self.declared)) {
                self.declared.insert(constraint);
            } else if !self.overruled.contains(&constraint) {
                self.overruled.push(constraint);
            }
        }
    }

    /// `wanted`, under these versions. pip treats granted and declared ones alike, so granting what a skill declares
    /// leads to the same folder.
    pub fn set(&self, wanted: &[Requirement]) -> Set<Requirement> {
        let is_free = |it: &&Requirement| Requirement::fixed_version_of(it.name()).is_none();
        let constraints = self.declared.union(&self.granted).filter(is_free).cloned().collect();
        let wanted = wanted.iter().map(|it| if is_free(&it) { it.clone() } else { it.in_any_version() }).collect();
        Set { wanted, constraints, granted: BTreeSet::new() }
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
        let mut versions = Versions::new(&list("a>=1 b==2 c"));
        versions.add(&list("a<2 b==1 c[x]==3 c==4 numpy<2 numpy>=1 d e==1;os_name=='nt'"));
        assert_eq!(Vec::from_iter(versions.declared), list("a<2 c==3 numpy>=1"));
        assert_eq!(versions.overruled, list("b==1 c==4"));
        assert_eq!(Vec::from_iter(versions.unserved), list("numpy<2"));
    }
}
