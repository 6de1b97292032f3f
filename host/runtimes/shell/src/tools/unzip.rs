//! `unzip`. The one in bashkit reads only a format of its own.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait};
use zip::ZipArchive;
use zip::result::ZipError;

use super::{Stop, Tool, failed, matches_any, read, resolve, write};

/// Lists, tests or extracts a zip archive.
#[derive(Parser)]
#[command(name = "unzip", args_override_self = true)]
pub struct Unzip {
    archive: String,
    members: Vec<String>,
    #[arg(short = 'x', num_args = 1..)]
    exclude: Vec<String>,
    #[arg(short, default_value = ".")]
    destination: String,
    #[arg(short)]
    list: bool,
    /// Lists only the names (-Z1)
    #[arg(short = 'Z', short_alias = '1')]
    names: bool,
    #[arg(short)]
    test: bool,
    /// Extracts to stdout
    #[arg(short)]
    pipe: bool,
    #[arg(short)]
    junk_paths: bool,
    #[arg(short)]
    overwrite: bool,
    #[arg(short)]
    never_overwrite: bool,
    #[arg(short)]
    quiet: bool,
}

#[async_trait]
impl Tool for Unzip {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let mut archive = ZipArchive::new(Cursor::new(read(ctx, &self.archive, 9).await?))?;
        let mut status = 11;
        for index in 0..archive.len() {
            let mut content = Vec::new();
            let (name, path, size, mode) = {
                let mut entry = archive.by_index(index)?;
                let name = entry.name()?.into_owned();
                if !(self.members.is_empty() || matches_any(&self.members, &name)) || matches_any(&self.exclude, &name)
                {
                    continue;
                }
                if !self.list && !self.names {
                    entry.read_to_end(&mut content).map_err(ZipError::from)?;
                }
                (name, entry.enclosed_name(), entry.size(), entry.unix_mode())
            };
            status = 0;
            let report = if self.names {
                format!("{name}\n")
            } else if self.list {
                format!("{size:9}  {name}\n")
            } else if self.pipe {
                ctx.stdout.write_all(&content).await?;
                continue;
            } else if self.test {
                format!("    testing: {name}  OK\n")
            } else {
                let path = path.ok_or_else(|| Stop(2, format!("{name} would land outside the destination")))?;
                self.extract(ctx, path, (!name.ends_with('/')).then_some(&content), mode).await?;
                format!("  inflating: {name}\n")
            };
            if !self.quiet || self.list || self.names {
                ctx.stdout.write_all(report.as_bytes()).await?;
            }
        }
        if status == 0 { Ok(0) } else { Err(Stop(status, "no file in the archive matches".into())) }
    }
}

impl Unzip {
    /// Writes one member, which is a folder if it has no content.
    async fn extract(
        &self,
        ctx: &CommandContext<'_>,
        member: PathBuf,
        content: Option<&Vec<u8>>,
        mode: Option<u32>,
    ) -> Result<(), Stop> {
        let member = if self.junk_paths { content.and(member.file_name()).unwrap_or_default().into() } else { member };
        let path = resolve(ctx, &self.destination).join(&member);
        let shown = path.to_string_lossy();
        let folder: &Path = content.and(path.parent()).unwrap_or(&path);
        ctx.fs.mkdir(folder, true).await.map_err(failed(&shown, 50))?;
        let Some(content) = content else { return Ok(()) };
        if path.exists() && !self.overwrite {
            let kept = Stop(1, format!("{shown} exists; pass -o to replace it, or -n to keep it"));
            return if self.never_overwrite { Ok(()) } else { Err(kept) };
        }
        write(ctx, &shown, content, 50).await?;
        if mode.is_some_and(|mode| mode & 0o100 != 0) {
            ctx.fs.chmod(&path, 0o755).await.map_err(failed(&shown, 50))?;
        }
        Ok(())
    }
}
