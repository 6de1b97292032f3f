//! What a dry run would change.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::overlay::{Overlay, Step};
use super::store::Stored;
use crate::Error;
use crate::files::backend::Disk;
use crate::files::diff::{self, Comparison, Diff, Side};
use crate::files::journal::Checkpoint;
use crate::files::state::{Found, hash};
use crate::files::{Change, ChangeKind};

/// How two overlays differ at and below the paths of `steps`, in order of the paths.
pub(super) fn differences<'a>(
    before: &Overlay,
    after: &Overlay,
    steps: impl IntoIterator<Item = &'a Step>,
) -> io::Result<Vec<Change>> {
    let mut ahead: Vec<PathBuf> = steps.into_iter().flat_map(Step::paths).map(Path::to_owned).collect();
    let mut kinds = BTreeMap::new();
    while let Some(path) = ahead.pop() {
        if kinds.contains_key(&path) {
            continue;
        }
        let (old, new) = (before.found(&path)?, after.found(&path)?);
        let [old_source, new_source] = [before, after].map(|side| side.source(&path).map(|source| source.path));
        for (side, found) in [(before, &old), (after, &new)] {
            if found.state.is_folder() && old_source != new_source {
                ahead.extend(side.list(&path)?.into_keys().map(|name| path.join(name)));
            } else if found.state.is_folder() {
                // It may have been moved away, changed there and moved back.
                ahead.extend(side.below(&path).filter(|inner| !kinds.contains_key(*inner)).cloned());
            }
        }
        let is_same = match (old_source, new_source) {
            (Some(first), Some(second)) if first != second && old.state.is_file() && new.state.is_file() => {
                (old.state.mode(), old.state.size()) == (new.state.mode(), new.state.size())
                    && hash(Disk::open(&first, false)?)? == hash(Disk::open(&second, false)?)?
            }
            _ => old.state == new.state,
        };
        kinds.insert(path, ChangeKind::between(old.state.exists(), new.state.exists()).filter(|_| !is_same));
    }
    Ok(kinds.into_iter().filter_map(|(path, kind)| Some(Change { path, kind: kind? })).collect())
}

impl Stored {
    pub fn checkpoint(&self) -> Result<Checkpoint, Error> {
        let changes = differences(&Overlay::of(&self.folder, []), &self.overlay(), &self.manifest.steps);
        let changes = changes.map_err(Error::io(format_args!("read the dry run {}", self.id)))?;
        Ok(Checkpoint {
            id: self.id.clone(),
            time: self.time,
            action: self.manifest.action.clone(),
            changes,
            dry_run: true,
        })
    }

    pub fn compare(&self, workspace: &Path) -> Result<Comparison, Error> {
        let (checkpoint, overlay) = (self.checkpoint()?, self.overlay());
        let sources = checkpoint.changes.iter().filter_map(|it| Some((overlay.source(&it.path)?, &it.path)));
        let moved = sources.filter(|(source, path)| source.path != **path && !overlay.is_in_layer(source));
        let moves: BTreeMap<PathBuf, &PathBuf> = moved.map(|(source, path)| (source.path, path)).collect();
        let mut diffs = Vec::new();
        for Change { path, kind } in &checkpoint.changes {
            let compare = || {
                let holds = self.manifest.seen.get(path).map_or(Ok(true), |seen| seen.still_holds(path))?;
                let text = describe(workspace, &overlay, path, moves.get(path).map(|to| to.as_path()))?;
                Ok(Diff { path: path.clone(), kind: *kind, edited_since: !holds, text })
            };
            diffs.push(compare().map_err(Error::io(format_args!("compare {}", path.display())))?);
        }
        Ok(Comparison { checkpoint, diffs })
    }

    fn overlay(&self) -> Overlay {
        Overlay::of(&self.folder, &self.manifest.steps)
    }
}

fn describe(workspace: &Path, overlay: &Overlay, path: &Path, went_to: Option<&Path>) -> io::Result<String> {
    let (old, new, source) = (Found::at(path)?, overlay.found(path)?, overlay.source(path));
    let is_the_users = source.as_ref().is_some_and(|source| !overlay.is_in_layer(source)) && new.state.exists();
    let source = source.map_or(path.into(), |source| source.path);
    let came_from = Some(source.as_path()).filter(|source| is_the_users && *source != path);
    let mut text = diff::moved(workspace, came_from, went_to).unwrap_or_default();
    text += &match (came_from, new.state.mode()) {
        (Some(source), _) => diff::modes(&Found::at(source)?.state, &new.state),
        (None, Some(mode)) if !old.state.exists() && new.state.is_file() && mode & 0o113 != 0 => {
            format!("mode {mode:o}\n")
        }
        _ => diff::modes(&old.state, &new.state),
    };
    let old = if went_to.is_some() { Found::NOTHING } else { old };
    let is_replaced = came_from.is_some() && old.state.exists();
    if !is_the_users || is_replaced {
        let before = Side { state: &old.state, content: old.content(path)? };
        text += &diff::contents(workspace, path, before, Side { state: &new.state, content: new.content(&source)? })?;
    }
    Ok(text)
}
