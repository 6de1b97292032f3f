//! What a skill reaches through links that leave its folder. Its digest holds only the text of those links.

use std::collections::{BTreeSet, VecDeque};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Component, Path, PathBuf};

use super::SkillError;
use super::discovery::SKILL_FILE;
use super::folder::{self, Entry, MAX_ENTRIES};

/// Stored grants hold these digests. A change to what is hashed needs a new version here.
const DIGEST_CONTEXT: &str = "wasm-skill linked content digest v1";

/// The links that leave a skill's folder, and those behind them.
#[derive(Default)]
pub(crate) struct Links {
    /// Each link, with the absolute path that its text spells.
    pub spelled: Vec<(PathBuf, PathBuf)>,
    /// The real paths outside the folder to which they lead.
    pub targets: Vec<PathBuf>,
}

impl Links {
    pub fn of(dir: &Path) -> Result<Self, SkillError> {
        Ok(Linked::find(dir, &folder::hashed_entries(dir)?)?.links)
    }
}

/// Like [`folder::digest`], and the same as that if no link leaves the folder.
pub(super) fn digest(dir: &Path, skill_file: &Path) -> Result<String, SkillError> {
    let own = folder::digest(dir, skill_file)?;
    let linked = Linked::find(dir, &folder::hashed_entries(dir)?)?;
    if linked.ends.is_empty() {
        return Ok(own);
    }
    let content = folder::digest_of(dir, &linked.entries, skill_file)?;
    let mut hasher = blake3::Hasher::new_derive_key(DIGEST_CONTEXT);
    hasher.update(own.as_bytes()).update(content.as_bytes());
    for end in &linked.ends {
        hasher.update(end.as_deref().unwrap_or("".as_ref()).as_os_str().as_encoded_bytes()).update(b"\0");
    }
    Ok(hasher.finalize().to_hex().to_string())
}

/// A number that changes whenever [`digest`] could have.
pub(super) fn stamp(dir: &Path, skill_file: &Path) -> Result<u64, SkillError> {
    let own = folder::hashed_entries(dir)?;
    let linked = Linked::find(dir, &own)?;
    let mut hasher = DefaultHasher::new();
    linked.ends.hash(&mut hasher);
    folder::stamp(own.into_iter().chain(linked.entries), skill_file)?.hash(&mut hasher);
    Ok(hasher.finish())
}

#[derive(Default)]
struct Linked {
    /// Where each link that leaves ends, if anywhere.
    ends: Vec<Option<PathBuf>>,
    links: Links,
    /// All that lies in the targets, named by its real path.
    entries: Vec<Entry>,
}

impl Linked {
    fn find(dir: &Path, own: &[Entry]) -> Result<Self, SkillError> {
        let mut links = VecDeque::new();
        for entry in own.iter().filter(|entry| entry.metadata.is_symlink()) {
            // The folder's digest already has the content of this one.
            if entry.relative != SKILL_FILE && leaves(dir, &entry.path) {
                links.push_back(entry.path.clone());
            }
        }
        let (mut linked, mut seen, mut room) = (Self::default(), BTreeSet::from([dir.to_owned()]), MAX_ENTRIES);
        while let Some(link) = links.pop_front() {
            linked.links.spelled.extend(spelled(&link).map(|path| (link.clone(), path)));
            let end = link.canonicalize().ok();
            linked.ends.push(end.clone());
            let Some(target) = end.filter(|end| !end.ancestors().any(|above| seen.contains(above))) else { continue };
            let metadata = fs::metadata(&target).map_err(SkillError::io(&target))?;
            let entries = if metadata.is_dir() {
                folder::walk_within(&target, &mut room, |name, parent| name == ".git" && parent == target).map_err(
                    |error| match error {
                        SkillError::Limit { .. } => too_many(&link),
                        other => other,
                    },
                )?
            } else {
                vec![Entry { path: target.clone(), relative: Default::default(), metadata }]
            };
            for entry in entries {
                if entry.metadata.is_symlink() {
                    links.push_back(entry.path.clone());
                }
                linked.entries.push(Entry { relative: entry.path.clone().into(), ..entry });
            }
            seen.insert(target.clone());
            linked.links.targets.push(target);
        }
        Ok(linked)
    }
}

fn too_many(link: &Path) -> SkillError {
    let reason = format!("leads to more than {MAX_ENTRIES} files and folders; link only what the skill needs");
    SkillError::limit(link, reason)
}

fn spelled(link: &Path) -> Option<PathBuf> {
    Some(link.parent()?.join(link.read_link().ok()?))
}

/// Whether `link` ends outside `dir`, or goes outside on its way.
fn leaves(dir: &Path, link: &Path) -> bool {
    let Some(spelled) = spelled(link) else { return true };
    let Ok(inside) = spelled.strip_prefix(dir) else { return true };
    let mut depth = 0_usize;
    for component in inside.components() {
        match component {
            Component::ParentDir if depth == 0 => return true,
            Component::ParentDir => depth -= 1,
            Component::Normal(_) => depth += 1,
            _ => {}
        }
    }
    link.canonicalize().is_ok_and(|end| !end.starts_with(dir))
}
