//! Asking the user for a grant.

use std::path::PathBuf;
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;

use super::{GrantStore, Grants, StoredGrant};

/// What a skill wants and has not been granted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ApprovalRequest {
    /// The skill that asks, or `None` for a shell command outside any skill.
    pub skill: Option<String>,
    /// That skill's folder. Anyone can give a skill any name, so decide by this.
    pub folder: Option<PathBuf>,
    /// Exactly what a yes would grant.
    pub grants: Grants,
}

/// The answer to an [`ApprovalRequest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// Grant nothing.
    Deny,
    /// Grant it for this session, or until the skill changes.
    Allow,
    /// Store the grant, so that it holds until the skill changes or it is revoked.
    Remember,
}

/// Decides on grants for the user. Without one, everything that is not granted is refused.
pub trait Approver: Send + Sync {
    /// Answers one request. The wait does not count against the call's time limit.
    fn approve(&self, request: ApprovalRequest) -> BoxFuture<'_, Decision>;
}

/// A session's way to its user.
pub(crate) struct Prompter {
    pub approver: Option<Arc<dyn Approver>>,
    pub store: GrantStore,
    /// Held while asking, so that questions come one at a time.
    pub turn: tokio::sync::Mutex<()>,
}

/// A skill as it was at one moment.
pub(crate) struct SkillIdentity {
    pub name: String,
    pub folder: PathBuf,
    /// `None` if the folder cannot be hashed. No grant is then stored or honoured.
    pub digest: Option<String>,
}

/// What the user has said of one skill, or of the commands outside any skill.
pub(crate) struct Approvals {
    prompter: Arc<Prompter>,
    pub skill: Option<SkillIdentity>,
    denied: Mutex<Vec<Grants>>,
    allowed: Mutex<Grants>,
}

impl Approvals {
    pub fn new(prompter: Arc<Prompter>, skill: Option<SkillIdentity>) -> Self {
        Self { prompter, skill, denied: Mutex::default(), allowed: Mutex::default() }
    }

    /// With nothing allowed, and nobody to ask.
    pub fn unattended(&self) -> Self {
        let prompter = Prompter { approver: None, store: self.prompter.store.clone(), turn: Default::default() };
        Self::new(Arc::new(prompter), None)
    }

    /// Whether the skill may have `grants`. The same question is asked once.
    pub async fn ask(&self, grants: Grants) -> bool {
        let Some(approver) = &self.prompter.approver else { return false };
        let _turn = self.prompter.turn.lock().await;
        if grants.beyond(&self.allowed()).is_empty() {
            return true;
        } else if self.was_denied(&grants) {
            return false;
        }
        let (skill, folder) = self.skill.as_ref().map(|it| (it.name.clone(), it.folder.clone())).unzip();
        match approver.approve(ApprovalRequest { skill, folder, grants: grants.clone() }).await {
            Decision::Deny => {
                self.denied.lock().push(grants);
                return false;
            }
            Decision::Remember => self.remember(&grants),
            Decision::Allow => {}
        }
        self.allowed.lock().extend(grants);
        true
    }

    /// All that the skill has been allowed in this session.
    pub fn allowed(&self) -> Grants {
        self.allowed.lock().clone()
    }

    pub fn was_denied(&self, grants: &Grants) -> bool {
        self.denied.lock().contains(grants)
    }

    fn remember(&self, grants: &Grants) {
        let Some(SkillIdentity { name, folder, digest: Some(digest) }) = &self.skill else {
            return tracing::warn!("the grant holds for this conversation only: there is no skill to bind it to");
        };
        let (skill, folder, digest) = (name.clone(), folder.clone(), digest.clone());
        if let Err(error) = self.prompter.store.add(StoredGrant { skill, folder, digest, grants: grants.clone() }) {
            tracing::warn!("the grant holds for this conversation only: {error}");
        }
    }
}
