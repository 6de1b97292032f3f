//! The edge at which needs become text for a command line. Nothing reads that text back.

use std::fmt::Display;
use std::path::Path;

use super::Need;

/// A flag with its value, safe to paste into a shell: guests choose these values.
pub(crate) fn flag(name: &str, value: impl Display) -> String {
    let value = value.to_string().replace('\0', "");
    format!("{name} {}", shlex::try_quote(&value).unwrap_or_default())
}

/// The flags that grant `needs`, if there are any.
pub(crate) fn flags(needs: &[Need]) -> Option<String> {
    let flags: Vec<_> = needs.iter().filter_map(Need::flag).collect();
    (!flags.is_empty()).then(|| flags.join(" "))
}

/// The command that stores `flags` for a skill. Its folder names it wherever the user's terminal is.
pub(crate) fn grant_command(folder: &Path, flags: &str) -> String {
    format!("{} {flags}", flag("wasm-skill grant", folder.display()))
}

/// What would supply something that a script wants. Its text may not tell all of the need.
pub(crate) enum Remedy {
    None,
    Grant(Need),
    SomePythonPackage,
    SomeHost,
    SecretForSomeHost(String),
}

impl Remedy {
    /// A word in capitals is for the user to fill in.
    pub fn flag(&self) -> Option<String> {
        match self {
            Self::None => None,
            Self::Grant(need) => need.flag(),
            Self::SomePythonPackage => Some("--with pypi:PACKAGE".into()),
            Self::SomeHost => Some("--allow-net HOST".into()),
            Self::SecretForSomeHost(name) => Some(flag("--secret", format_args!("{name}@HOST"))),
        }
    }

    pub fn into_need(self) -> Option<Need> {
        if let Self::Grant(need) = self { Some(need) } else { None }
    }
}
