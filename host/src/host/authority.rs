//! What one call may do: the policy, with what its skill asks for and has been granted.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Session;
use crate::Error;
use crate::files::{DataFolder, Layout, View};
use crate::policy::{Access, Approvals, Grants, Limits, Need, Refusal, Request, SkillIdentity, StoredGrant};
use crate::sandbox::blocking;
use crate::skill::Skill;
use crate::storage::real_path;

/// A skill's content at one moment, and what the user has said of it.
pub(super) struct SkillState {
    /// Changes whenever a file does, and is far cheaper than the digest.
    stamp: Option<u64>,
    pub request: Request,
    pub approvals: Arc<Approvals>,
}

impl SkillState {
    pub fn digest(&self) -> Option<&str> {
        self.approvals.skill.as_ref()?.digest.as_deref()
    }
}

pub(super) struct Authority {
    pub grants: Grants,
    pub limits: Limits,
    pub workspace: Access,
    pub approvals: Arc<Approvals>,
    /// What the skill asks for and lacks, and whether the user knows that from having denied it.
    pub withheld: Option<(Refusal, bool)>,
}

/// What a call starts with.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Code {
    /// A component that the session has already loaded.
    Loaded,
    /// A file, as it is on disk now.
    OnDisk,
}

impl Session {
    /// What a call of `skill` would have now, without asking anyone, and what more its `skill.toml` asks for.
    pub(super) async fn present_and_missing(&self, skill: &Skill) -> Result<(Grants, Grants), Error> {
        let state = self.skill_state(skill).await?;
        let authority = self.granted(&state, self.host().0.grants.get(skill.dir())?);
        let missing = self.missing(skill, &state, &authority)?;
        Ok((authority.grants, missing))
    }

    /// What a call gets outside any skill.
    pub(super) fn own_authority(&self) -> Authority {
        let policy = &self.0.policy;
        let mut grants = policy.grants.clone();
        grants.extend(self.0.approvals.allowed());
        let shared = self.still_meant(self.shared_grants());
        let limits = shared.limits().apply(shared.limits(), policy.limits);
        grants.extend(shared);
        let workspace = if policy.read_only { Access::Read } else { Access::Write };
        Authority { grants, limits, workspace, approvals: self.0.approvals.clone(), withheld: None }
    }

    /// Asks the user for what `skill` lacks. A skill that is not given it runs without.
    pub(super) async fn authority(&self, skill: &Skill, code: Code) -> Result<Authority, Error> {
        let stored = self.host().0.grants.get(skill.dir())?;
        // Looking for changes costs more than a small call, and for loaded code only a grant can depend on one.
        let is_ungranted = |known: &Arc<SkillState>| {
            stored.is_none() && known.request.grants.is_empty() && known.approvals.allowed().is_empty()
        };
        let known = self.0.skill_states.lock().get(skill.dir()).cloned();
        let state = match known.filter(|known| code == Code::Loaded && is_ungranted(known)) {
            Some(known) => known,
            None => self.skill_state(skill).await?,
        };
        let has_changed = stored.as_ref().is_some_and(|stored| Some(stored.digest.as_str()) != state.digest());
        let mut authority = self.granted(&state, stored.clone());
        // A package is asked for when a script needs it.
        let mut missing = self.missing(skill, &state, &authority)?;
        missing.packages = Default::default();
        if missing.is_empty() {
            if has_changed {
                let reason = "the skill has changed since; review it, and grant or revoke again";
                let action = format!("use the stored grant of {}", skill.name());
                authority.withheld = Some((Refusal::new(action, reason, None), true));
            }
        } else if state.approvals.ask(missing.clone()).await {
            authority = self.granted(&state, stored);
        } else {
            let action = format!("give {} what it asks for ({})", skill.name(), missing.describe().join("; "));
            let reason = if has_changed { "it has changed since it was granted" } else { "that has not been granted" };
            let refusal = Refusal::new(action, reason, missing.needs());
            authority.withheld = Some((refusal, state.approvals.was_denied(&missing)));
        }
        Ok(authority)
    }

