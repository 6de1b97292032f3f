//! Skills that have been fetched, and wait for a yes.

use std::collections::HashSet;

use serde::Serialize;

use super::Project;
use super::review::{PlannedSkill, review};
use crate::Error;
use crate::host::Host;
use crate::install::Stage;
use crate::policy::StoredGrant;
use crate::sandbox::blocking;

/// Skills that have been fetched and not yet installed. Dropping it deletes them.
#[must_use = "nothing is installed until the plan is committed"]
pub struct Plan {
    host: Host,
    force: bool,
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
        Ok(Self { host: project.host.clone(), force: project.force, stage, skills })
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
    /// [`Error::Invalid`] for a [`Clash`](super::Clash), also one that arose after the plan was made, unless the
    /// project has [force](Project::force). So is a skill that was updated or removed since. [`Error::Io`] if the disk fails.
    #[tracing::instrument(name = "install", skip_all, fields(folder = %self.stage.place.skills.display()))]
    pub async fn commit(self) -> Result<Installed, Error> {
        let Self { host, force, stage, skills } = self;
        blocking(move || {
            let Stage { place, folder, mut changes, .. } = stage;
            let names: Vec<_> = skills.into_iter().filter(|it| it.review.is_some()).map(|it| it.name).collect();
            let changed: HashSet<_> = names.iter().collect();
            changes.retain(|name, staged| {
                changed.contains(name) || place.lock.skills.get(name) != staged.as_ref().map(|it| &it.pin)
            });
            if !changes.is_empty() {
                place.apply(&changes, folder.path(), force)?;
            }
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
