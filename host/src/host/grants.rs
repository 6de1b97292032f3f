//! Storing and revoking grants.

use std::path::{Path, PathBuf};

use super::{Host, Session};
use crate::Error;
use crate::languages::survey::decide_bare_names;
use crate::policy::{Access, Ecosystem, Grants, PackageGrants, SharedGrant, StoredGrant};
use crate::programs::WriteRoots;
use crate::sandbox::blocking;
use crate::skill::{Skill, SkillError};
use crate::storage::real_path;

/// How many skills' digests a host keeps.
const KEPT_DIGESTS: usize = 1024;

impl StoredGrant {
    /// Whether the folder still has the content that was granted this. It reads the skill's files to find out.
    pub fn holds(&self) -> bool {
        Skill::open(&self.folder).and_then(|skill| skill.grant_digest()).is_ok_and(|digest| digest == self.digest)
    }
}

impl Host {
    /// Every stored grant, in order of the skills' folders, also those that no longer [hold](StoredGrant::holds).
    pub fn stored_grants(&self) -> Result<Vec<StoredGrant>, Error> {
        self.0.grants.all()
    }

    /// Deletes the stored grant of the skill that is, or was, in `folder`. Returns whether there was one.
    pub fn revoke(&self, folder: &Path) -> Result<bool, Error> {
        self.0.grants.remove(&real_folder(folder)?)
    }

    /// The grants that are stored for all skills: first that for every workspace, and then those for projects.
    pub fn shared_grants(&self) -> Result<Vec<SharedGrant>, Error> {
        self.0.grants.shared()
    }

    /// Deletes what is stored for all skills in `project`, or with `None` in every workspace. Returns whether any was.
    pub fn revoke_shared(&self, project: Option<&Path>) -> Result<bool, Error> {
        self.0.grants.change_shared(project.map(real_folder).transpose()?.as_deref(), None)
    }

    /// The digest that the skill's grants are bound to, which is worked out again only if its `stamp` is new.
    pub(super) fn digest(&self, skill: &Skill, stamp: Option<u64>) -> Result<String, SkillError> {
        let Some(stamp) = stamp else { return skill.grant_digest() };
        let key = (skill.dir().to_owned(), stamp);
        if let Some(known) = self.0.digests.lock().get(&key) {
            return Ok(known.clone());
        }
        let digest = skill.grant_digest()?;
        let mut digests = self.0.digests.lock();
        if digests.len() >= KEPT_DIGESTS {
            digests.clear();
        }
        digests.insert(key, digest.clone());
        Ok(digest)
    }
}

pub(super) fn real_folder(folder: &Path) -> Result<PathBuf, Error> {
    Ok(real_path(&std::path::absolute(folder).map_err(Error::io(format_args!("find {}", folder.display())))?))
}

/// `packages` as they are shown and stored for `skill`. A bare name that it does not use is Python's.
pub(super) fn explicit_packages(skill: &Skill, packages: &PackageGrants) -> PackageGrants {
    decide_bare_names(skill.dir(), packages).decided(|_| Some(Ecosystem::Pypi))
}

impl Session {
    /// Has the host remember where a call with `grants` writes, so that it never runs a program from there.
    pub(super) fn write_roots(&self, grants: &Grants) -> WriteRoots {
        self.host().programs().watch([self.granted_for_writing(grants), vec![self.workspace().to_owned()]].concat())
    }

    /// As real paths.
    pub(super) fn granted_for_writing(&self, grants: &Grants) -> Vec<PathBuf> {
        let written = grants.paths().filter(|(.., access)| *access == Access::Write);
        written.map(|(path, ..)| real_path(&self.workspace().join(path))).collect()
    }

    /// In lines for a person: what `skill` may do in the workspace, and the grants that it is `missing`.
    pub(crate) async fn describe_request(&self, skill: &Skill, missing: &Grants) -> Result<Vec<String>, Error> {
        let workspace = match self.skill_state(skill).await?.request.workspace {
            Access::None => None,
            Access::Read => Some("read the workspace".to_owned()),
            Access::Write => Some("read and change the workspace".to_owned()),
        };
        Ok(workspace.into_iter().chain(missing.describe()).collect())
    }

    /// Stores `grants` for every skill, also those that are added later, and for commands outside any skill. They hold
    /// where the workspace lies in `project`, or with `None` everywhere. Returns them with their real paths.
    ///
    /// Call this only for what the user has agreed to.
    pub fn grant_shared(&self, project: Option<&Path>, grants: Grants) -> Result<Grants, Error> {
        let mut grants = grants.with_real_paths(self.workspace());
        grants.packages = grants.packages.decided(|_| Some(Ecosystem::Pypi));
        let mut authority = self.own_authority();
        authority.grants.extend(grants.clone());
        self.view(None, &authority, &[])?;
        let project = project.map(real_folder).transpose()?;
        if let Some(project) = project.as_ref().filter(|project| !project.is_dir()) {
            return Err(Error::Invalid(format!("the project {} is not a folder; create it first", project.display())));
        }
        self.host().0.grants.change_shared(project.as_deref(), Some(grants.clone()))?;
        Ok(grants)
    }

    /// Stores `grants` for `skill`, beside those that it has. They hold in every workspace and every session with this
    /// host's state folder, until the skill's content changes. Returns them with their real paths.
    ///
    /// Call this only for what the user has agreed to.
    pub async fn grant(&self, skill: &Skill, grants: Grants) -> Result<Grants, Error> {
        let mut grants = grants.with_real_paths(self.workspace());
        let (owned, packages) = (skill.clone(), grants.packages.clone());
        grants.packages = blocking(move || Ok(explicit_packages(&owned, &packages))).await?;
        let mut authority = self.own_authority();
        authority.grants.extend(grants.clone());
        self.view(Some(skill), &authority, &[])?;
        // The user agreed to the content that this session last showed them, whatever is there by now.
        let shown = self.0.skill_states.lock().get(skill.dir()).and_then(|state| state.digest().map(str::to_owned));
        let (name, folder) = (skill.name().into(), skill.dir().into());
        let skill = skill.clone();
        let digest = blocking(move || Ok(skill.grant_digest()?)).await?;
        if shown.is_some_and(|shown| shown != digest) {
            return Err(Error::Invalid("the skill has just changed; review it and grant again".into()));
        }
        self.host().0.grants.add(StoredGrant { skill: name, folder, digest, grants: grants.clone() })?;
        Ok(grants)
    }
}
