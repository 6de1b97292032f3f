//! A restore must not complete what no guest may make: a skill, a link that leads elsewhere, or a git directory.
//!
//! Each piece was judged harmless where it was put, and may not be so once its surroundings are back.

use std::collections::HashSet;
use std::io;
use std::path::Path;

use super::tree::{NodeId, Site, Tree};
use crate::files::Kind;
use crate::files::backend::Disk;
use crate::files::rules::{git_part, is_git_directory, is_skill_file};
use crate::files::state::Found;

/// Why the node `id`, which is `now` gone or elsewhere, may not come back while the nodes in `staying` stay.
pub(super) fn risk_of_return(
    tree: &Tree,
    staying: &HashSet<NodeId>,
    id: NodeId,
    now: &Found,
) -> io::Result<Option<&'static str>> {
    if now.state.is_folder() && has_gained_a_risk(tree, staying, Some(id), &tree.path(id))? {
        return Ok(Some("a link or a skill has been added to it since, which would mean something else there"));
    }
    Ok(would_make_repository(tree, staying, id).then_some("that would make its folder a git directory"))
}

fn has_gained_a_risk(tree: &Tree, staying: &HashSet<NodeId>, folder: Option<NodeId>, path: &Path) -> io::Result<bool> {
    for entry in Disk::list(path)? {
        let (name, kind) = entry?;
        let (path, text) = (path.join(&name), name.to_string_lossy().into_owned());
        let is_carried = || folder.is_some_and(|id| tree.nodes[id].carried.iter().flatten().any(|it| *it == text));
        let child = folder.and_then(|_| tree.occupant(&Site { folder, name: text.clone() }));
        let is_risk = match (kind, child) {
            (Kind::Folder, _) => {
                let came_later = |id: &NodeId| tree.nodes[*id].is_made() || !tree.is_home(*id);
                // All in such a folder is new here, whoever put it there.
                has_gained_a_risk(tree, staying, child.filter(|id| !(staying.contains(id) && came_later(id))), &path)?
            }
            (Kind::Link, Some(id)) => staying.contains(&id) || *tree.nodes[id].expected() != Found::at(&path)?.state,
            (Kind::Link, None) => true,
            (_, _) if !is_skill_file(&name) => false,
            (_, Some(id)) => staying.contains(&id) && (tree.nodes[id].is_made() || !tree.is_home(id)),
            (_, None) => !is_carried(),
        };
        if is_risk {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the rest of a git directory has been added while this piece of one was away.
fn would_make_repository(tree: &Tree, staying: &HashSet<NodeId>, id: NodeId) -> bool {
    let home = &tree.nodes[id].origin.home;
    if git_part(home.name.as_ref()).is_none() {
        return false;
    }
    let beside: Vec<_> = tree.nodes.iter().filter(|node| node.origin.home.folder == home.folder).collect();
    let comes_back = |part: &str| {
        beside.iter().any(|node| !node.is_made() && git_part(node.origin.home.name.as_ref()) == Some(part))
    };
    let stays = |part: &str| {
        let site = Site { folder: home.folder, name: part.into() };
        tree.occupant(&site).is_none_or(|id| staying.contains(&id)) && tree.path_of(site).symlink_metadata().is_ok()
    };
    !beside.iter().any(|node| node.origin.in_repository) && is_git_directory(|part| comes_back(part) || stays(part))
}
