//! A call's tree as a list of changed paths.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use super::tree::{NodeId, Tree};
use crate::files::{Change, ChangeKind};

/// What is at one path on one side of the call.
pub(super) struct Version {
    /// `None` for a file that only moved with its folder.
    pub node: Option<NodeId>,
    /// Where it is on the other side, if it has moved.
    pub elsewhere: Option<PathBuf>,
}

#[derive(Default)]
pub(super) struct Sides {
    pub before: Option<Version>,
    pub after: Option<Version>,
}

impl Tree {
    /// Every path that is not as it was.
    pub fn sides(&self) -> BTreeMap<PathBuf, Sides> {
        let mut paths: BTreeMap<PathBuf, Sides> = BTreeMap::new();
        let mut add = |node, before: Option<PathBuf>, after: Option<PathBuf>| {
            let (from, to) = before.clone().zip(after.clone()).filter(|(from, to)| from != to).unzip();
            if let Some(path) = before {
                paths.entry(path).or_default().before = Some(Version { node, elsewhere: to });
            }
            if let Some(path) = after {
                paths.entry(path).or_default().after = Some(Version { node, elsewhere: from });
            }
        };
        let originals = self.nodes.iter().filter(|node| !node.is_made());
        let homes: HashSet<_> =
            originals.map(|node| (node.origin.home.folder, node.origin.home.name.as_str())).collect();
        for (id, node) in self.nodes.iter().enumerate() {
            let before = (!node.is_made()).then(|| self.original_path(id));
            let after = node.is_present().then(|| self.path(id));
            if let (Some(from), Some(to)) = (&before, &after)
                && from != to
            {
                for name in node.carried.iter().flatten().filter(|name| !homes.contains(&(Some(id), name.as_str()))) {
                    add(None, Some(from.join(name)), Some(to.join(name)));
                }
            }
            if node.is_pending() || before != after {
                add(Some(id), before, after);
            }
        }
        paths
    }

    /// In order of their paths.
    pub fn changes(&self) -> Vec<Change> {
        let change = |(path, sides): (PathBuf, Sides)| {
            Some(Change { path, kind: ChangeKind::between(sides.before.is_some(), sides.after.is_some())? })
        };
        self.sides().into_iter().filter_map(change).collect()
    }
}
