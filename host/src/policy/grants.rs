//! What a guest gets beyond the defaults.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Access, HostPattern, LimitChanges, Limits, PackageGrant, PackageGrants, SecretGrant, SecretValue};
use crate::Error;

/// Permissions beyond the defaults. Relative paths start at the workspace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grants {
    pub(crate) read: BTreeSet<PathBuf>,
    pub(crate) write: BTreeSet<PathBuf>,
    /// Folders by the guest path at which they appear.
    pub(crate) mounts: BTreeMap<String, (PathBuf, Access)>,
    pub(crate) host_env: BTreeSet<String>,
    pub(crate) env: BTreeMap<String, String>,
    pub(crate) packages: PackageGrants,
    pub(crate) net: BTreeSet<HostPattern>,
    pub(crate) secrets: BTreeSet<SecretGrant>,
    /// The values that do not come from the environment.
    pub(crate) secret_values: BTreeMap<SecretGrant, SecretValue>,
    /// Bare names and absolute paths.
    pub(crate) programs: BTreeSet<String>,
    /// Those above the defaults.
    pub(crate) limits: LimitChanges,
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

    /// Installs a package for guests, by a requirement such as `pypi:tabulate==0.9.0` or `npm:marked`.
    ///
    /// A bare name such as `tabulate` holds in one ecosystem: the one in which the skill declares or imports it, or else
    /// the first that needs it. It is Python if the skill uses both, or if it is stored for a skill that uses neither.
    pub fn allow_package(mut self, requirement: impl Into<String>) -> Self {
        self.packages.extend([PackageGrant::parse(&requirement.into())]);
        self
    }

    /// Lets guests send HTTP(S) requests to `HOST[:PORT]`: a name, `*.example.com` for the names below one, an IP
    /// address, or `*` for all. Without a port it means every port. An address that is not public stays refused
    /// unless a grant names it; `localhost` names the loopback addresses.
    pub fn allow_net(mut self, host: &str) -> Result<Self, Error> {
        self.net.insert(host.parse()?);
        Ok(self)
    }

    /// Lets guests use the host's environment variable `name` without seeing it. They get a placeholder, which becomes
    /// the value in the headers and the query of requests to `host`. That host also needs [`Grants::allow_net`].
    pub fn secret(mut self, name: &str, host: &str) -> Result<Self, Error> {
        self.secrets.insert(SecretGrant::new(name, host)?);
        Ok(self)
    }

    /// Like [`Grants::secret`], with a value that is not in the environment.
    pub fn secret_value(mut self, name: &str, host: &str, value: &str) -> Result<Self, Error> {
        let secret = SecretGrant::new(name, host)?;
        let value = SecretValue::new(value).ok_or_else(|| Error::Invalid(format!("the secret {name} is empty")))?;
        self.secrets.insert(secret.clone());
        self.secret_values.insert(secret, value);
        Ok(self)
    }

    /// Lets guests start a program of the host, by a name on its `PATH` or an absolute path, with any arguments.
    ///
    /// The program runs outside the sandbox with all of the user's rights, and undo does not cover what it does.
    pub fn allow_run(mut self, program: &str) -> Result<Self, Error> {
        let is_name = !program.contains(|c: char| std::path::is_separator(c) || c.is_whitespace() || "*,".contains(c));
        let path = Path::new(program);
        if !(is_name || path.is_absolute()) || path.file_name().is_none() || program.contains(char::is_control) {
            let remedy = "give one name such as git, or an absolute path, with no arguments";
            return Err(Error::Invalid(format!("{program:?} is not a program to grant: {remedy}")));
        }
        self.programs.insert(program.into());
        Ok(self)
    }

    /// Lets a skill's calls use those of `limits` that are above the defaults. A limit that the policy sets still wins.
    pub fn allow_limits(mut self, limits: Limits) -> Self {
        self.limits = self.limits.highest(LimitChanges::from(limits).above_defaults());
        self
    }

    /// Whether nothing is granted.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether these reach anything that a guest with no grant cannot. Packages, limits and search paths do not.
    pub(crate) fn widen_access(&self) -> bool {
        let mut rest = Self { packages: PackageGrants::default(), limits: LimitChanges::default(), ..self.clone() };
        rest.env.retain(|name, _| !matches!(name.as_str(), "NODE_PATH" | "PYTHONPATH"));
        !rest.is_empty()
    }

    /// What a skill can ask for, less what `granted` covers. Paths are compared as they are written.
    pub(crate) fn beyond(&self, granted: &Self) -> Self {
        let has_secret =
            |asked: &SecretGrant| granted.secrets.iter().any(|it| it.name == asked.name && it.host.covers(&asked.host));
        Self {
            read: &self.read - &granted.read,
            write: &self.write - &granted.write,
            net: self.net.iter().filter(|asked| !granted.net.iter().any(|it| it.covers(asked))).cloned().collect(),
            secrets: self.secrets.iter().filter(|asked| !has_secret(asked)).cloned().collect(),
            host_env: self.host_env.iter().filter(|name| !granted.has_variable(name)).cloned().collect(),
            packages: self.packages.beyond(&granted.packages),
            programs: &self.programs - &granted.programs,
            limits: self.limits.beyond(granted.limits, Limits::default()),
            ..Self::default()
        }
    }

    fn has_variable(&self, name: &str) -> bool {
        self.host_env.contains(name) || self.env.contains_key(name) || self.secrets.iter().any(|it| it.name == name)
    }

    pub(crate) fn extend(&mut self, more: Self) {
        self.limits = self.limits.highest(more.limits);
        self.read.extend(more.read);
        self.write.extend(more.write);
        self.mounts.extend(more.mounts);
        self.host_env.extend(more.host_env);
        self.env.extend(more.env);
        self.packages.extend(more.packages.iter().cloned());
        self.net.extend(more.net);
        self.secrets.extend(more.secrets);
        self.secret_values.extend(more.secret_values);
        self.programs.extend(more.programs);
    }

    /// The variables that these grants put in a guest's environment.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (String, String)> {
        let from_host = self.host_env.iter().filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)));
        // Last, so that a secret stays hidden even if its variable is granted too.
        let placeholders = self.known_secrets().map(|(secret, _)| (secret.name.clone(), secret.placeholder()));
        from_host.chain(self.env.clone()).chain(placeholders)
    }

    /// The secrets that have a value.
    pub(crate) fn known_secrets(&self) -> impl Iterator<Item = (&SecretGrant, SecretValue)> {
        self.secrets.iter().filter_map(|secret| {
            let from_host = || SecretValue::new(&std::env::var(&secret.name).ok()?);
            Some((secret, self.secret_values.get(secret).cloned().or_else(from_host)?))
        })
    }
}
