//! What a guest gets beyond the defaults.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Access, HostPattern, LimitChanges, Limits, Need, PackageGrants, SecretGrant, SecretValue};
use crate::Error;

/// Permissions beyond the defaults: a set of [`Need`]s. Relative paths start at the workspace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grants {
    /// All but the packages.
    needs: BTreeSet<Need>,
    /// Apart, since a bare name gets its ecosystem later.
    pub(crate) packages: PackageGrants,
    /// The values that do not come from the environment.
    pub(super) secret_values: BTreeMap<SecretGrant, SecretValue>,
}

impl Grants {
    /// Grants nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Grants one need, such as one that a [`Refusal`](super::Refusal) names. A limit counts only above its default.
    ///
    /// # Errors
    ///
    /// If it is a program or a secret that [`Grants::allow_run`] or [`Grants::secret`] would reject.
    pub fn allow(self, need: Need) -> Result<Self, Error> {
        need.check()?;
        let is_had_anyway = LimitChanges::from(Limits::default()).needs().any(|default| default.covers(&need));
        Ok(if is_had_anyway { self } else { self.with(need) })
    }

    /// Lets guests read a file or folder, at its real path. Protected names below it stay protected.
    pub fn allow_read(self, path: impl Into<PathBuf>) -> Self {
        self.with(Need::Read(path.into()))
    }

    /// Lets guests read, create, change and delete a file or folder, at its real path. Protected names below it
    /// stay protected.
    pub fn allow_write(self, path: impl Into<PathBuf>) -> Self {
        self.with(Need::Write(path.into()))
    }

    /// Like [`Grants::allow_read`], but guests find it at the absolute path `guest_path`.
    pub fn allow_read_at(self, path: impl Into<PathBuf>, guest_path: impl Into<String>) -> Self {
        self.with(Need::Mount { at: guest_path.into(), path: path.into(), writable: false })
    }

    /// Like [`Grants::allow_write`], but guests find it at the absolute path `guest_path`.
    pub fn allow_write_at(self, path: impl Into<PathBuf>, guest_path: impl Into<String>) -> Self {
        self.with(Need::Mount { at: guest_path.into(), path: path.into(), writable: true })
    }

    /// Lets guests see one of the host's environment variables.
    pub fn allow_env(self, name: impl Into<String>) -> Self {
        self.with(Need::HostVariable(name.into()))
    }

    /// Sets an environment variable for guests.
    pub fn env(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(Need::Variable { name: name.into(), value: value.into() })
    }

    /// Installs a package for guests, by a requirement such as `pypi:tabulate==0.9.0` or `npm:marked`.
    ///
    /// A bare name such as `tabulate` holds in one ecosystem: the one in which the skill declares or imports it, or else
    /// the first that needs it. It is Python if the skill uses both, or if it is stored for a skill that uses neither.
    ///
    /// `host:NAME` means [`Grants::allow_confined`].
    pub fn allow_package(self, requirement: impl Into<String>) -> Self {
        self.with(Need::of_requirement(&requirement.into()))
    }

    /// Lets guests start a program of the host, by a name on its `PATH` or by a path, with any arguments.
    ///
    /// The kernel confines the program to the call's grants and limits, and undo covers what it does. That needs Linux
    /// with bubblewrap and FUSE. Anywhere else, starting it is refused.
    pub fn allow_confined(self, program: &str) -> Result<Self, Error> {
        self.allow(Need::Confined(program.into()))
    }

    /// Lets guests send HTTP(S) requests to `HOST[:PORT]`: a name, `*.example.com` for the names below one, an IP
    /// address, or `*` for all. Without a port it means every port. An address that is not public stays refused
    /// unless a grant names it; `localhost` names the loopback addresses.
    pub fn allow_net(self, host: &str) -> Result<Self, Error> {
        self.allow(Need::Host(host.parse()?))
    }

    /// Lets guests use the host's environment variable `name` without seeing it. They get a placeholder, which becomes
    /// the value in the headers and the query of requests to `host`. That host also needs [`Grants::allow_net`].
    pub fn secret(self, name: &str, host: &str) -> Result<Self, Error> {
        self.allow(Need::Secret(SecretGrant::new(name, host)?))
    }

    /// Like [`Grants::secret`], with a value that is not in the environment.
    pub fn secret_value(mut self, name: &str, host: &str, value: &str) -> Result<Self, Error> {
        let secret = SecretGrant::new(name, host)?;
        let value = SecretValue::new(value).ok_or_else(|| Error::Invalid(format!("the secret {name} is empty")))?;
        self.secret_values.insert(secret.clone(), value);
        self.allow(Need::Secret(secret))
    }

    /// Lets guests start a program of the host, by a name on its `PATH` or an absolute path, with any arguments.
    ///
    /// The program runs outside the sandbox with all of the user's rights, and undo does not cover what it does.
    pub fn allow_run(self, program: &str) -> Result<Self, Error> {
        self.allow(Need::Program(program.into()))
    }

