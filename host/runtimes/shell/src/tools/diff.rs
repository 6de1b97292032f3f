//! `diff`. The one in bashkit cannot compare folders.

use std::collections::BTreeSet;
use std::ops::Range;

use bashkit::clap::{self, Parser};
use bashkit::{CommandContext, async_trait};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices, group_diff_ops};

use super::{Stop, Tool, failed, join, matches_any, read, resolve};

const TROUBLE: i32 = 2;

/// Compares files line by line.
#[derive(Parser)]
#[command(name = "diff", args_override_self = true)]
pub struct Diff {
    old: String,
    new: String,
    #[arg(short, long)]
    unified: bool,
    #[arg(short = 'U')]
    context: Option<usize>,
    #[arg(short = 'q', long)]
    brief: bool,
    #[arg(short, long)]
    recursive: bool,
    #[arg(short = 'N', long)]
    new_file: bool,
    #[arg(short = 'x', long)]
    exclude: Vec<String>,
    #[arg(short, long)]
    ignore_case: bool,
    #[arg(short = 'w', long)]
    ignore_all_space: bool,
    #[arg(short = 'b', long)]
    ignore_space_change: bool,
    #[arg(short = 'a', long)]
    text: bool,
    #[arg(short = 'L', long)]
    label: Vec<String>,
    #[arg(long = "color", num_args = 0..=1, require_equals = true, hide = true)]
    _color: Option<Option<String>>,
}

#[async_trait]
impl Tool for Diff {
    async fn run(&self, ctx: &CommandContext<'_>) -> Result<i32, Stop> {
        let is_dir = |name: &str| resolve(ctx, name).is_dir();
        let is_missing = |name: &str| self.new_file && !name.starts_with("/dev/") && !resolve(ctx, name).exists();
        let inside = |folder: &str, file: &str| join(folder, file.rsplit('/').next().unwrap_or(file));
        let (old, new) = match (is_dir(&self.old), is_dir(&self.new)) {
            (true, false) => (inside(&self.old, &self.new), self.new.clone()),
            (false, true) => (self.old.clone(), inside(&self.new, &self.old)),
            _ => (self.old.clone(), self.new.clone()),
        };
        let (mut waiting, mut status) = (vec![(old, new, false)], 0);
        while let Some((old, new, is_nested)) = waiting.pop() {
            let lone = [(&old, &new), (&new, &old)].into_iter().find(|(_, other)| !resolve(ctx, other).exists());
            let report = if let Some((only, _)) = lone.filter(|_| is_nested && !self.new_file) {
                let (folder, name) = only.rsplit_once('/').unwrap_or_default();
                format!("Only in {folder}: {name}\n").into()
            } else if (is_dir(&old) || is_dir(&new)) && is_nested && !self.recursive {
                ctx.stdout.write_all(format!("Common subdirectories: {old} and {new}\n").as_bytes()).await?;
                continue;
            } else if is_dir(&old) || is_dir(&new) {
                let mut names = BTreeSet::new();
                for folder in [&old, &new].into_iter().filter(|folder| !is_missing(folder)) {
                    let entries = ctx.fs.read_dir(&resolve(ctx, folder)).await.map_err(failed(folder, TROUBLE))?;
                    names.extend(entries.into_iter().map(|entry| entry.name));
                }
                let names = names.iter().rev().filter(|name| !matches_any(&self.exclude, name));
                waiting.extend(names.map(|name| (join(&old, name), join(&new, name), true)));
                continue;
            } else {
                let before = if is_missing(&old) { Vec::new() } else { read(ctx, &old, TROUBLE).await? };
                let after = if is_missing(&new) { Vec::new() } else { read(ctx, &new, TROUBLE).await? };
                let flags: String =
                    ctx.args.iter().filter(|it| it.starts_with('-')).map(|it| format!(" {it}")).collect();
                let title = if is_nested { format!("diff{flags} {old} {new}\n") } else { String::new() };
                self.compare(title, [&old, &new], [&before, &after])
            };
            status |= i32::from(!report.is_empty());
            ctx.stdout.write_all(&report).await?;
        }
        Ok(status)
    }
}

