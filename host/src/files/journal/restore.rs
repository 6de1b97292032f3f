//! Carrying out a restore's plan: first all that comes back, then all that goes.
//!
//! Each step is noted in the call's file, so a restore that is killed is finished by the next.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::format::CallFile;
use super::plan::{EDITED, NO_FOLDER, NOT_EMPTY, Plan, Task, Verdict, plan};
use super::risks::{RISKS, risk_of_return_now};
use super::set_aside::SetAside;
use super::tree::{Doubt, Latest, NodeId, Position, Status};
use super::writer::{Writer, is_out_of_room};
use super::{Journal, Transaction, Undone};
use crate::files::backend::{Disk, Operation};
use crate::files::state::{Found, State, hash};
use crate::policy::Budget;

const NO_ROOM: &str = "the disk has no room for it";

/// A path that was not restored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conflict {
    /// Its path on the host.
    pub path: PathBuf,
    /// Why it was left as it is.
    pub reason: String,
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "did not restore {}: {}", self.path.display(), self.reason)
    }
}

/// One undo, redo or rollback, of any number of calls. The caller holds the workspace's tree lock.
pub(super) struct Restoration<'a> {
    pub writer: Writer,
    force: bool,
    /// The disk was full on the first try, so what can be done in place is.
    pub is_short_of_room: bool,
    folder_for_edits: SetAside<'a>,
    restored: BTreeSet<PathBuf>,
    conflicts: BTreeMap<PathBuf, String>,
    given_up: BTreeMap<PathBuf, String>,
    /// Where those were before the call.
    not_back: HashSet<PathBuf>,
    set_aside: Vec<(PathBuf, PathBuf)>,
    warnings: Vec<String>,
}

type Tasks = Vec<(NodeId, Task)>;
type Step<'a> = fn(&mut Restoration<'a>, &mut CallFile, NodeId, &Task) -> io::Result<()>;

