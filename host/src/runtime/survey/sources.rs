//! A skill's files, as a survey reads them.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use cap_std::fs::Dir;

/// Only this much of a file is read.
const MAX_FILE_BYTES: u64 = 2 << 20;
/// A file counts each time that it is asked for, so this bounds the work on scripts that all import one another.
const MAX_TOTAL_BYTES: u64 = 64 << 20;

/// A skill's folder, read so that no link leads out of it. Paths are relative to it.
pub(crate) struct Sources {
    dir: Option<Dir>,
    /// What the skill holds, where the caller has listed that.
    pub files: BTreeSet<PathBuf>,
    /// The packages that the user has granted.
    pub packages: BTreeSet<String>,
    texts: RefCell<HashMap<PathBuf, Option<Rc<str>>>>,
    bytes: Cell<u64>,
}

impl Sources {
    pub fn open(skill_dir: &Path) -> Self {
        Self {
            dir: Dir::open_ambient_dir(skill_dir, cap_std::ambient_authority()).ok(),
            files: BTreeSet::new(),
            packages: BTreeSet::new(),
            texts: RefCell::default(),
            bytes: Cell::default(),
        }
    }

    pub fn has_file(&self, path: &Path) -> bool {
        self.files.contains(path)
    }

    pub fn has_folder(&self, path: &Path) -> bool {
        self.files.range(path.to_owned()..).next().is_some_and(|file| file != path && file.starts_with(path))
    }

    /// A file's text, unless it is no regular file or too much has been read.
    pub fn read(&self, path: &Path) -> Option<Rc<str>> {
        if self.is_exhausted() {
            return None;
        }
        let load = || Some(encoding_rs::UTF_8.decode(&self.head(path, MAX_FILE_BYTES)?).0.into());
        let text = self.texts.borrow_mut().entry(path.to_owned()).or_insert_with(load).clone()?;
        self.bytes.set(self.bytes.get() + text.len() as u64);
        Some(text)
    }

    /// The first `limit` bytes of a regular file.
    pub fn head(&self, path: &Path, limit: u64) -> Option<Vec<u8>> {
        let file = self.dir.as_ref().filter(|dir| dir.is_file(path))?.open(path).ok()?;
        let mut bytes = Vec::new();
        file.take(limit).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    pub fn is_exhausted(&self) -> bool {
        self.bytes.get() > MAX_TOTAL_BYTES
    }
}
