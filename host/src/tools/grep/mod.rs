//! `grep`: lines by content.

use std::io::ErrorKind;

use regex::{Regex, RegexBuilder};

use super::files::{Job, MAX_FILE_BYTES, decode};
use super::report::one_line;
use super::spec::{Arguments, Kind, Spec, optional, required};
use super::tree::{Found, Selection};
use super::{Answer, State};
use crate::Error;
use crate::sandbox::files::FileError;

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
        let regex =
            RegexBuilder::new(arguments.text("pattern")).case_insensitive(arguments.switch("ignore_case")).build();
        let regex = regex.map_err(|error| Error::Invalid(error.to_string()))?;
        selection.walk(job, |path, found| search_file(job, &regex, path, found))
    });
    Ok(state.cut(search.await?))
}

fn search_file(job: &Job, regex: &Regex, path: &str, found: &mut Found) -> Result<(), Error> {
    let decoded = match job.files.read(path, MAX_FILE_BYTES) {
        Ok(bytes) => decode(&bytes).ok_or("binary"),
        Err(FileError::Stopped(stop)) => return Err(stop.into()),
        Err(error) if error.is(ErrorKind::FileTooLarge) => Err("too large"),
        Err(error) if error.is(ErrorKind::IsADirectory) => Err("unless given as `path`"),
        Err(_) => Err("unreadable"),
    };
    let Ok((text, _)) = decoded.inspect_err(|why| found.skip(why, path)) else { return Ok(()) };
    for (index, line) in text.lines().enumerate() {
        if index % 1024 == 1023 {
            job.check()?;
        }
        if let Some(hit) = regex.find(line) {
            found.push(format!("{}:{}:{}", one_line(path), index + 1, excerpt(line, hit.start())));
        }
        if found.is_full() {
            break;
        }
    }
    Ok(())
}

fn excerpt(line: &str, hit: usize) -> String {
    let start = hit.saturating_sub(EXCERPT_BYTES / 4).min(line.len().saturating_sub(EXCERPT_BYTES));
    let (start, end) = (line.floor_char_boundary(start), line.ceil_char_boundary(start + EXCERPT_BYTES));
    let dots = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", dots(start > 0), &line[start..end], dots(end < line.len()))
}
