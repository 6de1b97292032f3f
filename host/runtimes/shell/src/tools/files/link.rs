//! `ln`.

use std::path::PathBuf;

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait};

use super::{Failures, Placement, last_name, tell};
use crate::files::hard_link;
use crate::tools::{Stop, Tool, failed, resolve};

/// Makes links.
#[derive(Parser)]
#[command(name = "ln", args_override_self = true)]
pub struct Ln {
    #[command(flatten)]
    placement: Placement,
    #[arg(short, long)]
    symbolic: bool,
    #[arg(short, long)]
    relative: bool,
    #[arg(short, long)]
    force: bool,
    #[arg(short, long)]
    no_dereference: bool,
    #[arg(short, long)]
    verbose: bool,
}

#[async_trait]
impl Tool for Ln {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let pairs = match (&self.placement.files[..], &self.placement.target_directory) {
            ([target], None) => vec![(target.clone(), last_name(target).into())],
            ([target, link], None) if self.no_dereference && resolve(ctx, link).is_symlink() => {
                vec![(target.clone(), link.clone())]
            }
            _ => self.placement.pairs(ctx)?,
        };
        let mut failures = Failures::default();
        for (target, link) in pairs {
            failures.note(ctx, self.link(ctx, &target, &link).await).await?;
        }
        Ok(failures.status)
    }
}

impl Ln {
    async fn link(&self, ctx: &CommandContext<'_>, target: &str, link: &str) -> Result<(), Stop> {
        let path = resolve(ctx, link);
        let old = if self.symbolic && !self.relative { PathBuf::from(target) } else { resolve(ctx, target) };
        if self.force && (path.is_symlink() || path.is_file()) {
            if path == bashkit::normalize_path(&path.with_file_name(&old)) {
                return Err(Stop(1, format!("'{target}' and '{link}' are the same file")));
            }
            ctx.fs.remove(&path, false).await.map_err(failed(link, 1))?;
        }
        let linked = if self.symbolic { ctx.fs.symlink(&old, &path).await } else { hard_link(&old, &path) };
        linked.map_err(failed(&format!("failed to create link '{link}'"), 1))?;
        tell(ctx, self.verbose, format!("'{link}' -> '{target}'")).await
    }
}
