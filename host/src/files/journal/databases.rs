//! SQLite databases, whose files only make sense together, and which other programs keep open.
//!
//! Replacing or deleting one of them under a running program loses what that commits next. Leaving them all as they
//! are is always safe, since SQLite recovers from a writer that has stopped.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::format::CallFile;
use super::plan::{Plan, Verdict};
use super::tree::{Doubt, NodeId};
use crate::files::Kind;
use crate::files::backend::Disk;
use crate::files::locks::{Range, try_lock_alone};

const MAGIC: &[u8; 16] = b"SQLite format 3\0";
/// The index of the write-ahead log. SQLite makes it anew whenever nobody has it open.
const INDEX: &str = "-shm";
const COMPANIONS: [&str; 3] = [INDEX, "-wal", "-journal"];
/// The bytes that SQLite locks. A connection to a database with a write-ahead log holds one for as long as it is open.
const LOCKED_BYTES: Range = Range { start: 0x4000_0000, length: 512 };

const IN_USE: &str = "another program has the database open; close that, and undo again";
const USED_SINCE: &str = "another program has used the database since";

/// The database that `path` is, or belongs to.
pub(in crate::files) fn database_of(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str()?;
    let owner = COMPANIONS.iter().find_map(|ending| name.strip_suffix(ending)).map(|name| path.with_file_name(name));
    owner.into_iter().chain([path.to_owned()]).find(|path| is_database(path))
}

pub(super) fn is_database(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    Disk::stat(path).ok().flatten().is_some_and(|stat| stat.kind == Kind::File && stat.size >= 512)
        && Disk::open(path, false).and_then(|mut file| file.read_exact(&mut start)).is_ok_and(|()| start == *MAGIC)
}

/// Has each database's files restored all or not at all. Other programs are kept out while the result lives.
pub(super) fn keep_whole(call: &CallFile, plan: &mut Plan) -> Vec<File> {
    let mut groups: BTreeMap<PathBuf, Vec<NodeId>> = BTreeMap::new();
    for (&id, _) in plan.iter().filter(|(_, verdict)| !matches!(verdict, Verdict::Done)) {
        let node = &call.tree.nodes[id];
        // One that was only moved, or has been deleted, is like any other file.
        if (node.is_made() || node.kept.is_some())
            && let Some(database) = database_of(&call.tree.path(id))
        {
            groups.entry(database).or_default().push(id);
        }
    }
    let mut locks = Vec::new();
    for (database, members) in groups {
        let lock = Disk::open(&database, true).ok();
        let is_in_use = lock.as_ref().is_some_and(|file| matches!(try_lock_alone(file, LOCKED_BYTES), Ok(false)));
        locks.extend(lock);
        let (indexes, members): (Vec<_>, Vec<_>) =
            members.into_iter().partition(|id| call.tree.site(*id).name.ends_with(INDEX));
        // An old log would be played over a newer database, so not even `force` puts one back.
        let is_log_outdated = |id: &NodeId| match &plan[id] {
            Verdict::Restore(task) if call.tree.path(*id) != database => {
                task.is_edited && call.tree.nodes[*id].status.doubt != Some(Doubt::CutShort)
            }
            verdict => matches!(verdict, Verdict::Lost(..)),
        };
        let is_lost = !is_in_use && members.iter().any(is_log_outdated);
        let stays = is_in_use || is_lost || members.iter().any(|id| plan[id].stays());
        for id in indexes {
            if stays || plan[&id].stays() {
                plan.insert(id, Verdict::Done);
            }
        }
        for id in members.into_iter().filter(|_| stays) {
            let verdict = if is_empty_log(call, id, &database) {
                Verdict::Done
            } else if is_lost {
                Verdict::Lost(call.tree.path(id), USED_SINCE)
            } else {
                Verdict::Conflict(call.tree.path(id), if is_in_use { IN_USE } else { USED_SINCE }.into())
            };
            plan.insert(id, verdict);
        }
    }
    locks
}

/// Merely reading a database makes one.
fn is_empty_log(call: &CallFile, id: NodeId, database: &Path) -> bool {
    let node = &call.tree.nodes[id];
    node.is_made() && node.expected().size() == 0 && call.tree.path(id) != database
}
