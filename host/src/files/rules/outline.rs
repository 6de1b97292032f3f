//! What a survey needs to know of a folder, kept so that the next one reads only the folders that have changed.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::Metadata;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::shapes::{self, ENVIRONMENT_SIGNS, is_named};
use crate::files::Result;

/// Some filesystems' clocks tick this slowly, so a folder that changed this recently can change again unnoticed.
const TICK: Duration = Duration::from_secs(2);

/// A folder and those below it.
#[derive(Default)]
pub(super) struct Outline {
    pub names: Arc<Names>,
    pub below: BTreeMap<OsString, Outline>,
}

/// The names in one folder that matter.
#[derive(Default)]
pub(super) struct Names {
    /// `None` if the folder must be read again.
    stamp: Option<(u64, SystemTime)>,
    pub folders: Vec<OsString>,
    pub links: Vec<OsString>,
    pub has_git_file: bool,
    pub is_git_directory: bool,
    pub is_environment: bool,
    pub is_skill: bool,
}

impl Names {
    /// Calls `tick` for each name that it reads. A folder that cannot be read is empty, as it is to guests.
    pub fn of(folder: &Path, earlier: Option<&Arc<Self>>, mut tick: impl FnMut() -> Result<()>) -> Result<Arc<Self>> {
        let stamp = folder.symlink_metadata().ok().filter(Metadata::is_dir).and_then(|metadata| stamp(&metadata));
        if let Some(earlier) = earlier.filter(|earlier| stamp.is_some() && earlier.stamp == stamp) {
            return Ok(earlier.clone());
        }
        let is_settled = |(_, changed): &(u64, SystemTime)| changed.elapsed().is_ok_and(|age| age > TICK);
        let mut names = Self { stamp: stamp.filter(is_settled), ..Self::default() };
        let mut git_parts = Vec::new();
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            tick()?;
            let (name, Ok(kind)) = (entry.file_name(), entry.file_type()) else { continue };
            git_parts.extend(shapes::git_part(&name).filter(|part| *part != "HEAD" || !kind.is_dir()));
            names.is_environment |= ENVIRONMENT_SIGNS.iter().any(|sign| name == *sign);
            names.is_skill |= shapes::is_skill_file(&name);
            if kind.is_dir() {
                names.folders.push(name);
            } else if kind.is_symlink() {
                names.links.push(name);
            } else {
                names.has_git_file |= is_named(&name, ".git");
            }
        }
        names.is_git_directory = shapes::is_git_directory(|part| git_parts.contains(&part));
        Ok(Arc::new(names))
    }
}

/// The inode, and a time that no guest can set.
#[cfg(unix)]
fn stamp(metadata: &Metadata) -> Option<(u64, SystemTime)> {
    use std::os::unix::fs::MetadataExt;
    let since = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    Some((metadata.ino(), SystemTime::UNIX_EPOCH + since))
}

#[cfg(not(unix))]
fn stamp(metadata: &Metadata) -> Option<(u64, SystemTime)> {
    Some((0, metadata.modified().ok()?))
}
