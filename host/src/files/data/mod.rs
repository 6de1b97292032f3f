//! Each skill's private folder, which outlasts its calls.

mod quota;
mod store;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

pub(super) use self::quota::{Quota, size_of_folder};
pub(crate) use self::store::DataStore;
pub use self::store::SkillData;
use super::Scratch;
use crate::skill::Skill;
use crate::storage::create_private_dir;

/// Where guests find it.
pub(crate) const DATA: &str = "/skill-data";

/// The variables that lead into it.
pub(crate) const DATA_VARIABLES: [(&str, &str); 5] = [
    ("CLAUDE_PLUGIN_DATA", "/skill-data/data"),
    ("XDG_CACHE_HOME", "/skill-data/cache"),
    ("XDG_CONFIG_HOME", "/skill-data/config"),
    ("XDG_DATA_HOME", "/skill-data/data"),
    ("XDG_STATE_HOME", "/skill-data/state"),
];

/// What one call gets at [`DATA`]. It is made when a guest first looks.
#[derive(Clone)]
pub(crate) struct DataFolder {
    pub skill: Skill,
    pub store: DataStore,
    /// Without one, it ends with the session.
    pub owner: Option<String>,
    /// A dry run works on a copy.
    pub dry_run: bool,
    pub scratch: Arc<Scratch>,
}

impl DataFolder {
    pub(super) fn real(&self) -> io::Result<PathBuf> {
        let folder = match &self.owner {
            Some(owner) if !self.dry_run => self.store.open(&self.skill, owner)?,
            owner => self.scratch.data_folder(&store::key(self.skill.dir()), |new| match owner {
                Some(owner) => copy(&self.store.files(self.skill.dir(), owner), new),
                None => Ok(()),
            })?,
        };
        for (_, guest) in DATA_VARIABLES {
            // A guest may have put something else under the name.
            let _ = fs::create_dir(folder.join(&guest[DATA.len() + 1..]));
        }
        Ok(folder)
    }
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.exists() {
        return Ok(());
    }
    // Another call may be changing it, and must not lead the copy out through a link.
    let source = cap_std::fs::Dir::open_ambient_dir(from, cap_std::ambient_authority())?;
    for entry in walkdir::WalkDir::new(from).min_depth(1) {
        let entry = entry?;
        let inside = entry.path().strip_prefix(from).map_err(io::Error::other)?;
        if entry.file_type().is_dir() {
            create_private_dir(&to.join(inside))?;
        } else if source.is_file(inside) {
            io::copy(&mut source.open(inside)?, &mut fs::File::create_new(to.join(inside))?)?;
        }
    }
    Ok(())
}
