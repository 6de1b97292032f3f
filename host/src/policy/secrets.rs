//! Values that a guest may use and never see.

use std::fmt;
use std::str::FromStr;

use super::HostPattern;
use crate::Error;

/// `NAME@HOST[:PORT]`: where one secret may be sent.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct SecretGrant {
    /// The variable that holds it.
    pub name: String,
    /// The host that may be sent it.
    pub host: HostPattern,
}

impl SecretGrant {
    pub(crate) fn new(name: &str, host: &str) -> Result<Self, Error> {
        // The errors quote nothing: someone who mixes up the syntax has typed the value here.
        if name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_') {
            let remedy = "name the environment variable that holds a secret, as in API_KEY@api.example.com";
            return Err(Error::Invalid(format!("a secret's name has only letters, digits and _: {remedy}")));
        }
        let host: HostPattern = host.parse()?;
        if host.is_open_ended() {
            return Err(Error::Invalid(format!(
                "a secret for {host} could be sent to anyone: name the service's host"
            )));
        }
        Ok(Self { name: name.into(), host })
    }

    /// What guests find in the variable. It survives URL encoding, and none is the start of another.
    pub(crate) fn placeholder(&self) -> String {
        format!("wasm-skill-secret-{}-placeholder", self.name)
    }
}

impl FromStr for SecretGrant {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let missing = || Error::Invalid("a secret needs a host, as in API_KEY@api.example.com".into());
        let (name, host) = text.split_once('@').ok_or_else(missing)?;
        Self::new(name, host)
    }
}

impl fmt::Display for SecretGrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.name, self.host)
    }
}

/// A secret's value, which no formatting shows.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct SecretValue(String);

impl SecretValue {
    /// `None` for a blank value. White space around it is left over from a file, and no part of a token.
    pub fn new(value: &str) -> Option<Self> {
        Some(value.trim()).filter(|value| !value.is_empty()).map(|value| Self(value.into()))
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for SecretValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::{Grants, Policy};

    #[test]
    fn debug_output_hides_the_value() {
        let grants = Grants::new().secret_value("KEY", "example.com", "hunter2").unwrap();
        let shown = format!("{:?}", Policy::new(".").grant(grants));
        assert!(shown.contains("KEY") && !shown.contains("hunter2"), "{shown}");
    }

    #[test]
    fn the_placeholder_wins_over_a_variable_of_the_same_name() {
        let grants = Grants::new().env("KEY", "hunter2").secret_value("KEY", "example.com", "hunter2").unwrap();
        let variables: std::collections::BTreeMap<_, _> = grants.variables().collect();
        assert_eq!(variables["KEY"], "wasm-skill-secret-KEY-placeholder");
    }

    #[test]
    fn a_bad_grant_is_an_error_that_repeats_no_value() {
        for text in ["hunter2", "KEY=hunter2@example.com", "@example.com", "KEY@", "KEY@*", "KEY@*.com"] {
            let message = text.parse::<SecretGrant>().unwrap_err().to_string();
            assert!(!message.contains("hunter2"), "{message}");
        }
    }
}
