//! Telling a person how a path has changed.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::journal::Checkpoint;
use super::office;
use super::state::State;
use crate::files::ChangeKind;

const MAX_TEXT_BYTES: u64 = 4 << 20;
/// After this long on one file, the diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// How files differ from what they were before a call or run, or would after a dry run is applied.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Comparison {
    /// The call or run.
    pub checkpoint: Checkpoint,
    /// One for each path that it changed, in their order.
    pub diffs: Vec<Diff>,
}

/// How one path differs from its original.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// Its path on the host.
    pub path: PathBuf,
    /// What the call or run did to it.
    pub kind: ChangeKind,
    /// Whether someone else has edited it since. The text then shows their edits too.
    pub edited_since: bool,
    /// A unified diff, or a line about what is not text.
    pub text: String,
}

/// A path before or after.
pub(super) struct Side<'a> {
    pub state: &'a State,
    /// A file's bytes or a link's target.
    pub content: Box<dyn Read + 'a>,
}

pub(super) fn moved(workspace: &Path, from: Option<&Path>, to: Option<&Path>) -> Option<String> {
    let line = |word, path: Option<&Path>| Some(format!("moved {word} {}\n", shown(workspace, path?)));
    [line("to", to), line("from", from)].into_iter().flatten().reduce(|first, second| first + &second)
}

pub(super) fn modes(before: &State, after: &State) -> String {
    match before.mode().zip(after.mode()).filter(|(old, new)| old != new) {
        Some((old, new)) => format!("mode {old:o} -> {new:o}\n"),
        None => String::new(),
    }
}

pub(super) fn sizes(before: u64, after: u64) -> String {
    format!("binary or large: {before} -> {after} bytes\n")
}

pub(super) fn contents(workspace: &Path, path: &Path, mut before: Side, mut after: Side) -> io::Result<String> {
    let (Some(old), Some(new)) = (text(path, &mut before)?, text(path, &mut after)?) else {
        return Ok(sizes(before.state.size(), after.state.size()));
    };
    if old == new && office::is_office_file(path) && before.state.is_file() && after.state.is_file() {
        return Ok(format!("the text is the same: {} -> {} bytes\n", before.state.size(), after.state.size()));
    }
    let name = |letter: &str, side: &Side| match side.state {
        State::Absent => "/dev/null".into(),
        State::Link { .. } => format!("{letter}/{}\t(link)", shown(workspace, path)),
        _ => format!("{letter}/{}", shown(workspace, path)),
    };
    let diff = similar::TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new);
    Ok(diff.unified_diff().header(&name("a", &before), &name("b", &after)).to_string())
}

fn text(path: &Path, side: &mut Side) -> io::Result<Option<String>> {
    let is_office_file = office::is_office_file(path) && side.state.is_file();
    let limit = if is_office_file { office::MAX_BYTES } else { MAX_TEXT_BYTES };
    if side.state.size() > limit {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    side.content.by_ref().take(limit).read_to_end(&mut bytes)?;
    let unpacked = is_office_file.then(|| office::text(&bytes)).flatten();
    Ok(unpacked.or_else(|| String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))))
}

fn shown(workspace: &Path, path: &Path) -> String {
    path.strip_prefix(workspace).unwrap_or(path).to_string_lossy().replace('\n', "\\n")
}
