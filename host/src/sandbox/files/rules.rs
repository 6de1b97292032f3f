//! How far a guest may go with each real path.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::policy::protected::{by_name, fold};
use crate::policy::{Access, flag};

/// Paths that a grant of a folder above them does not open. Fixed for a session.
#[derive(Default)]
pub(crate) struct Protection {
    /// The most that guests get of each, by its [`key`].
    paths: BTreeMap<String, Access>,
    /// The keys of wasm-skill's own folders, which no grant opens.
    own: Vec<String>,
}

impl Protection {
    pub fn new<'a>(workspace: &Path, own: &[PathBuf], skill_folders: impl Iterator<Item = &'a Path>) -> Self {
        let mut paths: BTreeMap<_, _> = skill_folders.map(|folder| (key(folder), Access::Read)).collect();
        // Tools follow a `.env` or `.vscode` that is a link, so its target needs the same care under its own name.
        for entry in workspace.read_dir().into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
                let access = by_name(&entry.file_name().to_string_lossy());
                if let (true, Ok(target)) = (access < Access::Write, entry.path().read_link()) {
                    let known = paths.entry(key(&real_path(&workspace.join(target)))).or_insert(access);
                    *known = access.min(*known);
                }
            }
        }
        let own: Vec<_> = own.iter().flat_map(|folder| [key(folder), key(&real_path(folder))]).collect();
        paths.extend(own.iter().map(|key| (key.clone(), Access::None)));
        Self { paths, own }
    }
}

/// The absolute `path` with its links resolved as far as it exists.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => real_path(parent).join(name),
        _ => path.to_owned(),
    })
}

/// One text for every spelling of a path. It ends in `/`, so a prefix of it is always a folder above it.
fn key(path: &Path) -> String {
    let mut key = String::with_capacity(path.as_os_str().len() + 2);
    path.iter().for_each(|name| key.extend([&fold(&name.to_string_lossy()), "/"]));
    key
}

/// The grants of one call.
#[derive(Clone)]
pub(super) struct Rules {
    pub grants: Vec<(PathBuf, Access)>,
    /// The calling skill's folder.
    pub own_folder: Option<PathBuf>,
    pub protection: Arc<Protection>,
}

impl Rules {
    /// The most that any grant gives of the real path `path`, which holds no link.
    pub fn access(&self, path: &Path) -> Access {
        if self.is_own_state(path) {
            return Access::None;
        }
        let granted = self.covering(path).map(|(root, access)| self.ceiling(root, path).min(*access)).max();
        granted.unwrap_or(Access::None).min(if self.in_own_folder(path) { Access::Read } else { Access::Write })
    }

    /// Whether something protected lies, or could come to lie, below `path`.
    pub fn shelters(&self, path: &Path) -> bool {
        let folder = key(path);
        let mut later = self.protection.paths.range(folder.clone()..).filter(|(key, _)| **key != folder);
        later.next().is_some_and(|(key, _)| key.starts_with(&folder))
            || self.own_folder.as_ref().is_some_and(|own| key(own).starts_with(&folder))
    }

    pub fn is_own_state(&self, path: &Path) -> bool {
        let path = key(path);
        self.protection.own.iter().any(|own| path.starts_with(own))
    }

    pub fn writable_roots(&self) -> Vec<PathBuf> {
        self.grants.iter().filter(|(_, access)| *access == Access::Write).map(|(root, _)| root.clone()).collect()
    }

    /// Why guests lack `needed` on `path`, and the flag that would give it.
    pub fn explain(&self, path: &Path, needed: Access) -> (&'static str, Option<String>) {
        if self.is_own_state(&real_path(path)) {
            return ("wasm-skill's own state is never granted", None);
        }
        if needed == Access::Write && self.in_own_folder(path) {
            return ("a skill's own folder is always read-only", None);
        }
        let reason = match self.covering(path).map(|(root, _)| self.ceiling(root, path)).max() {
            None => "it lies outside the granted folders",
            Some(Access::None) => "it may hold credentials",
            Some(Access::Read) => "other tools trust or execute it",
            Some(Access::Write) => "it is granted read-only",
        };
        (reason, Some(grant_flag(path, needed)))
    }

    fn covering(&self, path: &Path) -> impl Iterator<Item = &(PathBuf, Access)> {
        self.grants.iter().filter(move |(root, _)| path.starts_with(root))
    }

    /// What the protected names and paths between `root` and `path` leave of a grant of `root`.
    fn ceiling(&self, root: &Path, path: &Path) -> Access {
        let mut so_far = key(root);
        let mut ceiling = Access::Write;
        for name in path.iter().skip(root.iter().count()).map(|name| name.to_string_lossy()) {
            so_far.push_str(&fold(&name));
            so_far.push('/');
            ceiling = ceiling.min(by_name(&name)).min(*self.protection.paths.get(&so_far).unwrap_or(&Access::Write));
        }
        ceiling
    }

    fn in_own_folder(&self, path: &Path) -> bool {
        self.own_folder.as_ref().is_some_and(|own| key(path).starts_with(&key(own)))
    }
}

/// The narrowest flag that gives `needed` on `path`. Writing also has to create the folders that are missing.
pub(super) fn grant_flag(path: &Path, needed: Access) -> String {
    if needed == Access::Write {
        flag("--allow-write", path.ancestors().take_while(|above| !above.exists()).last().unwrap_or(path).display())
    } else {
        flag("--allow-read", path.display())
    }
}
