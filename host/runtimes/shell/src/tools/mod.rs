//! Commands of our own, where bashkit's are missing or unlike the real ones.

mod bc;
mod curl;
mod curl_options;
mod curl_request;
mod diff;
mod files;
mod flock;
mod iconv;
mod lines;
mod tar;
mod timeout;
mod tput;
mod unzip;
mod web;
mod wget;
mod zcat;
mod zip;

use std::marker::PhantomData;
use std::path::PathBuf;

use bashkit::clap::Parser;
use bashkit::{BashBuilder, Command, CommandContext, CommandStatus, Error, async_trait};

pub fn add_to(builder: BashBuilder) -> BashBuilder {
    builder
        .command("bc", Parsed::<bc::Bc>(PhantomData))
        .command("chmod", Parsed::<files::mode::Chmod>(PhantomData))
        .command("cp", Parsed::<files::copy::Cp>(PhantomData))
        .command("curl", Parsed::<curl_options::Curl>(PhantomData))
        .command("cut", Parsed::<lines::cut::Cut>(PhantomData))
        .command("diff", Parsed::<diff::Diff>(PhantomData))
        .command("du", Parsed::<files::du::Du>(PhantomData))
        .command("flock", Parsed::<flock::Flock>(PhantomData))
        .command("fold", Parsed::<lines::fold::Fold>(PhantomData))
        .command("head", Parsed::<lines::ends::Head>(PhantomData))
        .command("iconv", Parsed::<iconv::Iconv>(PhantomData))
        .command("ln", Parsed::<files::link::Ln>(PhantomData))
        .command("ls", Parsed::<files::list::Ls>(PhantomData))
        .command("mkdir", Parsed::<files::mode::Mkdir>(PhantomData))
        .command("mv", Parsed::<files::copy::Mv>(PhantomData))
        .command("rm", Parsed::<files::remove::Rm>(PhantomData))
        .command("stat", Parsed::<files::stat::Stat>(PhantomData))
        .command("tail", Parsed::<lines::ends::Tail>(PhantomData))
        .command("tar", Parsed::<tar::Tar>(PhantomData))
        .command("tee", Parsed::<lines::tee::Tee>(PhantomData))
        .command("timeout", Parsed::<timeout::Timeout>(PhantomData))
        .command("tput", Parsed::<tput::Tput>(PhantomData))
        .command("tr", Parsed::<lines::tr::Tr>(PhantomData))
        .command("unzip", Parsed::<unzip::Unzip>(PhantomData))
        .command("wc", Parsed::<lines::wc::Wc>(PhantomData))
        .command("wget", Parsed::<wget::Wget>(PhantomData))
        .command("yes", Parsed::<lines::tee::Yes>(PhantomData))
        .command("zcat", Parsed::<zcat::Zcat>(PhantomData))
        .command("zip", Parsed::<zip::Zip>(PhantomData))
}

/// A command, as the options that it was given.
#[async_trait]
trait Tool: Parser + Send + Sync {
    const USAGE_STATUS: i32 = 2;

    /// A chance to respell arguments that clap would not understand.
    fn respell(args: &[String]) -> Vec<String> {
        args.to_vec()
    }

    /// Gives the exit status.
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop>;
}

/// Why a command stopped: the exit status, and a message.
pub struct Stop(pub i32, pub String);

/// A failed write to stdout or stderr.
impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        match error {
            Error::Io(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Self(141, String::new()),
            other => Self(2, reason(other)),
        }
    }
}

/// Failures that a command reports, and then goes on with its next file.
#[derive(Default)]
struct Failures {
    status: i32,
}

impl Failures {
    async fn note<T>(&mut self, ctx: &CommandContext<'_>, result: Result<T, Stop>) -> Result<Option<T>, Stop> {
        match result {
            Err(Stop(status, why)) if !why.is_empty() => {
                self.status = status;
                ctx.stderr.write_all(format!("{}: {why}\n", ctx.name).as_bytes()).await?;
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

struct Parsed<T>(PhantomData<T>);

#[async_trait]
impl<T: Tool> Command for Parsed<T> {
    async fn execute(&self, ctx: CommandContext<'_>) -> bashkit::Result<CommandStatus> {
        let args = [ctx.name.to_owned()].into_iter().chain(T::respell(ctx.args));
        let (status, stream, message) = match T::try_parse_from(args) {
            Ok(tool) => match tool.run(&ctx).await {
                Err(Stop(status, why)) if !why.is_empty() => (status, &ctx.stderr, format!("{}: {why}\n", ctx.name)),
                Ok(status) | Err(Stop(status, _)) => return Ok(CommandStatus::with_code(status)),
            },
            Err(usage) if usage.use_stderr() => (T::USAGE_STATUS, &ctx.stderr, format!("{}: {usage}", ctx.name)),
            Err(help) => (0, &ctx.stdout, help.to_string()),
        };
        stream.write_all(message.as_bytes()).await?;
        Ok(CommandStatus::with_code(status))
    }
}

/// Reads a file, or stdin for `-`. On failure the command exits with `status`.
async fn read(ctx: &CommandContext<'_>, name: &str, status: i32) -> Result<Vec<u8>, Stop> {
    let file = if name == "-" { "/dev/stdin" } else { name };
    ctx.fs.read_file(&resolve(ctx, file)).await.map_err(failed(name, status))
}

/// Writes a file, or stdout for `-`. On failure the command exits with `status`.
async fn write(ctx: &CommandContext<'_>, name: &str, bytes: &[u8], status: i32) -> Result<(), Stop> {
    match name {
        "-" | "/dev/stdout" => Ok(ctx.stdout.write_all(bytes).await?),
        _ => ctx.fs.write_file(&resolve(ctx, name), bytes).await.map_err(failed(name, status)),
    }
}

fn resolve(ctx: &CommandContext<'_>, name: &str) -> PathBuf {
    bashkit::resolve_path(ctx.cwd, name)
}

fn time_zone(ctx: &CommandContext<'_>) -> chrono_tz::Tz {
    ctx.env.get("TZ").and_then(|name| name.parse().ok()).unwrap_or_default()
}

/// A path as the user would spell it.
fn join(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.trim_end_matches('/'))
}

/// For `map_err` on an operation with the file `name`.
fn failed(name: &str, status: i32) -> impl FnOnce(Error) -> Stop {
    move |error| Stop(status, format!("{name}: {}", reason(error)))
}

fn reason(error: Error) -> String {
    if let Error::Io(error) = error { error.to_string() } else { error.to_string() }
}

/// Whether `name` matches one of `patterns`, in which `*` also matches `/`.
fn matches_any(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| pattern == name || glob::Pattern::new(pattern).is_ok_and(|it| it.matches(name)))
}
