//! `du`.

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, Metadata, async_trait};

use super::{Failures, allocated, children, describe, human};
use crate::tools::{Stop, Tool, join, matches_any};

/// Estimates the space that files take.
#[derive(Parser)]
#[command(name = "du", args_override_self = true, disable_help_flag = true)]
pub struct Du {
    #[arg(default_value = ".")]
    files: Vec<String>,
    #[arg(short, long)]
    all: bool,
    #[arg(short, long)]
    summarize: bool,
    #[arg(short = 'd', long)]
    max_depth: Option<usize>,
    #[arg(short = 'c', long)]
    total: bool,
    #[arg(long)]
    exclude: Vec<String>,
    #[arg(short, long)]
    human_readable: bool,
    #[arg(short, long)]
    bytes: bool,
    #[arg(short)]
    megabytes: bool,
    #[arg(short = 'k')]
    _kilobytes: bool,
}

#[async_trait]
impl Tool for Du {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let (mut total, mut failures) = (0, Failures::default());
        for file in &self.files {
            if let Some(metadata) = failures.note(ctx, describe(ctx, file, false).await).await? {
                total += self.measure(ctx, file, &metadata, 0, &mut failures).await?;
            }
        }
        if self.total {
            self.print(ctx, total, "total").await?;
        }
        Ok(failures.status)
    }
}

impl Du {
    async fn measure(
        &self,
        ctx: &CommandContext<'_>,
        file: &str,
        metadata: &Metadata,
        depth: usize,
        failures: &mut Failures,
    ) -> Result<u64, Stop> {
        let mut size = if self.bytes { metadata.size } else { allocated(metadata) };
        if metadata.file_type.is_dir() {
            let inside = failures.note(ctx, children(ctx, file).await).await?.unwrap_or_default();
            for (name, child) in inside.iter().filter(|(name, _)| !matches_any(&self.exclude, name)) {
                size += Box::pin(self.measure(ctx, &join(file, name), child, depth + 1, failures)).await?;
            }
        }
        let is_near = !self.summarize && self.max_depth.is_none_or(|limit| depth <= limit);
        if depth == 0 || is_near && (self.all || metadata.file_type.is_dir()) {
            self.print(ctx, size, file).await?;
        }
        Ok(size)
    }

    async fn print(&self, ctx: &CommandContext<'_>, size: u64, name: &str) -> Result<(), Stop> {
        let shown = match self {
            Self { human_readable: true, .. } => human(size),
            Self { bytes: true, .. } => size.to_string(),
            Self { megabytes: true, .. } => size.div_ceil(1 << 20).to_string(),
            _ => size.div_ceil(1 << 10).to_string(),
        };
        Ok(ctx.stdout.write_all(format!("{shown}\t{name}\n").as_bytes()).await?)
    }
}
