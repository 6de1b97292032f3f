//! A restore must not complete what no guest may make: a skill, a link that leads elsewhere, or a git directory.
//!
//! Each piece was judged harmless where it was put, and may not be so once its surroundings are back.

use std::ffi::OsStr;
use std::io;
use std::path::Path;

use super::tree::{NodeId, Site, Tree};
use crate::files::Kind;
use crate::files::backend::Disk;
use crate::files::rules::{git_part, is_git_directory, is_skill_file};
use crate::files::state::Found;

const GAINED: &str = "a link or a skill has been added to it since, which would mean something else there";
const REPOSITORY: &str = "that would make its folder a git directory";
pub(super) const RISKS: [&str; 2] = [GAINED, REPOSITORY];

/// Whether a node will stay as it is.
type Stays<'a> = &'a dyn Fn(NodeId) -> bool;

/// Why the node `id`, which is `now` gone or elsewhere, may not come back.
pub(super) fn risk_of_return(tree: &Tree, stays: Stays, id: NodeId, now: &Found) -> io::Result<Option<&'static str>> {
    if now.state.is_folder() && has_gained_a_risk(tree, stays, Some(id), &tree.path(id))? {
        return Ok(Some(GAINED));
    }
    Ok(would_make_repository(tree, stays, id).then_some(REPOSITORY))
}

/// The same at the moment of the return. Others need no lock to write in a file or a folder, and so to keep it from
/// going away as planned. So what could complete a skill or a git directory must have gone first.
pub(super) fn risk_of_return_now(tree: &Tree, id: NodeId, now: &Found) -> io::Result<Option<&'static str>> {
    let is_piece = |name: &OsStr| git_part(name).is_some() || is_skill_file(name);
    let stays =
        |other: NodeId| other != id && tree.nodes[other].is_pending() && is_piece(tree.site(other).name.as_ref());
    risk_of_return(tree, &stays, id, now)
}

fn has_gained_a_risk(tree: &Tree, stays: Stays, folder: Option<NodeId>, path: &Path) -> io::Result<bool> {
    for entry in Disk::list(path)? {
        let (name, kind) = entry?;
        let (path, text) = (path.join(&name), name.to_string_lossy().into_owned());
        let is_carried = || folder.is_some_and(|id| tree.nodes[id].carried.iter().flatten().any(|it| *it == text));
        let child = folder.and_then(|_| tree.occupant(&Site { folder, name: text.clone() }));
        let is_risk = match (kind, child) {
            (Kind::Folder, _) => {
                let came_later = |id: &NodeId| tree.nodes[*id].is_made() || !tree.is_home(*id);
                // All in such a folder is new here, whoever put it there.
                has_gained_a_risk(tree, stays, child.filter(|id| !(stays(*id) && came_later(id))), &path)?
            }
            (Kind::Link, Some(id)) => stays(id) || *tree.nodes[id].expected() != Found::at(&path)?.state,
            (Kind::Link, None) => true,
            (_, _) if !is_skill_file(&name) => false,
            (_, Some(id)) => stays(id) && (tree.nodes[id].is_made() || !tree.is_home(id)),
            (_, None) => !is_carried(),
        };
        if is_risk {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the rest of a git directory has been added while this piece of one was away.
fn would_make_repository(tree: &Tree, stays: Stays, id: NodeId) -> bool {
    let home = &tree.nodes[id].origin.home;
    if git_part(home.name.as_ref()).is_none() {
        return false;
    }
    let beside: Vec<_> = tree.nodes.iter().filter(|node| node.origin.home.folder == home.folder).collect();
    let comes_back = |part: &str| {
        beside.iter().any(|node| !node.is_made() && git_part(node.origin.home.name.as_ref()) == Some(part))
    };
    let is_left = |part: &str| {
        let site = Site { folder: home.folder, name: part.into() };
        tree.occupant(&site).is_none_or(stays) && tree.path_of(site).symlink_metadata().is_ok()
    };
    !beside.iter().any(|node| node.origin.in_repository) && is_git_directory(|part| comes_back(part) || is_left(part))
}
