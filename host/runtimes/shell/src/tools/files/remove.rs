//! `rm`.

use std::io::ErrorKind::{NotADirectory, NotFound};

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, Error, async_trait};

use super::{Failures, last_name, tell};
use crate::tools::{Stop, Tool, failed, resolve};

/// Removes files and folders.
#[derive(Parser)]
#[command(name = "rm", args_override_self = true)]
pub struct Rm {
    #[arg(required_unless_present = "force")]
    files: Vec<String>,
    #[arg(short, short_alias = 'R', long)]
    recursive: bool,
    #[arg(short, long)]
    force: bool,
    #[arg(short, long)]
    dir: bool,
    #[arg(short, long)]
    verbose: bool,
}

#[async_trait]
impl Tool for Rm {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let mut failures = Failures::default();
        for file in &self.files {
            failures.note(ctx, self.remove(ctx, file).await).await?;
        }
        Ok(failures.status)
    }
}

impl Rm {
    async fn remove(&self, ctx: &CommandContext<'_>, file: &str) -> Result<(), Stop> {
        let (path, attempt) = (resolve(ctx, file), format!("cannot remove '{file}'"));
        if matches!(last_name(file), "." | "..") || path.parent().is_none() {
            return Err(Stop(1, format!("refusing to remove '{file}'")));
        } else if !self.recursive && !self.dir && path.is_dir() && !path.is_symlink() {
            return Err(Stop(1, format!("{attempt}: Is a directory")));
        }
        match ctx.fs.remove(&path, self.recursive).await {
            Ok(()) => tell(ctx, self.verbose, format!("removed '{file}'")).await,
            Err(Error::Io(error)) if self.force && matches!(error.kind(), NotFound | NotADirectory) => Ok(()),
            Err(error) => Err(failed(&attempt, 1)(error)),
        }
    }
}
