//! Telling whose work is on the disk: the original, what the call left, or someone else's.

use std::io::{self, Read};
use std::path::Path;

use super::format::CallFile;
use super::originals::{Slice, sample};
use super::tree::{Doubt, Latest, NodeId};
use crate::files::backend::Disk;
use crate::files::state::{Found, State, hash};

impl CallFile {
    /// Times alone prove nothing, since a guest can set them.
    pub(super) fn is_original(&self, id: NodeId, path: &Path, found: &Found) -> io::Result<bool> {
        let node = &self.tree.nodes[id];
        let has_owner = node.origin.owner.is_none() || node.origin.owner == found.owner();
        if found.state != node.origin.state || !has_owner {
            return Ok(false);
        }
        Ok(!found.state.is_file() || node.kept.is_none() || self.starts_like_original(id, path, found)?)
    }

    /// Whether nobody has changed it since the call, apart from a restore that did not finish.
    pub(super) fn is_as_left(&self, id: NodeId, path: &Path, found: &Found) -> io::Result<bool> {
        let node = &self.tree.nodes[id];
        let (left, is_rewriting) = (node.expected(), node.status.rewriting);
        if is_rewriting && found.state.is_file() && self.starts_like_original(id, path, found)? {
            return Ok(true);
        }
        let has_mode = is_rewriting || left.mode() == found.state.mode();
        Ok(match (left, &found.state, &node.status.latest) {
            _ if node.status.doubt == Some(Doubt::Shared) => false,
            (State::Folder { .. }, State::Folder { .. }, _) => has_mode || node.is_made(),
            // A later `touch` or checkout does not count as an edit.
            (_, State::File { size, .. }, Latest::Left { hash: Some(known), .. }) => {
                has_mode && *size == left.size() && *known == hash(Disk::open(path, false)?)?
            }
            (State::File { size, modified, .. }, State::File { size: size_now, modified: modified_now, .. }, _) => {
                has_mode && (size, modified) == (size_now, modified_now)
            }
            (left, now, _) => left == now,
        })
    }

    /// Whether the bytes that were not copied are, going by a sample, still in the file.
    pub(super) fn has_spared_bytes(&self, id: NodeId, path: &Path, found: &Found) -> io::Result<bool> {
        let Some(kept) = self.tree.nodes[id].kept.as_ref().filter(|kept| kept.spared > 0) else { return Ok(true) };
        Ok(found.state.size() >= kept.spared && sample(&Disk::open(path, false)?, kept.spared)? == kept.sample)
    }

    /// Whether the file at `path` is the original, or the start of it.
    fn starts_like_original(&self, id: NodeId, path: &Path, found: &Found) -> io::Result<bool> {
        let node = &self.tree.nodes[id];
        let Some(kept) = &node.kept else { return Ok(found.state.size() == node.origin.state.size()) };
        if !self.has_spared_bytes(id, path, found)? {
            return Ok(false);
        }
        let rest = found.state.size() - kept.spared;
        Ok(hash(Slice::of(&Disk::open(path, false)?, kept.spared, rest))? == hash(self.pieces(id)?.take(rest))?)
    }
}
