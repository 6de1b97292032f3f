//! Which ecosystem a package's bare name means for one skill.

use std::path::Path;

use super::{Sources, Survey, What};
use crate::languages::registry;
use crate::packages::Spec;
use crate::packages::pypi::Requirement;
use crate::policy::{Ecosystem, PackageGrant, PackageGrants};
use crate::skill::Skill;

/// Gives each bare name in `grants` the ecosystem in which the skill in `folder` declares or imports it. If that is
/// both, it is Python. A name that the skill does not use stays as it is.
pub(crate) fn decide_bare_names(folder: &Path, grants: &PackageGrants) -> PackageGrants {
    if !grants.has_undecided() {
        return grants.clone();
    }
    let sources = Sources::listed(folder);
    let instructions = Skill::open(folder).and_then(|skill| skill.instructions()).unwrap_or_default();
    let mut survey = Survey::new(&sources, &instructions);
    let mut used = Vec::new();
    for file in sources.files.iter().filter_map(|file| file.to_str()) {
        for want in survey.wants(file).unwrap_or_default().list {
            match want.what {
                What::Package(grant) => used.push(grant),
                What::UnknownModule(module) => used.push(PackageGrant::new(Ecosystem::Pypi, module)),
                _ => {}
            }
        }
    }
    // The survey may have used up its budget.
    let declarations = Sources::open(folder);
    grants.decided(|name| {
        let declared: Vec<_> = registry::all().filter_map(|runtime| runtime.declares(&declarations, name)).collect();
        let is_used_in = |ecosystem: &Ecosystem| {
            let mut within = used.iter().filter(|grant| grant.may_serve(*ecosystem));
            declared.contains(ecosystem) || within.any(|grant| is_same_name(grant.requirement(), name))
        };
        Ecosystem::ALL.into_iter().find(is_used_in)
    })
}

/// Python takes `Some_Kit` for `some-kit`.
fn is_same_name(one: &str, other: &str) -> bool {
    Requirement::parse(one).is_some_and(|one| Some(one) == Requirement::parse(other))
}
