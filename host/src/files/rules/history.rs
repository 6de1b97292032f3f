//! The part of a git directory that holds history and work in progress, and that git neither obeys nor runs.
//!
//! It is a list of what is known to be harmless, so that a file that a later git comes to obey stays protected.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::shapes::is_git_directory;

const FOLDERS: [&str; 6] = ["lfs", "logs", "objects", "refs", "reftable", "rr-cache"];
const FILES: [&str; 17] = [
    "AUTO_MERGE",
    "CHERRY_PICK_HEAD",
    "COMMIT_EDITMSG",
    "FETCH_HEAD",
    "HEAD",
    "MERGE_HEAD",
    "MERGE_MODE",
    "MERGE_MSG",
    "MERGE_RR",
    "ORIG_HEAD",
    "REVERT_HEAD",
    "SQUASH_MSG",
    "TAG_EDITMSG",
    "index",
    "packed-refs",
    "packed-refs.new",
    "shallow",
];
const STARTS_OF_FILES: [&str; 3] = ["index.stash.", "next-index-", "sharedindex"];
/// These make git read another repository, or show one commit in place of another.
const OBEYED: [[&str; 2]; 2] = [["objects", "info"], ["refs", "replace"]];

/// If `path` is history, the positions of the names in it that lead from `.git` to its git directory.
pub(in crate::files) fn git_directory_of(path: &Path) -> Option<Range<usize>> {
    let start = path.iter().position(|name| name == ".git")?;
    let names: Vec<&str> = path.iter().map(|name| name.to_str()).collect::<Option<_>>()?;
    let mut end = start + 1;
    if matches!(names.get(end), Some(&"modules" | &"worktrees")) {
        let is_one = |length: &usize| {
            let folder = PathBuf::from_iter(&names[..*length]);
            is_git_directory(|part| folder.join(part).symlink_metadata().is_ok())
        };
        end = (end + 2..names.len()).rev().find(is_one)?;
    }
    is_history(&names[end..]).then_some(start..end)
}

fn is_history(names: &[&str]) -> bool {
    match names {
        [] => false,
        [first, second, ..] => {
            let is_obeyed = OBEYED.iter().any(|[a, b]| a == first && *b == crate::policy::protected::fold(second));
            FOLDERS.contains(first) && !is_obeyed
        }
        [name] => {
            let name = name.strip_suffix(".lock").unwrap_or(name);
            FOLDERS.contains(&name)
                || FILES.contains(&name)
                || STARTS_OF_FILES.iter().any(|start| name.starts_with(start))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_git_does_not_obey_is_history() {
        let is_history = |name: &str| git_directory_of(&Path::new("/project/.git").join(name)).is_some();
        for name in ["HEAD.lock", "index", "objects/ab/cd", "refs/heads/config", "logs/HEAD", "packed-refs.new"] {
            assert!(is_history(name), "{name}");
        }
        let obeyed = "config config.lock config.worktree commondir hooks/pre-commit info/attributes rebase-merge \
                      sequencer/todo objects/info objects/INFO/alternates refs/replace/a modules/a/HEAD HEAD/a .";
        for name in obeyed.split_whitespace() {
            assert!(!is_history(name), "{name}");
        }
    }
}