    /// Lets a skill's calls use those of `limits` that are above the defaults. A limit that the policy sets still wins.
    pub fn allow_limits(self, limits: Limits) -> Self {
        LimitChanges::from(limits).above_defaults().needs().fold(self, Self::with)
    }

    /// Whether nothing is granted.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Each thing that is granted, kind by kind. The value of a secret is never among them.
    pub fn needs(&self) -> Vec<Need> {
        let packages = self.packages.iter().cloned().map(Need::Package);
        let mut needs: Vec<_> = self.needs.iter().cloned().chain(packages).collect();
        needs.sort();
        needs
    }

    /// One line for each thing that these grants allow, to show to whoever decides. A skill may have chosen the names
    /// in them, so control characters are spelled out.
    pub fn describe(&self) -> Vec<String> {
        self.needs().iter().map(Need::describe).collect()
    }

    /// From needs that have been checked.
    pub(crate) fn of(needs: impl IntoIterator<Item = Need>) -> Self {
        needs.into_iter().fold(Self::new(), Self::with)
    }

    fn with(mut self, need: Need) -> Self {
        self.insert(need);
        self
    }

    pub(crate) fn insert(&mut self, need: Need) {
        if let Need::Package(package) = need {
            return self.packages.extend([package]);
        }
        if let Some(slot) = need.slot() {
            if self.needs.iter().any(|earlier| earlier.covers(&need)) {
                return;
            }
            self.needs.retain(|earlier| earlier.slot() != Some(slot));
        }
        self.needs.insert(need);
    }

    pub(crate) fn extend(&mut self, more: Self) {
        more.needs().into_iter().for_each(|need| self.insert(need));
        self.secret_values.extend(more.secret_values);
    }

    /// Replaces each need with what `change` makes of it, if anything.
    pub(crate) fn filter_map(self, change: impl FnMut(Need) -> Option<Need>) -> Self {
        let changed = Self::of(self.needs().into_iter().filter_map(change));
        Self { secret_values: self.secret_values, ..changed }
    }

    /// Those that `granted` does not [cover](Need::covers).
    pub(crate) fn beyond(&self, granted: &Self) -> Self {
        let granted = granted.needs();
        Self::of(self.needs().into_iter().filter(|asked| !granted.iter().any(|need| need.covers(asked))))
    }

    /// Whether these reach anything that a guest with no grant cannot. Packages, limits and search paths do not.
    pub(crate) fn widen_access(&self) -> bool {
        self.needs.iter().any(Need::widens_access)
    }
}

/// One kind at a time, for the code that enforces it.
impl Grants {
    /// Each file or folder, with where guests find it if that is not its real path.
    pub(crate) fn paths(&self) -> impl Iterator<Item = (&Path, Option<&str>, Access)> {
        self.needs.iter().filter_map(|need| match need {
            Need::Read(path) => Some((path.as_path(), None, Access::Read)),
            Need::Write(path) => Some((path.as_path(), None, Access::Write)),
            Need::Mount { at, path, writable } => {
                Some((path.as_path(), Some(at.as_str()), if *writable { Access::Write } else { Access::Read }))
            }
            _ => None,
        })
    }

    pub(crate) fn hosts(&self) -> impl Iterator<Item = &HostPattern> {
        self.needs.iter().filter_map(|need| if let Need::Host(host) = need { Some(host) } else { None })
    }

    pub(crate) fn secrets(&self) -> impl Iterator<Item = &SecretGrant> {
        self.needs.iter().filter_map(|need| if let Need::Secret(secret) = need { Some(secret) } else { None })
    }

    /// Bare names and absolute paths.
    pub(crate) fn programs(&self) -> impl Iterator<Item = &str> {
        self.needs.iter().filter_map(|need| if let Need::Program(name) = need { Some(name.as_str()) } else { None })
    }

    /// Bare names and paths.
    pub(crate) fn confined_programs(&self) -> impl Iterator<Item = &str> {
        self.needs.iter().filter_map(|need| if let Need::Confined(name) = need { Some(name.as_str()) } else { None })
    }

    pub(crate) fn limits(&self) -> LimitChanges {
        let mut limits = LimitChanges::default();
        for need in &self.needs {
            limits.set(need);
        }
        limits
    }

    /// The variables that these grants put in a guest's environment.
    pub(crate) fn variables(&self) -> impl Iterator<Item = (String, String)> {
        let plain = self.needs.iter().filter_map(|need| match need {
            Need::HostVariable(name) => Some((name.clone(), std::env::var(name).ok()?)),
            Need::Variable { name, value } => Some((name.clone(), value.clone())),
            _ => None,
        });
        // Last, so that a secret stays hidden even if its variable is granted too.
        plain.chain(self.known_secrets().map(|(secret, _)| (secret.name.clone(), secret.placeholder())))
    }

    /// The secrets that have a value.
    pub(crate) fn known_secrets(&self) -> impl Iterator<Item = (&SecretGrant, SecretValue)> {
        self.secrets().filter_map(|secret| {
            let from_host = || SecretValue::new(&std::env::var(&secret.name).ok()?);
            Some((secret, self.secret_values.get(secret).cloned().or_else(from_host)?))
        })
    }
}
