//! The data folders on disk: `skill-data-v1/SKILL/OWNER` in the state folder, with a hash for each name.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::quota::size_of_folder;
use crate::skill::Skill;
use crate::storage::{SCRATCH_PREFIX, create_private_dir, remove_guest_folder, write_atomically};

const LABEL: &str = "label.json";

#[derive(Clone)]
pub(crate) struct DataStore(PathBuf);

/// What one skill keeps for one [owner](crate::Policy::data_owner).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SkillData {
    /// The skill's name.
    pub skill: String,
    /// The skill's folder, which may be gone.
    pub folder: PathBuf,
    /// Whose data it is.
    pub owner: String,
    /// Where the files are. A guest wrote them.
    pub path: PathBuf,
    /// What counts against [`Limits::data`](crate::Limits::data). There is none if a folder cannot be listed.
    pub bytes: Option<u64>,
}

#[derive(Serialize, Deserialize)]
struct Label {
    skill: String,
    folder: PathBuf,
    owner: String,
}

impl DataStore {
    pub fn new(state_dir: &Path) -> Self {
        Self(state_dir.join("skill-data-v1"))
    }

    /// Its name tells the rest of the host that guests write there.
    pub(super) fn files(&self, skill: &Path, owner: &str) -> PathBuf {
        self.0.join(key(skill)).join(key(owner.as_ref())).join(format!("{SCRATCH_PREFIX}data/files"))
    }

    pub(super) fn open(&self, skill: &Skill, owner: &str) -> io::Result<PathBuf> {
        let files = self.files(skill.dir(), owner);
        if !files.is_dir() {
            let label = Label { skill: skill.name().into(), folder: skill.dir().into(), owner: owner.into() };
            let file = self.0.join(key(skill.dir())).join(key(owner.as_ref())).join(LABEL);
            write_atomically(&file, &serde_json::to_vec(&label)?)?;
            create_private_dir(&files)?;
        }
        Ok(files)
    }

    pub fn all(&self) -> io::Result<Vec<SkillData>> {
        let mut all = Vec::new();
        for entry in walkdir::WalkDir::new(&self.0).min_depth(3).max_depth(3) {
            match entry.map_err(io::Error::from) {
                Ok(entry) if entry.file_name() == LABEL => {
                    let Label { skill, folder, owner } = serde_json::from_slice(&std::fs::read(entry.path())?)?;
                    let path = self.files(&folder, &owner);
                    all.push(SkillData { bytes: size_of_folder(&path).ok(), skill, folder, owner, path });
                }
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
        all.sort_by(|a, b| (&a.skill, &a.folder, &a.owner).cmp(&(&b.skill, &b.folder, &b.owner)));
        Ok(all)
    }

    /// Returns whether there was any.
    pub fn clear(&self, skill: &Path, owner: Option<&str>) -> io::Result<bool> {
        let mut folder = self.0.join(key(skill));
        folder.extend(owner.map(|owner| key(owner.as_ref())));
        if !folder.exists() {
            return Ok(false);
        }
        remove_guest_folder(&folder).map(|()| true)
    }
}

pub(super) fn key(name: &Path) -> String {
    blake3::hash(name.as_os_str().as_encoded_bytes()).to_hex()[..32].into()
}
