//! The flags that set a session's policy.

use std::path::{Path, PathBuf};
use std::time::Duration;

use bytesize::ByteSize;
use wasm_skill::{Error, Grants, Host, Limits, Policy, SessionBuilder};

use crate::approve::TerminalApprover;
use crate::terminal::note;

/// The owner of what skills keep for the person who runs this program.
pub const OWN_DATA: &str = "user";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Sandbox")]
pub struct Sandbox {
    /// The folder that scripts work in and may change [default: the working directory]
    #[arg(long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Let scripts read the workspace but not change it
    #[arg(long)]
    read_only: bool,
    /// Change nothing: `changes` then shows what would change, and `apply` does it
    #[arg(long)]
    pub dry_run: bool,
    /// Never download a runtime or a package
    #[arg(long)]
    offline: bool,
    #[command(flatten)]
    grants: GrantFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Grants")]
pub struct GrantFlags {
    /// Allow reading a file or folder
    #[arg(long, value_name = "PATH")]
    allow_read: Vec<PathBuf>,
    /// Allow reading and writing a file or folder
    #[arg(long, value_name = "PATH")]
    allow_write: Vec<PathBuf>,
    /// Allow HTTP(S) requests to a host, such as example.com or *.example.com:443
    #[arg(long, value_name = "HOST[:PORT]")]
    allow_net: Vec<String>,
    /// Let requests to a host use one of your environment variables, which scripts never see
    #[arg(long, value_name = "NAME@HOST[:PORT]")]
    secret: Vec<String>,
    /// Allow starting one of your programs. It leaves the sandbox, and undo does not cover it
    #[arg(long, value_name = "PROGRAM")]
    allow_run: Vec<String>,
    /// Pass on one of your environment variables
    #[arg(long, value_name = "NAME", value_parser = variable_name)]
    allow_env: Vec<String>,
    /// Set an environment variable
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// Install a package for scripts, or with host:NAME let them run one of your programs confined
    #[arg(long, value_name = "PACKAGE")]
    with: Vec<String>,
}

#[derive(Clone, Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Limits of each call")]
pub struct LimitFlags {
    /// Time, such as 30s or 5m [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    /// Memory [default: 512MiB]
    #[arg(long, value_name = "SIZE", value_parser = memory)]
    max_memory: Option<ByteSize>,
    /// Output [default: 64MiB]
    #[arg(long, value_name = "SIZE")]
    max_output: Option<ByteSize>,
    /// Bytes written to files [default: 1GiB]
    #[arg(long, value_name = "SIZE")]
    max_write: Option<ByteSize>,
    /// Bytes that a skill keeps in its data folder [default: 256MiB]
    #[arg(long, value_name = "SIZE")]
    max_data: Option<ByteSize>,
    /// Files open at once [default: 256]
    #[arg(long, value_name = "COUNT")]
    max_open_files: Option<u64>,
    /// Programs started one inside another, at most 32 [default: 16]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(..=32))]
    max_depth: Option<u32>,
}

impl Sandbox {
    /// A session under these flags, with no listener yet. On a terminal it asks for missing grants.
    pub fn session(&self, host: &Host) -> Result<SessionBuilder, Error> {
        let policy = self.workspace.as_ref().map_or_else(|| Policy::implied("."), |folder| Ok(Policy::new(folder)))?;
        let session = host.session(self.apply(policy.local_time_zone().data_owner(OWN_DATA))?);
        Ok(TerminalApprover::new().into_iter().fold(session, SessionBuilder::approver))
    }

    /// Adds all flags but `--workspace` to `policy`.
    pub fn apply(&self, policy: Policy) -> Result<Policy, Error> {
        let policy = policy.read_only(self.read_only).dry_run(self.dry_run).offline(self.offline);
        Ok(policy.grant(self.grants.grants()?).limits(self.limits.limits()))
    }
}

impl GrantFlags {
    pub fn grants(&self) -> Result<Grants, Error> {
        // As everywhere on a command line, paths start at the working directory and not at the workspace.
        let absolute = |path: &Path| {
            std::path::absolute(path).map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))
        };
        let mut grants = Grants::new();
        for path in &self.allow_read {
            if path.try_exists().is_ok_and(|exists| !exists) {
                note(format_args!("warning: --allow-read {}: nothing is there yet", path.display()));
            }
            grants = grants.allow_read(absolute(path)?);
        }
        for path in &self.allow_write {
            grants = grants.allow_write(absolute(path)?);
        }
        grants = self.allow_net.iter().try_fold(grants, |grants, host| grants.allow_net(host))?;
        grants = self.secret.iter().try_fold(grants, |grants, text| secret(grants, text))?;
        for program in &self.allow_run {
            grants = match program.contains(std::path::is_separator) {
                true => grants.allow_run(&absolute(Path::new(program))?.to_string_lossy())?,
                false => grants.allow_run(program)?,
            };
        }
        grants = self.allow_env.iter().fold(grants, Grants::allow_env);
        grants = self.env.iter().fold(grants, |grants, (name, value)| grants.env(name, value));
        for requirement in &self.with {
            grants = match requirement.strip_prefix("host:") {
                Some(path) if path.contains('/') => {
                    grants.allow_confined(&absolute(Path::new(path))?.to_string_lossy())?
                }
                Some(name) => grants.allow_confined(name)?,
                None => grants.allow_package(requirement),
            };
        }
        Ok(grants)
    }
}

impl LimitFlags {
    pub fn any_is_set(&self) -> bool {
        *self != Self::default()
    }

    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.time = self.timeout.unwrap_or(limits.time);
        limits.memory = self.max_memory.map_or(limits.memory, |size| size.0);
        limits.output = self.max_output.map_or(limits.output, |size| size.0);
        limits.written = self.max_write.map_or(limits.written, |size| size.0);
        limits.data = self.max_data.map_or(limits.data, |size| size.0);
        limits.open_files = self.max_open_files.unwrap_or(limits.open_files);
        limits.depth = self.max_depth.unwrap_or(limits.depth);
        limits
    }
}

/// A bare number is seconds, as for timeout(1).
pub fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.map_or_else(|| humantime::parse_duration(text), Ok)
}

/// Other tools read a bare number as MiB, and bytes are never what is meant.
fn memory(text: &str) -> Result<ByteSize, String> {
    if text.parse::<f64>().is_ok() {
        return Err(format!("give a unit, as in {text}MiB"));
    }
    text.parse()
}

/// Not a clap parser, whose errors repeat their input: a mistaken flag may hold the value itself.
fn secret(grants: Grants, text: &str) -> Result<Grants, Error> {
    let usage = "--secret takes a variable's name and a host, as in --secret API_KEY@api.example.com";
    let (name, host) = text.split_once('@').ok_or_else(|| Error::Invalid(usage.into()))?;
    let grants = grants.secret(name, host)?;
    if !std::env::var(name).is_ok_and(|value| !value.trim().is_empty()) {
        return Err(Error::Invalid(format!(
            "the variable that --secret names for {host} has no value; export it first"
        )));
    }
    Ok(grants)
}

fn variable_name(text: &str) -> Result<String, &'static str> {
    if text.is_empty() || text.contains('=') {
        return Err("give a variable's name alone; to set a value, use --env NAME=VALUE");
    }
    Ok(text.into())
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    match text.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.into(), value.into())),
        _ => Err("give NAME=VALUE; to pass on a variable of yours, use --allow-env NAME"),
    }
}