impl<'a> Restoration<'a> {
    /// With a `way_back`, the restore can itself be reversed.
    pub fn new(journal: &Journal, workspace: &'a Path, id: &str, force: bool, way_back: Option<Transaction>) -> Self {
        Self {
            writer: Writer::new(way_back),
            force,
            is_short_of_room: false,
            folder_for_edits: SetAside::new(journal, workspace, id),
            restored: BTreeSet::new(),
            conflicts: BTreeMap::new(),
            given_up: BTreeMap::new(),
            not_back: HashSet::new(),
            set_aside: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Restores all that it can of one call.
    pub fn restore(&mut self, call: &mut CallFile) {
        let before = call.tree.sides();
        let earlier_conflicts = self.conflicts.clone();
        let pending = |call: &CallFile| call.tree.nodes.iter().filter(|node| node.is_pending()).count();
        let (mut left, mut lacks_room) = (pending(call), self.try_once(call));
        // What made a return risky may have been the call's own, and be gone by now.
        while self.conflicts.values().any(|reason| RISKS.contains(&reason.as_str())) && pending(call) < left {
            (left, self.conflicts) = (pending(call), earlier_conflicts.clone());
            lacks_room = self.try_once(call);
        }
        if lacks_room {
            // What the call made is gone by now, and there may be room.
            (self.is_short_of_room, self.conflicts) = (true, earlier_conflicts);
            if self.try_once(call) && self.writer.give_up_way_back() {
                self.conflicts.retain(|path, _| !before.contains_key(path));
                self.try_once(call);
            }
        }
        let after = call.tree.sides();
        self.restored.extend(before.into_keys().filter(|path| !after.contains_key(path)));
    }

    /// Forgets the conflicts so far, ahead of another try. Returns whether there were any.
    pub fn retry(&mut self) -> bool {
        !std::mem::take(&mut self.conflicts).is_empty()
    }

    pub fn finish(mut self) -> Undone {
        self.conflicts.append(&mut self.given_up);
        self.restored.retain(|path| !self.conflicts.contains_key(path) && !self.not_back.contains(path));
        Undone {
            id: String::new(),
            action: String::new(),
            restored: self.restored.into_iter().collect(),
            conflicts: self.conflicts.into_iter().map(|(path, reason)| Conflict { path, reason }).collect(),
            set_aside: self.set_aside,
            warnings: self.warnings.into_iter().chain(self.writer.close()).collect(),
        }
    }

    /// Returns whether something failed for want of room.
    fn try_once(&mut self, call: &mut CallFile) -> bool {
        let (plan, _locks) = plan(call, self.force);
        let (mut originals, mut made) = self.settle_verdicts(call, plan);
        originals.sort_by_cached_key(|(id, _)| call.tree.original_path(*id).iter().count());
        self.each(call, &mut originals, Self::open_up);
        self.each(call, &mut made, Self::remove_second_name);
        self.each(call, &mut originals, Self::bring_back);
        made.sort_by_cached_key(|(id, _)| std::cmp::Reverse(call.tree.path(*id).iter().count()));
        if !self.lacks_room() {
            self.spare_last_copies(call, &mut made);
        }
        self.each(call, &mut made, Self::remove);
        // A folder may end up read-only, so it gets its mode after all in it is done.
        originals.reverse();
        self.each(call, &mut originals, Self::close_folder);
        self.unpark(call);
        self.lacks_room()
    }

    /// Takes `step` for each of `tasks`, and drops those for which it fails.
    fn each(&mut self, call: &mut CallFile, tasks: &mut Tasks, step: Step<'a>) {
        tasks.retain(|(id, task)| match step(self, call, *id, task) {
            Ok(()) => true,
            Err(error) => {
                self.note_failure(call, *id, &error);
                false
            }
        });
    }

    fn lacks_room(&self) -> bool {
        self.conflicts.values().any(|reason| reason.starts_with(NO_ROOM))
    }

    /// Notes what needs no work, and returns the rest: what was there before the call, and what the call made.
    fn settle_verdicts(&mut self, call: &mut CallFile, plan: Plan) -> (Tasks, Tasks) {
        let (mut originals, mut made) = (Vec::new(), Vec::new());
        for (id, verdict) in plan {
            match verdict {
                Verdict::Restore(task) if call.tree.nodes[id].is_made() => made.push((id, task)),
                Verdict::Restore(task) => originals.push((id, task)),
                Verdict::Conflict(path, reason) => _ = self.conflicts.entry(path).or_insert(reason),
                Verdict::Done | Verdict::Lost(..) => {
                    if let Verdict::Lost(path, reason) = verdict {
                        self.given_up.insert(path, reason.into());
                        self.not_back.insert(call.tree.original_path(id));
                    }
                    if let Err(error) =
                        self.remove_draft(call, id).and_then(|()| call.set_status(id, Status::restored()))
                    {
                        self.note_failure(call, id, &error);
                    }
                }
            }
        }
        (originals, made)
    }

    fn note_failure(&mut self, call: &CallFile, id: NodeId, error: &io::Error) {
        let reason = match error.kind() {
            ErrorKind::DirectoryNotEmpty => NOT_EMPTY.into(),
            _ if is_out_of_room(error) => format!("{NO_ROOM}; free some, and undo again"),
            _ => error.to_string(),
        };
        let path = if call.tree.nodes[id].is_made() { call.tree.path(id) } else { call.tree.original_path(id) };
        self.conflicts.insert(path, reason);
    }

    /// Makes a folder writable for the time being.
    fn open_up(&mut self, call: &mut CallFile, id: NodeId, task: &Task) -> io::Result<()> {
        let (State::Folder { mode }, node) = (&task.found.state, &call.tree.nodes[id]) else { return Ok(()) };
        if mode & 0o700 != 0o700 && node.origin.state.mode() != Some(*mode) {
            call.set_status(id, Status { rewriting: true, ..node.status.clone() })?;
            self.writer.perform(&Operation::SetMode { path: call.tree.path(id), mode: mode | 0o700 })?;
        }
        Ok(())
    }

    /// A hard link that the call made goes first: it is no last copy, and it would change with its twin.
    fn remove_second_name(&mut self, call: &mut CallFile, id: NodeId, task: &Task) -> io::Result<()> {
        let has_twin = |found: &Found| found.state.is_file() && found.stat.as_ref().is_some_and(|stat| stat.links > 1);
        if has_twin(&task.found) && has_twin(&Found::at(&call.tree.path(id))?) {
            self.remove(call, id, task)?;
        }
        Ok(())
    }

    fn bring_back(&mut self, call: &mut CallFile, id: NodeId, task: &Task) -> io::Result<()> {
        let is_present = task.found.state.exists();
        if is_present && !task.found.state.is_folder() {
            self.check_unchanged(&call.tree.path(id), task)?;
        }
        if !is_present || !call.tree.is_home(id) {
            if !self.force
                && let Some(risk) = risk_of_return_now(&call.tree, id, &task.found)?
            {
                return Err(io::Error::other(risk));
            }
            self.make_way(call, id, task)?;
            if is_present {
                self.shift(call, id, Position::Home)?;
            }
        }
        let (node, path) = (&call.tree.nodes[id], call.tree.path_of(call.tree.nodes[id].origin.home.clone()));
        if !node.origin.state.is_folder() {
            if task.is_edited && node.kept.is_some() {
                self.set_aside(&path, &task.found)?;
            } else if task.is_edited && node.status.doubt != Some(Doubt::CutShort) {
                let why = "the journal has no copy, since the call left its content alone";
                self.warnings.push(format!("{} keeps what was written to it since: {why}", path.display()));
            }
            self.put_back(call, id, &path, task)?;
            return call.set_status(id, Status::restored());
        }
        if !is_present {
            if Disk::stat(&path)?.is_none() {
                self.writer.perform(&Operation::CreateFolder { path: path.clone() })?;
            }
            let latest = Latest::left(Found::at(&path)?.state);
            call.set_status(id, Status { latest, position: Position::Home, rewriting: true, ..Status::default() })?;
        }
        Ok(())
    }

    /// Sees to it that the node's home is in a folder, and free.
    fn make_way(&mut self, call: &mut CallFile, id: NodeId, task: &Task) -> io::Result<()> {
        let home = call.tree.nodes[id].origin.home.clone();
        if let Some(folder) = home.folder {
            self.provide_folder(call, folder)?;
        }
        if let Some(occupant) = call.tree.occupant(&home).filter(|occupant| *occupant != id) {
            return self.shift(call, occupant, Position::Parked);
        }
        let path = call.tree.path_of(home);
        let there = Found::at(&path)?;
        if task.clears_home && there.state.exists() {
            self.set_aside(&path, &there)?;
            return self.writer.perform(&Operation::Remove { path });
        }
        let takes_over = there.state.is_folder() && call.tree.nodes[id].origin.state.is_folder();
        if there.state.exists() && (!takes_over || task.found.state.exists()) {
            return Err(io::Error::other(EDITED));
        }
        Ok(())
    }

    /// Makes a folder anew that someone else has deleted since the call.
    fn provide_folder(&mut self, call: &CallFile, id: NodeId) -> io::Result<()> {
        let (node, path) = (&call.tree.nodes[id], call.tree.path(id));
        match (Found::at(&path)?.state, &node.origin.state, call.tree.site(id).folder) {
            (State::Folder { .. }, ..) if node.is_present() || node.is_made() => Ok(()),
            (State::Absent, State::Folder { mode }, Some(above)) if !node.is_pending() => {
                self.provide_folder(call, above)?;
                self.writer.perform(&Operation::CreateFolder { path: path.clone() })?;
                self.set_owner_and_mode(&path, node.origin.owner, Some(mode | 0o700))
            }
            _ => Err(io::Error::other(NO_FOLDER)),
        }
    }

    /// Renames a node to a free name.
    fn shift(&mut self, call: &mut CallFile, id: NodeId, position: Position) -> io::Result<()> {
        let (from, to) = (call.tree.path(id), call.tree.path_of(call.tree.site_in(id, position)));
        let status = call.tree.nodes[id].status.clone();
        let (Some(inode), None) = (Found::at(&from)?.inode(), Disk::stat(&to)?) else {
            return Err(io::Error::other(EDITED));
        };
        call.set_status(id, Status { heading: Some((position, inode)), ..status.clone() })?;
        let renamed = self.writer.perform(&Operation::Rename { from, to });
        let status = if renamed.is_ok() { Status { position, ..status } } else { status };
        // If the outcome cannot be written down, the heading still leads the next restore to it.
        if call.set_status(id, status.clone()).is_err() {
            call.tree.set_status(id, status);
        }
        renamed
    }

    /// A file that the call made stays while it is the only copy outside the journal of what did not come back.
    fn spare_last_copies(&mut self, call: &CallFile, made: &mut Tasks) {
        let nodes = call.tree.nodes.iter().enumerate();
        let missing = nodes.filter(|(_, node)| node.is_pending() && node.origin.state.size() > 0 && !node.is_present());
        let missing: HashSet<String> = missing.filter_map(|(id, _)| hash(call.pieces(id).ok()?).ok()).collect();
        made.retain(|(id, task)| {
            let path = call.tree.path(*id);
            let is_copy = !missing.is_empty()
                && task.found.state.is_file()
                && Disk::open(&path, false).and_then(hash).is_ok_and(|content| missing.contains(&content));
            if is_copy {
                self.conflicts.insert(path, "it is a copy of a file that could not be put back".into());
            }
            !is_copy
        });
    }

    fn remove(&mut self, call: &mut CallFile, id: NodeId, task: &Task) -> io::Result<()> {
        if !call.tree.nodes[id].is_pending() {
            return Ok(());
        }
        let path = call.tree.path(id);
        if !task.found.state.is_folder() {
            self.check_unchanged(&path, task)?;
        }
        if task.is_edited {
            self.set_aside(&path, &task.found)?;
        }
        self.writer.perform(&Operation::Remove { path })?;
        call.set_status(id, Status::restored())
    }

    fn close_folder(&mut self, call: &mut CallFile, id: NodeId, _: &Task) -> io::Result<()> {
        let origin = &call.tree.nodes[id].origin;
        if let State::Folder { mode } = origin.state {
            self.set_owner_and_mode(&call.tree.path(id), origin.owner, Some(mode))?;
            call.set_status(id, Status::restored())?;
        }
        Ok(())
    }

    /// After a failure, nothing stays hidden without a word.
    fn unpark(&mut self, call: &mut CallFile) {
        for id in 0..call.tree.nodes.len() {
            let node = &call.tree.nodes[id];
            if node.status.position == Position::Parked && self.shift(call, id, Position::AsLeft).is_err() {
                self.conflicts.insert(call.tree.path(id), "it was moved out of the way; undo again to finish".into());
            }
        }
    }

    /// The plan may be seconds old.
    fn check_unchanged(&self, path: &Path, task: &Task) -> io::Result<()> {
        if Found::at(path)?.state == task.found.state { Ok(()) } else { Err(io::Error::other(EDITED)) }
    }

    fn set_aside(&mut self, path: &Path, found: &Found) -> io::Result<()> {
        let copy = match &found.target {
            Some(target) => self.folder_for_edits.note_link(path, target)?,
            None if found.state.is_file() => {
                self.folder_for_edits.copy(path, &Disk::open(path, false)?, &Budget::unlimited())?
            }
            None => return Ok(()),
        };
        self.set_aside.push((path.into(), copy));
        Ok(())
    }
}
