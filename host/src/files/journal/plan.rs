//! Deciding what a restore will do, before it does anything.
//!
//! Each node is first judged alone. One that must stay then holds up those that need it gone or back.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::format::CallFile;
use super::risks::risk_of_return;
use super::tree::{Doubt, NodeId, Site};
use super::{databases, repositories};
use crate::files::backend::Disk;
use crate::files::state::{Found, State};

pub(super) const EDITED: &str = "it has been edited since";
pub(super) const NOT_EMPTY: &str = "it holds files that were added or edited since";
pub(super) const NO_FOLDER: &str = "its folder has been moved or replaced since";
const GONE: &str = "it has been deleted since, and the journal has no copy, since the call left its content alone";
const IN_THE_WAY: &str = "something else is in its place";

pub(super) enum Verdict {
    /// It is as it was before the call.
    Done,
    Restore(Task),
    /// It stays as it is, and its original stays in the journal.
    Conflict(PathBuf, String),
    /// The journal relied on the file itself, which someone else has destroyed. Only `force` gives it up.
    Lost(PathBuf, &'static str),
}

impl Verdict {
    pub fn stays(&self) -> bool {
        matches!(self, Self::Conflict(..) | Self::Lost(..))
    }
}

pub(super) struct Task {
    /// What the node is now.
    pub found: Found,
    /// Whether that may be someone else's work.
    pub is_edited: bool,
    /// Whether a file of someone else's must first go from the node's home.
    pub clears_home: bool,
}

pub(super) type Plan = BTreeMap<NodeId, Verdict>;

/// Also gives the locks to hold while it is carried out.
pub(super) fn plan(call: &CallFile, force: bool) -> (Plan, Vec<File>) {
    let mut planner = Planner { call, force, waiting: HashMap::new() };
    let mut plan = Plan::new();
    for id in (0..call.tree.nodes.len()).filter(|id| call.tree.nodes[*id].is_pending()) {
        let verdict = planner.judge(id);
        plan.insert(id, verdict.unwrap_or_else(|error| Verdict::Conflict(call.tree.path(id), error.to_string())));
    }
    let locks = databases::keep_whole(call, &mut plan);
    repositories::keep_whole(call, &mut plan, force);
    planner.hold_up(&mut plan);
    while !force && planner.stop_risky_returns(&mut plan) {
        planner.hold_up(&mut plan);
    }
    (plan, locks)
}

struct Planner<'a> {
    call: &'a CallFile,
    force: bool,
    /// For each node, those that can be restored only if it is, and what to say of them otherwise.
    waiting: HashMap<NodeId, Vec<(NodeId, &'static str)>>,
}

impl Planner<'_> {
    fn judge(&mut self, id: NodeId) -> io::Result<Verdict> {
        let (call, tree) = (self.call, &self.call.tree);
        let (node, path) = (&tree.nodes[id], tree.path(id));
        let found = if node.is_present() { Found::at(&path)? } else { Found::NOTHING };
        if let Some(folder) = tree.site(id).folder.filter(|folder| tree.nodes[*folder].is_made() && node.is_present()) {
            self.waiting.entry(id).or_default().push((folder, NOT_EMPTY));
        }
        let is_done = match (node.is_made(), found.state.exists()) {
            (true, exists) => !exists,
            (false, true) => tree.is_home(id) && call.is_original(id, &path, &found)?,
            (false, false) => self.is_back_home(id)?,
        };
        if is_done {
            return Ok(Verdict::Done);
        }
        let is_as_left = call.is_as_left(id, &path, &found)?;
        if !is_as_left && let Some(verdict) = self.judge_edited(id, &path, &found)? {
            return Ok(verdict);
        }
        let is_edited = !is_as_left || node.status.doubt.is_some();
        let task = Task { found, is_edited, clears_home: false };
        if node.is_made() {
            let has_strangers = task.found.state.is_folder() && self.holds_strangers(id, &path)?;
            return Ok(if has_strangers { Verdict::Conflict(path, NOT_EMPTY.into()) } else { Verdict::Restore(task) });
        }
        if task.found.state.exists() && tree.is_home(id) {
            return Ok(Verdict::Restore(task));
        }
        self.judge_way_home(id, task)
    }

    /// `None` if it is to be restored all the same.
    fn judge_edited(&self, id: NodeId, path: &Path, found: &Found) -> io::Result<Option<Verdict>> {
        let node = &self.call.tree.nodes[id];
        let conflict = |reason: &str| Ok(Some(Verdict::Conflict(path.into(), reason.into())));
        if !self.force {
            return conflict(match found.state {
                _ if node.status.doubt == Some(Doubt::Shared) => "something else edited it while the call ran",
                State::Absent if !node.is_kept_whole() => GONE,
                State::Absent => "it has been deleted since",
                _ => EDITED,
            });
        }
        let has_other_kind = found.state.exists() && found.state.is_folder() != node.origin.state.is_folder();
        let needs_the_file = !node.is_kept_whole() || (node.carried.is_some() && !self.call.tree.is_home(id));
        Ok(match found.state {
            _ if node.is_made() => None,
            State::Other => return conflict(IN_THE_WAY),
            _ if has_other_kind => return conflict(IN_THE_WAY),
            State::Absent if needs_the_file => Some(Verdict::Lost(path.into(), GONE)),
            _ if !self.call.has_spared_bytes(id, path, found)? => Some(Verdict::Lost(
                path.into(),
                "it has been rewritten since, and the journal has no copy, since the call only changed its end",
            )),
            _ => None,
        })
    }

