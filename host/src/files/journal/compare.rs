//! Comparing originals with what is there now.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::changes::Sides;
use super::format::CallFile;
use super::originals::Slice;
use super::{Journal, Series};
use crate::Error;
use crate::files::backend::Disk;
use crate::files::diff::{self, Comparison, Diff, Side};
use crate::files::state::Found;

/// What the calls of a run have told of one path so far.
#[derive(Default)]
struct Draft {
    mode: Option<String>,
    moved: Option<String>,
    /// From the first call that changed the content, which has the original.
    content: Option<String>,
    /// From the last call, which knows how the path was left.
    edited_since: bool,
}

impl Journal {
    /// The call or run whose id starts with `id`, or the last one.
    pub fn compare(&self, workspace: &Path, id: Option<&str>) -> Result<Comparison, Error> {
        let (unit, checkpoint) = self.choose(workspace, Series::Done, id)?;
        let mut drafts: BTreeMap<PathBuf, Draft> = BTreeMap::new();
        for call in self.calls(&unit) {
            let call = call?;
            for (path, sides) in call.tree.sides() {
                let compared = call.compare(workspace, &path, &sides, drafts.entry(path.clone()).or_default());
                compared.map_err(Error::io(format_args!("compare {}", path.display())))?;
            }
        }
        let diffs = checkpoint.changes.iter().map(|change| {
            let Draft { mode, moved, content, edited_since } = drafts.remove(&change.path).unwrap_or_default();
            let text = [moved, mode, content].into_iter().flatten().collect();
            Diff { path: change.path.clone(), kind: change.kind, edited_since, text }
        });
        Ok(Comparison { diffs: diffs.collect(), checkpoint })
    }
}

impl CallFile {
    fn compare(&self, workspace: &Path, path: &Path, sides: &Sides, draft: &mut Draft) -> io::Result<()> {
        let found = Found::at(path)?;
        draft.edited_since = match sides.after.as_ref().map(|after| after.node) {
            Some(Some(id)) => self.tree.nodes[id].status.doubt.is_some() || !self.is_as_left(id, path, &found)?,
            Some(None) => !found.state.exists(),
            None => found.state.exists(),
        };
        let came_from = sides.after.as_ref().and_then(|after| after.elsewhere.as_deref());
        let went_to = sides.before.as_ref().and_then(|before| before.elsewhere.as_deref());
        if draft.moved.is_none() && draft.content.is_none() {
            draft.moved = diff::moved(workspace, came_from, went_to);
        }
        // What was here and is nowhere else, or else what has come here as it was there.
        let original = match (&sides.before, &sides.after) {
            (Some(before), _) if went_to.is_none() => before.node,
            (_, Some(after)) if came_from.is_some() && after.node.is_some() => after.node,
            (_, Some(after)) if came_from.is_none() => after.node,
            _ => return Ok(()),
        };
        let Some((id, node)) = original.map(|id| (id, &self.tree.nodes[id])) else { return Ok(()) };
        let before = &node.origin.state;
        draft.mode.get_or_insert_with(|| diff::modes(before, &found.state));
        if draft.content.is_some() || (node.kept.is_none() && !node.is_made()) {
            return Ok(());
        }
        let spared = node.kept.as_ref().map_or(0, |kept| kept.spared);
        if !self.has_spared_bytes(id, path, &found)? {
            draft.content = Some(diff::sizes(before.size(), found.state.size()));
            return Ok(());
        }
        let live = (spared > 0).then(|| Disk::open(path, false)).transpose()?;
        let mut content = self.pieces(id)?;
        if let Some(live) = &live {
            content = Box::new(Slice::of(live, 0, spared).chain(content));
        }
        let after = Side { state: &found.state, content: found.content(path)? };
        draft.content = Some(diff::contents(workspace, path, Side { state: before, content }, after)?);
        Ok(())
    }
}
