//! How far a guest may go with each real path.
//!
//! Protected names need no look at the disk. What is protected for what it is (`shapes`) or for what leads to it takes
//! a `survey`, which a call makes when it first opens or changes one of the user's files.

mod git_settings;
pub(super) mod history;
mod marks;
mod outline;
mod protection;
mod shapes;
mod survey;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use self::marks::{Marks, key};
pub(crate) use self::protection::Protection;
use self::shapes::{SKILL_FILE, SKILLS_FOLDER};
pub(super) use self::shapes::{git_part, is_git_directory, is_skill_file};
use super::Result;
use crate::policy::Budget;
use crate::policy::protected::{by_name, fold};
use crate::policy::{Access, Need};
use crate::storage::real_path;

/// A real path that a call gets.
#[derive(Clone)]
pub(super) struct Root {
    pub path: PathBuf,
    pub access: Access,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Origin {
    Workspace,
    Skill,
    /// The user named it, and so opened it even if it is protected.
    Grant,
}

/// The grants of one call.
#[derive(Clone)]
pub(super) struct Rules {
    pub roots: Vec<Root>,
    /// The key of the calling skill's folder.
    own_folder: Option<String>,
    protection: Arc<Protection>,
    surveyed: Arc<OnceLock<Marks>>,
    /// For a confined git: whether the [`history`] in git directories is as writable as their work trees.
    pub opens_history: bool,
}

impl Rules {
    pub fn new(roots: Vec<Root>, own_folder: Option<&Path>, protection: Arc<Protection>) -> Self {
        Self { roots, own_folder: own_folder.map(key), protection, surveyed: Arc::default(), opens_history: false }
    }

    pub fn without_roots(&self) -> Self {
        Self::new(Vec::new(), None, self.protection.clone())
    }

    /// The most that any grant gives of the real path `path`, which holds no link. Before [`Rules::survey`], it may
    /// be too much for anything but a look.
    pub fn access(&self, path: &Path) -> Access {
        let key = key(path);
        if self.protection.key_is_own_state(&key) {
            return Access::None;
        }
        let granted = self.covering(path).map(|root| self.ceiling(root, path).min(root.access)).max();
        granted.unwrap_or(Access::None).min(if self.key_is_in_own_folder(&key) { Access::Read } else { Access::Write })
    }

    pub fn is_surveyed(&self) -> bool {
        self.surveyed.get().is_some()
    }

    /// Finds what is protected for what it is, once.
    pub fn survey(&self, budget: &Budget) -> Result<()> {
        if self.is_surveyed() {
            return Ok(());
        }
        let (mut searched, mut glanced) = (Vec::new(), Vec::new());
        for root in self.roots.iter().filter(|root| root.origin != Origin::Skill) {
            if root.access == Access::Write || root.origin == Origin::Workspace {
                searched.push(root.path.clone());
            } else {
                glanced.push(root.path.as_path());
            }
        }
        let _ = self.surveyed.set(self.protection.survey(&searched, &glanced, budget)?);
        Ok(())
    }

    /// Something protected that lies, or could come to lie, below `path`, and that the user has not named.
    pub fn sheltered_by(&self, path: &Path) -> Option<&Path> {
        let own = self.roots.iter().find(|root| root.origin == Origin::Skill && self.in_own_folder(&root.path));
        let own = own.map(|root| root.path.as_path()).filter(|own| key(own).starts_with(&key(path)));
        own.or_else(|| self.marks().flat_map(|marks| marks.below(path)).find(|below| !self.is_named(below)))
    }

    /// Whether discovery, started in some folder, would follow a link at `path`.
    pub fn is_in_skills_folder(&self, path: &Path) -> bool {
        let mut roots = self.covering(path).filter(|root| root.access == Access::Write);
        roots.all(|root| names_below(root, path).any(|name| fold(&name) == SKILLS_FOLDER))
    }

    /// Whether the user granted writing to exactly `path`.
    pub fn is_named(&self, path: &Path) -> bool {
        self.roots.iter().any(|root| root.origin == Origin::Grant && root.access == Access::Write && root.path == path)
    }

    pub fn is_own_state(&self, path: &Path) -> bool {
        self.protection.key_is_own_state(&key(path))
    }

    #[cfg(target_os = "linux")]
    pub fn own_folders(&self) -> &[PathBuf] {
        &self.protection.own_folders
    }

    /// Whether `path` lies in a git directory that is open only for its history.
    pub fn is_history(&self, path: &Path) -> bool {
        self.opens_history && history::git_directory_of(path).is_some()
    }

    pub fn in_own_folder(&self, path: &Path) -> bool {
        self.key_is_in_own_folder(&key(path))
    }