    /// For a node that is gone or has moved.
    fn judge_way_home(&mut self, id: NodeId, mut task: Task) -> io::Result<Verdict> {
        let tree = &self.call.tree;
        let origin = &tree.nodes[id].origin;
        let conflict = |reason: &str| Ok(Verdict::Conflict(tree.original_path(id), reason.into()));
        if !self.force
            && let Some(risk) = risk_of_return(tree, &|_| false, id, &task.found)?
        {
            return conflict(risk);
        }
        if let Some(folder) = origin.home.folder.filter(|folder| !tree.nodes[*folder].is_present()) {
            self.waiting.entry(folder).or_default().push((id, NO_FOLDER));
        }
        if let Some(occupant) = tree.occupant(&origin.home).filter(|occupant| *occupant != id) {
            if !tree.nodes[occupant].is_pending() {
                return conflict(IN_THE_WAY);
            }
            self.waiting.entry(occupant).or_default().push((id, IN_THE_WAY));
            return Ok(Verdict::Restore(task));
        }
        match self.at_home(id)?.1.state {
            State::Absent => {}
            State::Folder { .. } if origin.state.is_folder() && !task.found.state.exists() => {}
            State::File { .. } | State::Link { .. } if self.force => task.clears_home = true,
            State::File { .. } | State::Link { .. } if !task.found.state.exists() => return conflict(EDITED),
            _ => return conflict(IN_THE_WAY),
        }
        Ok(Verdict::Restore(task))
    }

    fn at_home(&self, id: NodeId) -> io::Result<(PathBuf, Found)> {
        let tree = &self.call.tree;
        let home = &tree.nodes[id].origin.home;
        let path = tree.path_of(home.clone());
        let has_folder = home.folder.is_none_or(|folder| tree.nodes[folder].is_present());
        let found = if has_folder { Found::at(&path)? } else { Found::NOTHING };
        Ok((path, found))
    }

    /// Whether the user, or a restore that was killed, has put the original back.
    fn is_back_home(&self, id: NodeId) -> io::Result<bool> {
        let tree = &self.call.tree;
        if tree.occupant(&tree.nodes[id].origin.home).is_some() {
            return Ok(false);
        }
        let (path, found) = self.at_home(id)?;
        self.call.is_original(id, &path, &found)
    }

    fn holds_strangers(&self, folder: NodeId, path: &Path) -> io::Result<bool> {
        for entry in Disk::list(path)? {
            let site = Site { folder: Some(folder), name: entry?.0.to_string_lossy().into_owned() };
            if !self.call.tree.occupant(&site).is_some_and(|child| self.call.tree.nodes[child].is_pending()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The first judgement took it that all of the call's own work goes away. Returns whether it changed a verdict.
    fn stop_risky_returns(&self, plan: &mut Plan) -> bool {
        let tree = &self.call.tree;
        let staying: HashSet<_> = plan.iter().filter(|(_, verdict)| verdict.stays()).map(|(id, _)| *id).collect();
        let mut has_stopped_one = false;
        for (&id, verdict) in plan.iter_mut().filter(|_| !staying.is_empty()) {
            let Verdict::Restore(task) = verdict else { continue };
            if tree.nodes[id].is_made() || (task.found.state.exists() && tree.is_home(id)) {
                continue;
            }
            let reason = match risk_of_return(tree, &|id| staying.contains(&id), id, &task.found) {
                Ok(None) => continue,
                Ok(Some(risk)) => risk.into(),
                Err(error) => error.to_string(),
            };
            *verdict = Verdict::Conflict(tree.original_path(id), reason);
            has_stopped_one = true;
        }
        has_stopped_one
    }

    fn hold_up(&self, plan: &mut Plan) {
        let tree = &self.call.tree;
        let mut staying: Vec<_> = plan.iter().filter(|(_, verdict)| verdict.stays()).map(|(id, _)| *id).collect();
        while let Some(id) = staying.pop() {
            for &(waiter, reason) in self.waiting.get(&id).into_iter().flatten() {
                if let Some(verdict @ Verdict::Restore(_)) = plan.get_mut(&waiter) {
                    let path =
                        if tree.nodes[waiter].is_made() { tree.path(waiter) } else { tree.original_path(waiter) };
                    *verdict = Verdict::Conflict(path, reason.into());
                    staying.push(waiter);
                }
            }
        }
        // What is left in a folder that the call made is someone else's, so even `force` keeps it, and goes on.
        for (id, verdict) in plan.iter_mut().filter(|_| self.force) {
            let is_in_the_way = self.waiting.get(id).is_some_and(|all| all.iter().any(|(_, why)| *why == IN_THE_WAY));
            if matches!(verdict, Verdict::Conflict(_, reason) if reason == NOT_EMPTY) && !is_in_the_way {
                *verdict = Verdict::Done;
            }
        }
    }
}
