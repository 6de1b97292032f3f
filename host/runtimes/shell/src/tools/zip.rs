//! `zip`. The one in bashkit writes a format of its own.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::path::Path;

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, Metadata, async_trait};
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::{Stop, Tool, failed, matches_any, read, resolve, write};

/// Adds files to a zip archive.
#[derive(Parser)]
#[command(name = "zip", args_override_self = true)]
pub struct Zip {
    archive: String,
    #[arg(required = true)]
    files: Vec<String>,
    #[arg(short, long)]
    recurse_paths: bool,
    #[arg(short, long)]
    junk_paths: bool,
    #[arg(short = 'D', long)]
    no_dir_entries: bool,
    #[arg(short = 'x', long, num_args = 1..)]
    exclude: Vec<String>,
    #[arg(short = '0')]
    store: bool,
    #[arg(short, long)]
    quiet: bool,
    #[arg(short = 'X', short_aliases = ['1', '6', '9'], hide = true)]
    _ignored: bool,
}

impl From<ZipError> for Stop {
    fn from(error: ZipError) -> Self {
        Self(9, error.to_string())
    }
}

#[async_trait]
impl Tool for Zip {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let is_complete = self.archive == "-" || Path::new(&self.archive).extension().is_some();
        let archive = if is_complete { self.archive.clone() } else { format!("{}.zip", self.archive) };
        let entries = self.gather(ctx, &resolve(ctx, &archive)).await?;
        if entries.is_empty() {
            return Err(Stop(12, "nothing to do".into()));
        }
        let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
        if resolve(ctx, &archive).is_file() {
            let mut old = ZipArchive::new(Cursor::new(read(ctx, &archive, 18).await?))?;
            for index in 0..old.len() {
                let entry = old.by_index_raw(index)?;
                if !entries.contains_key(entry.name()?.as_ref()) {
                    writer.raw_copy_file(entry)?;
                }
            }
        }
        let method = if self.store { CompressionMethod::Stored } else { CompressionMethod::Deflated };
        for (name, (file, metadata)) in &entries {
            let options = SimpleFileOptions::default().compression_method(method).unix_permissions(metadata.mode);
            if metadata.file_type.is_dir() {
                writer.add_directory(name, options)?;
            } else {
                let content = read(ctx, file, 18).await?;
                writer.start_file(name, options)?;
                writer.write_all(&content).map_err(ZipError::from)?;
            }
            if !self.quiet && archive != "-" {
                ctx.stdout.write_all(format!("  adding: {name}\n").as_bytes()).await?;
            }
        }
        write(ctx, &archive, writer.finish()?.get_ref(), 15).await.map(|()| 0)
    }
}

impl Zip {
    /// The files to add, by their names in the archive.
    async fn gather(
        &self,
        ctx: &CommandContext<'_>,
        archive: &Path,
    ) -> Result<BTreeMap<String, (String, Metadata)>, Stop> {
        let (mut entries, mut waiting) = (BTreeMap::new(), self.files.clone());
        while let Some(file) = waiting.pop() {
            let path = resolve(ctx, &file);
            let metadata = ctx.fs.stat(&path).await.map_err(failed(&file, 12))?;
            let is_dir = metadata.file_type.is_dir();
            let parts: Vec<&str> = file.split('/').filter(|part| !matches!(*part, "" | "." | "..")).collect();
            let name = parts[if self.junk_paths { parts.len().saturating_sub(1) } else { 0 }..].join("/");
            let name = if is_dir { name + "/" } else { name };
            if path == archive || matches_any(&self.exclude, &name) || matches_any(&self.exclude, &file) {
                continue;
            }
            if is_dir && self.recurse_paths {
                let children = ctx.fs.read_dir(&path).await.map_err(failed(&file, 18))?;
                waiting.extend(children.iter().map(|child| format!("{file}/{}", child.name)));
            }
            if !(is_dir && (self.junk_paths || self.no_dir_entries || name == "/")) {
                entries.insert(name, (file, metadata));
            }
        }
        Ok(entries)
    }
}
