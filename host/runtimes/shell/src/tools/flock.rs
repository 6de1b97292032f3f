//! `flock`, with the host's locks.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant};

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait};

use super::{Stop, Tool, resolve};
use crate::descriptors::HostFd;
use crate::programs::{Running, streams};
use crate::wasm_skill::locks::locks::{self, Mode};

// The statuses of util-linux.
const USAGE: i32 = 64;
const CANNOT_LOCK: i32 = 65;
const CANNOT_OPEN: i32 = 66;

const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// Locks a file while a command runs, or locks an open descriptor.
#[derive(Parser)]
#[command(name = "flock", args_override_self = true)]
pub struct Flock {
    #[arg(short, long, overrides_with_all = ["exclusive", "unlock"])]
    shared: bool,
    #[arg(short = 'x', short_alias = 'e', long, overrides_with_all = ["shared", "unlock"])]
    exclusive: bool,
    #[arg(short, long, overrides_with_all = ["shared", "exclusive"])]
    unlock: bool,
    /// Fail rather than wait.
    #[arg(short, long, aliases = ["nb", "nonblocking"])]
    nonblock: bool,
    /// Fail after this many seconds.
    #[arg(short = 'w', long, alias = "wait", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The status to fail with.
    #[arg(short = 'E', long, default_value_t = 1)]
    conflict_exit_code: u8,
    // No command inherits the descriptor here, so these two change nothing.
    #[arg(short = 'o', long)]
    close: bool,
    #[arg(short = 'F', long)]
    no_fork: bool,
    /// Say why the lock was not taken.
    #[arg(long)]
    verbose: bool,
    /// FILE COMMAND..., FILE -c SCRIPT, or DESCRIPTOR.
    #[arg(required = true, trailing_var_arg = true)]
    operands: Vec<String>,
}

#[async_trait]
impl Tool for Flock {
    const USAGE_STATUS: i32 = USAGE;

    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let target = &self.operands[0];
        let (command, args) = match &self.operands[1..] {
            [] => {
                let fd = target.parse().ok().and_then(|number| HostFd::of(streams(ctx).get(number)?));
                let unknown =
                    || Stop(CANNOT_LOCK, format!("{target}: Bad file descriptor; open one with `exec 9>FILE`"));
                self.lock(file_of(fd.ok_or_else(unknown)?)?.ok_or_else(unknown)?).await?;
                return Ok(0);
            }
            [flag, rest @ ..] if flag == "-c" || flag == "--command" => match rest {
                [script] => ("bash".to_owned(), vec!["-c".to_owned(), script.clone()]),
                _ => return Err(Stop(USAGE, format!("{flag} requires exactly one command argument"))),
            },
            [command, args @ ..] => (command.clone(), args.to_vec()),
        };
        let file = open(&resolve(ctx, target))?;
        self.lock(&file).await?;
        Running::start(ctx, &command, &args)?.wait().await
    }
}

impl Flock {
    /// Waits here and not in the host, because the holder may be another job of this shell.
    async fn lock(&self, file: &File) -> Result<(), Stop> {
        let mode = match (self.unlock, self.shared) {
            (true, _) => Mode::Unlocked,
            (_, true) => Mode::Shared,
            _ => Mode::Exclusive,
        };
        let Some(number) = file.metadata().ok().and_then(|_| locks::last_examined()) else {
            let why = format!("{}: the sandbox locks only regular files; name a lock file", self.operands[0]);
            return Err(Stop(CANNOT_LOCK, why));
        };
        let (started, mut pause) = (Instant::now(), Duration::from_millis(1));
        while !locks::lock_file(number, mode, Some(0)).map_err(|why| Stop(CANNOT_LOCK, why.message().to_owned()))? {
            if self.nonblock || self.timeout.is_some_and(|timeout| started.elapsed() >= timeout) {
                let why = if self.verbose { "failed to get lock" } else { "" };
                return Err(Stop(self.conflict_exit_code.into(), why.to_owned()));
            }
            crate::executor::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
        Ok(())
    }
}

/// Only a WASI file can be locked, so one is opened for the descriptor. `None` if it has no path.
fn file_of(fd: &HostFd) -> Result<Option<&File>, Stop> {
    if let Some(path) = fd.path.as_ref().filter(|_| fd.lock.get().is_none()) {
        let _ = fd.lock.set(open(path)?);
    }
    Ok(fd.lock.get())
}

fn open(path: &Path) -> Result<File, Stop> {
    let create = |error: io::Error| match error.kind() {
        ErrorKind::NotFound => File::options().append(true).create(true).open(path),
        _ => Err(error),
    };
    File::open(path).or_else(create).map_err(|error| {
        Stop(CANNOT_OPEN, format!("cannot open lock file {}: {}", path.display(), crate::files::reason(&error)))
    })
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).ok_or("it is no number of seconds")
}