    /// The skill as it is now. If it has changed, the session forgets its code and what it was allowed.
    pub(super) async fn skill_state(&self, skill: &Skill) -> Result<Arc<SkillState>, Error> {
        let stamp = skill.stamp().ok();
        let known = self.0.skill_states.lock().get(skill.dir()).cloned();
        if let Some(known) = known.as_ref().filter(|known| known.stamp == stamp) {
            return Ok(known.clone());
        }
        let (owned, host) = (skill.clone(), self.host().clone());
        let (request, digest) = blocking(move || Ok((Request::of(&owned)?, host.digest(&owned, stamp).ok()))).await?;
        let mut skill_states = self.0.skill_states.lock();
        let approvals = match skill_states.get(skill.dir()) {
            Some(same) if same.digest() == digest.as_deref() && (digest.is_some() || same.stamp == stamp) => {
                same.approvals.clone()
            }
            other => {
                if other.is_some() {
                    self.0.components.lock().remove(skill.dir());
                }
                let identity = SkillIdentity { name: skill.name().into(), folder: skill.dir().into(), digest };
                Arc::new(Approvals::new(self.0.prompter.clone(), Some(identity)))
            }
        };
        let state = Arc::new(SkillState { stamp, request, approvals });
        skill_states.insert(skill.dir().into(), state.clone());
        Ok(state)
    }

    fn granted(&self, state: &SkillState, stored: Option<StoredGrant>) -> Authority {
        let policy = &self.0.policy;
        let mut own = state.approvals.allowed();
        stored.into_iter().filter(|it| Some(it.digest.as_str()) == state.digest()).for_each(|it| own.extend(it.grants));
        own.extend(self.shared_grants());
        let mut grants = policy.grants.clone();
        grants.extend(self.still_meant(own));
        Authority {
            limits: state.request.limits.apply(grants.limits(), policy.limits),
            workspace: state.request.workspace.min(if policy.read_only { Access::Read } else { Access::Write }),
            grants,
            approvals: state.approvals.clone(),
            withheld: None,
        }
    }

    fn shared_grants(&self) -> Grants {
        let shared = self.host().0.grants.shared_in(self.workspace());
        shared
            .inspect_err(|error| tracing::warn!("going on without the grants for all skills: {error}"))
            .unwrap_or_default()
    }

    /// What is left of grants that the user gave earlier.
    fn still_meant(&self, grants: Grants) -> Grants {
        // The user agreed to a real path. One that has gone or become a link since is no longer that.
        let is_intact = |path: &PathBuf| path.parent().is_none_or(Path::is_dir) && real_path(path) == *path;
        let overlaps = |path: &PathBuf| path.starts_with(self.workspace()) || self.workspace().starts_with(path);
        grants.filter_map(|need| match need {
            Need::Read(path) | Need::Write(path) if !is_intact(&path) => None,
            Need::Write(path) if self.0.policy.read_only && overlaps(&path) => Some(Need::Read(path)),
            other => Some(other),
        })
    }

    fn missing(&self, skill: &Skill, state: &SkillState, authority: &Authority) -> Result<Grants, Error> {
        let asked = &state.request.grants;
        // Limits also depend on the policy, and paths on what lies above them.
        let mut missing = asked.beyond(&authority.grants).filter_map(|need| match need {
            Need::Read(_) | Need::Write(_) => None,
            other => (!other.is_limit()).then_some(other),
        });
        for limit in asked.limits().beyond(authority.grants.limits(), self.0.policy.limits).needs() {
            missing.insert(limit);
        }
        if asked.paths().next().is_some() {
            let view = self.view(Some(skill), authority, &[])?;
            let lacks = |path: &PathBuf, needed| view.access_to(path).is_some_and(|access| access < needed);
            missing.extend(asked.clone().with_real_paths(self.workspace()).filter_map(|need| match &need {
                Need::Read(path) => lacks(path, Access::Read).then_some(need),
                Need::Write(path) => lacks(path, Access::Write).then_some(need),
                _ => None,
            }));
        }
        Ok(missing)
    }

    pub(super) fn view(&self, skill: Option<&Skill>, authority: &Authority, others: &[PathBuf]) -> Result<View, Error> {
        View::new(Layout {
            policy: &self.0.policy,
            workspace_access: authority.workspace,
            grants: &authority.grants,
            own_folder: skill.map(Skill::dir),
            other_folders: others,
            protection: self.protection(),
            scratch: self.0.scratch.clone(),
            data: skill.map(|skill| DataFolder {
                skill: skill.clone(),
                store: self.host().0.data.clone(),
                owner: self.0.policy.data_owner.clone(),
                dry_run: self.0.policy.dry_run,
                scratch: self.0.scratch.clone(),
            }),
        })
    }
}

impl Grants {
    /// With each path as what it means from `workspace` now, so that the user sees where a link leads.
    pub(super) fn with_real_paths(self, workspace: &Path) -> Self {
        self.filter_map(|need| match need {
            Need::Read(path) => Some(Need::Read(real_path(&workspace.join(path)))),
            Need::Write(path) => Some(Need::Write(real_path(&workspace.join(path)))),
            other => Some(other),
        })
    }
}
