//! Skills that have been fetched, and wait for a yes.

use std::collections::HashSet;

use serde::Serialize;

use super::Project;
use super::review::{PlannedSkill, review};
use crate::Error;
use crate::host::Host;
use crate::install::{Clash, Stage};
use crate::policy::StoredGrant;
use crate::sandbox::blocking;

/// Skills that have been fetched and not yet installed. Dropping it deletes them.
#[must_use = "nothing is installed until the plan is committed"]
pub struct Plan {
    host: Host,
    force: bool,
    for_claude: bool,
    stage: Stage,
    skills: Vec<PlannedSkill>,
}

/// What [`Plan::commit`] did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Installed {
    /// The folder names of the skills that are new or have changed.
    pub names: Vec<String>,
    /// The stored grants that no longer hold, as those skills have changed.
    pub lapsed_grants: Vec<StoredGrant>,
}

impl Plan {
    pub(super) async fn new(project: &Project, stage: Stage) -> Result<Self, Error> {
        let (stage, skills) = review(project, stage).await?;
        Ok(Self { host: project.host.clone(), force: project.force, for_claude: project.for_claude, stage, skills })
    }

    /// Each skill, also those that are up to date.
    pub fn skills(&self) -> &[PlannedSkill] {
        &self.skills
    }

    /// The names of the skills that [`Project::update`] did not find in their sources. They stay as they are.
    pub fn lost(&self) -> &[String] {
        &self.stage.lost
    }

    /// Installs the skills as they were reviewed, all or none, and writes the lock file. It grants nothing.
    ///
    /// A [`Session`](crate::Session) that is built afterwards finds them.
    ///
    /// # Errors
    /// [`Error::Invalid`] for a [`Clash`], also one that arose after the plan was made, unless the
    /// project has [force](Project::force). So is a skill that was updated or removed since. [`Error::Io`] if the disk fails.
    #[tracing::instrument(name = "install", skip_all, fields(folder = %self.stage.place.skills.display()))]
    pub async fn commit(self) -> Result<Installed, Error> {
        let Self { host, force, for_claude, stage, skills } = self;
        blocking(move || {
            let Stage { place, folder, mut changes, .. } = stage;
            let linked: Vec<_> = skills.iter().filter(|_| for_claude).map(|it| it.name.clone()).collect();
            linked.iter().try_for_each(|name| place.check_claude_link(name))?;
            // Another author's skill gets nothing of what this one has kept.
            let is_same_skill = |it: &&PlannedSkill| {
                it.review.is_none()
                    || (place.lock.skills.contains_key(&it.name)
                        && !matches!(it.clash, Some(Clash::OtherSource { .. })))
            };
            let strangers: Vec<_> = skills.iter().filter(|it| !is_same_skill(it)).map(|it| it.name.clone()).collect();
            let names: Vec<_> = skills.into_iter().filter(|it| it.review.is_some()).map(|it| it.name).collect();
            let changed: HashSet<_> = names.iter().collect();
            changes.retain(|name, staged| {
                changed.contains(name) || place.lock.skills.get(name) != staged.as_ref().map(|it| &it.pin)
            });
            if !changes.is_empty() {
                place.apply(&changes, folder.path(), force)?;
            }
            for name in strangers {
                host.clear_skill_data(&place.skills.join(name), None)?;
            }
            linked.iter().try_for_each(|name| place.link_for_claude(name))?;
            let folders: HashSet<_> = names.iter().flat_map(|name| place.skills.join(name).canonicalize()).collect();
            // The skills are in place by now, whatever is wrong with another's grant.
            let mut lapsed_grants =
                host.stored_grants().inspect_err(|error| tracing::warn!("{error}")).unwrap_or_default();
            lapsed_grants.retain(|grant| folders.contains(&grant.folder) && !grant.holds());
            Ok(Installed { names, lapsed_grants })
        })
        .await
    }
}
