//! Reading a journal file whose writer may have been killed, and finding out on the disk how far it got.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::format::{CallFile, Encoded, Record};
use super::tree::{Doubt, Latest, NodeId, Position, Status};
use crate::files::state::{Found, State};

/// A change that a kill cut short is taken to have ended this soon after it began.
const CUT_SHORT: Duration = Duration::from_secs(1);

/// What a journal file is opened for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Use {
    /// Its call may still be running, so nothing is written.
    Look,
    /// The caller holds its lock. What is found out is written down, since the restore will change the evidence.
    Restore,
}

impl CallFile {
    pub fn recover(file: File, path: PathBuf, purpose: Use) -> io::Result<Self> {
        let (mut call, last_move) = Self::read(file, path)?;
        if let Some(last_move) = last_move {
            call.recover_last_move(last_move, purpose)?;
        }
        for id in 0..call.tree.nodes.len() {
            let status = call.tree.nodes[id].status.clone();
            let Some((to, inode)) = status.heading else { continue };
            let has_arrived = has_moved(&call.tree.path(id), &call.tree.path_of(call.tree.site_in(id, to)), inode)?;
            let position = if has_arrived { to } else { status.position };
            call.found_out(id, Status { position, heading: None, ..status }, purpose)?;
        }
        for id in 0..call.tree.nodes.len() {
            let status = call.tree.nodes[id].status.clone();
            let Latest::Changing(began) = status.latest else { continue };
            let found = Found::at(&call.tree.path(id))?;
            let doubt = match found.stat.filter(|_| !found.state.is_folder()) {
                _ if status.doubt.is_some() => status.doubt,
                Some(stat) if stat.changed >= SystemTime::from(began) + CUT_SHORT => Some(Doubt::Shared),
                Some(_) => Some(Doubt::CutShort),
                None => None,
            };
            call.found_out(id, Status { latest: Latest::left(found.state), doubt, ..status }, purpose)?;
        }
        call.tree.index_present();
        Ok(call)
    }

    fn recover_last_move(&mut self, last_move: Encoded, purpose: Use) -> io::Result<()> {
        let Record::Move { node, ref to, replaces } = last_move.record else { return self.take_in(last_move) };
        let status = &self.tree.nodes[node].status;
        let (Position::AsLeft, Some((Position::AsLeft, inode))) = (status.position, status.heading) else {
            return self.take_in(last_move);
        };
        if !has_moved(&self.tree.path(node), &self.tree.path_of(to.clone()), inode)? {
            return if purpose == Use::Restore { self.take_back() } else { Ok(()) };
        }
        if let Some(replaced) = replaces {
            let status = Status { latest: Latest::left(State::Absent), ..self.tree.nodes[replaced].status.clone() };
            self.found_out(replaced, status, purpose)?;
        }
        self.take_in(last_move)
    }

    fn found_out(&mut self, id: NodeId, status: Status, purpose: Use) -> io::Result<()> {
        match purpose {
            Use::Look => self.tree.set_status(id, status),
            Use::Restore => self.set_status(id, status)?,
        }
        Ok(())
    }
}

fn has_moved(from: &Path, to: &Path, inode: u64) -> io::Result<bool> {
    let there = Found::at(to)?;
    // An editor may have saved it anew since.
    Ok(there.inode() == Some(inode) || (there.state.exists() && !Found::at(from)?.state.exists()))
}
