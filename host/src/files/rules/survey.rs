//! Going through folders to find what is protected for what it is: git directories, virtual environments, skill
//! roots, and whatever a protected link leads to. A path does not show that a link leads to it, so only a search can.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use super::git_settings;
use super::marks::Marks;
use super::outline::{Names, Outline};
use super::shapes::{SKILLS_FOLDER, is_named};
use crate::files::{Result, pace};
use crate::policy::Access;
use crate::policy::Budget;
use crate::policy::protected::by_name;
use crate::storage::SCRATCH_PREFIX;
use crate::storage::real_path;

/// Deeper than any path that a guest can name.
const MAX_DEPTH: usize = 300;
const MAX_LINKS: usize = 40;
/// The system's packages own these, and following their thousands of links would slow every start.
const SYSTEM_PROGRAMS: [&str; 4] = ["/bin", "/sbin", "/usr/bin", "/usr/sbin"];
const NOT_FILES: [&str; 3] = ["/dev", "/proc", "/sys"];

pub(super) struct Survey<'a> {
    pub marks: Marks,
    /// Where guests can write. A protected folder in them is searched for further links.
    roots: &'a [PathBuf],
    own_folders: &'a [PathBuf],
    budget: &'a Budget,
    unsearched: Vec<(PathBuf, Access)>,
    names_seen: usize,
}

/// What the folders above say of a folder.
#[derive(Clone, Copy)]
struct Setting {
    access: Access,
    /// How many folders up that protection begins.
    protected_for: usize,
    is_in_skills: bool,
    depth_left: usize,
}

impl<'a> Survey<'a> {
    pub fn new(roots: &'a [PathBuf], own_folders: &'a [PathBuf], budget: &'a Budget) -> Self {
        Self { marks: Marks::default(), roots, own_folders, budget, unsearched: Vec::new(), names_seen: 0 }
    }

    /// Searches all of `root`, which itself has `access`.
    pub fn search(&mut self, root: &Path, access: Access, earlier: Option<&Outline>) -> Result<Outline> {
        let setting = Setting { access, protected_for: 0, is_in_skills: false, depth_left: MAX_DEPTH };
        Ok(self.visit(root, setting, earlier)?.0)
    }

    /// Looks only at the protected names at the top of a folder that may be huge, and directly in those.
    pub fn glance(&mut self, folder: &Path) -> Result<()> {
        let names = Names::of(folder, None, || self.tick())?;
        for name in &names.links {
            self.follow(&folder.join(name), by_name(&name.to_string_lossy()));
        }
        for name in &names.folders {
            let access = by_name(&name.to_string_lossy());
            if access < Access::Write {
                let setting = Setting { access, protected_for: 0, is_in_skills: false, depth_left: 0 };
                self.visit(&folder.join(name), setting, None)?;
            }
        }
        Ok(())
    }

    /// Protects what the links in `folder` lead to in the folders that guests can write, as `npm link` makes them.
    pub fn links_in(&mut self, folder: &Path) -> Result<()> {
        if SYSTEM_PROGRAMS.iter().any(|system| folder == Path::new(system)) {
            return Ok(());
        }
        for name in &Names::of(folder, None, || self.tick())?.links {
            let link = folder.join(name);
            let Ok(target) = link.read_link() else { continue };
            // A plain name stays in the folder.
            if target.iter().count() == 1 {
                continue;
            }
            let end = real_path(&folder.join(target));
            if self.roots.iter().any(|root| end.starts_with(root)) {
                self.follow(&link, Access::Read);
            }
        }
        Ok(())
    }

    /// Protects what the git settings in `files` name.
    pub fn git_settings(&mut self, files: Vec<PathBuf>, work_tree: &Path) {
        for path in git_settings::obeyed(files, work_tree) {
            self.follow(&path, Access::Read);
        }
    }

    /// Protects all that git obeys in `work_tree` because of its `.git`, be that a folder or a file.
    pub fn work_tree(&mut self, work_tree: &Path) {
        let mut directory = work_tree.join(".git");
        if let Some(named) = git_settings::named_git_directory(&directory) {
            self.follow(&named, Access::Read);
            directory = real_path(&named);
        }
        self.git_directory(&directory, work_tree);
    }

    fn git_directory(&mut self, directory: &Path, work_tree: &Path) {
        if let Some(common) = git_settings::common_directory(directory) {
            self.follow(&common, Access::Read);
        }
        self.git_settings(git_settings::files_of_repository(directory), work_tree);
    }

    /// Protects `path`, each link on the way to it and all that it leads to.
    pub fn follow(&mut self, path: &Path, access: Access) {
        self.follow_from(None, path, access);
    }