impl Diff {
    /// The report on two files, which is empty if they are alike.
    fn compare(&self, title: String, [old_name, new_name]: [&str; 2], files: [&[u8]; 2]) -> Vec<u8> {
        let [old, new] = files.map(|file| file.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
        let [old_keys, new_keys] =
            [&old, &new].map(|lines| lines.iter().map(|line| self.key(line)).collect::<Vec<_>>());
        if old_keys == new_keys {
            return Vec::new();
        } else if self.brief || !self.text && files.iter().any(|file| file.contains(&0)) {
            let kind = if self.brief { "Files" } else { "Binary files" };
            return format!("{kind} {old_name} and {new_name} differ\n").into();
        }
        let steps = capture_diff_slices(Algorithm::Myers, &old_keys, &new_keys);
        let mut report = Vec::from(title);
        match self.context.or(self.unified.then_some(3)) {
            Some(context) => {
                let label = |index: usize, name| self.label.get(index).map_or(name, String::as_str);
                report.extend(format!("--- {}\n+++ {}\n", label(0, old_name), label(1, new_name)).bytes());
                group_diff_ops(steps, context).iter().for_each(|hunk| unified(&mut report, hunk, &old, &new));
            }
            None => steps.iter().for_each(|step| normal(&mut report, step, &old, &new)),
        }
        report
    }

    /// What is left of a line without the differences that do not count.
    fn key(&self, line: &[u8]) -> Vec<u8> {
        let mut key = if self.ignore_case { line.to_ascii_lowercase() } else { line.to_vec() };
        if self.ignore_all_space {
            key.retain(|byte| !byte.is_ascii_whitespace());
        } else if self.ignore_space_change {
            key = key.trim_ascii_end().iter().map(|it| if it.is_ascii_whitespace() { b' ' } else { *it }).collect();
            key.dedup_by(|a, b| (*a, *b) == (b' ', b' '));
        }
        key
    }
}

fn unified(report: &mut Vec<u8>, hunk: &[DiffOp], old: &[&[u8]], new: &[&[u8]]) {
    let span = |side: fn(&DiffOp) -> Range<usize>| {
        let start = hunk.iter().map(|step| side(step).start).min().unwrap_or(0);
        match hunk.iter().map(|step| side(step).len()).sum() {
            0 => format!("{start},0"),
            1 => format!("{}", start + 1),
            length @ 2usize.. => format!("{},{length}", start + 1),
        }
    };
    report.extend(format!("@@ -{} +{} @@\n", span(DiffOp::old_range), span(DiffOp::new_range)).bytes());
    for step in hunk {
        if step.tag() == DiffTag::Equal {
            quote(report, " ", &old[step.old_range()]);
        } else {
            quote(report, "-", &old[step.old_range()]);
            quote(report, "+", &new[step.new_range()]);
        }
    }
}

fn normal(report: &mut Vec<u8>, step: &DiffOp, old: &[&[u8]], new: &[&[u8]]) {
    let (letter, separator) = match step.tag() {
        DiffTag::Equal => return,
        DiffTag::Delete => ('d', ""),
        DiffTag::Insert => ('a', ""),
        DiffTag::Replace => ('c', "---\n"),
    };
    let span =
        |it: Range<usize>| if it.len() > 1 { format!("{},{}", it.start + 1, it.end) } else { it.end.to_string() };
    report.extend(format!("{}{letter}{}\n", span(step.old_range()), span(step.new_range())).bytes());
    quote(report, "< ", &old[step.old_range()]);
    report.extend(separator.bytes());
    quote(report, "> ", &new[step.new_range()]);
}

fn quote(report: &mut Vec<u8>, mark: &str, lines: &[&[u8]]) {
    for line in lines {
        let ending: &[u8] = if line.ends_with(b"\n") { b"" } else { b"\n\\ No newline at end of file\n" };
        report.extend([mark.as_bytes(), line, ending].concat());
    }
}
