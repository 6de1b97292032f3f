//! Comparing originals with what is there now.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Serialize;

use super::format::{CallFile, Entry};
use super::restore::is_as_left;
use super::spot::Found;
use super::state::State;
use super::{Checkpoint, Journal};
use crate::Error;
use crate::sandbox::ChangeKind;

const MAX_TEXT_BYTES: u64 = 4 << 20;
/// After this long on one file, the diff is still right but no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// How files differ from what they were before a call or run.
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

impl Journal {
    /// The call or run whose id starts with `id`, or the last one.
    pub fn diffs(&self, workspace: &Path, id: Option<&str>) -> Result<Comparison, Error> {
        let (unit, checkpoint) = self.choose(workspace, id)?;
        let kinds: BTreeMap<_, _> = checkpoint.changes.iter().map(|change| (&change.path, change.kind)).collect();
        let mut diffs: BTreeMap<PathBuf, Diff> = BTreeMap::new();
        for call in self.calls(&unit) {
            let call = call?;
            for entry in call.entries.iter().filter(|entry| entry.change().is_some()) {
                let path = &entry.original.path;
                let Some(&kind) = kinds.get(path) else { continue };
                let mut compare = || {
                    // The first call has the original, and the last knows how the path was left.
                    let found = Found::at(path)?;
                    let text = match diffs.remove(path) {
                        Some(earlier) => earlier.text,
                        None => describe(&call, entry, &found, path.strip_prefix(workspace).unwrap_or(path))?,
                    };
                    Ok(Diff { path: path.clone(), kind, edited_since: !is_as_left(entry, &found)?, text })
                };
                let diff = compare().map_err(Error::io(format_args!("compare {}", path.display())))?;
                diffs.insert(path.clone(), diff);
            }
        }
        Ok(Comparison { diffs: diffs.into_values().collect(), checkpoint })
    }
}

fn describe(call: &CallFile, entry: &Entry, found: &Found, shown: &Path) -> io::Result<String> {
    let (before, now) = (&entry.original.state, &found.state);
    let mut text = match before.mode().zip(now.mode()).filter(|(old, new)| old != new) {
        Some((old, new)) => format!("mode {old:o} -> {new:o}\n"),
        None => String::new(),
    };
    let (size, content) = found.content()?;
    let (Some(old), Some(new)) = (as_text(entry.original.bytes, call.content(entry)?)?, as_text(size, content)?) else {
        return Ok(format!("{text}binary or large: {} -> {size} bytes\n", entry.original.bytes));
    };
    let name = |side: &str, state: &State| match state {
        State::Absent => "/dev/null".into(),
        State::Link { .. } => format!("{side}/{}\t(link)", one_line(shown)),
        _ => format!("{side}/{}", one_line(shown)),
    };
    let diff = similar::TextDiff::configure().timeout(PATIENCE).diff_lines(&old, &new);
    text += &diff.unified_diff().header(&name("a", before), &name("b", now)).to_string();
    Ok(text)
}

fn as_text(size: u64, mut content: impl Read) -> io::Result<Option<String>> {
    if size > MAX_TEXT_BYTES {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    content.by_ref().take(size).read_to_end(&mut bytes)?;
    Ok(String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')))
}

fn one_line(path: &Path) -> String {
    path.to_string_lossy().replace('\n', "\\n")
}
