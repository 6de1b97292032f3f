//! Every kind of grant: how it is checked, compared, described, written as a flag, and stored.
//!
//! A new kind is a variant of [`Need`]. The compiler then names the arms that it lacks, all in this file.

use std::collections::{BTreeMap, BTreeSet};
use std::mem::{Discriminant, discriminant};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use humantime::format_duration;
use serde::{Deserialize, Serialize};

use super::{HostPattern, LimitChanges, PackageGrant, SecretGrant, flag};
use crate::Error;

/// Marks a program among packages.
pub(super) const CONFINED: &str = "host:";

/// One thing that a skill can lack and a user can grant. [`Grants`](super::Grants) is a set of these.
///
/// More kinds will come, so an [`Approver`](super::Approver) should deny those that it does not know.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Need {
    /// Reading a file or folder.
    Read(PathBuf),
    /// Reading, creating, changing and deleting a file or folder.
    Write(PathBuf),
    /// Sending HTTP(S) requests.
    Host(HostPattern),
    /// Using a secret in requests to one host. Its value is never here.
    Secret(SecretGrant),
    /// Seeing the host's environment variable of this name.
    HostVariable(String),
    /// Having an environment variable with a fixed value.
    Variable {
        /// Its name.
        name: String,
        /// Its value, which guests see.
        value: String,
    },
    /// Installing a package, with all that it needs.
    Package(PackageGrant),
    /// Starting a program of the host outside the sandbox, by its name or its absolute path.
    Program(String),
    /// Starting a program of the host confined to the call's grants, by its name or its path. Only Linux can.
    Confined(String),
    /// A higher [`Limits::time`](super::Limits::time).
    Time(Duration),
    /// A higher [`Limits::memory`](super::Limits::memory).
    Memory(u64),
    /// A higher [`Limits::output`](super::Limits::output).
    Output(u64),
    /// A higher [`Limits::written`](super::Limits::written).
    Written(u64),
    /// A higher [`Limits::open_files`](super::Limits::open_files).
    OpenFiles(u64),
    /// A higher [`Limits::depth`](super::Limits::depth).
    Depth(u64),
    /// Finding a file or folder at another path than its own. It has no flag, and is never stored.
    Mount {
        /// The absolute path at which guests find it.
        at: String,
        /// Its path on the host.
        path: PathBuf,
        /// Whether guests may also change it.
        writable: bool,
    },
}

impl Need {
    /// Completes "it may ...". A skill may have chosen the names in it, so control characters are spelled out.
    pub fn describe(&self) -> String {
        let words = match self {
            Self::Read(path) => format!("read {}", path.display()),
            Self::Write(path) => format!("read, change and delete {}", path.display()),
            Self::Host(host) => {
                let scope = if host.is_open_ended() { ", whoever owns them" } else { "" };
                format!("send requests, and with them whatever it can read, to {host}{scope}")
            }
            Self::Secret(SecretGrant { name, host }) => {
                format!("use your secret {name} in requests to {host}, without seeing it")
            }
            Self::HostVariable(name) => format!("see your environment variable {name}"),
            Self::Variable { name, value } => format!("have the variable {name}={value}"),
            Self::Package(package) => package.describe(),
            Self::Program(name) => {
                let warning = "it leaves the sandbox with all your rights, and undo does not cover it";
                format!("run your program {name}: {warning}")
            }
            Self::Confined(name) if Path::new(name).ends_with("git") => {
                format!("run your program {name}, confined to the same grants, and change the workspace's git history")
            }
            Self::Confined(name) => format!("run your program {name}, confined to the same grants"),
            Self::Time(time) => format!("raise its timeout to {}", format_duration(*time)),
            Self::Memory(bytes) => format!("raise its max-memory to {}", size(*bytes)),
            Self::Output(bytes) => format!("raise its max-output to {}", size(*bytes)),
            Self::Written(bytes) => format!("raise its max-write to {}", size(*bytes)),
            Self::OpenFiles(count) => format!("raise its max-open-files to {count}"),
            Self::Depth(depth) => format!("raise its max-depth to {depth}"),
            Self::Mount { at, path, writable } => {
                let verb = if *writable { "read, change and delete" } else { "read" };
                format!("{verb} {}, at {at}", path.display())
            }
        };
        let spell = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
        words.chars().map(spell).collect()
    }

