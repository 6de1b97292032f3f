//! Asking the user for a grant.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::BoxFuture;
use parking_lot::Mutex;

use super::Grants;

/// What a skill wants and has not been granted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ApprovalRequest {
    /// The skill that asks, or `None` for a shell command outside any skill.
    pub skill: Option<String>,
    /// Exactly what a yes would grant.
    pub grants: Grants,
}

/// The answer to an [`ApprovalRequest`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decision {
    /// Grant nothing.
    Deny,
    /// Grant it for this session.
    Allow,
}

/// Decides on grants for the user. Without one, everything that is not granted is refused.
pub trait Approver: Send + Sync {
    /// Answers one request. The wait does not count against the call's time limit.
    fn approve(&self, request: ApprovalRequest) -> BoxFuture<'_, Decision>;
}

/// Asks the session's approver, and remembers each skill's answers.
#[derive(Default)]
pub(crate) struct Consent {
    approver: Option<Arc<dyn Approver>>,
    /// Locked while asking, so that questions come one at a time.
    denied: tokio::sync::Mutex<Vec<(Option<String>, Grants)>>,
    allowed: Mutex<HashMap<Option<String>, Grants>>,
}

impl Consent {
    pub fn new(approver: Option<Arc<dyn Approver>>) -> Self {
        Self { approver, ..Self::default() }
    }

    /// Whether `skill` may have `grants` for the rest of the session. The same question is asked once.
    pub async fn ask(&self, skill: Option<&str>, grants: Grants) -> bool {
        let Some(approver) = &self.approver else { return false };
        let question = (skill.map(str::to_owned), grants);
        let mut denied = self.denied.lock().await;
        let before = self.allowed(skill);
        let mut after = before.clone();
        after.extend(question.1.clone());
        if after == before || denied.contains(&question) {
            return after == before;
        }
        let request = ApprovalRequest { skill: question.0.clone(), grants: question.1.clone() };
        if approver.approve(request).await == Decision::Deny {
            denied.push(question);
            return false;
        }
        self.allowed.lock().insert(question.0, after);
        true
    }

    /// All that `skill` has been allowed so far.
    pub fn allowed(&self, skill: Option<&str>) -> Grants {
        self.allowed.lock().get(&skill.map(str::to_owned)).cloned().unwrap_or_default()
    }
}
