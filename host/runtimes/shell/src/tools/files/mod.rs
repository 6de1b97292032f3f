//! Commands for files. Those in bashkit accept options such as `mv -n` and ignore them, which loses data.

pub mod copy;
pub mod du;
pub mod link;
pub mod list;
pub mod mode;
pub mod remove;
pub mod stat;

use bashkit::clap::{self, Args};
use bashkit::{CommandContext, Metadata};

use super::{Failures, Stop, failed, join, resolve};

/// Where `cp`, `mv` and `ln` put things.
#[derive(Args)]
struct Placement {
    #[arg(required = true)]
    files: Vec<String>,
    #[arg(short, long)]
    target_directory: Option<String>,
    #[arg(short = 'T', long)]
    no_target_directory: bool,
}

impl Placement {
    /// Each source with its new name.
    fn pairs(&self, ctx: &CommandContext<'_>) -> Result<Vec<(String, String)>, Stop> {
        let (target, sources) = match (&self.target_directory, self.files.split_last()) {
            (Some(folder), _) => (folder, &self.files[..]),
            (None, Some((last, others @ [_, ..]))) => (last, others),
            _ => return Err(Stop(1, "missing destination file operand".into())),
        };
        let is_folder = |name: &str| resolve(ctx, name).is_dir();
        if is_folder(target) && !self.no_target_directory {
            return Ok(sources.iter().map(|source| (source.clone(), join(target, last_name(source)))).collect());
        }
        match sources {
            [source] if self.target_directory.is_none() && (!target.ends_with('/') || is_folder(source)) => {
                Ok(vec![(source.clone(), target.clone())])
            }
            _ => Err(Stop(1, format!("target '{target}' is not a directory"))),
        }
    }
}

fn last_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

async fn describe(ctx: &CommandContext<'_>, name: &str, follow: bool) -> Result<Metadata, Stop> {
    let path = resolve(ctx, name);
    if follow { ctx.fs.stat(&path).await } else { ctx.fs.lstat(&path).await }.map_err(failed(name, 1))
}

/// The names in a folder, sorted.
async fn children(ctx: &CommandContext<'_>, folder: &str) -> Result<Vec<(String, Metadata)>, Stop> {
    let mut entries = ctx.fs.read_dir(&resolve(ctx, folder)).await.map_err(failed(folder, 1))?;
    entries.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(entries.into_iter().map(|entry| (entry.name, entry.metadata)).collect())
}

/// Prints a line for `--verbose`.
async fn tell(ctx: &CommandContext<'_>, verbose: bool, line: String) -> Result<(), Stop> {
    if verbose {
        ctx.stdout.write_all((line + "\n").as_bytes()).await?;
    }
    Ok(())
}

/// WASI does not tell the space that a file takes, so this assumes blocks of 4 KiB.
fn allocated(metadata: &Metadata) -> u64 {
    if metadata.file_type.is_symlink() { 0 } else { metadata.size.next_multiple_of(4096) }
}

/// A size such as `1.5K` or `12M`, rounded up.
fn human(bytes: u64) -> String {
    let power = bytes.max(1).ilog(1024).min(4);
    let (unit, letter) = (1024_u64.pow(power), ["", "K", "M", "G", "T"][power as usize]);
    match bytes.saturating_mul(10).div_ceil(unit) {
        tenths @ ..100 if power > 0 => format!("{}.{}{letter}", tenths / 10, tenths % 10),
        _ => format!("{}{letter}", bytes.div_ceil(unit)),
    }
}
