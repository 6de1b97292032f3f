//! `grep`: lines by content.

mod pattern;
mod stepwise;

use std::io::ErrorKind;

use self::pattern::Pattern;
use super::files::Job;
use super::report::one_line;
use super::spec::{Arguments, Kind, Spec, optional, required};
use super::text::{self, Fault};
use super::tree::{Found, Selection};
use super::{Answer, State};
use crate::Error;

/// How much of a long line is shown, around its first match.
const EXCERPT_BYTES: usize = 400;

pub(super) const SPEC: Spec = Spec {
    name: "grep",
    description: "Finds the lines of text files that match a regular expression, as `path:line:text`.",
    read_only: true,
    params: &[
        required("pattern", Kind::Text, "A regular expression, without look-around or back-references."),
        optional("path", Kind::Text, "The file or folder to search. Default: the workspace."),
        optional("glob", Kind::Text, "Search only files with such a name, such as `*.md`."),
        optional("ignore_case", Kind::Switch, "Ignore letter case."),
    ],
};

pub(super) async fn run(state: &State, arguments: Arguments) -> Answer {
    let selection = Selection::new(arguments.optional_text("path"), arguments.optional_text("glob").unwrap_or("*"))?;
    let search = state.with_files(SPEC.name, arguments.clone(), move |job| {
        let check = || job.check();
        let mut pattern = Pattern::new(job, arguments.text("pattern"), arguments.switch("ignore_case"), &check)?;
        selection.walk(job, |path, found| search_file(job, &mut pattern, path, found))
    });
    Ok(state.cut(search.await?).await)
}

fn search_file(job: &Job, pattern: &mut Pattern, path: &str, found: &mut Found) -> Result<(), Error> {
    let (before, mut number) = (found.count(), 0);
    let searched = for_each_line(job, path, |line| {
        number += 1;
        // The rest is read all the same, as it may show that the file is binary.
        if !found.is_full()
            && let Some(hit) = pattern.find(line)?
        {
            found.push(job, format!("{}:{number}:{}", one_line(path), excerpt(line, hit)))?;
        }
        Ok(())
    });
    let why = match searched {
        Ok(()) => return Ok(()),
        Err(Fault::Ended(error)) => return Err(error),
        Err(Fault::Binary(_)) => "binary",
        Err(Fault::File(error)) if error.is(ErrorKind::OutOfMemory) => "with a line too long for --max-memory",
        Err(Fault::File(error)) if error.is(ErrorKind::FileTooLarge) => "too large",
        Err(Fault::File(error)) if error.is(ErrorKind::IsADirectory) => "unless given as `path`",
        Err(Fault::File(_)) => "unreadable",
    };
    found.truncate(before);
    found.skip(why, path);
    Ok(())
}

/// Holds one line at a time, and gives it without its ending.
fn for_each_line(job: &Job, path: &str, mut take: impl FnMut(&str) -> Result<(), Error>) -> Result<(), Fault> {
    let (mut begun, mut held) = (String::new(), job.hold(0)?);
    text::stream(job, path, |piece| {
        for mut part in piece.split_inclusive('\n') {
            if !begun.is_empty() || !part.ends_with('\n') {
                held.grow(part.len() as u64).map_err(|_| Fault::File(ErrorKind::OutOfMemory.into()))?;
                begun += part;
                part = &begun;
            }
            if let Some(line) = part.strip_suffix('\n') {
                take(line.strip_suffix('\r').unwrap_or(line))?;
                if !begun.is_empty() {
                    (begun, held) = (String::new(), job.hold(0)?);
                }
            }
        }
        Ok(())
    })?;
    if !begun.is_empty() {
        take(&begun)?;
    }
    Ok(())
}

fn excerpt(line: &str, hit: usize) -> String {
    let start = hit.saturating_sub(EXCERPT_BYTES / 4).min(line.len().saturating_sub(EXCERPT_BYTES));
    let (start, end) = (line.floor_char_boundary(start), line.ceil_char_boundary(start + EXCERPT_BYTES));
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", dots(start > 0), &line[start..end], dots(end < line.len()))
}
