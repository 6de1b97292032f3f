//! The lasting record of the workspaces and write grants in which guests have changed something.
//!
//! Each has one file, which holds its path and is named by a hash of that. So a look-up costs one `stat` however many
//! there are, and two processes need no lock.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::storage::write_atomically;

#[derive(Clone)]
pub(super) struct Record {
    dir: PathBuf,
}

impl Record {
    pub fn new(state_dir: &Path) -> Self {
        Self { dir: state_dir.join("written-v1") }
    }

    pub fn has(&self, root: &Path) -> io::Result<bool> {
        match self.file(root).symlink_metadata() {
            Ok(_) => Ok(true),
            Err(error) if is_absent(&error) => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn add(&self, root: &Path) -> io::Result<()> {
        if self.has(root)? {
            return Ok(());
        }
        write_atomically(&self.file(root), root.to_string_lossy().as_bytes())
    }

    pub fn remove(&self, root: &Path) -> io::Result<bool> {
        match fs::remove_file(self.file(root)) {
            Ok(()) => Ok(true),
            Err(error) if is_absent(&error) => Ok(false),
            Err(error) => Err(error),
        }
    }

    pub fn all(&self) -> io::Result<Vec<PathBuf>> {
        let entries = match self.dir.read_dir() {
            Err(error) if is_absent(&error) => return Ok(Vec::new()),
            entries => entries?,
        };
        let mut roots = Vec::new();
        for entry in entries {
            let file = entry?.path();
            if file.extension() != Some("root".as_ref()) {
                continue;
            }
            match fs::read_to_string(file) {
                Err(error) if is_absent(&error) => {}
                root => roots.push(PathBuf::from(root?)),
            }
        }
        roots.sort();
        Ok(roots)
    }

    fn file(&self, root: &Path) -> PathBuf {
        let plain: PathBuf = root.components().collect();
        self.dir.join(format!("{}.root", &blake3::hash(plain.as_os_str().as_encoded_bytes()).to_hex()[..32]))
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Where one call may write. Each root goes on record before the first change in it, and not at all without one.
pub(crate) struct WriteRoots {
    record: Record,
    /// Inner roots first, each with whether it is known to be on record.
    roots: Vec<(PathBuf, AtomicBool)>,
}

impl WriteRoots {
    pub(super) fn new(record: Record, mut roots: Vec<PathBuf>) -> Self {
        roots.sort_by_key(|root| std::cmp::Reverse(root.components().count()));
        Self { record, roots: roots.into_iter().map(|root| (root, AtomicBool::new(false))).collect() }
    }

    /// The real path `path` may be changed only if this succeeds.
    pub fn before_change(&self, path: &Path) -> io::Result<()> {
        let Some((root, is_recorded)) = self.roots.iter().find(|(root, _)| path.starts_with(root)) else {
            return self.record.add(path);
        };
        if !is_recorded.load(Acquire) {
            self.record.add(root)?;
            is_recorded.store(true, Release);
        }
        Ok(())
    }
}
