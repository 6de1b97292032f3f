//! Giving a file or a link its original content and attributes.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use super::databases::is_database;
use super::format::CallFile;
use super::plan::Task;
use super::restore::Restoration;
use super::tree::{Doubt, NodeId, Origin, Status};
use super::writer::is_out_of_room;
use crate::files::backend::{Disk, Edit, Operation};
use crate::files::state::{Found, State};

const CHUNK_BYTES: u64 = 1 << 20;

impl Restoration<'_> {
    /// The node is at its home `path`, or is missing from there.
    pub(super) fn put_back(&mut self, call: &mut CallFile, id: NodeId, path: &Path, task: &Task) -> io::Result<()> {
        let node = &call.tree.nodes[id];
        let could_stay = task.found.state.is_file() && node.origin.state.is_file();
        let staged = path.with_file_name(call.tree.hidden_name(id, "new"));
        self.remove_draft(call, id)?;
        // A program that has a database open would go on with the old file.
        let is_alone = task.found.stat.as_ref().is_some_and(|stat| stat.links == 1);
        let must_stay = could_stay && is_alone && (has_more_than_content(path) || is_database(path));
        if node.is_kept_whole() && !must_stay {
            let replaced = self.replace(call, id, path, &staged);
            let Err(error) = &replaced else { return Ok(()) };
            let _ = self.writer.perform(&Operation::Remove { path: staged });
            let is_cramped =
                error.kind() == ErrorKind::PermissionDenied || (is_out_of_room(error) && self.is_short_of_room);
            if !(could_stay && is_cramped) {
                return replaced;
            }
        }
        if could_stay { self.rewrite(call, id, path, task) } else { Ok(()) }
    }

    /// Removes what a killed restore had begun to write in the node's place.
    pub(super) fn remove_draft(&mut self, call: &CallFile, id: NodeId) -> io::Result<()> {
        let node = &call.tree.nodes[id];
        let path = call.tree.path_of(node.origin.home.clone()).with_file_name(call.tree.hidden_name(id, "new"));
        if node.is_kept_whole() && matches!(Disk::stat(&path), Ok(Some(_))) {
            self.writer.perform(&Operation::Remove { path })?;
        }
        Ok(())
    }

    /// In one step, so that a kill or a full disk leaves no half of it.
    fn replace(&mut self, call: &CallFile, id: NodeId, path: &Path, staged: &Path) -> io::Result<()> {
        let origin = &call.tree.nodes[id].origin;
        if origin.state.is_file() {
            let file = self.writer.create_file(staged)?;
            self.writer.perform(&Operation::SetMode { path: staged.into(), mode: 0o600 })?;
            self.fill(staged, &file, 0, call.pieces(id)?)?;
        } else {
            let target = io::read_to_string(call.pieces(id)?)?;
            self.writer.perform(&Operation::CreateLink { path: staged.into(), target })?;
        }
        self.set_attributes(staged, origin, true)?;
        if origin.owner.is_some()
            && Found::at(staged)?.owner() != origin.owner
            && Found::at(path)?.owner() == origin.owner
        {
            return Err(ErrorKind::PermissionDenied.into());
        }
        self.writer.perform(&Operation::Rename { from: staged.into(), to: path.into() })
    }

    /// In place, which needs neither a writable folder nor room for a second copy.
    fn rewrite(&mut self, call: &mut CallFile, id: NodeId, path: &Path, task: &Task) -> io::Result<()> {
        call.set_status(id, Status { rewriting: true, ..call.tree.nodes[id].status.clone() })?;
        let node = &call.tree.nodes[id];
        if let Some(kept) = &node.kept {
            let pieces = call.pieces(id)?;
            let file = Disk::open(path, true).or_else(|_| {
                let mode = task.found.state.mode().unwrap_or(0) | 0o600;
                self.writer.perform(&Operation::SetMode { path: path.into(), mode })?;
                Disk::open(path, true)
            })?;
            self.writer.edit(path, &file, &Edit::Resize(kept.spared))?;
            self.fill(path, &file, kept.spared, pieces)?;
        }
        // An edit that stays in the file keeps its time, so that build tools notice it.
        let keeps_an_edit = task.is_edited && !node.is_kept_whole() && node.status.doubt != Some(Doubt::CutShort);
        self.set_attributes(path, &node.origin, !keeps_an_edit)
    }

    fn fill(&mut self, path: &Path, file: &File, mut offset: u64, mut content: impl Read) -> io::Result<()> {
        let mut chunk = Vec::new();
        while content.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)? > 0 {
            self.writer.edit(path, file, &Edit::Write(Some(offset), &chunk))?;
            offset += chunk.len() as u64;
            chunk.clear();
        }
        Ok(())
    }

    fn set_attributes(&mut self, path: &Path, origin: &Origin, with_time: bool) -> io::Result<()> {
        self.set_owner_and_mode(path, origin.owner, origin.state.mode())?;
        if let (State::File { modified, .. }, true) = (&origin.state, with_time) {
            let operation = Operation::SetTimes { path: path.into(), accessed: None, modified: Some(*modified) };
            unless_denied(self.writer.perform(&operation))?;
        }
        Ok(())
    }

    pub(super) fn set_owner_and_mode(
        &mut self,
        path: &Path,
        owner: Option<(u32, u32)>,
        mode: Option<u32>,
    ) -> io::Result<()> {
        let now = Found::at(path)?;
        let other_owner = owner.filter(|_| owner != now.owner());
        if let Some((user, group)) = other_owner {
            unless_denied(self.writer.perform(&Operation::SetOwner { path: path.into(), user, group }))?;
        }
        // A new owner clears the setuid bit.
        match mode.filter(|_| mode != now.state.mode() || other_owner.is_some()) {
            Some(mode) => self.writer.perform(&Operation::SetMode { path: path.into(), mode }),
            None => Ok(()),
        }
    }
}

/// Only a file's owner sets its time, and only root gives it away. Its content matters more than either.
fn unless_denied(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == ErrorKind::PermissionDenied { Ok(()) } else { Err(error) })
}

/// Whether a new file in its place would lose extended attributes, such as an access control list.
#[cfg(target_os = "linux")]
fn has_more_than_content(path: &Path) -> bool {
    rustix::fs::llistxattr(path, &mut [0_u8; 0]).is_ok_and(|bytes| bytes > 0)
}

#[cfg(not(target_os = "linux"))]
fn has_more_than_content(_: &Path) -> bool {
    false
}
