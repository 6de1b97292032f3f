//! `cp` and `mv`.

use bashkit::clap::{self, Args, Parser};
use bashkit::{CommandContext, Metadata, async_trait};

use super::{Failures, Placement, children, describe, tell};
use crate::tools::{Stop, Tool, failed, join, resolve};

/// When a file that is in the way stays.
#[derive(Args)]
struct Replacing {
    /// Also for -i, since nobody can be asked
    #[arg(short, short_alias = 'i', long, alias = "interactive", overrides_with = "force")]
    no_clobber: bool,
    #[arg(short, long)]
    update: bool,
    #[arg(short, long)]
    force: bool,
}

impl Replacing {
    async fn allows(&self, ctx: &CommandContext<'_>, from: &str, to: &str, source: &Metadata) -> Result<bool, Stop> {
        let Ok(old) = describe(ctx, to, false).await else { return Ok(true) };
        if resolve(ctx, from) == resolve(ctx, to) {
            return Err(Stop(1, format!("'{from}' and '{to}' are the same file")));
        }
        Ok(!self.no_clobber && (!self.update || source.modified > old.modified))
    }
}

/// Copies files and folders.
#[derive(Parser)]
#[command(name = "cp", args_override_self = true)]
pub struct Cp {
    #[command(flatten)]
    placement: Placement,
    #[command(flatten)]
    replacing: Replacing,
    #[arg(short, short_alias = 'R', long)]
    recursive: bool,
    #[arg(short, long)]
    archive: bool,
    #[arg(short, long, num_args = 0..=1, require_equals = true)]
    preserve: Option<Option<String>>,
    #[arg(short = 'L', long)]
    dereference: bool,
    #[arg(short = 'P', short_alias = 'd', long)]
    no_dereference: bool,
    #[arg(short, long)]
    verbose: bool,
}

#[async_trait]
impl Tool for Cp {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let (mut waiting, mut failures) = (self.placement.pairs(ctx)?, Failures::default());
        waiting.reverse();
        while let Some((from, to)) = waiting.pop() {
            let inside = failures.note(ctx, self.copy(ctx, &from, &to).await).await?.unwrap_or_default();
            waiting.extend(inside.iter().rev().map(|(name, _)| (join(&from, name), join(&to, name))));
        }
        Ok(failures.status)
    }
}

impl Cp {
    /// Copies one file, or makes one folder and tells what belongs in it.
    async fn copy(&self, ctx: &CommandContext<'_>, from: &str, to: &str) -> Result<Vec<(String, Metadata)>, Stop> {
        let (fs, old, new) = (&ctx.fs, resolve(ctx, from), resolve(ctx, to));
        let recursive = self.recursive || self.archive;
        let follow = self.dereference || from.ends_with(['/', '.']) || !(recursive || self.no_dereference);
        let source = if from.starts_with("/dev/") { Metadata::default() } else { describe(ctx, from, follow).await? };
        let mut inside = Vec::new();
        if source.file_type.is_dir() {
            if !recursive {
                return Err(Stop(1, format!("-r not specified; omitting directory '{from}'")));
            } else if new.starts_with(&old) {
                return Err(Stop(1, format!("cannot copy a directory, '{from}', into itself, '{to}'")));
            }
            inside = children(ctx, from).await?;
            if new.is_dir() {
                return Ok(inside);
            }
            fs.mkdir(&new, false).await.map_err(failed(to, 1))?;
            fs.chmod(&new, source.mode | 0o700).await.map_err(failed(to, 1))?;
        } else if !self.replacing.allows(ctx, from, to, &source).await? {
            return Ok(inside);
        } else if source.file_type.is_symlink() {
            let target = fs.read_link(&old).await.map_err(failed(from, 1))?;
            if new.is_symlink() || new.is_file() {
                fs.remove(&new, false).await.map_err(failed(to, 1))?;
            }
            fs.symlink(&target, &new).await.map_err(failed(to, 1))?;
        } else {
            fs.copy(&old, &new).await.map_err(failed(&format!("cannot copy '{from}' to '{to}'"), 1))?;
            if self.archive || self.preserve.is_some() {
                fs.set_modified_time(&new, source.modified).await.map_err(failed(to, 1))?;
                fs.chmod(&new, source.mode).await.map_err(failed(to, 1))?;
            }
        }
        tell(ctx, self.verbose, format!("'{from}' -> '{to}'")).await.map(|()| inside)
    }
}

/// Renames or moves files and folders.
#[derive(Parser)]
#[command(name = "mv", args_override_self = true)]
pub struct Mv {
    #[command(flatten)]
    placement: Placement,
    #[command(flatten)]
    replacing: Replacing,
    #[arg(short, long)]
    verbose: bool,
}

#[async_trait]
impl Tool for Mv {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let mut failures = Failures::default();
        for (from, to) in self.placement.pairs(ctx)? {
            failures.note(ctx, self.rename(ctx, &from, &to).await).await?;
        }
        Ok(failures.status)
    }
}

impl Mv {
    async fn rename(&self, ctx: &CommandContext<'_>, from: &str, to: &str) -> Result<(), Stop> {
        if !self.replacing.allows(ctx, from, to, &describe(ctx, from, false).await?).await? {
            return Ok(());
        }
        let renamed = ctx.fs.rename(&resolve(ctx, from), &resolve(ctx, to)).await;
        renamed.map_err(failed(&format!("cannot move '{from}' to '{to}'"), 1))?;
        tell(ctx, self.verbose, format!("renamed '{from}' -> '{to}'")).await
    }
}
