//! Lists and hashes the files of one skill.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::SkillError;

pub(super) const MAX_ENTRIES: usize = 50_000;
const MAX_DIGEST_BYTES: u64 = 1 << 30;
/// Stored grants and lock files hold digests. A change to what is hashed needs a new version here.
const DIGEST_CONTEXT: &str = "wasm-skill folder digest v1";

/// Whether tools, not authors, fill a folder of this name.
pub(super) fn is_generated(name: &OsStr) -> bool {
    [".git", ".venv", "node_modules", "target", "__pycache__"].iter().any(|generated| name == *generated)
}

pub(super) fn files(dir: &Path) -> Result<Vec<String>, SkillError> {
    let is_file_inside = |link: &Path| link.canonicalize().is_ok_and(|real| real.starts_with(dir) && real.is_file());
    let entries = walk(dir, |name, _| is_generated(name))?.into_iter();
    let files = entries.filter(|entry| entry.metadata.is_file() || is_file_inside(&entry.path));
    Ok(files.filter_map(|entry| entry.relative.into_string().ok()).collect())
}

/// `skill_file` is hashed by content even when it is a link, because it is the one link that the host follows.
pub(super) fn digest(dir: &Path, skill_file: &Path) -> Result<String, SkillError> {
    digest_of(dir, &hashed_entries(dir)?, skill_file)
}

pub(super) fn digest_of(dir: &Path, entries: &[Entry], skill_file: &Path) -> Result<String, SkillError> {
    let mut hasher = blake3::Hasher::new_derive_key(DIGEST_CONTEXT);
    let mut record = |kind: &[u8], name: &OsStr, content: &[u8]| {
        for part in [kind, name.as_encoded_bytes(), content] {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
    };
    let mut contents = Vec::new();
    for entry in entries {
        let mut metadata = entry.metadata.clone();
        if metadata.is_symlink() {
            let target = fs::read_link(&entry.path).map_err(SkillError::io(&entry.path))?;
            record(b"link", &entry.relative, target.as_os_str().as_encoded_bytes());
            if entry.path == skill_file {
                metadata = fs::metadata(skill_file).map_err(SkillError::io(skill_file))?;
            }
        } else if !metadata.is_file() {
            record(b"special", &entry.relative, b"");
        }
        if metadata.is_file() {
            contents.push((entry, metadata.len()));
        }
    }
    if contents.iter().fold(0, |sum: u64, (_, length)| sum.saturating_add(*length)) > MAX_DIGEST_BYTES {
        let reason = format!("holds more than {} GiB; move data and build output elsewhere", MAX_DIGEST_BYTES >> 30);
        return Err(SkillError::limit(dir, reason));
    }
    for (entry, length) in contents {
        let mut content = blake3::Hasher::new();
        let hashed = File::open(&entry.path).and_then(|file| content.update_reader(file.take(length)).map(drop));
        hashed.map_err(SkillError::io(&entry.path))?;
        record(b"file", &entry.relative, content.finalize().as_bytes());
    }
    Ok(hasher.finalize().to_hex().to_string())
}

pub(super) fn stamp(entries: impl Iterator<Item = Entry>, skill_file: &Path) -> Result<u64, SkillError> {
    let mut hasher = DefaultHasher::new();
    for Entry { path, relative, metadata } in entries {
        let is_followed = metadata.is_symlink() && path == skill_file;
        let metadata = if is_followed { fs::metadata(&path).map_err(SkillError::io(&path))? } else { metadata };
        (relative, metadata.len(), metadata.modified().ok()).hash(&mut hasher);
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
        }
    }
    Ok(hasher.finish())
}

pub(super) fn hashed_entries(dir: &Path) -> Result<Vec<Entry>, SkillError> {
    walk(dir, |name, parent| name == ".git" && parent == dir)
}

pub(super) struct Entry {
    pub path: PathBuf,
    /// With `/` on every system.
    pub relative: OsString,
    /// Of the entry itself, not of a link's target.
    pub metadata: Metadata,
}

/// Everything but folders, sorted. Follows no link. `skip` gets a name and the folder that it is in.
fn walk(root: &Path, skip: impl Fn(&OsStr, &Path) -> bool) -> Result<Vec<Entry>, SkillError> {
    let mut room = MAX_ENTRIES;
    walk_within(root, &mut room, skip)
}

/// Like [`walk`], and takes one from `room` for each file and folder.
pub(super) fn walk_within(
    root: &Path,
    room: &mut usize,
    skip: impl Fn(&OsStr, &Path) -> bool,
) -> Result<Vec<Entry>, SkillError> {
    let mut entries = Vec::new();
    let mut queue = VecDeque::from([(root.to_owned(), OsString::new())]);
    while let Some((dir, prefix)) = queue.pop_front() {
        for entry in fs::read_dir(&dir).map_err(SkillError::io(&dir))? {
            let entry = entry.map_err(SkillError::io(&dir))?;
            if skip(&entry.file_name(), &dir) {
                continue;
            }
            if *room == 0 {
                let reason = format!("holds more than {MAX_ENTRIES} files and folders; move some out of the skill");
                return Err(SkillError::limit(root, reason));
            }
            *room -= 1;
            let (path, mut relative) = (entry.path(), prefix.clone());
            relative.push(entry.file_name());
            let metadata = entry.metadata().map_err(SkillError::io(&path))?;
            if metadata.is_dir() {
                relative.push("/");
                queue.push_back((path, relative));
            } else {
                entries.push(Entry { path, relative, metadata });
            }
        }
    }
    entries.sort_by(|a, b| a.relative.cmp(&b.relative));
    Ok(entries)
}