    /// The command-line flag that grants it, quoted for a shell.
    pub fn flag(&self) -> Option<String> {
        Some(match self {
            Self::Read(path) => flag("--allow-read", path.display()),
            Self::Write(path) => flag("--allow-write", path.display()),
            Self::Host(host) => flag("--allow-net", host),
            Self::Secret(secret) => flag("--secret", secret),
            Self::HostVariable(name) => flag("--allow-env", name),
            Self::Variable { name, value } => flag("--env", format_args!("{name}={value}")),
            Self::Package(package) => flag("--with", package),
            Self::Program(name) => flag("--allow-run", name),
            Self::Confined(name) => flag("--with", format_args!("{CONFINED}{name}")),
            Self::Time(time) => flag("--timeout", format_duration(*time)),
            Self::Memory(bytes) => flag("--max-memory", size(*bytes)),
            Self::Output(bytes) => flag("--max-output", size(*bytes)),
            Self::Written(bytes) => flag("--max-write", size(*bytes)),
            Self::OpenFiles(count) => flag("--max-open-files", count),
            Self::Depth(depth) => flag("--max-depth", depth),
            Self::Mount { .. } => return None,
        })
    }

    /// Whether a grant of this gives all that `asked` would. Paths are compared as they are written.
    pub fn covers(&self, asked: &Self) -> bool {
        match (self, asked) {
            (Self::Host(own), Self::Host(asked)) => own.covers(asked),
            (Self::Secret(own), Self::Secret(asked)) => own.name == asked.name && own.host.covers(&asked.host),
            (Self::Secret(SecretGrant { name, .. }) | Self::Variable { name, .. }, Self::HostVariable(asked)) => {
                name == asked
            }
            (Self::Package(own), Self::Package(asked)) => own.covers(asked),
            _ if self.is_limit() => discriminant(self) == discriminant(asked) && self >= asked,
            _ => self == asked,
        }
    }

    /// Reads what `--with` takes: a package, or a program after `host:`.
    pub(super) fn of_requirement(text: &str) -> Self {
        match text.trim().split_at_checked(CONFINED.len()) {
            Some((prefix, program)) if prefix.eq_ignore_ascii_case(CONFINED) => Self::Confined(program.trim().into()),
            _ => Self::Package(PackageGrant::parse(text)),
        }
    }

    /// Rejects what the types let through.
    pub(crate) fn check(&self) -> Result<(), Error> {
        match self {
            Self::Secret(SecretGrant { name, host }) => SecretGrant::new(name, &host.to_string()).map(drop),
            Self::Program(program) => check_program(program),
            // A path may start at the workspace.
            Self::Confined(program) if program.contains('/') => check_program(&format!("/{program}")),
            Self::Confined(program) => check_program(program),
            _ => Ok(()),
        }
    }

    /// Whether it reaches anything that a guest with no grant cannot.
    pub(super) fn widens_access(&self) -> bool {
        match self {
            Self::Variable { name, .. } => !matches!(name.as_str(), "NODE_PATH" | "PYTHONPATH"),
            Self::Package(_) => false,
            _ => !self.is_limit(),
        }
    }

    pub(crate) fn is_limit(&self) -> bool {
        LimitChanges::default().set(self)
    }

    /// A set holds one need for each slot: one value of a variable, one folder at a path, one height of a limit.
    pub(super) fn slot(&self) -> Option<(Discriminant<Self>, &str)> {
        match self {
            Self::Variable { name, .. } | Self::Mount { at: name, .. } => Some((discriminant(self), name)),
            _ => self.is_limit().then(|| (discriminant(self), "")),
        }
    }
}

fn size(bytes: u64) -> String {
    ByteSize(bytes).to_string().replace(' ', "")
}

fn check_program(program: &str) -> Result<(), Error> {
    let is_name = !program.contains(|c: char| std::path::is_separator(c) || c.is_whitespace() || "*,".contains(c));
    let path = Path::new(program);
    if !(is_name || path.is_absolute()) || path.file_name().is_none() || program.contains(char::is_control) {
        let remedy = "give one name such as git, or an absolute path, with no arguments";
        return Err(Error::Invalid(format!("{program:?} is not a program to grant: {remedy}")));
    }
    Ok(())
}

impl LimitChanges {
    /// Returns whether `need` is a limit.
    pub fn set(&mut self, need: &Need) -> bool {
        match *need {
            Need::Time(time) => self.time_ms = Some(u64::try_from(time.as_millis()).unwrap_or(u64::MAX)),
            Need::Memory(bytes) => self.memory = Some(bytes),
            Need::Output(bytes) => self.output = Some(bytes),
            Need::Written(bytes) => self.written = Some(bytes),
            Need::OpenFiles(count) => self.open_files = Some(count),
            Need::Depth(depth) => self.depth = Some(depth),
            _ => return false,
        }
        true
    }

    pub fn needs(self) -> impl Iterator<Item = Need> {
        let each = [
            self.time_ms.map(Duration::from_millis).map(Need::Time),
            self.memory.map(Need::Memory),
            self.output.map(Need::Output),
            self.written.map(Need::Written),
            self.open_files.map(Need::OpenFiles),
            self.depth.map(Need::Depth),
        ];
        each.into_iter().flatten()
    }
}

