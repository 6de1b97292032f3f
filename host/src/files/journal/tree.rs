//! What one call did, as a tree of the files, links and folders that it touched.
//!
//! A node's place is a name in another node, not a path. So moving a folder changes one node, and every path below it
//! can be worked out both as it was and as it is.

use std::collections::HashMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::originals::Kept;
use crate::files::Moment;
use crate::files::state::State;
use crate::policy::protected::RESTORE_PREFIX;

/// A node's place in the order of the journal.
pub(super) type NodeId = usize;

/// A name in a folder. Without a folder, the name is an absolute path.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Site {
    pub folder: Option<NodeId>,
    pub name: String,
}

/// What a node was when the call first met it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Origin {
    pub home: Site,
    /// `Absent` for what the call made.
    pub state: State,
    pub owner: Option<(u32, u32)>,
    /// Whether it was one of the names that made its folder a git directory.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_repository: bool,
}

pub(super) struct Node {
    pub origin: Origin,
    /// Where the call last had it.
    pub left_at: Site,
    /// `None` while its content is untouched.
    pub kept: Option<Kept>,
    /// Of a folder that was moved: the files that went with it, which may have no node.
    pub carried: Option<Vec<String>>,
    pub status: Status,
}

/// All of a node that changes. It is rewritten in place, which takes no room on the disk.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Status {
    pub latest: Latest,
    pub doubt: Option<Doubt>,
    pub position: Position,
    /// Set around a rename: where to, and the inode by which to tell whether it happened.
    pub heading: Option<(Position, u64)>,
    /// A restore has begun to change it in place.
    pub rewriting: bool,
}

/// What the call last knew of a node.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Latest {
    /// It only lies on the way to others.
    #[default]
    Untouched,
    /// The call began a change at this time.
    Changing(Moment),
    /// The call left it so. Most files get their hash when the call ends.
    Left { state: State, hash: Option<String> },
    /// The original is back, or was never lost.
    Restored,
}

/// Why a node may hold someone else's work.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Doubt {
    /// The host was killed during a change, so its outcome is only inferred.
    CutShort,
    /// Someone else changed it while the call ran.
    Shared,
    /// Another file with the same size and time has taken its place. That may be a copy, put back by another restore.
    Swapped,
}

/// Where a restore has got a node to.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Position {
    #[default]
    AsLeft,
    /// Under a hidden name, out of another node's way.
    Parked,
    Home,
}

impl Latest {
    pub fn left(state: State) -> Self {
        Self::Left { state, hash: None }
    }
}

impl Status {
    pub fn restored() -> Self {
        Self { latest: Latest::Restored, position: Position::Home, ..Self::default() }
    }
}

impl Node {
    pub fn is_made(&self) -> bool {
        !self.origin.state.exists()
    }

    /// What should be on the disk, if nobody else has been at it.
    pub fn expected(&self) -> &State {
        match &self.status.latest {
            Latest::Left { state, .. } => state,
            _ => &self.origin.state,
        }
    }

    pub fn is_present(&self) -> bool {
        self.expected().exists()
    }

    /// Whether a restore has anything to do for it.
    pub fn is_pending(&self) -> bool {
        !matches!(self.status.latest, Latest::Untouched | Latest::Restored) && (self.is_present() || !self.is_made())
    }

    /// Whether the journal alone can bring its content back.
    pub fn is_kept_whole(&self) -> bool {
        self.origin.state.is_folder() || self.kept.as_ref().is_some_and(|kept| kept.spared == 0)
    }
}

pub(super) struct Tree {
    pub nodes: Vec<Node>,
    /// The node that is, or was last, at each site.
    pub at: HashMap<Site, NodeId>,
    /// The call's id, which keeps its hidden names apart from those of other calls.
    call: String,
}

impl Tree {
    pub fn new(call: &str) -> Self {
        Self { nodes: Vec::new(), at: HashMap::new(), call: call.into() }
    }

    pub fn add(&mut self, origin: Origin, status: Status) -> NodeId {
        self.at.insert(origin.home.clone(), self.nodes.len());
        self.nodes.push(Node { left_at: origin.home.clone(), origin, kept: None, carried: None, status });
        self.nodes.len() - 1
    }

    /// Follows a move that the call made.
    pub fn moved(&mut self, id: NodeId, to: Site) {
        self.at.remove(&self.nodes[id].left_at);
        self.at.insert(to.clone(), id);
        self.nodes[id].left_at = to;
    }

    pub fn set_status(&mut self, id: NodeId, status: Status) {
        if status.position != self.nodes[id].status.position {
            let left = self.site(id);
            if self.at.get(&left) == Some(&id) {
                self.at.remove(&left);
            }
            if !self.nodes[id].is_made() || status.latest != Latest::Restored {
                self.at.insert(self.site_in(id, status.position), id);
            }
        }
        self.nodes[id].status = status;
    }

    /// Makes [`Tree::at`] hold only what is there now, wherever earlier restores have put it.
    pub fn index_present(&mut self) {
        let present = (0..self.nodes.len()).filter(|id| self.nodes[*id].is_present());
        self.at = present.map(|id| (self.site(id), id)).collect();
    }

    pub fn occupant(&self, site: &Site) -> Option<NodeId> {
        self.at.get(site).copied().filter(|id| self.nodes[*id].is_present())
    }

    pub fn site(&self, id: NodeId) -> Site {
        self.site_in(id, self.nodes[id].status.position)
    }

    pub fn site_in(&self, id: NodeId, position: Position) -> Site {
        let node = &self.nodes[id];
        match position {
            Position::AsLeft => node.left_at.clone(),
            Position::Parked => Site { folder: node.left_at.folder, name: self.hidden_name(id, "parked") },
            Position::Home => node.origin.home.clone(),
        }
    }

    /// A name that no guest can see or take, and that the next restore finds again if this one is killed.
    pub fn hidden_name(&self, id: NodeId, purpose: &str) -> String {
        format!("{RESTORE_PREFIX}{}-{id}-{purpose}", self.call)
    }

    pub fn is_home(&self, id: NodeId) -> bool {
        self.site(id) == self.nodes[id].origin.home
    }

    pub fn path(&self, id: NodeId) -> PathBuf {
        self.path_of(self.site(id))
    }

    /// Where `site` is now.
    pub fn path_of(&self, site: Site) -> PathBuf {
        self.join(site, |folder| self.site(folder))
    }

    /// Where the node was before the call.
    pub fn original_path(&self, id: NodeId) -> PathBuf {
        self.join(self.nodes[id].origin.home.clone(), |folder| self.nodes[folder].origin.home.clone())
    }

    fn join(&self, site: Site, site_of: impl Fn(NodeId) -> Site) -> PathBuf {
        // The bound only matters to a damaged journal, in which folders could hold each other.
        let upwards = std::iter::successors(Some(site), |site| site.folder.map(&site_of)).take(self.nodes.len() + 1);
        let names: Vec<String> = upwards.map(|site| site.name).collect();
        names.iter().rev().collect()
    }
}
