//! Telling people what was refused, and what would allow it.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// Something that the policy did not allow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Refusal {
    /// What was tried, such as `write /etc/hosts`.
    pub action: String,
    /// Why it was refused.
    pub reason: String,
    /// The command-line flag that would allow it, if any would.
    pub flag: Option<String>,
}

impl Refusal {
    pub(crate) fn new(action: impl Into<String>, reason: impl Into<String>, flag: Option<String>) -> Self {
        Self { action: action.into(), reason: reason.into(), flag }
    }
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "refused to {}: {}", self.action, self.reason)?;
        self.flag.iter().try_for_each(|flag| write!(f, "; to allow it, pass {flag}"))
    }
}

impl std::error::Error for Refusal {}

/// A flag with its value, safe to paste into a shell: guests choose these values.
pub(crate) fn flag(name: &str, value: impl Display) -> String {
    let value = value.to_string().replace('\0', "");
    format!("{name} {}", shlex::try_quote(&value).unwrap_or_default())
}
