//! `ls`, always with one name on each line.

use std::cmp::Reverse;
use std::time::Duration;

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, FileType, Metadata, async_trait};
use chrono::{DateTime, Utc};

use super::{Failures, allocated, children, describe, human};
use crate::tools::{Stop, Tool, join, resolve};

/// Older files show their year instead of their time.
const HALF_A_YEAR: Duration = Duration::from_hours(182 * 24);

type Entry = (String, Metadata);

/// Lists files.
#[derive(Parser)]
#[command(name = "ls", args_override_self = true, disable_help_flag = true)]
pub struct Ls {
    #[arg(default_value = ".")]
    files: Vec<String>,
    #[arg(short, long)]
    all: bool,
    #[arg(short = 'A', long)]
    almost_all: bool,
    #[arg(short, long)]
    directory: bool,
    #[arg(short = 'R', long)]
    recursive: bool,
    #[arg(short = 'L', long)]
    dereference: bool,
    #[arg(short)]
    long: bool,
    #[arg(short, long)]
    human_readable: bool,
    #[arg(short = 'F', long)]
    classify: bool,
    #[arg(short = 'p')]
    slash: bool,
    #[arg(short)]
    time: bool,
    #[arg(short = 'S')]
    size: bool,
    #[arg(short)]
    version: bool,
    #[arg(short, long)]
    reverse: bool,
    #[arg(short = '1', short_aliases = ['C', 'U'], long = "group-directories-first")]
    _layout: bool,
    #[arg(long = "color", num_args = 0..=1, require_equals = true)]
    _color: Option<Option<String>>,
}

#[async_trait]
impl Tool for Ls {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let (mut named, mut failures) = (Vec::new(), Failures::default());
        for file in &self.files {
            let enters = !self.long && !self.directory && !self.classify || file.ends_with('/');
            let found = describe(ctx, file, self.dereference || enters && resolve(ctx, file).is_dir()).await;
            named.extend(failures.note(ctx, found).await?.map(|metadata| (file.clone(), metadata)));
        }
        self.sort(&mut named);
        let (mut folders, files): (Vec<_>, Vec<_>) =
            named.into_iter().partition(|(_, metadata)| metadata.file_type.is_dir() && !self.directory);
        ctx.stdout.write_all(self.lines(ctx, ".", &files).as_bytes()).await?;

        let mut gap = if files.is_empty() { "" } else { "\n" };
        folders.reverse();
        while let Some((folder, _)) = folders.pop() {
            let Some(entries) = failures.note(ctx, self.entries(ctx, &folder).await).await? else { continue };
            let mut text =
                if self.recursive || self.files.len() > 1 { format!("{gap}{folder}:\n") } else { gap.into() };
            if self.long {
                let total: u64 = entries.iter().map(|(_, metadata)| allocated(metadata)).sum();
                text +=
                    &format!("total {}\n", if self.human_readable { human(total) } else { (total / 1024).to_string() });
            }
            ctx.stdout.write_all((text + &self.lines(ctx, &folder, &entries)).as_bytes()).await?;
            gap = "\n";
            let deeper = |(name, it): &Entry| self.recursive && it.file_type.is_dir() && name != "." && name != "..";
            folders.extend(entries.into_iter().rev().filter(deeper).map(|(name, it)| (join(&folder, &name), it)));
        }
        Ok(failures.status * 2)
    }
}

impl Ls {
    async fn entries(&self, ctx: &CommandContext<'_>, folder: &str) -> Result<Vec<Entry>, Stop> {
        let mut entries = children(ctx, folder).await?;
        entries.retain(|(name, _)| self.all || self.almost_all || !name.starts_with('.'));
        for name in [".", ".."].into_iter().filter(|_| self.all) {
            entries.push((name.into(), describe(ctx, &join(folder, name), true).await?));
        }
        self.sort(&mut entries);
        Ok(entries)
    }

    fn sort(&self, entries: &mut [Entry]) {
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        if self.time {
            entries.sort_by_key(|(_, metadata)| Reverse(metadata.modified));
        } else if self.size {
            entries.sort_by_key(|(_, metadata)| Reverse(metadata.size));
        } else if self.version {
            entries.sort_by_cached_key(|(name, _)| {
                let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit());
                runs.map(|run| (run[0].is_ascii_digit().then_some(run.len()), run.to_vec())).collect::<Vec<_>>()
            });
        }
        if self.reverse {
            entries.reverse();
        }
    }

    fn lines(&self, ctx: &CommandContext<'_>, folder: &str, entries: &[Entry]) -> String {
        let size = |it: &Metadata| if self.human_readable { human(it.size) } else { it.size.to_string() };
        let width = entries.iter().map(|(_, metadata)| size(metadata).len()).max().unwrap_or(0);
        let line = |(name, metadata): &Entry| {
            let mark = match metadata.file_type {
                FileType::Directory if self.classify || self.slash => "/",
                FileType::Symlink if self.classify && !self.long => "@",
                FileType::File if self.classify && metadata.mode & 0o111 != 0 => "*",
                _ => "",
            };
            if !self.long {
                return format!("{name}{mark}\n");
            }
            let target = resolve(ctx, folder).join(name).read_link().map(|target| format!(" -> {}", target.display()));
            let is_recent = metadata.modified.elapsed().is_ok_and(|age| age < HALF_A_YEAR);
            let time =
                DateTime::<Utc>::from(metadata.modified).format(if is_recent { "%b %e %R" } else { "%b %e  %Y" });
            let (mode, size, target) = (permissions(metadata), size(metadata), target.unwrap_or_default());
            format!("{mode} 1 user user {size:>width$} {time} {name}{mark}{target}\n")
        };
        entries.iter().map(line).collect()
    }
}

fn permissions(metadata: &Metadata) -> String {
    let kind = match metadata.file_type {
        FileType::Directory => 'd',
        FileType::Symlink => 'l',
        _ => '-',
    };
    let bits = "rwxrwxrwx".char_indices().map(|(index, it)| if metadata.mode & 0o400 >> index == 0 { '-' } else { it });
    [kind].into_iter().chain(bits).collect()
}
