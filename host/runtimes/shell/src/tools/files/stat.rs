//! `stat`. What the sandbox does not know of a file is an error to ask for.

use std::time::{SystemTime, UNIX_EPOCH};

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, FileType, Metadata, async_trait};
use chrono::{DateTime, TimeZone};

use super::describe;
use crate::tools::{Failures, Stop, Tool, resolve};

const USUAL: &str = "  File: %n\n  Size: %-10s\tBlocks: %-10b IO Block: %-6o %F\n Inode: %i\n\
    Access: (%04a/%A)  Uid: (%5u/%8U)   Gid: (%5g/%8G)\nAccess: %x\nModify: %y\nChange: %z";
/// As Python and Node give it.
const USER_ID: u32 = 1000;

/// Describes files.
#[derive(Parser)]
#[command(name = "stat", args_override_self = true)]
pub struct Stat {
    #[arg(required = true)]
    files: Vec<String>,
    #[arg(short = 'L', long)]
    dereference: bool,
    #[arg(short = 'c', long, allow_hyphen_values = true)]
    format: Option<String>,
    /// Like --format, with escapes and no newline.
    #[arg(long, allow_hyphen_values = true)]
    printf: Option<String>,
}

#[async_trait]
impl Tool for Stat {
    const USAGE_STATUS: i32 = 1;

    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let format = match &self.printf {
            Some(format) => unescape(format)?,
            None => format!("{}\n", self.format.as_deref().unwrap_or(USUAL)),
        };
        let mut failures = Failures::default();
        for name in &self.files {
            if let Some(metadata) = failures.note(ctx, describe(ctx, name, self.dereference).await).await? {
                ctx.stdout.write_all(fill(&format, |letter| fact(ctx, name, &metadata, letter))?.as_bytes()).await?;
            }
        }
        Ok(failures.status)
    }
}

fn unescape(format: &str) -> Result<String, Stop> {
    let (mut text, mut characters) = (String::new(), format.chars());
    while let Some(character) = characters.next() {
        text.push(match (character, (character == '\\').then(|| characters.next()).flatten()) {
            (_, Some('n')) => '\n',
            (_, Some('t')) => '\t',
            (_, Some('0')) => '\0',
            (_, Some(same @ ('\\' | '"'))) | (same, None) => same,
            (_, Some(other)) => return Err(Stop(1, format!("the sandbox lacks the escape \\{other}"))),
        });
    }
    Ok(text)
}

fn fill(mut format: &str, fact: impl Fn(char) -> Option<String>) -> Result<String, Stop> {
    let mut text = String::new();
    while let Some((before, rest)) = format.split_once('%') {
        let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '-');
        let (flags, letter) = (&rest[..rest.len() - after.len()], after.chars().next().unwrap_or('%'));
        let value = fact(letter).ok_or_else(|| Stop(1, format!("the sandbox lacks the format %{flags}{letter}")))?;
        let width = flags.trim_start_matches('-').parse().unwrap_or(0).min(4096);
        text += before;
        text += &match flags.chars().next() {
            Some('-') => format!("{value:<width$}"),
            Some('0') => format!("{value:0>width$}"),
            _ => format!("{value:>width$}"),
        };
        format = after.get(1..).unwrap_or_default();
    }
    Ok(text + format)
}

fn fact(ctx: &CommandContext<'_>, name: &str, metadata: &Metadata, letter: char) -> Option<String> {
    let path = resolve(ctx, name);
    let (kind, mark, bits) = match metadata.file_type {
        FileType::Directory => ("directory", 'd', 0o040_000),
        FileType::Symlink => ("symbolic link", 'l', 0o120_000),
        FileType::Fifo => ("fifo", 'p', 0o010_000),
        FileType::File if metadata.size == 0 => ("regular empty file", '-', 0o100_000),
        FileType::File => ("regular file", '-', 0o100_000),
    };
    let time = match letter.to_ascii_lowercase() {
        'x' => path.metadata().and_then(|found| found.accessed()).unwrap_or(metadata.modified),
        'z' => metadata.created,
        _ => metadata.modified,
    };
    let allowed = |(at, letter): (usize, char)| if metadata.mode & (0o400 >> at) != 0 { letter } else { '-' };
    Some(match letter {
        '%' => "%".into(),
        'n' => name.into(),
        'N' => path.read_link().map_or(format!("'{name}'"), |target| format!("'{name}' -> '{}'", target.display())),
        's' => metadata.size.to_string(),
        'b' => (metadata.size.div_ceil(4096) * 8).to_string(),
        'B' => "512".into(),
        'o' => "4096".into(),
        'a' => format!("{:o}", metadata.mode),
        'A' => [mark].into_iter().chain("rwxrwxrwx".chars().enumerate().map(allowed)).collect(),
        'f' => format!("{:x}", bits | metadata.mode),
        'F' => kind.into(),
        'i' => crate::files::status(&path, metadata.file_type != FileType::Symlink)?.st_ino.to_string(),
        'h' => crate::files::status(&path, metadata.file_type != FileType::Symlink)?.st_nlink.to_string(),
        'u' | 'g' => USER_ID.to_string(),
        'U' | 'G' => ctx.env.get("USER")?.clone(),
        'X' | 'Y' | 'Z' => time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().to_string(),
        'x' | 'y' | 'z' => spelled(ctx, time)?,
        // GNU's way to say that the time of birth is not known.
        'W' => "0".into(),
        'w' => "-".into(),
        _ => return None,
    })
}

fn spelled(ctx: &CommandContext<'_>, time: SystemTime) -> Option<String> {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    let moment = DateTime::from_timestamp(since.as_secs().try_into().ok()?, since.subsec_nanos())?;
    let local = crate::tools::time_zone(ctx).from_utc_datetime(&moment.naive_utc());
    Some(local.format("%F %T%.9f %z").to_string())
}
