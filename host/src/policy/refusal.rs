//! Telling people what was refused, and what would allow it.

use std::fmt::{self, Display};
use std::path::Path;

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

/// The flags that would lift `refusals`, as far as `wasm-skill grant` takes them.
pub(crate) fn grant_flags(refusals: &[Refusal]) -> Option<String> {
    const TAKEN: [&str; 5] = ["--allow-", "--secret ", "--with ", "--timeout ", "--max-"];
    let mut flags: Vec<&str> = Vec::new();
    for flag in refusals.iter().filter_map(|refusal| refusal.flag.as_deref()) {
        let is_there = |earlier: &&str| format!("{earlier} ").contains(&format!("{flag} "));
        if TAKEN.iter().any(|start| flag.starts_with(start)) && !flags.iter().any(is_there) {
            flags.push(flag);
        }
    }
    (!flags.is_empty()).then(|| flags.join(" "))
}

/// The command that stores `flags` for a skill. Its folder names it wherever the user's terminal is.
pub(crate) fn grant_command(folder: &Path, flags: &str) -> String {
    format!("{} {flags}", flag("wasm-skill grant", folder.display()))
}
