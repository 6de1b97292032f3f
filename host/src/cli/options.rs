//! The flags that set a session's policy.

use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use wasm_skill::{Error, Grants, Host, Limits, Policy, SessionBuilder};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Sandbox")]
pub struct Sandbox {
    /// The folder that scripts work in and may change [default: the working directory]
    #[arg(long, value_name = "DIR")]
    pub workspace: Option<PathBuf>,
    /// Let scripts read the workspace but not change it
    #[arg(long)]
    read_only: bool,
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
    /// Pass on one of your environment variables
    #[arg(long, value_name = "NAME", value_parser = variable_name)]
    allow_env: Vec<String>,
    /// Set an environment variable
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// Install a package for scripts
    #[arg(long, value_name = "PACKAGE")]
    with: Vec<String>,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Limits of each call")]
struct LimitFlags {
    /// Time, such as 30s or 5m [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,
    /// Memory [default: 512MiB]
    #[arg(long, value_name = "SIZE")]
    max_memory: Option<ByteSize>,
    /// Output [default: 64MiB]
    #[arg(long, value_name = "SIZE")]
    max_output: Option<ByteSize>,
    /// Bytes written to files [default: 1GiB]
    #[arg(long, value_name = "SIZE")]
    max_write: Option<ByteSize>,
    /// Files open at once [default: 256]
    #[arg(long, value_name = "COUNT")]
    max_open_files: Option<u64>,
    /// Programs started one inside another, at most 32 [default: 16]
    #[arg(long, value_name = "COUNT", value_parser = clap::value_parser!(u32).range(..=32))]
    max_depth: Option<u32>,
}

impl Sandbox {
    /// A session under these flags, with no listener yet.
    pub fn session(&self, host: &Host) -> Result<SessionBuilder, Error> {
        let policy = self.workspace.as_ref().map_or_else(|| Policy::implied("."), |folder| Ok(Policy::new(folder)))?;
        Ok(host.session(self.apply(policy)?))
    }

    /// Adds all flags but `--workspace` to `policy`.
    pub fn apply(&self, policy: Policy) -> Result<Policy, Error> {
        let policy = policy.read_only(self.read_only).offline(self.offline);
        Ok(policy.grant(self.grants.grants()?).limits(self.limits.limits()))
    }
}

impl GrantFlags {
    pub fn grants(&self) -> Result<Grants, Error> {
        // As everywhere on a command line, paths start at the working directory and not at the workspace.
        let absolute = |path: &PathBuf| {
            std::path::absolute(path).map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))
        };
        let mut grants = Grants::new();
        for path in &self.allow_read {
            grants = grants.allow_read(absolute(path)?);
        }
        for path in &self.allow_write {
            grants = grants.allow_write(absolute(path)?);
        }
        grants = self.allow_env.iter().fold(grants, Grants::allow_env);
        grants = self.env.iter().fold(grants, |grants, (name, value)| grants.env(name, value));
        Ok(self.with.iter().fold(grants, Grants::allow_package))
    }
}

impl LimitFlags {
    fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.time = self.timeout.unwrap_or(limits.time);
        limits.memory = self.max_memory.map_or(limits.memory, |size| size.0);
        limits.output = self.max_output.map_or(limits.output, |size| size.0);
        limits.written = self.max_write.map_or(limits.written, |size| size.0);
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
