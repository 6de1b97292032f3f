//! Git's history, whose files only make sense together, and on which the user may have built since.
//!
//! Deleting a commit that a later branch or commit refers to would break the repository. A spare object harms nothing.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::FileName;
use super::format::CallFile;
use super::plan::{Plan, Task, Verdict};
use super::tree::NodeId;
use crate::files::rules::history::git_directory_of;
use crate::files::state::Found;

const USED_SINCE: &str = "git has been used here since; `undo --force` goes back all the same, and keeps the commits";
/// What changes whenever something comes to refer to an object.
const REFERENCES: [&str; 7] = ["HEAD", "index", "logs", "packed-refs", "refs", "reftable", "worktrees"];
/// What changes when git lists its objects, or drops those that an earlier reference would need.
const UPKEEP: [&str; 2] = ["objects/info", "objects/pack"];

/// Has each repository's history restored all or not at all. With `force`, only the objects stay.
pub(super) fn keep_whole(call: &CallFile, plan: &mut Plan, force: bool) {
    let mut groups: BTreeMap<PathBuf, Vec<NodeId>> = BTreeMap::new();
    for &id in plan.keys() {
        let path = if call.tree.nodes[id].is_made() { call.tree.path(id) } else { call.tree.original_path(id) };
        // A lock that a stopped git left must always go.
        if let Some(names) = git_directory_of(&path).filter(|_| path.extension() != Some("lock".as_ref())) {
            groups.entry(path.iter().take(names.end).collect()).or_default().push(id);
        }
    }
    for (directory, members) in groups {
        let is_new_object =
            |id: &NodeId| call.tree.nodes[*id].is_made() && call.tree.path(*id).starts_with(directory.join("objects"));
        let (objects, others): (Vec<_>, Vec<_>) = members.iter().copied().partition(is_new_object);
        for id in &others {
            overlook_refreshed_index(call, plan, *id);
        }
        let is_edited = |id: &NodeId| match &plan[id] {
            Verdict::Restore(task) => force && task.is_edited && !task.found.state.is_folder(),
            verdict => verdict.stays(),
        };
        let is_used = others.iter().any(is_edited)
            || is_written_since(call, &directory, &UPKEEP)
            || !objects.is_empty() && is_written_since(call, &directory, &REFERENCES);
        if !is_used {
            continue;
        }
        if force {
            plan.extend(objects.into_iter().map(|id| (id, Verdict::Done)));
            continue;
        }
        for id in members {
            if !matches!(plan[&id], Verdict::Done) {
                plan.insert(id, Verdict::Conflict(directory.clone(), USED_SINCE.into()));
            }
        }
    }
}

/// A mere `git status`, which editors run all the time, rewrites the times in the index. It is set aside all the same.
fn overlook_refreshed_index(call: &CallFile, plan: &mut Plan, id: NodeId) {
    let node = &call.tree.nodes[id];
    let is_rewritten = node.kept.is_some() && node.is_kept_whole() && call.tree.is_home(id);
    if (node.is_made() || is_rewritten)
        && call.tree.site(id).name == "index"
        && plan[&id].stays()
        && let Ok(found) = Found::at(&call.tree.path(id))
        && found.state.is_file()
        && found.state.size() == node.expected().size()
    {
        plan.insert(id, Verdict::Restore(Task { found, is_edited: true, clears_home: false }));
    }
}

/// Whether someone else has written a file in one of the `places` of `directory` since the call began.
fn is_written_since(call: &CallFile, directory: &Path, places: &[&str]) -> bool {
    let name = call.path.file_name().and_then(|name| FileName::parse(name.to_str()?));
    let Some(FileName { started, .. }) = name else { return false };
    let own: HashSet<_> = (0..call.tree.nodes.len()).map(|id| call.tree.path(id)).collect();
    let files = places.iter().flat_map(|name| walkdir::WalkDir::new(directory.join(name))).flatten();
    let mut strangers = files.filter(|file| file.file_type().is_file() && !own.contains(file.path()));
    strangers.any(|file| file.metadata().is_ok_and(|found| found.modified().is_ok_and(|time| time > started)))
}
