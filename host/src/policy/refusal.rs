//! Telling people what was refused, and what would allow it.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::{Need, flags};

/// Something that the policy did not allow.
#[derive(Clone, Debug, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusal {
    /// What was tried, such as `write /etc/hosts`.
    pub action: String,
    /// Why it was refused.
    pub reason: String,
    /// The command-line flag that would allow it, if any would.
    pub flag: Option<String>,
    /// The grants that would allow it. They are not serialised, so a record from the log has only `flag`.
    #[serde(skip)]
    pub needs: Vec<Need>,
}

impl Refusal {
    pub(crate) fn new(
        action: impl Into<String>,
        reason: impl Into<String>,
        needs: impl IntoIterator<Item = Need>,
    ) -> Self {
        let needs = Vec::from_iter(needs);
        Self { action: action.into(), reason: reason.into(), flag: flags(&needs), needs }
    }
}

/// Goes by what is serialised, so that a refusal from the log equals the one that was written.
impl PartialEq for Refusal {
    fn eq(&self, other: &Self) -> bool {
        (&self.action, &self.reason, &self.flag) == (&other.action, &other.reason, &other.flag)
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "refused to {}: {}", self.action, self.reason)?;
        self.flag.iter().try_for_each(|flag| write!(f, "; to allow it, pass {flag}"))
    }
}

impl std::error::Error for Refusal {}

/// The grants that would lift `refusals`, each once.
pub(crate) fn needs_of(refusals: &[Refusal]) -> Vec<Need> {
    let mut needs = Vec::new();
    for need in refusals.iter().flat_map(|refusal| &refusal.needs) {
        if !needs.contains(need) {
            needs.push(need.clone());
        }
    }
    needs
}
