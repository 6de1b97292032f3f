//! `chmod` and `mkdir`, which both take a mode.

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, apply_symbolic_mode, async_trait};

use super::{Failures, children, describe, tell};
use crate::tools::{Stop, Tool, failed, join, resolve};
use crate::wasm_skill::skill0_1_0::{context, process};

/// Changes permissions.
#[derive(Parser)]
#[command(name = "chmod", args_override_self = true)]
pub struct Chmod {
    #[arg(allow_hyphen_values = true)]
    mode: String,
    #[arg(required = true)]
    files: Vec<String>,
    #[arg(short = 'R', long)]
    recursive: bool,
    #[arg(short = 'v', short_aliases = ['c', 'f'], hide = true)]
    _reporting: bool,
}

#[async_trait]
impl Tool for Chmod {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let (mut waiting, mut failures) = (self.files.clone(), Failures::default());
        // Instructions often start with `chmod +x scripts/x.sh`. The skill's scripts run anyway, and are read-only.
        waiting.retain(|file| !(matches!(&*self.mode, "+x" | "u+x" | "a+x" | "755") && is_the_skill_s(ctx, file)));
        while let Some(file) = waiting.pop() {
            failures.note(ctx, change(ctx, &file, &self.mode).await).await?;
            if self.recursive && resolve(ctx, &file).is_dir() {
                let inside = failures.note(ctx, children(ctx, &file).await).await?.unwrap_or_default();
                let inside = inside.iter().filter(|(_, metadata)| !metadata.file_type.is_symlink());
                waiting.extend(inside.map(|(name, _)| join(&file, name)));
            }
        }
        Ok(failures.status)
    }
}

/// Makes folders.
#[derive(Parser)]
#[command(name = "mkdir", args_override_self = true)]
pub struct Mkdir {
    #[arg(required = true)]
    folders: Vec<String>,
    #[arg(short, long)]
    parents: bool,
    #[arg(short, long)]
    mode: Option<String>,
    #[arg(short, long)]
    verbose: bool,
}

#[async_trait]
impl Tool for Mkdir {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let mut failures = Failures::default();
        for folder in self.folders.iter().filter(|folder| !(self.parents && resolve(ctx, folder).is_dir())) {
            failures.note(ctx, self.make(ctx, folder).await).await?;
        }
        Ok(failures.status)
    }
}

impl Mkdir {
    async fn make(&self, ctx: &CommandContext<'_>, folder: &str) -> Result<(), Stop> {
        let made = ctx.fs.mkdir(&resolve(ctx, folder), self.parents).await;
        made.map_err(failed(&format!("cannot create directory '{folder}'"), 1))?;
        if let Some(mode) = &self.mode {
            change(ctx, folder, mode).await?;
        }
        tell(ctx, self.verbose, format!("mkdir: created directory '{folder}'")).await
    }
}

async fn change(ctx: &CommandContext<'_>, file: &str, mode: &str) -> Result<(), Stop> {
    let old = describe(ctx, file, true).await?;
    let spelled = if old.file_type.is_dir() { mode.replace('X', "x") } else { mode.into() };
    let new = u32::from_str_radix(mode, 8).ok().filter(|_| !mode.starts_with('+'));
    let new = new.or_else(|| apply_symbolic_mode(&spelled, old.mode));
    let new = new.ok_or_else(|| Stop(1, format!("invalid mode: '{mode}'")))?;
    ctx.fs.chmod(&resolve(ctx, file), new).await.map_err(failed(file, 1))?;
    if new & 0o400 == 0 {
        ctx.stderr
            .write_all(format!("{}: {file}: its owner can still read it, as always here\n", ctx.name).as_bytes())
            .await?;
    }
    let is_special = new & 0o7000 != 0 || mode.contains(['s', 't']) && !mode.contains('-');
    if is_special { Err(Stop(1, format!("{file}: the sandbox sets no setuid, setgid or sticky bit"))) } else { Ok(()) }
}

fn is_the_skill_s(ctx: &CommandContext<'_>, file: &str) -> bool {
    let path = resolve(ctx, file);
    // A pattern such as `scripts/*.sh` has matched nothing in the workspace.
    let named = file.rsplit_once('/').filter(|(_, name)| name.contains('*')).map_or(file, |(folder, _)| folder);
    context::skill_dir().is_some_and(|folder| path.starts_with(folder))
        || !path.exists() && process::which(&format!("./{}", named.trim_start_matches('/'))).is_some()
}
