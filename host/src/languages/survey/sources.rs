//! A skill's files, as a survey reads them.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use cap_std::fs::Dir;

use super::budget::{Budget, DISK, LOOKUP};
use crate::policy::{Ecosystem, PackageGrant, PackageGrants};
use crate::skill::Skill;

/// Only this much of a file is read.
const MAX_FILE_BYTES: usize = 2 << 20;

/// A skill's folder, read so that no link leads out of it. Paths are relative to it.
pub(crate) struct Sources {
    dir: Option<Dir>,
    /// What the skill holds, where the caller has listed that.
    pub files: BTreeSet<PathBuf>,
    /// The packages that the user has granted.
    pub packages: PackageGrants,
    /// The programs that the user lets run confined. Such an interpreter takes the place of ours.
    pub confined: Vec<String>,
    /// Once it is exhausted, the skill seems to hold nothing.
    pub budget: Budget,
    texts: RefCell<HashMap<PathBuf, Option<Text>>>,
}

struct Text {
    start: Rc<str>,
    is_cut: bool,
}

impl Sources {
    pub fn open(skill_dir: &Path) -> Self {
        Self {
            dir: Dir::open_ambient_dir(skill_dir, cap_std::ambient_authority()).ok(),
            files: BTreeSet::new(),
            packages: PackageGrants::default(),
            confined: Vec::new(),
            texts: RefCell::default(),
            budget: Budget::default(),
        }
    }

    /// Like [`Sources::open`], with the skill's files listed.
    pub fn listed(skill_dir: &Path) -> Self {
        let files = Skill::open(skill_dir).and_then(|skill| skill.files()).unwrap_or_default();
        Self { files: files.into_iter().map(PathBuf::from).collect(), ..Self::open(skill_dir) }
    }

    /// The entries of `packages` in `skill.toml` that may be meant for `ecosystem`.
    pub fn requested_packages(&self, ecosystem: Ecosystem) -> Vec<PackageGrant> {
        let manifest: Option<toml::Table> = self.read(Path::new("skill.toml")).and_then(|text| text.parse().ok());
        let entries = manifest.as_ref().and_then(|manifest| manifest.get("packages")?.as_array());
        let entries = entries.into_iter().flatten().filter_map(toml::Value::as_str);
        entries.map(PackageGrant::parse).filter(|entry| entry.may_serve(ecosystem)).collect()
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.spend(LOOKUP, path) && self.files.contains(path)
    }

    pub fn has_folder(&self, path: &Path) -> bool {
        let first = || self.files.range(path.to_owned()..).next();
        self.spend(LOOKUP, path) && first().is_some_and(|file| file != path && file.starts_with(path))
    }

    /// Whether there is such a regular file, listed or not.
    pub fn is_on_disk(&self, path: &Path) -> bool {
        self.spend(DISK, path) && self.dir.as_ref().is_some_and(|dir| dir.is_file(path))
    }

    /// A file's text, unless it is no regular file. Each call counts as one pass over it.
    pub fn read(&self, path: &Path) -> Option<Rc<str>> {
        if !self.spend(LOOKUP, path) {
            return None;
        }
        let mut texts = self.texts.borrow_mut();
        let text = texts.entry(path.to_owned()).or_insert_with(|| self.load(path)).as_ref()?;
        self.budget.spend(text.start.len()).then(|| text.start.clone())
    }

    /// Whether [`Sources::read`] gave only the start of the file.
    pub fn is_cut(&self, path: &Path) -> bool {
        matches!(self.texts.borrow().get(path), Some(Some(Text { is_cut: true, .. })))
    }

    fn load(&self, path: &Path) -> Option<Text> {
        self.spend(DISK, path);
        let bytes = self.head(path, MAX_FILE_BYTES as u64 + 1)?;
        self.budget.note_loaded(bytes.len());
        Some(Text { start: encoding_rs::UTF_8.decode(&bytes).0.into(), is_cut: bytes.len() > MAX_FILE_BYTES })
    }

    /// The first `limit` bytes of a regular file.
    pub fn head(&self, path: &Path, limit: u64) -> Option<Vec<u8>> {
        let file = self.dir.as_ref().filter(|dir| dir.is_file(path))?.open(path).ok()?;
        let mut bytes = Vec::new();
        file.take(limit).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn spend(&self, work: usize, path: &Path) -> bool {
        self.budget.spend(work + path.as_os_str().len())
    }
}