    /// What lies in `protected` gets no mark of its own, so that a grant of that folder opens it.
    fn follow_from(&mut self, protected: Option<&Path>, path: &Path, access: Access) {
        let needs_mark = |path: &Path| protected.is_none_or(|folder| !path.starts_with(folder));
        if access == Access::Write {
            return;
        }
        let mut ahead: Vec<PathBuf> = path.components().rev().map(|name| name.as_os_str().into()).collect();
        let (mut reached, mut links) = (PathBuf::new(), 0);
        while let Some(name) = ahead.pop() {
            match name.components().next() {
                Some(Component::ParentDir) => drop(reached.pop()),
                Some(Component::CurDir) => {}
                _ => reached.push(name),
            }
            if let Some(target) = reached.read_link().ok().filter(|_| links < MAX_LINKS) {
                links += 1;
                if needs_mark(&reached) {
                    self.marks.mark(&reached, Access::Read);
                }
                reached.pop();
                ahead.extend(target.components().rev().map(|name| name.as_os_str().into()));
            }
        }
        let is_in_root = self.roots.iter().any(|root| reached.starts_with(root) && reached != *root);
        if needs_mark(&reached)
            && self.marks.mark(&reached, access)
            && (is_in_root || reached.join("SKILL.md").exists())
        {
            self.unsearched.push((reached, access));
        }
    }

    pub fn finish(mut self) -> Result<Marks> {
        while let Some((folder, access)) = self.unsearched.pop() {
            self.search(&folder, access, None)?;
        }
        Ok(self.marks)
    }

    /// Also returns whether a skill lies in or below `folder`.
    fn visit(&mut self, folder: &Path, mut setting: Setting, earlier: Option<&Outline>) -> Result<(Outline, bool)> {
        self.tick()?;
        let names = Names::of(folder, earlier.map(|earlier| &earlier.names), || self.tick())?;
        if names.is_git_directory || names.is_environment {
            self.marks.mark_firmly(folder);
            (setting.access, setting.protected_for) = (setting.access.min(Access::Read), 0);
        }
        if names.is_git_directory {
            self.git_directory(folder, folder.parent().unwrap_or(folder));
        }
        if names.has_git_file || names.links.iter().any(|name| name == ".git") {
            self.work_tree(folder);
        }
        for name in &names.links {
            self.tick()?;
            let inner = setting.below(name);
            // Discovery follows a link in a `skills` folder, and a skill could be planted where it leads.
            let access = if inner.is_in_skills { inner.access.min(Access::Read) } else { inner.access };
            let protected = folder.ancestors().nth(setting.protected_for).filter(|_| access == setting.access);
            self.follow_from(protected, &folder.join(name), access);
        }

        let mut outline = Outline { names: names.clone(), ..Outline::default() };
        let mut holds_skill = names.is_skill;
        for name in &names.folders {
            let path = folder.join(name);
            if setting.depth_left == 0 || self.is_passed_over(&names, name, &path) {
                continue;
            }
            let earlier = earlier.and_then(|earlier| earlier.below.get(name));
            let (below, has_skill) = self.visit(&path, setting.below(name), earlier)?;
            if has_skill && is_named(name, SKILLS_FOLDER) {
                self.marks.mark(&path, Access::Read);
            }
            holds_skill |= has_skill;
            outline.below.insert(name.clone(), below);
        }
        Ok((outline, holds_skill))
    }

    /// Large folders that tools fill, and those that no guest sees.
    fn is_passed_over(&self, beside: &Names, name: &OsStr, path: &Path) -> bool {
        name == "node_modules"
            || (beside.is_git_directory && name == "objects")
            || (beside.is_environment && name != "bin")
            || name.as_encoded_bytes().starts_with(SCRATCH_PREFIX.as_bytes())
            || self.own_folders.iter().any(|own| own == path)
            || NOT_FILES.iter().any(|other| path == Path::new(other))
    }

    fn tick(&mut self) -> Result<()> {
        self.names_seen += 1;
        if self.names_seen.is_multiple_of(pace::QUICK_NAMES) {
            pace::slow()?;
            self.budget.check()?;
        }
        Ok(())
    }
}

impl Setting {
    fn below(self, name: &OsStr) -> Self {
        let by_name = by_name(&name.to_string_lossy());
        Self {
            access: self.access.min(by_name),
            protected_for: if by_name < self.access { 0 } else { self.protected_for + 1 },
            is_in_skills: self.is_in_skills || is_named(name, SKILLS_FOLDER),
            depth_left: self.depth_left.saturating_sub(1),
        }
    }
}
