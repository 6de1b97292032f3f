//! Finds the folders that hold a `SKILL.md`.

use std::collections::{HashSet, VecDeque};
use std::ffi::{OsStr, OsString};
use std::fs::{self, FileType};
use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use super::SkillError;
use super::folder::is_generated;

pub(super) const SKILL_FILE: &str = "SKILL.md";
/// How many folders below a root a skill may lie.
const MAX_DEPTH: usize = 12;
const MAX_FOLDERS_PER_ROOT: usize = 100_000;

/// A folder that holds a `SKILL.md`.
pub(super) struct Location {
    /// Canonical.
    pub dir: PathBuf,
    pub file_name: OsString,
    /// The folder's name or, when a link led to it, the link's.
    pub found_as: String,
}

impl Location {
    pub fn file(&self) -> PathBuf {
        self.dir.join(&self.file_name)
    }

    /// Whether the folder, or the link to it, has this name. macOS stores accents decomposed.
    pub fn is_named(&self, name: &str) -> bool {
        let real = self.dir.file_name().unwrap_or_default().to_string_lossy();
        [self.found_as.as_str(), &real].iter().any(|folder| *folder == name || folder.nfkc().eq(name.nfkc()))
    }
}

/// The skill in `dir` itself.
pub(super) fn locate(dir: &Path) -> Result<Location, SkillError> {
    let folder = Folder::start(dir)?;
    let file_name = Listing::of(&folder.dir)?.skill_file.ok_or_else(|| SkillError::NotASkill { path: dir.into() })?;
    Ok(Location { dir: folder.dir, file_name, found_as: folder.found_as })
}

/// Walks roots, and visits no folder twice however many roots and links lead to it.
#[derive(Default)]
pub(super) struct Walker {
    visited: HashSet<PathBuf>,
    /// What could not be searched.
    pub errors: Vec<SkillError>,
}

impl Walker {
    /// The skills in and below `root`, shallowest first: a huge tree in one skill cannot hide that skill's siblings.
    pub fn walk(&mut self, root: &Path) -> Vec<Location> {
        let mut found = Vec::new();
        let mut queue = VecDeque::from_iter(self.note(Folder::start(root)));
        let mut room = MAX_FOLDERS_PER_ROOT;
        let (mut too_deep, mut too_many) = (None, false);
        while let Some(folder) = queue.pop_front() {
            if !self.visited.insert(folder.dir.clone()) {
                continue;
            }
            let Some(listing) = self.note(Listing::of(&folder.dir)) else { continue };
            let in_skill = folder.in_skill || listing.skill_file.is_some();
            for (name, kind) in listing.children {
                let Some(child) = self.note(folder.child(&name, kind, in_skill)).flatten() else { continue };
                if child.depth > MAX_DEPTH {
                    too_deep.get_or_insert(child.dir);
                } else if room == 0 {
                    too_many = true;
                } else {
                    room -= 1;
                    queue.push_back(child);
                }
            }
            if let Some(file_name) = listing.skill_file {
                found.push(Location { dir: folder.dir, file_name, found_as: folder.found_as });
            }
        }
        if let Some(dir) = too_deep {
            let reason = format!("folders more than {MAX_DEPTH} below a root are not searched; name a nearer root");
            self.errors.push(SkillError::limit(&dir, reason));
        }
        if too_many {
            let reason = format!("only the first {MAX_FOLDERS_PER_ROOT} folders are searched; name a smaller root");
            self.errors.push(SkillError::limit(root, reason));
        }
        found
    }

    fn note<T>(&mut self, result: Result<T, SkillError>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }
}

struct Folder {
    /// Canonical.
    dir: PathBuf,
    found_as: String,
    depth: usize,
    in_skill: bool,
}

impl Folder {
    fn start(path: &Path) -> Result<Folder, SkillError> {
        let dir = path.canonicalize().map_err(SkillError::io(path))?;
        let found_as = path.file_name().or(dir.file_name()).unwrap_or_default().to_string_lossy().into_owned();
        Ok(Folder { dir, found_as, depth: 0, in_skill: false })
    }

    /// The folder behind an entry of this one, if it is worth a search.
    fn child(&self, name: &OsStr, kind: FileType, in_skill: bool) -> Result<Option<Folder>, SkillError> {
        let mut dir = self.dir.join(name);
        let mut only_if_skill = is_generated(name);
        if kind.is_symlink() {
            dir = match dir.canonicalize() {
                Ok(target) if target.is_dir() => target,
                Err(error) if !in_skill => return Err(SkillError::io(&dir)(error)),
                _ => return Ok(None),
            };
            // Neither a skill's own link nor a link upwards may turn discovery into a search of the whole disk.
            only_if_skill |= in_skill || self.dir.starts_with(&dir);
        }
        if only_if_skill && !dir.join(SKILL_FILE).exists() {
            return Ok(None);
        }
        Ok(Some(Folder { dir, found_as: name.to_string_lossy().into_owned(), depth: self.depth + 1, in_skill }))
    }
}

struct Listing {
    skill_file: Option<OsString>,
    /// Folders and links, by name.
    children: Vec<(OsString, FileType)>,
}

impl Listing {
    fn of(dir: &Path) -> Result<Listing, SkillError> {
        let mut listing = Listing { skill_file: None, children: Vec::new() };
        for entry in fs::read_dir(dir).map_err(SkillError::io(dir))? {
            let entry = entry.map_err(SkillError::io(dir))?;
            let name = entry.file_name();
            if name.eq_ignore_ascii_case(SKILL_FILE) {
                // Capitals sort first, so the right spelling wins.
                listing.skill_file = listing.skill_file.into_iter().chain([name]).min();
            } else if let Ok(kind) = entry.file_type()
                && (kind.is_dir() || kind.is_symlink())
            {
                listing.children.push((name, kind));
            }
        }
        listing.children.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(listing)
    }
}