/// Needs as JSON, with the keys of `skill.toml`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Stored {
    read: Vec<PathBuf>,
    write: Vec<PathBuf>,
    hosts: Vec<String>,
    env: Vec<String>,
    variables: BTreeMap<String, String>,
    secrets: Vec<String>,
    programs: Vec<String>,
    pub packages: BTreeSet<String>,
    limits: LimitChanges,
}

impl Stored {
    pub fn of(needs: impl IntoIterator<Item = Need>) -> Self {
        let mut stored = Self::default();
        for need in needs {
            match need {
                Need::Read(path) => stored.read.push(path),
                Need::Write(path) => stored.write.push(path),
                Need::Host(host) => stored.hosts.push(host.to_string()),
                Need::Secret(secret) => stored.secrets.push(secret.to_string()),
                Need::HostVariable(name) => stored.env.push(name),
                Need::Variable { name, value } => _ = stored.variables.insert(name, value),
                Need::Package(package) => stored.packages.extend(package.explicit_forms()),
                Need::Program(name) => stored.programs.push(name),
                Need::Confined(name) => _ = stored.packages.insert(format!("{CONFINED}{name}")),
                Need::Time(_)
                | Need::Memory(_)
                | Need::Output(_)
                | Need::Written(_)
                | Need::OpenFiles(_)
                | Need::Depth(_) => _ = stored.limits.set(&need),
                Need::Mount { .. } => {}
            }
        }
        stored
    }

    /// `version` is that of the file's format.
    pub fn into_needs(self, version: u32) -> Result<Vec<Need>, Error> {
        let Self { read, write, hosts, env, variables, secrets, programs, packages, limits } = self;
        let mut needs = Vec::from_iter(limits.needs());
        needs.extend(read.into_iter().map(Need::Read));
        needs.extend(write.into_iter().map(Need::Write));
        needs.extend(env.into_iter().map(Need::HostVariable));
        needs.extend(variables.into_iter().map(|(name, value)| Need::Variable { name, value }));
        needs.extend(programs.into_iter().map(Need::Program));
        for host in hosts {
            needs.push(Need::Host(host.parse()?));
        }
        for secret in secrets {
            needs.push(Need::Secret(secret.parse()?));
        }
        for package in packages {
            needs.push(match package.strip_prefix(CONFINED).filter(|_| version > 1) {
                Some(program) => Need::Confined(program.into()),
                None => Need::Package(PackageGrant::from_stored(&package, version)?),
            });
        }
        Ok(needs)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::Grants;

    fn one_of_each_with_a_flag() -> Vec<Need> {
        vec![
            Need::Read("/a b".into()),
            Need::Write("/c".into()),
            Need::Host("*.example.com:443".parse().unwrap()),
            Need::Secret("KEY@example.com".parse().unwrap()),
            Need::HostVariable("REGION".into()),
            Need::Variable { name: "MODE".into(), value: "fast".into() },
            Need::Package(PackageGrant::parse("npm:marked")),
            Need::Program("git".into()),
            Need::Confined("git".into()),
            Need::Time(Duration::from_secs(90)),
            Need::Memory(1 << 30),
            Need::Output(1 << 31),
            Need::Written(1 << 32),
            Need::OpenFiles(300),
            Need::Depth(20),
        ]
    }

    #[test]
    fn every_kind_comes_back_from_storage() {
        let json = serde_json::to_string(&Stored::of(one_of_each_with_a_flag())).unwrap();
        let read = serde_json::from_str::<Stored>(&json).unwrap().into_needs(2).unwrap();
        assert_eq!(Grants::of(read).needs(), one_of_each_with_a_flag());
    }

    #[test]
    fn no_kind_covers_another() {
        let all = one_of_each_with_a_flag();
        for own in &all {
            assert_eq!(all.iter().filter(|asked| own.covers(asked)).collect::<Vec<_>>(), [own]);
        }
    }

    #[test]
    fn the_highest_limit_and_the_last_value_of_a_variable_are_kept() {
        let mode = |value: &str| Need::Variable { name: "MODE".into(), value: value.into() };
        let grants = Grants::of([Need::Depth(20), mode("z"), Need::Depth(30), Need::Depth(25), mode("a")]);
        assert_eq!(grants.needs(), [mode("a"), Need::Depth(30)]);
        assert!(Grants::new().allow(Need::Depth(2)).unwrap().is_empty());
    }

    #[test]
    fn a_need_that_no_flag_would_accept_is_not_granted() {
        let anywhere = SecretGrant { name: "KEY".into(), host: "*".parse().unwrap() };
        for need in [Need::Program("git push".into()), Need::Secret(anywhere)] {
            assert!(Grants::new().allow(need).is_err());
        }
    }
}