    fn key_is_in_own_folder(&self, key: &str) -> bool {
        self.own_folder.as_ref().is_some_and(|own| key.starts_with(own))
    }

    pub fn writable_roots(&self) -> Vec<PathBuf> {
        self.roots.iter().filter(|root| root.access == Access::Write).map(|root| root.path.clone()).collect()
    }

    /// Why guests lack `needed` on `path`, and the grant that would give it.
    pub fn explain(&self, path: &Path, needed: Access) -> (&'static str, Option<Need>) {
        if self.is_own_state(&real_path(path)) {
            return ("wasm-skill's own state is never granted", None);
        }
        if needed == Access::Write && self.in_own_folder(path) {
            return ("a skill's own folder is always read-only", None);
        }
        if self.opens_history
            && let Some(reason) = self.explain_to_git(path, needed)
        {
            return (reason, None);
        }
        let reason = match self.covering(path).map(|root| self.ceiling(root, path)).max() {
            None => "it lies outside the granted folders",
            Some(Access::None) => "it may hold credentials",
            Some(Access::Read) => "other tools trust or execute it",
            Some(Access::Write) => "it is granted read-only",
        };
        (reason, if needed == Access::Write { self.grant_to_write(path) } else { Some(Need::Read(path.into())) })
    }

    /// A grant of the one file that git first stumbles over would only lead to the next, or to a commit of half a tree.
    fn explain_to_git(&self, path: &Path, needed: Access) -> Option<&'static str> {
        let directory = path.ancestors().find(|above| above.ends_with(".git") && above.is_dir())?;
        let work_tree = directory.parent()?;
        if self.covering(work_tree).next().is_none() {
            return Some("the repository reaches beyond the workspace; pass its top folder as --workspace");
        }
        let is_obeyed = needed == Access::Write && !self.is_history(path);
        is_obeyed.then_some("git obeys it, so not even a confined git may change it; run that command yourself")
    }

    fn grant_to_write(&self, path: &Path) -> Option<Need> {
        let is_closed = |folder: &&Path| self.access(folder) < Access::Write;
        if path.is_symlink() {
            // A grant of a link opens its target, and leaves the link as it is.
            return path.parent().filter(is_closed).map(|folder| Need::Write(folder.into()));
        }
        // A new skill is of no use without its other files.
        let is_new_skill = path.file_name().is_some_and(is_skill_file) && !path.exists();
        let path = path.parent().filter(|_| is_new_skill).unwrap_or(path);
        let missing = path.ancestors().take_while(|above| !above.exists() && is_closed(above));
        Some(Need::Write(missing.last().unwrap_or(path).into()))
    }

    fn covering(&self, path: &Path) -> impl Iterator<Item = &Root> {
        self.roots.iter().filter(move |root| path.starts_with(&root.path))
    }

    fn marks(&self) -> impl Iterator<Item = &Marks> {
        [Some(&self.protection.fixed), self.protection.surroundings.get(), self.surveyed.get()].into_iter().flatten()
    }

    /// What the protected names and paths between `root` and `path` leave of a grant of `root`.
    fn ceiling(&self, root: &Root, path: &Path) -> Access {
        let mut so_far = key(&root.path);
        let is_firm = root.origin == Origin::Workspace && self.marks().any(|marks| marks.is_firm(&so_far));
        let mut ceiling = if is_firm { Access::Read } else { Access::Write };
        let mut is_in_skills = false;
        let opened = self.opens_history.then(|| history::git_directory_of(path)).flatten().unwrap_or_default();
        for (name, position) in names_below(root, path).zip(root.path.iter().count()..) {
            let folded = fold(&name);
            so_far.push_str(&folded);
            so_far.push('/');
            if opened.contains(&position) && self.marks().all(|marks| marks.access(&so_far) > Access::None) {
                continue;
            }
            ceiling = self.marks().map(|marks| marks.access(&so_far)).fold(ceiling.min(by_name(&name)), Access::min);
            if is_in_skills && folded == SKILL_FILE {
                ceiling = ceiling.min(Access::Read);
            }
            is_in_skills |= folded == SKILLS_FOLDER;
        }
        ceiling
    }
}

fn names_below<'a>(root: &Root, path: &'a Path) -> impl Iterator<Item = std::borrow::Cow<'a, str>> + use<'a> {
    path.iter().skip(root.path.iter().count()).map(|name| name.to_string_lossy())
}

/// The narrowest grant with which a path outside all others can be written, and its missing folders made.
pub(super) fn narrowest_write_grant(path: &Path) -> Need {
    Need::Write(path.ancestors().take_while(|above| !above.exists()).last().unwrap_or(path).into())
}
