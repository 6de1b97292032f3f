//! What a guest gets beyond the defaults.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::Access;

/// Permissions beyond the defaults. Relative paths start at the workspace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grants {
    pub(crate) read: BTreeSet<PathBuf>,
    pub(crate) write: BTreeSet<PathBuf>,
    /// Folders by the guest path at which they appear.
    pub(crate) mounts: BTreeMap<String, (PathBuf, Access)>,
    pub(crate) host_env: BTreeSet<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) packages: BTreeSet<String>,
}

impl Grants {
    /// Grants nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets guests read a file or folder, at its real path. Protected names below it stay protected.
    pub fn allow_read(mut self, path: impl Into<PathBuf>) -> Self {
        self.read.insert(path.into());
        self
    }

    /// Lets guests read, create, change and delete a file or folder, at its real path. Protected names below it
    /// stay protected.
    pub fn allow_write(mut self, path: impl Into<PathBuf>) -> Self {
        self.write.insert(path.into());
        self
    }

    /// Like [`Grants::allow_read`], but guests find it at the absolute path `guest_path`.
    pub fn allow_read_at(mut self, path: impl Into<PathBuf>, guest_path: impl Into<String>) -> Self {
        self.mounts.insert(guest_path.into(), (path.into(), Access::Read));
        self
    }

    /// Like [`Grants::allow_write`], but guests find it at the absolute path `guest_path`.
    pub fn allow_write_at(mut self, path: impl Into<PathBuf>, guest_path: impl Into<String>) -> Self {
        self.mounts.insert(guest_path.into(), (path.into(), Access::Write));
        self
    }

    /// Lets guests see one of the host's environment variables.
    pub fn allow_env(mut self, name: impl Into<String>) -> Self {
        self.host_env.insert(name.into());
        self
    }

    /// Sets an environment variable for guests.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.env.insert(name.into(), value.into());
        self
    }

    /// Installs a package for guests, by a requirement such as `tabulate` or `tabulate==0.9.0`.
    pub fn allow_package(mut self, requirement: impl Into<String>) -> Self {
        self.packages.insert(requirement.into());
        self
    }

    pub(crate) fn extend(&mut self, more: Self) {
        self.read.extend(more.read);
        self.write.extend(more.write);
        self.mounts.extend(more.mounts);
        self.host_env.extend(more.host_env);
        self.env.extend(more.env);
        self.packages.extend(more.packages);
    }

    /// The variables that these grants put in a guest's environment.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (String, String)> {
        let from_host = self.host_env.iter().filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)));
        from_host.chain(self.env.clone())
    }
}
